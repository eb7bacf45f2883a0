//! Why jobs wait, and why some never run.

use std::fmt;

/// Why a job is waiting. It prints as a few words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Reason {
    /// Too few of its nodes have room, and no job stands before it.
    Resources,
    /// A job before it in the queue is waiting for the same nodes.
    Priority,
    /// A limit of its account or user.
    AssociationLimit,
    /// A limit of its QOS or its partition's.
    QosLimit,
    /// Nodes that it needs are reserved for others before its limit would end.
    Reservation,
    /// Nodes that it needs are down or drained.
    NodesDown,
    /// It would take the site above its power cap.
    PowerCap,
    /// It has its nodes, and they are powering up.
    PowerUp,
    /// The caller put it off, with [`Replay::with_deferral`](crate::Replay::with_deferral).
    Deferred,
    /// It ran, lost a node, and was queued again. The lost run counts here.
    Requeued,
    /// No pass of the scheduler has looked at it yet.
    NextPass,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Resources => "resources",
            Self::Priority => "priority",
            Self::AssociationLimit => "account or user limit",
            Self::QosLimit => "QOS limit",
            Self::Reservation => "reservation",
            Self::NodesDown => "nodes down",
            Self::PowerCap => "power cap",
            Self::PowerUp => "nodes powering up",
            Self::Deferred => "deferred",
            Self::Requeued => "requeued",
            Self::NextPass => "next pass",
        })
    }
}

/// Why a job never ran. It prints as a clause about the job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Never {
    /// The site has no such partition, or no default one.
    UnknownPartition,
    /// Its partition is down or inactive.
    PartitionDown,
    /// Its partition does not allow its account or QOS.
    PartitionAccess,
    /// Its time limit is above the partition's.
    PartitionTimeLimit,
    /// It asks for more or fewer nodes than the partition allows.
    PartitionNodeLimit,
    /// Its partition could not hold it even if empty.
    TooLarge,
    /// It alone breaks a limit of its account or user.
    AssociationLimit,
    /// It alone breaks a limit of a QOS.
    QosLimit,
    /// Its reservation is unknown, too small, or closed before it could start.
    Reservation,
    /// A dependency can never be met.
    Dependency,
    /// Its owner cancelled it while it waited.
    Cancelled,
    /// It was still waiting, for this reason, when nothing more could happen.
    Stuck(Reason),
}

impl fmt::Display for Never {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::UnknownPartition => "its partition is not defined",
            Self::PartitionDown => "its partition is down",
            Self::PartitionAccess => "its partition does not allow its account or QOS",
            Self::PartitionTimeLimit => "its time limit is above its partition's",
            Self::PartitionNodeLimit => "its node count is outside its partition's limits",
            Self::TooLarge => "its partition has too few nodes of the size that it asks for",
            Self::AssociationLimit => "it alone breaks a limit of its account or user",
            Self::QosLimit => "it alone breaks a limit of its QOS",
            Self::Reservation => "its reservation is unknown, too small or over",
            Self::Dependency => "its dependency can never be met",
            Self::Cancelled => "it was cancelled while it waited",
            Self::Stuck(Reason::NodesDown) => "nodes that it needs never come back",
            Self::Stuck(Reason::PowerCap) => "it does not fit under the power cap",
            Self::Stuck(Reason::Reservation) => "nodes that it needs stay reserved",
            Self::Stuck(Reason::Priority) => "it stands behind a job that never starts",
            Self::Stuck(reason) => return write!(f, "it waits for ever: {reason}"),
        })
    }
}
