//! Which hosts have changed, so that a controller's indexes need work only for those.

use cloud_types::HostId;

use super::Datacenter;

#[derive(Clone, Debug)]
pub(super) struct Changes {
    /// The hosts that have changed since they were last taken, and whether each is among them.
    hosts: Vec<HostId>,
    is_listed: Vec<bool>,
    /// Whether every host in use is to be added to those.
    pub(super) are_samples_new: bool,
    revisions: Vec<u32>,
    /// How many times a live VM has been given another load, or another role.
    pub(super) loads: u64,
}

impl Changes {
    pub(super) fn new(hosts: usize) -> Self {
        Self {
            hosts: Vec::new(),
            is_listed: vec![false; hosts],
            are_samples_new: false,
            loads: 0,
            revisions: vec![0; hosts],
        }
    }

    #[inline]
    fn list(&mut self, host: HostId) {
        if !std::mem::replace(&mut self.is_listed[host.index()], true) {
            self.hosts.push(host);
        }
    }
}

impl Datacenter {
    /// The hosts whose VMs, load or state have changed since the last call; at first, all.
    pub(crate) fn take_changed_hosts(&mut self) -> Vec<HostId> {
        let changes = &mut self.changes;
        if std::mem::take(&mut changes.are_samples_new) {
            let in_use = self.fleet.ids().filter(|host| self.in_use[host.index()]);
            in_use.for_each(|host| changes.list(host));
        }
        for host in &changes.hosts {
            changes.is_listed[host.index()] = false;
        }
        std::mem::take(&mut changes.hosts)
    }

    /// As [`take_changed_hosts`](Self::take_changed_hosts), for a controller that is about to look
    /// at every host in use: gives only the empty ones.
    pub(crate) fn take_changed_empty_hosts(&mut self) -> Vec<HostId> {
        self.changes.are_samples_new = false;
        let mut changed = self.take_changed_hosts();
        changed.retain(|host| !self.in_use[host.index()]);
        changed
    }

    /// A number that changes with anything about a host, but may not with its VMs' samples.
    #[inline]
    pub(crate) fn revision(&self, host: HostId) -> u32 {
        self.changes.revisions[host.index()]
    }

    /// A number that changes whenever the past of any live VM does.
    #[inline]
    pub(crate) fn revision_of_loads(&self) -> u64 {
        self.changes.loads
    }

    /// Whether each host has a VM, or one on its way.
    pub(crate) fn in_use(&self) -> &[bool] {
        &self.in_use
    }

    #[inline]
    pub(super) fn mark_changed(&mut self, host: HostId) {
        let revision = &mut self.changes.revisions[host.index()];
        *revision = revision.wrapping_add(1);
        self.changes.list(host);
    }
}
