use cloud_types::OutOfRange;

/// A value that makes no sense, here or to one of the layers.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is out of range.
    #[error("{name} is {value}, but must be {range}")]
    OutOfRange {
        /// The setting, by the name of its field.
        name: &'static str,
        /// Its value.
        value: String,
        /// What it may be.
        range: &'static str,
    },
    /// A class has too few hosts to keep the copies of a VM apart.
    #[error(
        "each VM and its backups need {} hosts of one class, but class {class} has {hosts}",
        u64::from(*backups) + 1
    )]
    TooManyBackups {
        /// The class, from 0.
        class: usize,
        /// Its hosts.
        hosts: usize,
        /// The backups of each VM.
        backups: u32,
    },
    /// The calendar refused a lease or a setting.
    #[error(transparent)]
    Leases(#[from] haizea_lease::Error),
    /// The data centre refused a host, an outage or a setting.
    #[error(transparent)]
    Hosts(#[from] datacenter_sim::Error),
    /// FR refused a host.
    #[error(transparent)]
    Supply(#[from] fr_supply::Error),
    /// The queue refused a job or a setting.
    #[error(transparent)]
    Queue(#[from] job_sched::Error),
    /// The balancer refused a job or a setting.
    #[error(transparent)]
    Balance(#[from] assign_route::Error),
}

impl From<OutOfRange> for Error {
    fn from(
        OutOfRange {
            name, value, range, ..
        }: OutOfRange,
    ) -> Self {
        Self::OutOfRange { name, value, range }
    }
}
