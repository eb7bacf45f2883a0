//! Live migration.

use cloud_types::{Bandwidth, HostId, Span, Time, VmId};
use sim_core::EventId;

use super::{Datacenter, Timer};
use crate::{Migration, Overcommit, Refusal};

/// A migration under way.
#[derive(Clone, Debug)]
pub(super) struct Transfer {
    /// Its position in the list of migrations.
    record: usize,
    /// The start of the copy, and then its end.
    timer: EventId<Time>,
}

impl Datacenter {
    /// Starts moving a VM to another host, waking that host if it is asleep.
    ///
    /// The target holds the VM's memory and disk from now, and the source until the copy ends.
    /// A host sends one VM at a time and receives one at a time; others take the first slot in which
    /// both links are free.
    ///
    /// # Errors
    ///
    /// As [`check_migrate`](Self::check_migrate).
    pub fn migrate(&mut self, vm: VmId, to: HostId) -> Result<(), Refusal> {
        self.check_migrate(vm, to)?;
        let from = self.vm(vm).host.ok_or(Refusal::NotMovable(vm))?;
        self.expect_on(to, vm);
        self.hosts[from.index()].leaving += 1;
        self.mark_changed(from);

        let length = self.copy_time(vm, from, to);
        let start = self.first_free_slot(from, to, length);
        self.vms[vm.index()].migrating_to = Some(to);
        self.statuses[vm.index()].transfer = Some(Transfer {
            record: self.migrations.len(),
            timer: self.timers.schedule(start, Timer::CopyStart(vm)),
        });
        self.migrations.push(Migration {
            vm,
            from,
            to,
            ordered: self.now,
            start,
            end: start + length,
            abandoned: false,
        });
        Ok(())
    }

    /// Whether [`migrate`](Self::migrate) would succeed.
    ///
    /// # Errors
    ///
    /// If the VM is on no host, is on that one or is migrating; or the host is down, has no room
    /// or holds another copy of it.
    pub fn check_migrate(&self, id: VmId, to: HostId) -> Result<(), Refusal> {
        let vm = self.vm(id);
        if vm.host.is_none_or(|host| host == to) || vm.migrating_to.is_some() {
            return Err(Refusal::NotMovable(id));
        }
        self.check_room(id, to, Overcommit::migration_limit)
    }

    /// How long copying a VM's memory between two hosts takes.
    pub fn copy_time(&self, vm: VmId, from: HostId, to: HostId) -> Span {
        let link = |host| self.host(host).spec.bandwidth.0;
        let rate = link(from).min(link(to)) * self.settings.migration_link_share;
        Bandwidth(rate).time_to_send(self.vm(vm).spec.memory)
    }

    /// The first time from which both hosts are awake and have their links free for `length`.
    ///
    /// It may be before migrations that were ordered earlier. Were each to wait for all of those,
    /// delays would chain from host to host and grow with the fleet.
    fn first_free_slot(&self, from: HostId, to: HostId, length: Span) -> Time {
        let (source, target) = (self.host(from), self.host(to));
        let mut busy: Vec<(Time, Time)> = (source.vms.iter().chain(&target.incoming))
            .filter(|&&other| self.vms[other.index()].migrating_to.is_some())
            .filter_map(|other| self.statuses[other.index()].transfer.as_ref())
            .map(|transfer| &self.migrations[transfer.record])
            .map(|migration| (migration.start, migration.end))
            .collect();
        busy.sort_unstable();
        let mut start = self.ready_at(from).max(self.ready_at(to));
        for (busy_from, busy_until) in busy {
            if start + length <= busy_from {
                break;
            }
            start = start.max(busy_until);
        }
        start
    }

    pub(super) fn start_copy(&mut self, vm: VmId) {
        let Some(transfer) = &mut self.statuses[vm.index()].transfer else {
            return;
        };
        let Migration { from, to, end, .. } = self.migrations[transfer.record];
        transfer.timer = self.timers.schedule(end, Timer::CopyEnd(vm));
        self.activities[vm.index()].copying = true;
        self.share_cpu(from);
        self.share_cpu(to);
    }

    pub(super) fn complete_migration(&mut self, vm: VmId) {
        let Some(record) = self.end_transfer(vm) else {
            return;
        };
        let Migration { from, to, .. } = self.migrations[record];
        self.hosts[from.index()].vms.retain(|other| *other != vm);
        self.hosts[to.index()].vms.push(vm);
        self.hosts[to.index()].unsettled = true;
        self.vms[vm.index()].host = Some(to);
        self.refresh_host(from);
        self.refresh_host(to);
    }

    /// Stops a VM's migration, if it has one, and leaves the VM on its source.
    pub fn cancel_migration(&mut self, vm: VmId) {
        let Some(record) = self.end_transfer(vm) else {
            return;
        };
        let migration = &mut self.migrations[record];
        migration.abandoned = true;
        migration.start = migration.start.min(self.now);
        migration.end = self.now;
        let Migration { from, to, .. } = *migration;
        self.share_cpu(from);
        self.refresh_host(to);
    }

    /// Takes a VM off its target's incoming list, and returns the position of its migration.
    fn end_transfer(&mut self, vm: VmId) -> Option<usize> {
        let transfer = self.statuses[vm.index()].transfer.take()?;
        let Migration { from, to, .. } = self.migrations[transfer.record];
        self.timers.cancel(transfer.timer);
        self.vms[vm.index()].migrating_to = None;
        self.activities[vm.index()].copying = false;
        self.hosts[from.index()].leaving -= 1;
        self.hosts[to.index()].incoming.retain(|other| *other != vm);
        self.pending.room_freed = true;
        Some(transfer.record)
    }
}
