//! The state of a data centre under the `physical` rules, and what a controller may see of it.

mod accounts;
mod backlog;
mod constraints;
mod coverage;
mod draft;
mod hosts;
mod migration;
mod outages;
mod rates;
mod report;
mod sharing;
mod tasks;
mod vm;

use std::fmt;
use std::ops::Range;

use cloud_types::{HostId, Span, SubnetId, Time, VmId};
use sim_core::EventQueue;

use self::accounts::Accounts;
pub(crate) use self::constraints::Pool;
use self::coverage::Coverage;
pub(crate) use self::draft::Draft;
pub use self::hosts::{Host, HostState};
use self::report::Baseline;
use self::tasks::TaskStatus;
pub use self::vm::Vm;
use crate::{
    Event, EventKind, Fleet, History, Length, Migration, PowerMode, RequestId, Settings, TaskId,
    TaskRecord, TaskState,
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
    vms: Vec<Vm>,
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
    /// Live VMs whose load changes from one sample to the next.
    varying: Vec<VmId>,
    live_tasks: usize,
    expected_tasks: usize,
    /// Hosts that have changed since [`take_changed_hosts`](Self::take_changed_hosts).
    changed_hosts: Vec<HostId>,
    /// Hosts whose idle timeout ran out at this instant.
    timed_out_hosts: Vec<HostId>,
    pub(crate) pending: Pending,
    /// Whether a step is under way, so that whoever asks is the controller.
    pub(crate) in_step: bool,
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
        &self.vms[vm.index()]
    }

    /// The share of its own CPU that a live VM's task has asked for lately, newest first.
    pub fn history(&self, vm: VmId) -> History {
        let (vm, mut history) = (self.vm(vm), History::default());
        if vm.live {
            vm.add_history(self.interval, 1.0, &mut history);
        }
        history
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
        let mut vms: Vec<VmId> = (self.tasks_of(request))
            .flat_map(|task| self.copies(task))
            .filter(|&vm| self.vm(vm).is_waiting())
            .collect();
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
            accounts: Accounts::new(&settings),
            coverage: (settings.energy_bound).then(|| Coverage::new(&fleet, &settings)),
            baseline: (settings.warm_up == Span::ZERO).then(Baseline::default),
            fleet,
            settings,
            power_mode,
            now: Time::ZERO,
            vms: Vec::new(),
            tasks: Vec::new(),
            requests: Vec::new(),
            migrations: Vec::new(),
            timers: EventQueue::new(),
            interval: 0,
            varying: Vec::new(),
            live_tasks: 0,
            expected_tasks: 0,
            changed_hosts: Vec::new(),
            timed_out_hosts: Vec::new(),
            pending: Pending::default(),
            in_step: false,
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
        let sample = (!self.varying.is_empty())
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
            self.interval = interval;
            self.take_samples();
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

    /// The hosts whose VMs, load or state have changed since the last call; at first, all.
    pub(crate) fn take_changed_hosts(&mut self) -> Vec<HostId> {
        for host in &self.changed_hosts {
            self.hosts[host.index()].changed = false;
        }
        std::mem::take(&mut self.changed_hosts)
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

    fn mark_changed(&mut self, host: HostId) {
        if !std::mem::replace(&mut self.hosts[host.index()].changed, true) {
            self.changed_hosts.push(host);
        }
    }

    /// Adds to `sum` a VM's recent demands in MIPS, each times `scale`.
    #[inline]
    pub(crate) fn add_history(&self, vm: VmId, scale: f64, sum: &mut History) {
        let vm = self.vm(vm);
        vm.add_history(self.interval, vm.peak_demand(&self.settings).0 * scale, sum);
    }

    /// The number of samples in a VM's history.
    #[inline]
    pub(crate) fn history_length(&self, vm: VmId) -> usize {
        self.vm(vm).history_length(self.interval)
    }

    fn emit(&mut self, kind: EventKind) {
        let time = self.now;
        self.pending.events.push(Event { time, kind });
    }
}
