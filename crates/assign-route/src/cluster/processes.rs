//! What happens to a process between its job's start and end.

use std::mem;

use cloud_types::{Span, Time, VmId};

use crate::process_id::ProcessId;
use crate::running::{Process, Running};
use crate::{Aborted, Cluster, Finished};

impl Cluster {
    pub(super) fn rebalance(&mut self) {
        self.move_processes();
        let before = self.migrations;
        while let Some((vm, to)) = self.balancer.next_migration() {
            self.migrations += 1;
            (self.balancer.migrate_vm(vm, to)).expect("the policy chooses a core with room");
            self.sharing.migrate(vm, to, self.balancer.cores());
            let cost = self.settings.migration_cost.unwrap_or(Span::ZERO);
            for process in self.balancer.jobs_on(vm) {
                self.restart(process.into(), vm, cost);
            }
        }
        if self.migrations > before {
            self.move_processes();
        }
    }

    fn move_processes(&mut self) {
        for step in self.balancer.rebalance() {
            self.move_process(step.job.into(), step.to);
        }
    }

    pub(super) fn move_process(&mut self, id: ProcessId, to: VmId) {
        self.moves += 1;
        self.job(id.slot).moves += 1;
        self.restart(id, to, self.settings.move_cost);
    }

    /// Has a process go on, on the VM `to`, with `cost` more to do.
    fn restart(&mut self, id: ProcessId, to: VmId, cost: Span) {
        let cost = cost.as_micros() as f64;
        let remaining = self.pause(id);
        self.process(id).vm = Some(to);
        match remaining {
            Some(work) => self.resume(id, work + cost),
            None => self.process(id).debt += cost,
        }
    }

    pub(super) fn begin_round(&mut self, id: ProcessId) {
        if self.process(id).mark.is_none() {
            let work = self.job(id.slot).take_round(id.number);
            self.resume(id, work);
        }
    }

    pub(super) fn end_round(&mut self, id: ProcessId) -> Option<Finished> {
        self.pause(id);
        self.rounds_done += 1;
        if self.job(id.slot).end_round(id.number) {
            self.process(id).vm = None;
            self.balancer
                .release(id.into())
                .expect("a process is assigned until it ends");
        }
        if self.job(id.slot).is_finished() {
            let Running {
                job, moves, demand, ..
            } = self.vacate(id.slot);
            return Some(Finished {
                job,
                end: self.now(),
                moves,
                demand,
            });
        }
        let mut ready = mem::take(&mut self.ready);
        self.job(id.slot).list_ready(id.number, &mut ready);
        for number in ready.drain(..) {
            self.begin_round(ProcessId { number, ..id });
        }
        self.ready = ready;
        None
    }

    pub(super) fn abort_slot(&mut self, slot: u32) -> Aborted {
        let mut work_done = Span::ZERO;
        for id in (0..self.job(slot).job.width).map(|number| ProcessId { slot, number }) {
            let rounds = self.process(id).rounds_done;
            let banked = self.job(slot).work_of(rounds);
            work_done += match self.pause(id) {
                Some(left) => {
                    let left = Span::from_micros(left.round() as i64);
                    banked.max(self.job(slot).work_of(rounds + 1) - left)
                }
                None => banked,
            };
            // A process that has ended, or whose VM has gone, is released already.
            self.balancer.release(id.into()).ok();
        }
        Aborted {
            job: self.vacate(slot).job,
            work_done,
        }
    }

    /// The seconds of their own work that the running jobs will have left at `time`, if nothing
    /// changes until then.
    pub(crate) fn work_left_at(&self, time: Time) -> f64 {
        let mut total = 0.0;
        for running in self.slots.iter().flatten() {
            for process in &running.processes {
                let banked = running.work_of(process.rounds_done);
                let mut left = running.job.run - banked;
                if let Some((vm, mark)) = process.vm.zip(process.mark) {
                    let round = running.work_of(process.rounds_done + 1) - banked;
                    let rest = self.sharing.remaining_at(vm, mark, time, self.cores());
                    left -= round - round.min(Span::from_micros(rest.round() as i64));
                }
                total += left.as_secs_f64() * running.demand.share();
            }
        }
        total
    }

    fn resume(&mut self, id: ProcessId, work: f64) {
        let vm = self
            .process(id)
            .vm
            .expect("a process with work to do has a VM");
        let process = (id, self.job(id.slot).demand);
        self.process(id).mark = Some(self.sharing.start(process, vm, work, self.balancer.cores()));
    }

    /// Takes a process off the CPU if it is running, and returns the work left in its round.
    fn pause(&mut self, id: ProcessId) -> Option<f64> {
        let process = self.process(id);
        let (vm, mark) = (process.vm?, process.mark.take()?);
        let process = (id, self.job(id.slot).demand);
        Some(self.sharing.stop(process, vm, mark, self.balancer.cores()))
    }

    fn vacate(&mut self, slot: u32) -> Running {
        let running = self.slots[slot as usize]
            .take()
            .expect("the slot holds a job");
        self.slot_of.remove(&running.job.id);
        self.free_slots.push(slot);
        running
    }

    pub(super) fn job(&mut self, slot: u32) -> &mut Running {
        self.slots[slot as usize]
            .as_mut()
            .expect("the slot holds a job")
    }

    pub(super) fn process(&mut self, id: ProcessId) -> &mut Process {
        &mut self.job(id.slot).processes[id.number as usize]
    }
}
