//! Hosts that fail and return, and what becomes of their tasks.

use cloud_types::{HostId, Span, VmId};

use super::{Datacenter, HostState, Vms};
use crate::{EventKind, Length, TaskId, TaskState};

impl Datacenter {
    /// Fails hosts together, so that no backup takes over on one that fails in the same instant.
    pub(crate) fn fail(&mut self, hosts: &[HostId]) {
        let lost: Vec<_> = hosts.iter().map(|&host| self.take_down(host)).collect();
        for (&host, vms) in hosts.iter().zip(lost) {
            self.emit(EventKind::HostFailed(host));
            for vm in vms {
                let task = self.vm(vm).task();
                if self.primary(task) == vm {
                    self.recover(task, host);
                }
                self.pending
                    .requests
                    .push(self.tasks[task.0].record.request);
            }
        }
    }

    pub(crate) fn repair(&mut self, host: HostId) {
        self.put_in_service(host);
        self.pending.room_freed = true;
        self.emit(EventKind::HostRepaired(host));
    }

    /// Takes a host down, and returns the VMs that were on it.
    fn take_down(&mut self, id: HostId) -> Vms {
        self.switch(id, HostState::Down);
        let host = &mut self.hosts[id.index()];
        let (lost, incoming) = (std::mem::take(&mut host.vms), host.incoming.clone());
        for &vm in lost.iter().chain(&incoming) {
            self.cancel_migration(vm);
        }
        for vm in &lost {
            self.vms[vm.index()].host = None;
        }
        self.refresh_host(id);
        lost
    }

    /// Hands a task whose primary was on `failed` to a backup, or back to its last checkpoint.
    fn recover(&mut self, task: TaskId, failed: HostId) {
        let heir = (self.copies(task)).find_map(|vm| Some((vm, self.vm(vm).host?)));
        let record = &mut self.tasks[task.0].record;
        let state = record.state;
        if state == TaskState::Running {
            let takeover = heir.is_some();
            record.interruptions += 1;
            record.takeovers += u32::from(takeover);
            self.enter(task, TaskState::Interrupted);
            self.emit(EventKind::Interrupted {
                task,
                host: failed,
                takeover,
            });
        } else {
            self.enter(task, state);
        }
        match heir {
            Some((backup, host)) => self.take_over(task, backup, host),
            None => self.roll_back(task),
        }
    }

    /// Swaps the roles of the lost primary and a backup, so that a backup is what is missing.
    fn take_over(&mut self, task: TaskId, backup: VmId, host: HostId) {
        let lost = std::mem::replace(&mut self.tasks[task.0].primary, backup);
        for vm in [lost, backup] {
            self.vms[vm.index()].backup = vm == lost;
            self.resample(vm);
        }
        let ready = self.ready_at(host);
        self.run_at(task, ready.max(self.now + self.settings.takeover_time));
    }

    fn roll_back(&mut self, task: TaskId) {
        let record = &mut self.tasks[task.0].record;
        if !matches!(record.length, Length::Work(_)) {
            return;
        }
        let done = record.work_done;
        let lost = self.settings.checkpoint_interval.map_or(done, |interval| {
            Span::from_micros(done.as_micros() % interval.as_micros())
        });
        record.work_done -= lost;
        record.lost_work += lost;
        // Work of the warm-up that is lost now will be done again, and count then.
        if let Some(before) = (self.baseline.as_mut()).and_then(|at| at.tasks.get_mut(task.0)) {
            before.work_done = before.work_done.min(record.work_done);
        }
    }
}
