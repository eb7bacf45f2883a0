use std::collections::BTreeSet;

use cloud_types::{HostId, Span, SubnetId, VmSpec};

/// VMs to be placed together: `a` primaries and `b` backups, from a home subnet.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Request {
    /// The subnet that it comes from, whose hosts are preferred.
    pub home: SubnetId,
    /// The VMs wanted.
    pub replicas: Vec<Replica>,
    /// How long they are wanted for, if that is known.
    pub duration: Option<Span>,
}

/// One copy of a task: its primary, or a backup.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Replica {
    /// The caller's number for the task. No two copies of a task share a host.
    pub task: u64,
    /// The VM's size.
    pub spec: VmSpec,
    /// Whether it is a backup. When not everything fits, primaries go first.
    pub is_backup: bool,
    /// Hosts that it must avoid, because other copies of the task are already there.
    pub barred: Vec<HostId>,
}

impl Request {
    /// A request from `home` for nothing yet.
    pub const fn new(home: SubnetId) -> Self {
        Self {
            home,
            replicas: Vec::new(),
            duration: None,
        }
    }

    /// Adds a new task: a primary and then its `backups`, all of size `spec`.
    pub fn with_task(mut self, task: u64, spec: VmSpec, backups: u32) -> Self {
        self.replicas.push(Replica::primary(task, spec));
        let backups = (0..backups).map(|_| Replica::backup(task, spec));
        self.replicas.extend(backups);
        self
    }

    /// Adds single VMs, such as those that an outage took.
    pub fn with_replicas(mut self, replicas: impl IntoIterator<Item = Replica>) -> Self {
        self.replicas.extend(replicas);
        self
    }

    /// Says how long the VMs are wanted for.
    pub fn with_duration(self, duration: Span) -> Self {
        let duration = Some(duration);
        Self { duration, ..self }
    }

    /// Whether any of its VMs has another copy to keep away from.
    pub(crate) fn has_siblings(&self) -> bool {
        let mut tasks = BTreeSet::new();
        (self.replicas.iter()).any(|vm| !vm.barred.is_empty() || !tasks.insert(vm.task))
    }

    /// The same request, for other VMs.
    pub(crate) fn part(&self, replicas: impl IntoIterator<Item = Replica>) -> Self {
        let replicas = replicas.into_iter().collect();
        Self { replicas, ..*self }
    }
}

impl Replica {
    /// The primary of `task`.
    pub const fn primary(task: u64, spec: VmSpec) -> Self {
        Self {
            task,
            spec,
            is_backup: false,
            barred: Vec::new(),
        }
    }

    /// A backup of `task`.
    pub fn backup(task: u64, spec: VmSpec) -> Self {
        Self {
            is_backup: true,
            ..Self::primary(task, spec)
        }
    }

    /// Keeps the VM off `hosts` too.
    pub fn avoiding(mut self, hosts: impl IntoIterator<Item = HostId>) -> Self {
        self.barred.extend(hosts);
        self
    }
}
