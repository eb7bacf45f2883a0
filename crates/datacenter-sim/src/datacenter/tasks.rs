//! Tasks and their VMs, from submission to their end.

use std::ops::Range;

use cloud_types::{Bytes, HostId, Mips, Span, Time, VmId, VmSpec, require};
use sim_core::EventId;

use super::vm::{Activity, Sample, ShownDemand, Source, VmStatus};
use super::{Datacenter, RequestStatus, Timer, Vm};
use crate::{
    Error, EventKind, Length, Overcommit, Refusal, Request, RequestId, Task, TaskId, TaskRecord,
    TaskState,
};

/// The most VMs that one run may be given, backups included.
const MAX_VMS: u64 = 50_000_000;

/// What is shown of a VM that is unannounced and still to come.
const UNKNOWN_SIZE: VmSpec = VmSpec::new(0, Mips::ZERO, Bytes::ZERO);

#[derive(Clone, Debug)]
pub(super) struct TaskStatus {
    /// The record as it stood at `since`.
    pub(super) record: TaskRecord,
    since: Time,
    size: VmSpec,
    pub(super) unannounced: bool,
    /// The share of its demand that its primary is given, while it runs.
    served: f64,
    /// The work done in each unit of time.
    speed: f64,
    pub(super) copies: Range<u32>,
    pub(super) primary: VmId,
    /// When it will be ready to run, or done.
    pub(super) timer: Option<EventId<Time>>,
}

impl TaskStatus {
    pub(super) fn record_at(&self, now: Time) -> TaskRecord {
        let (mut record, elapsed) = (self.record, now - self.since);
        match record.state {
            TaskState::Running => {
                record.uptime += elapsed;
                record.work_done += elapsed.mul_f64(self.speed);
                if let Length::Work(work) = record.length {
                    record.work_done = record.work_done.min(work);
                }
            }
            TaskState::Interrupted => record.downtime += elapsed,
            _ => {}
        }
        record
    }

    /// Brings the record up to `now`, before its state or speed changes.
    fn settle(&mut self, now: Time) {
        self.record = self.record_at(now);
        self.since = now;
    }
}

impl Datacenter {
    /// Puts a waiting VM on a host, waking the host if it is asleep.
    ///
    /// A task runs once its primary has a host, whether or not its backups do.
    ///
    /// # Errors
    ///
    /// As [`check_place`](Self::check_place).
    pub fn place(&mut self, id: VmId, host: HostId) -> Result<(), Refusal> {
        self.check_place(id, host)?;
        self.put(id, host);
        Ok(())
    }

    fn put(&mut self, id: VmId, host: HostId) {
        let vm = &mut self.vms[id.index()];
        (vm.host, self.statuses[id.index()].placed_at) = (Some(host), self.now);
        let (task, backup) = (vm.task(), vm.backup);
        self.hosts[host.index()].vms.push(id);
        self.refresh_host(host);
        if !backup {
            let delay = match self.tasks[task.0].record.state {
                TaskState::Interrupted => self.settings.restart_time,
                _ => Span::ZERO,
            };
            self.run_at(task, self.ready_at(host) + delay);
        }
    }

    /// Whether [`place`](Self::place) would succeed.
    ///
    /// # Errors
    ///
    /// If the VM is not waiting, or the host is down, has no room or holds another copy of it.
    pub fn check_place(&self, vm: VmId, host: HostId) -> Result<(), Refusal> {
        if !self.vm(vm).is_waiting() {
            return Err(Refusal::NotWaiting(vm));
        }
        self.check_room(vm, host, Overcommit::placement_limit)
    }

    /// Makes room for so many more requests of one VM each.
    pub(crate) fn reserve(&mut self, requests: usize) {
        self.vms.reserve(requests);
        self.demands.reserve(requests);
        self.samples.reserve(requests);
        self.activities.reserve(requests);
        self.statuses.reserve(requests);
        self.tasks.reserve(requests);
        self.requests.reserve(requests);
        self.sources.reserve(requests);
    }

    pub(crate) fn submit(&mut self, request: Request) -> Result<RequestId, Error> {
        let (arrival, now) = (request.arrival, self.now);
        if arrival < now {
            return Err(Error::ArrivalInPast { arrival, now });
        }
        let mut vms = self.vms.len() as u64;
        for task in &request.tasks {
            task.validate(&self.fleet)?;
            vms += 1 + u64::from(task.backups);
        }
        require(
            vms <= MAX_VMS,
            "the number of VMs",
            vms,
            "at most 50,000,000",
        )?;

        let id = RequestId(self.requests.len());
        let (first_task, first_vm) = (self.tasks.len(), self.vms.len() as u32);
        for task in request.tasks {
            self.add_task(task, id, arrival);
        }
        self.requests.push(RequestStatus {
            arrival,
            home: request.home,
            tasks: first_task..self.tasks.len(),
            vms: first_vm..self.vms.len() as u32,
        });
        self.timers.schedule(arrival, Timer::Arrival(id));
        Ok(id)
    }

    fn add_task(&mut self, task: Task, request: RequestId, arrival: Time) {
        let id = TaskId(self.tasks.len());
        let primary = VmId::from_index(self.vms.len());
        self.vms.extend((0..=task.backups).map(|copy| Vm {
            spec: if task.unannounced {
                UNKNOWN_SIZE
            } else {
                task.vm
            },
            // There are no more tasks than VMs.
            task: id.0 as u32,
            live: false,
            backup: copy > 0,
            has_copies: task.backups > 0,
            host: None,
            migrating_to: None,
            demand: ShownDemand::default(),
        }));
        let status = VmStatus {
            placed_at: arrival,
            transfer: None,
            backlog: 0,
        };
        self.statuses.resize(self.vms.len(), status);
        let interval = arrival.as_micros() / self.settings.sample_interval.as_micros();
        (self.sources).resize(self.vms.len(), Source::new(task.load, interval));
        self.demands.resize(self.vms.len(), Mips::ZERO);
        self.samples.resize(self.vms.len(), Sample::default());
        self.activities.resize(self.vms.len(), Activity::default());
        self.tasks.push(TaskStatus {
            record: TaskRecord {
                id,
                request,
                length: task.length,
                state: TaskState::Expected,
                arrival,
                started: None,
                ended: None,
                work_done: Span::ZERO,
                lost_work: Span::ZERO,
                uptime: Span::ZERO,
                downtime: Span::ZERO,
                interruptions: 0,
                takeovers: 0,
            },
            since: arrival,
            size: task.vm,
            unannounced: task.unannounced,
            served: 0.0,
            speed: 0.0,
            copies: primary.0..primary.0 + task.backups + 1,
            primary,
            timer: None,
        });
        self.expected_tasks += 1;
    }

    pub(super) fn arrive(&mut self, request: RequestId) {
        for task in self.tasks_of(request) {
            let record = &mut self.tasks[task.0].record;
            if record.state != TaskState::Expected {
                continue;
            }
            record.state = TaskState::Waiting;
            if let Length::Until(end) = record.length {
                self.timers
                    .schedule(end.max(self.now), Timer::Departure(task));
            }
            self.expected_tasks -= 1;
            self.live_tasks += 1;
            for id in self.copies(task) {
                let vm = &mut self.vms[id.index()];
                (vm.spec, vm.live) = (self.tasks[task.0].size, true);
                self.start_sampling(id);
                if let Some(host) = self.first_host(id) {
                    self.put(id, host);
                }
            }
        }
        self.pending.requests.push(request);
    }

    pub(super) fn run_at(&mut self, task: TaskId, time: Time) {
        if time > self.now {
            self.tasks[task.0].timer = Some(self.timers.schedule(time, Timer::Ready(task)));
        } else {
            self.run(task);
        }
    }

    /// Starts or resumes a task whose primary is ready.
    pub(super) fn run(&mut self, task: TaskId) {
        let primary = self.primary(task);
        let host = self.vm(primary).host.expect("a ready primary has a host");
        self.enter(task, TaskState::Running);
        let started = &mut self.tasks[task.0].record.started;
        let event = match started {
            Some(_) => EventKind::Resumed(task, host),
            None => EventKind::Started(task, host),
        };
        started.get_or_insert(self.now);
        self.emit(event);
        self.activities[primary.index()].running = true;
        self.update_backlog(primary);
        self.hosts[host.index()].unsettled = true;
        self.share_cpu(host);
    }

    /// Changes a task's state, and stops its work and its timer.
    pub(super) fn enter(&mut self, task: TaskId, state: TaskState) {
        self.set_speed(task, 0.0);
        let status = &mut self.tasks[task.0];
        (status.record.state, status.served) = (state, 0.0);
        let primary = status.primary;
        let activity = &mut self.activities[primary.index()];
        (activity.running, activity.satisfied) = (false, false);
        self.update_backlog(primary);
    }

    /// Counts what a VM asks for from now, if it is the primary of a task that is not running.
    pub(super) fn update_backlog(&mut self, id: VmId) {
        let (vm, demand) = (&self.vms[id.index()], self.demand(id));
        let is_stalled = vm.live && !vm.backup && !self.is_running(id);
        let unserved = if is_stalled { demand } else { Mips::ZERO };
        let part = &mut self.statuses[id.index()].backlog;
        self.accounts.backlog.update(self.now, part, unserved);
    }

    /// Gives a task this share of the CPU that it asks for, from now.
    pub(super) fn serve_task(&mut self, task: TaskId, served: f64) {
        if std::mem::replace(&mut self.tasks[task.0].served, served) != served {
            self.set_speed(task, served);
        }
    }

    fn set_speed(&mut self, task: TaskId, served: f64) {
        let status = &mut self.tasks[task.0];
        status.settle(self.now);
        status.speed = served * self.settings.share_after_checkpoints();
        if let Some(timer) = status.timer.take() {
            self.timers.cancel(timer);
        }
        if let Length::Work(work) = status.record.length
            && status.speed > 0.0
        {
            let left = (work - status.record.work_done).as_micros() as f64;
            let done = self.now + Span::from_micros((left / status.speed).ceil() as i64);
            status.timer = Some(self.timers.schedule(done, Timer::WorkDone(task)));
        }
    }

    pub(super) fn finish(&mut self, task: TaskId) {
        if self.end(task, TaskState::Finished) {
            let record = &mut self.tasks[task.0].record;
            if let Length::Work(work) = record.length {
                record.work_done = work;
            }
            self.emit(EventKind::Finished(task));
        }
    }

    pub(crate) fn cancel(&mut self, task: TaskId) {
        if self.end(task, TaskState::Cancelled) {
            self.emit(EventKind::Cancelled(task));
        }
    }

    /// Ends a task and frees its hosts. Returns false if it had ended already.
    fn end(&mut self, task: TaskId, state: TaskState) -> bool {
        match self.tasks[task.0].record.state {
            TaskState::Finished | TaskState::Cancelled => return false,
            TaskState::Expected => self.expected_tasks -= 1,
            _ => self.live_tasks -= 1,
        }
        self.enter(task, state);
        self.tasks[task.0].record.ended = Some(self.now);
        for vm in self.copies(task) {
            self.vms[vm.index()].live = false;
            self.hold_steady(vm, 0.0);
            self.update_backlog(vm);
            self.cancel_migration(vm);
            if let Some(host) = self.vms[vm.index()].host.take() {
                self.hosts[host.index()].vms.retain(|other| *other != vm);
                self.refresh_host(host);
                self.pending.room_freed = true;
            }
        }
        true
    }
}
