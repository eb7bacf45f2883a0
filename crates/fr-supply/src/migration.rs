//! Where VMs are, and their moves.

use cloud_types::{HostId, VmSpec};

/// A VM that is on a host.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Resident {
    /// The task that it is a copy of.
    pub task: u64,
    /// Its size.
    pub spec: VmSpec,
    /// Where it is.
    pub host: HostId,
}

impl Resident {
    /// A copy of `task` on `host`.
    pub const fn new(task: u64, spec: VmSpec, host: HostId) -> Self {
        Self { task, spec, host }
    }
}

/// A migration of the copy of `task` that is on `from`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Move {
    /// The task.
    pub task: u64,
    /// The host that the copy leaves.
    pub from: HostId,
    /// The host that it goes to.
    pub to: HostId,
}
