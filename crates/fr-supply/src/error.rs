use cloud_types::{HostId, OutOfRange};

/// A request that cannot be met, or a setting that makes no sense.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Every tier was added and the solver still gave no placement, or it refused the problem.
    #[error(transparent)]
    Placement(#[from] vm_placement_ga::Error),
    /// A host's power is not finite, is negative, or falls with load.
    #[error("host {host} draws {idle} W idle and {peak} W at full load; need 0 <= idle <= full")]
    Power {
        /// The host.
        host: HostId,
        /// Watts with no load.
        idle: f64,
        /// Watts at full load.
        peak: f64,
    },
    /// The ratio between classes of risk is out of range.
    #[error("the ratio between classes of risk must be from 1.001 to 1000, not {0}")]
    RiskRatio(f64),
    /// A workload's count or length, or another setting, is out of range.
    #[error("{name} is {value}, but must be {range}")]
    Workload {
        /// The setting.
        name: &'static str,
        /// Its value.
        value: String,
        /// What it may be.
        range: &'static str,
    },
    /// A request to a [`Pool`](crate::Pool) names a task that is already there.
    #[error("task {0} is already in the pool")]
    DuplicateTask(u64),
    /// A task in a request to a [`Pool`](crate::Pool) has no primary or several, or its copies
    /// differ in size.
    #[error("task {0} must have one primary, and backups of the same size")]
    MalformedTask(u64),
    /// A move no longer matches where its task is, or its target cannot take it.
    #[error("task {task} cannot move from host {from} to host {to}")]
    StaleMove {
        /// The task.
        task: u64,
        /// The host that it was to leave.
        from: HostId,
        /// The host that it was to go to.
        to: HostId,
    },
}

impl From<OutOfRange> for Error {
    fn from(
        OutOfRange {
            name, value, range, ..
        }: OutOfRange,
    ) -> Self {
        Self::Workload { name, value, range }
    }
}
