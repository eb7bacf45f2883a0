//! What customers ask a data centre for.

use std::fmt;

use cloud_types::{Span, SubnetId, Time, VmSpec, require};

use crate::{Error, Fleet, Load};

/// A request, numbered from 0 in the order of submission.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RequestId(pub usize);

/// A task, numbered from 0 in the order of submission.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TaskId(pub usize);

impl fmt::Display for RequestId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Display for TaskId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// When a task ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Length {
    /// When it is cancelled.
    Open,
    /// At this time, whether or not it ever ran.
    Until(Time),
    /// When it has done the work that takes this long on all the CPU it asks for.
    ///
    /// A shortage of CPU, a migration or a checkpoint slows the work, and an outage can undo it.
    Work(Span),
}

/// Something to run on one primary VM, with any number of backups of the same size.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Task {
    /// The size of the primary and of each backup.
    pub vm: VmSpec,
    /// How busy the primary is.
    pub load: Load,
    /// When it ends.
    pub length: Length,
    /// The number of backups. No two copies of a task ever share a host.
    pub backups: u32,
    /// Whether its future is kept from the [`Datacenter`](crate::Datacenter)'s readers, as that of
    /// a trace must be: its size and arrival until it arrives, and its length until it ends.
    pub unannounced: bool,
}

impl Task {
    /// A task that keeps `vm` fully busy until it is cancelled, with no backup.
    pub fn new(vm: VmSpec) -> Self {
        Self {
            vm,
            load: Load::full(),
            length: Length::Open,
            backups: 0,
            unannounced: false,
        }
    }

    /// Sets how busy the primary is.
    pub fn with_load(self, load: Load) -> Self {
        Self { load, ..self }
    }

    /// Sets when the task ends.
    pub fn with_length(self, length: Length) -> Self {
        Self { length, ..self }
    }

    /// Sets the number of backups.
    pub fn with_backups(self, backups: u32) -> Self {
        Self { backups, ..self }
    }

    /// Sets whether its future is kept from controllers.
    pub fn with_unannounced(self, unannounced: bool) -> Self {
        Self {
            unannounced,
            ..self
        }
    }

    pub(crate) fn validate(&self, fleet: &Fleet) -> Result<(), Error> {
        let cpu = self.vm.demand().cpu;
        require(cpu.0 > 0.0, "a VM's total speed", cpu, "above 0")?;
        if let Length::Work(work) = self.length {
            require(work >= Span::ZERO, "a task's work", work, "0 or more")?;
        }
        let backups = self.backups;
        match fleet.hosts_that_hold(&self.vm) {
            0 => Err(Error::FitsNoHost(self.vm)),
            hosts if hosts <= backups as usize => Err(Error::TooManyBackups { backups, hosts }),
            _ => Ok(()),
        }
    }
}

/// Tasks that arrive together, and that a [`Controller`](crate::Controller) is asked to place
/// together.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Request {
    /// When it arrives.
    pub arrival: Time,
    /// Its tasks: one for each primary.
    pub tasks: Vec<Task>,
    /// The subnet that it comes from.
    pub home: SubnetId,
}

impl Request {
    /// A request from subnet 0.
    pub fn new(arrival: Time, tasks: impl IntoIterator<Item = Task>) -> Self {
        Self {
            arrival,
            tasks: tasks.into_iter().collect(),
            home: SubnetId(0),
        }
    }

    /// Sets the subnet that it comes from.
    pub fn with_home(self, home: SubnetId) -> Self {
        Self { home, ..self }
    }
}
