//! The state of a data centre under the `physical` rules, and what a controller may see of it.

mod accounts;
mod backlog;
mod changes;
mod constraints;
mod coverage;
mod draft;
mod hosts;
mod migration;
mod outages;
mod pages;
mod plain;
mod rates;
mod report;
mod sampling;
mod sharing;
mod tasks;
mod vm;

use std::fmt;
use std::ops::Range;

use cloud_types::{HostId, Mips, Span, SubnetId, Time, VmId};
use sim_core::{EventQueue, Threads};

use self::accounts::Accounts;
use self::changes::Changes;
pub(crate) use self::constraints::Pool;
use self::coverage::Coverage;
pub(crate) use self::draft::Draft;
use self::hosts::HostStatus;
pub(crate) use self::hosts::Vms;
pub use self::hosts::{Host, HostState};
use self::pages::Page;
use self::report::Baseline;
use self::tasks::TaskStatus;
pub use self::vm::Vm;
use self::vm::{Activity, Sample, Source, VmStatus};
use crate::pieces::LEAST_TASKS;
use crate::{
    Event, EventKind, Fleet, Length, Migration, PowerMode, RequestId, Settings, TaskId, TaskRecord,
    TaskState,
};

/// Hosts, VMs and tasks at one instant.
///
/// A [`Controller`](crate::Controller) reads it, and acts through [`place`](Self::place) and
/// [`migrate`](Self::migrate). Both refuse whatever would break a rule, so no policy can put a
/// VM in two places, on a failed host, or past a memory limit.
///
/// It does not show the future of a task that is [unannounced](crate::Task::unannounced), as
/// those of a [`Workload`](crate::workload::Workload) are.
///
/// Methods that take an id panic if it did not come from this data centre.
#[derive(Clone)]
pub struct Datacenter {
    fleet: Fleet,
    settings: Settings,
    power_mode: PowerMode,
    now: Time,
    hosts: Vec<Host>,
    host_statuses: Vec<HostStatus>,
    /// Whether each host has a VM, or one on its way.
    in_use: Vec<bool>,
    vms: Vec<Vm>,
    demands: Vec<Mips>,
    samples: Vec<Sample>,
    activities: Vec<Activity>,
    statuses: Vec<VmStatus>,
    sources: Vec<Source>,
    pages: Vec<Page>,
    tasks: Vec<TaskStatus>,
    requests: Vec<RequestStatus>,
    migrations: Vec<Migration>,
    timers: EventQueue<Time, Timer>,
    accounts: Accounts,
    /// `None` unless a bound on energy is wanted.
    coverage: Option<Coverage>,
    /// `None` during the warm-up.
    baseline: Option<Baseline>,
    /// The number of the present sampling interval.
    interval: i64,
    /// Whether any page has a VM.
    any_varies: bool,
    live_tasks: usize,
    expected_tasks: usize,
    changes: Changes,
    /// Hosts whose idle timeout ran out at this instant.
    timed_out_hosts: Vec<HostId>,
    pub(crate) pending: Pending,
    /// Whether a step is under way, so that whoever asks is the controller.
    pub(crate) in_step: bool,
    pub(crate) threads: Threads,
}

/// Leaves out the arrivals and departures to come.
impl fmt::Debug for Datacenter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Datacenter")
            .field("now", &self.now)
            .field("hosts", &self.hosts)
            .field("live_tasks", &self.live_tasks)
            .finish_non_exhaustive()
    }
}

/// What the controller has not yet been told.
#[derive(Clone, Debug, Default)]
pub(crate) struct Pending {
    pub(crate) events: Vec<Event>,
    /// Requests that have arrived or lost a VM.
    pub(crate) requests: Vec<RequestId>,
    /// Those of them that the present round of offers is for, by id.
    pub(crate) offered: Vec<RequestId>,
    /// Whether a waiting request might now fit.
    pub(crate) room_freed: bool,
}

#[derive(Clone, Debug)]
struct RequestStatus {
    arrival: Time,
    home: SubnetId,
    tasks: Range<usize>,
    vms: Range<u32>,
}

#[derive(Clone, Copy, Debug)]
enum Timer {
    Arrival(RequestId),
    Ready(TaskId),
    WorkDone(TaskId),
    Departure(TaskId),
    CopyStart(VmId),
    CopyEnd(VmId),
    Awake(HostId),
    IdleTimeout(HostId),
}

impl Datacenter {
    /// The time on the clock.
    pub fn now(&self) -> Time {
        self.now
    }

    /// The fleet, with each host's power curve.
    pub fn fleet(&self) -> &Fleet {
        &self.fleet
    }

    /// The settings of the run.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// What hosts do about power.
    pub fn power_mode(&self) -> PowerMode {
        self.power_mode
    }

    /// Every host, by id.
    pub fn hosts(&self) -> &[Host] {
        &self.hosts
    }

    /// One host.
    #[inline]
    pub fn host(&self, host: HostId) -> &Host {
        &self.hosts[host.index()]
    }

    /// One VM. VMs are numbered in the order of submission, each task's copies together.
    #[inline]
    pub fn vm(&self, vm: VmId) -> &Vm {
        let shown = &self.vms[vm.index()];
        shown.demand.set(self.demand(vm));
        shown
    }

    /// What has happened to a task so far.
    ///
    /// An unannounced task's length is [`Length::Open`] until it ends, and its arrival is
    /// [`Time::MAX`] until it arrives.
    pub fn task(&self, task: TaskId) -> TaskRecord {
        let status = &self.tasks[task.0];
        let mut record = status.record_at(self.now);
        if status.unannounced && record.ended.is_none() {
            record.length = Length::Open;
        }
        if self.is_hidden(task) {
            record.arrival = Time::MAX;
        }
        record
    }

    /// The VM that is now a task's primary. A takeover changes it.
    pub fn primary(&self, task: TaskId) -> VmId {
        self.tasks[task.0].primary
    }

    /// A task's primary and its backups, in order of id.
    #[inline]
    pub fn copies(&self, task: TaskId) -> impl ExactSizeIterator<Item = VmId> + use<> {
        self.tasks[task.0].copies.clone().map(VmId)
    }

    /// The tasks of a request.
    pub fn tasks_of(&self, request: RequestId) -> impl ExactSizeIterator<Item = TaskId> + use<> {
        self.requests[request.0].tasks.clone().map(TaskId)
    }

    /// When a request arrived. [`Time::MAX`] if it is unannounced and still to come.
    pub fn arrival(&self, request: RequestId) -> Time {
        match self.requests[request.0].arrival {
            time if time > self.now && self.tasks_of(request).any(|task| self.is_hidden(task)) => {
                Time::MAX
            }
            time => time,
        }
    }

    /// The subnet that a request came from.
    pub fn home(&self, request: RequestId) -> SubnetId {
        self.requests[request.0].home
    }

    /// The VMs of a request that need a host: its primaries, then its backups.
    pub fn unplaced(&self, request: RequestId) -> Vec<VmId> {
        let mut vms = Vec::from_iter(self.waiting_vms(request));
        vms.sort_by_key(|&vm| self.vm(vm).is_backup());
        vms
    }

    /// The number of tasks that have arrived and not ended.
    pub fn live_tasks(&self) -> usize {
        self.live_tasks
    }

    /// The number of tasks that have been submitted and are still to arrive. This is for whoever
    /// drives the simulation: a [`Controller`](crate::Controller) is told 0.
    pub fn expected_tasks(&self) -> usize {
        if self.in_step { 0 } else { self.expected_tasks }
    }

    fn is_hidden(&self, task: TaskId) -> bool {
        let status = &self.tasks[task.0];
        status.unannounced && status.record.state == TaskState::Expected
    }
}

/// What the simulation around it needs.
impl Datacenter {
    pub(crate) fn new(fleet: Fleet, settings: Settings, power_mode: PowerMode) -> Self {
        let mut datacenter = Self {
            hosts: (fleet.ids().map(|id| Host::new(fleet.spec(id)))).collect(),
            host_statuses: vec![HostStatus::default(); fleet.host_count()],
            changes: Changes::new(fleet.host_count()),
            in_use: vec![false; fleet.host_count()],
            accounts: Accounts::new(&settings),
            coverage: (settings.energy_bound).then(|| Coverage::new(&fleet, &settings)),
            baseline: (settings.warm_up == Span::ZERO).then(Baseline::default),
            fleet,
            settings,
            power_mode,
            now: Time::ZERO,
            vms: Vec::new(),
            demands: Vec::new(),
            samples: Vec::new(),
            activities: Vec::new(),
            statuses: Vec::new(),
            sources: Vec::new(),
            pages: Vec::new(),
            tasks: Vec::new(),
            requests: Vec::new(),
            migrations: Vec::new(),
            timers: EventQueue::new(),
            interval: 0,
            any_varies: false,
            live_tasks: 0,
            expected_tasks: 0,
            timed_out_hosts: Vec::new(),
            pending: Pending::default(),
            in_step: false,
            threads: Threads::default(),
        };
        for host in datacenter.fleet.ids() {
            datacenter.put_in_service(host);
        }
        datacenter
    }

    /// Whether any task is live or still to arrive.
    pub(crate) fn has_work(&self) -> bool {
        self.live_tasks + self.expected_tasks > 0
    }

    /// When the data centre next changes by itself.
    pub(crate) fn next_change(&self) -> Option<Time> {
        let pending = &self.pending;
        if pending.room_freed || !pending.events.is_empty() {
            return Some(self.now);
        }
        let sample = (self.any_varies)
            .then(|| Time::ZERO + self.settings.sample_interval * self.interval.saturating_add(1));
        sample.into_iter().chain(self.timers.next_time()).min()
    }

    /// Moves the clock on to `time`, which must not pass [`next_change`](Self::next_change).
    pub(crate) fn advance(&mut self, time: Time) {
        self.close_periods_until(time);
        let warm = Time::ZERO + self.settings.warm_up;
        if self.baseline.is_none() && time >= warm {
            self.baseline = Some(self.baseline_at(warm));
        }
        self.now = time;
    }

    /// Makes every change that is due now.
    pub(crate) fn catch_up(&mut self) {
        let interval = self.now.as_micros() / self.settings.sample_interval.as_micros();
        if interval != self.interval {
            let before = std::mem::replace(&mut self.interval, interval);
            self.take_samples(before);
        }
        while let Some((_, timer)) = self.timers.pop_until(self.now) {
            match timer {
                Timer::Arrival(request) => self.arrive(request),
                Timer::Ready(task) => self.run(task),
                Timer::WorkDone(task) | Timer::Departure(task) => self.finish(task),
                Timer::CopyStart(vm) => self.start_copy(vm),
                Timer::CopyEnd(vm) => self.complete_migration(vm),
                Timer::Awake(host) => self.finish_waking(host),
                Timer::IdleTimeout(host) => self.timed_out_hosts.push(host),
            }
        }
    }

    /// The threads that a pass over the fleet is worth.
    pub(crate) fn threads(&self) -> Threads {
        match self.live_tasks >= LEAST_TASKS {
            true => self.threads.clone(),
            false => Threads::default(),
        }
    }

    /// The [unplaced](Self::unplaced) VMs of a request, in order of id.
    #[inline]
    pub(crate) fn waiting_vms(&self, request: RequestId) -> impl Iterator<Item = VmId> {
        let vms = self.requests[request.0].vms.clone().map(VmId);
        vms.filter(|&vm| self.vms[vm.index()].is_waiting())
    }

    #[inline]
    pub(crate) fn state(&self, task: TaskId) -> TaskState {
        self.tasks[task.0].record.state
    }

    /// When a VM was last placed.
    pub(crate) fn placed_at(&self, vm: VmId) -> Time {
        self.statuses[vm.index()].placed_at
    }

    /// `request` and, the first time that one of them is offered, all that came with it.
    pub(crate) fn take_offered_with(&mut self, request: RequestId) -> Vec<RequestId> {
        match self.pending.offered.binary_search(&request) {
            Ok(_) => std::mem::take(&mut self.pending.offered),
            Err(_) => vec![request],
        }
    }

    /// The number of the present sampling interval.
    #[inline]
    pub(crate) fn interval(&self) -> i64 {
        self.interval
    }

    fn emit(&mut self, kind: EventKind) {
        let time = self.now;
        self.pending.events.push(Event { time, kind });
    }
}
