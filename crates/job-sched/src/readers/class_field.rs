//! Where a job's priority class comes from.

use std::fmt;

/// The field of a log that decides a job's priority class.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ClassField {
    /// A job list's `priority` column. Other logs have none, and all their jobs get priority 1.
    #[default]
    Priority,
    /// The queue. Slurm calls its queues partitions.
    Queue,
    /// The partition.
    Partition,
    /// Slurm's quality of service.
    Qos,
}

impl fmt::Display for ClassField {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Priority => "priority",
            Self::Queue => "queue",
            Self::Partition => "partition",
            Self::Qos => "QOS",
        })
    }
}
