//! What an outer simulation hears of.

use cloud_types::{HostId, Time};

use crate::TaskId;

/// Something that happened, and when.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Event {
    /// When it happened.
    pub time: Time,
    /// What happened.
    pub kind: EventKind,
}

/// The things that happen to tasks and hosts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EventKind {
    /// A task began to run for the first time, on this host.
    Started(TaskId, HostId),
    /// A running task stopped because its host failed.
    Interrupted {
        /// The task.
        task: TaskId,
        /// The host that failed.
        host: HostId,
        /// Whether a backup is taking over, so that no work is lost.
        takeover: bool,
    },
    /// An interrupted task runs again, on this host.
    Resumed(TaskId, HostId),
    /// A task did all its work or reached its end time.
    Finished(TaskId),
    /// A task was cancelled.
    Cancelled(TaskId),
    /// A host went down. The interruptions that it caused follow.
    HostFailed(HostId),
    /// A host came back.
    HostRepaired(HostId),
}
