//! What a run measured.

use cloud_types::{Energy, HostId, Span, Time, VmId, Watts};
use power_model::Reading;

use crate::{Length, Overcommit, RequestId, TaskId};

/// The totals, records and time series of a run.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Results {
    /// When the accounts start: at 0, or at the end of the [warm-up](crate::Settings::warm_up).
    pub start: Time,
    /// When the run ends.
    pub end: Time,
    /// What the hosts drew.
    pub energy: Energy,
    /// That with PUE, and its price and carbon.
    pub bill: Reading,
    /// How far VMs went short of CPU.
    pub sla: Sla,
    /// The mean number of hosts switched on.
    pub mean_active_hosts: f64,
    /// The mean share of its CPU that a host used while on. `None` if none was ever on.
    pub cpu_utilisation: Option<f64>,
    /// The mean share of its memory that a host had promised while on; over 1 with overcommit.
    pub memory_utilisation: Option<f64>,
    /// The share of all hosts' time that they were not down.
    pub host_availability: f64,
    /// How many times a host went to sleep.
    pub host_shutdowns: u64,
    /// The VMs on a host at the end, backups included.
    pub vms_alive: usize,
    /// Every migration ordered from `start`, in the order in which they were ordered.
    pub migrations: Vec<Migration>,
    /// Every task that has arrived, by id. Empty under the `cloudsim` rules.
    ///
    /// After a warm-up, those that had ended are left out, and the work, times and counts of the
    /// others are from `start`.
    pub tasks: Vec<TaskRecord>,
    /// The whole run cut into reporting intervals, if the settings gave one.
    pub series: Vec<Period>,
    /// Of the [work](Length::Work) that tasks would have done by the end if none had waited, gone
    /// short or lost any, the share that is not done. Work that was only late counts as done.
    pub unfinished_work: f64,
    /// What the oldest task that has no host at the end lacks, if there is one.
    pub shortage: Option<Shortage>,
    /// Energy under which no policy could have served the CPU and held the VMs that this run did, if
    /// the [settings](crate::Settings::energy_bound) ask for it.
    ///
    /// It is that of hosts which are on in fractions, anywhere on their curves, and among which VMs
    /// split and move for nothing. CPU that was denied is not in it, so `energy` is never below it.
    pub energy_bound: Option<Energy>,
}

/// The resources that no host has enough of for a waiting VM, counting every VM at its full size.
///
/// With none, each is free on some host but not all on one, or the controller chose to wait.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Shortage {
    /// CPU. A controller may overcommit it.
    pub cpu: bool,
    /// Memory, with the overcommit allowed.
    pub memory: bool,
    /// Disk, with the overcommit allowed.
    pub disk: bool,
}

impl Results {
    /// Whether memory, not CPU, is what kept hosts on: on average they had promised over 70 % of
    /// the memory that `overcommit` allows, and used under half of their CPU.
    pub fn is_memory_bound(&self, overcommit: Overcommit) -> bool {
        let Overcommit::Ratio(ratio) = overcommit else {
            return false;
        };
        self.memory_utilisation
            .is_some_and(|memory| memory > 0.7 * ratio)
            && self.cpu_utilisation.is_some_and(|cpu| cpu < 0.5)
    }

    /// The share of their time since first starting that tasks ran. `None` if none has run.
    pub fn availability(&self) -> Option<f64> {
        let up = self.total_secs(|task| task.uptime);
        let down = self.total_secs(|task| task.downtime);
        (up + down > 0.0).then(|| up / (up + down))
    }

    /// How many times the host of a running primary failed.
    pub fn interruptions(&self) -> u64 {
        let counts = self.tasks.iter().map(|task| u64::from(task.interruptions));
        counts.sum()
    }

    /// The mean time from arrival to end of the finished tasks. `None` if none has finished.
    pub fn mean_process_time(&self) -> Option<Span> {
        let times = || self.tasks.iter().filter_map(TaskRecord::process_time);
        let (total, count) = (times().map(Span::as_secs_f64).sum::<f64>(), times().count());
        (count > 0).then(|| Span::from_secs_f64(total / count as f64))
    }

    /// The sum of one span over all tasks, in seconds: `total_secs(|task| task.lost_work)`.
    pub fn total_secs(&self, span: impl Fn(&TaskRecord) -> Span) -> f64 {
        let micros = self.tasks.iter().map(|task| span(task).as_micros());
        micros.map(i128::from).sum::<i128>() as f64 / 1e6
    }
}

/// The service-level measures of Beloglazov and Buyya (2012). Each is a share, from 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Sla {
    /// SLATAH: the share of active hosts' time in which more CPU was asked for than they had.
    pub slatah: f64,
    /// PDM: the share of the CPU that running VMs asked for that was lost during migrations.
    pub pdm: f64,
    /// The share of the CPU asked for that was not given, whether or not the VM was running.
    pub overall: f64,
    /// The mean share by which a VM went short, while it did.
    pub average: f64,
    /// The part of `overall` that was asked for by VMs that were not running: they had no host, it
    /// was waking, or they were recovering from an outage.
    pub unserved: f64,
}

impl Sla {
    /// SLAV, the product of SLATAH and PDM, plus the [`unserved`](Self::unserved) share. The paper
    /// has every VM running, and its product alone would be 0 if none ran.
    pub fn slav(&self) -> f64 {
        (self.slatah * self.pdm + self.unserved).min(1.0)
    }
}

/// One live migration.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Migration {
    /// The VM moved.
    pub vm: VmId,
    /// The host that it leaves.
    pub from: HostId,
    /// The host that it goes to.
    pub to: HostId,
    /// When it was ordered. The target holds its memory from then.
    pub ordered: Time,
    /// When the copy starts: once both links are free and the target is awake.
    pub start: Time,
    /// When the copy ends, or was abandoned.
    pub end: Time,
    /// Whether an outage or the end of its task cut it short.
    pub abandoned: bool,
}

/// Where a task is in its life.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TaskState {
    /// Submitted, with its arrival still to come.
    Expected,
    /// Arrived, but has not yet run.
    Waiting,
    /// Running on its primary.
    Running,
    /// Stopped by an outage, and not yet running again.
    Interrupted,
    /// Did all its work, or reached its end time.
    Finished,
    /// Cancelled.
    Cancelled,
}

impl TaskState {
    /// Whether the task has arrived and not ended.
    pub fn is_live(self) -> bool {
        matches!(self, Self::Waiting | Self::Running | Self::Interrupted)
    }
}

/// What has happened to one task.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TaskRecord {
    /// The task.
    pub id: TaskId,
    /// The request that it is part of.
    pub request: RequestId,
    /// When it was to end.
    pub length: Length,
    /// Where it is in its life.
    pub state: TaskState,
    /// When it arrived.
    pub arrival: Time,
    /// When it first ran.
    pub started: Option<Time>,
    /// When it finished or was cancelled.
    pub ended: Option<Time>,
    /// The work done and kept, as time at full speed.
    pub work_done: Span,
    /// The work done and then lost to outages.
    pub lost_work: Span,
    /// The time that it ran.
    pub uptime: Span,
    /// The time that it was interrupted.
    pub downtime: Span,
    /// How many times its host failed while it ran.
    pub interruptions: u32,
    /// How many of those times a backup took over.
    pub takeovers: u32,
}

impl TaskRecord {
    /// The time from its arrival to its end, if it finished.
    pub fn process_time(&self) -> Option<Span> {
        let ended = self.ended.filter(|_| self.state == TaskState::Finished)?;
        Some(ended - self.arrival)
    }
}

/// One reporting interval.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Period {
    /// When it starts.
    pub start: Time,
    /// When it ends.
    pub end: Time,
    /// The mean draw of all hosts.
    pub power: Watts,
    /// The mean number of hosts switched on.
    pub active_hosts: f64,
    /// The mean share of its CPU that a host used while on. `None` if none was on.
    pub cpu_utilisation: Option<f64>,
    /// The migrations ordered.
    pub migrations: usize,
    /// The VMs on a host at its end.
    pub vms: usize,
    /// The share of CPU in use on each host at its end, or `None` for a host that is off.
    ///
    /// With more hosts than [`host_lanes`](crate::Settings::host_lanes), each value is the mean
    /// of those that are on in a run of `hosts.div_ceil(host_lanes)` consecutive hosts.
    pub host_loads: Vec<Option<f32>>,
}

/// Folds the loads of `hosts` into at most `lanes` values, for [`Period::host_loads`].
pub(crate) fn lane_loads<H>(
    hosts: &[H],
    lanes: usize,
    load: impl Fn(&H) -> Option<f64>,
) -> Vec<Option<f32>> {
    if lanes == 0 {
        return Vec::new();
    }
    let mean = |lane: &[H]| {
        let on = lane.iter().filter_map(&load);
        let (sum, count) = on.fold((0.0, 0.0), |(sum, count), load| (sum + load, count + 1.0));
        ratio(sum, count).map(|mean| mean as f32)
    };
    hosts
        .chunks(hosts.len().div_ceil(lanes))
        .map(mean)
        .collect()
}

/// `part / whole`, unless there is no whole.
pub(crate) fn ratio(part: f64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| part / whole)
}
