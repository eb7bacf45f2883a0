//! What a run came to.

use cloud_types::{Energy, Job, Span, Time};
use datacenter_sim::Results;
use failure_model::Outage;
use haizea_lease::{Record, State};

use crate::Breach;

/// A job that is shorter counts as this long in its slowdown.
const SHORTEST_JOB: Span = Span::from_secs(10);

/// Every lease, job and outage of a run, and what the hosts drew.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// The time covered, from 0.
    pub end: Time,
    /// Every lease that arrived, by id.
    pub leases: Vec<Record>,
    /// Every job that arrived, in that order.
    pub jobs: Vec<JobRecord>,
    /// Every outage that began, in that order.
    pub outages: Vec<Outage>,
    /// Every promise that they broke, in order of time.
    pub breaches: Vec<Breach>,
    /// How many times a process was moved to another virtual core.
    pub moves: u64,
    /// The data centre's results for each class. Its tasks are the leased VMs, and its hosts
    /// count from 0 within the class.
    pub classes: Vec<Results>,
}

/// What became of a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct JobRecord {
    /// The job.
    pub job: Job,
    /// Where it stands.
    pub state: JobState,
    /// When it first started.
    pub start: Option<Time>,
    /// When it finished.
    pub end: Option<Time>,
    /// How often an outage killed it.
    pub restarts: u32,
    /// The work that this undid, summed over its processes.
    pub lost_work: Span,
}

/// Where a job stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum JobState {
    /// It is in the queue.
    Waiting,
    /// Its processes are on VMs.
    Running,
    /// Its work is done.
    Finished,
    /// It would be too wide even if every slot were let.
    Rejected,
}

impl JobState {
    /// The name in tables, in lower case.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Waiting => "waiting",
            Self::Running => "running",
            Self::Finished => "finished",
            Self::Rejected => "rejected",
        }
    }
}

impl JobRecord {
    /// Its time in the system over its run time, with a run of under 10 s taken as 10 s; at least
    /// 1. An unfinished job counts until `now`, and a rejected one has none.
    pub fn slowdown(&self, now: Time) -> Option<f64> {
        let stay = self.end.unwrap_or(now) - self.job.submit;
        (self.state != JobState::Rejected).then(|| (stay / self.job.run.max(SHORTEST_JOB)).max(1.0))
    }
}

impl Report {
    /// What the hosts drew.
    pub fn energy(&self) -> Energy {
        self.classes.iter().map(|class| class.energy).sum()
    }

    /// That with the meter's PUE.
    pub fn facility_energy(&self) -> Energy {
        self.classes
            .iter()
            .map(|class| class.bill.facility_energy)
            .sum()
    }

    /// The price of that, if the meter has one.
    pub fn energy_cost(&self) -> Option<f64> {
        self.classes.iter().map(|class| class.bill.cost).sum()
    }

    /// Its kilograms of CO₂, if the meter has a carbon intensity.
    pub fn carbon_kg(&self) -> Option<f64> {
        self.classes.iter().map(|class| class.bill.carbon_kg).sum()
    }

    /// What the leases that are done have paid.
    pub fn revenue(&self) -> f64 {
        let done = self
            .leases
            .iter()
            .filter(|lease| lease.state == State::Done);
        done.map(|lease| lease.price).sum()
    }

    /// The share of leases that were not rejected, if any arrived.
    pub fn acceptance(&self) -> Option<f64> {
        let accepted = |lease: &Record| f64::from(!matches!(lease.state, State::Rejected(_)));
        mean(self.leases.iter().map(accepted))
    }

    /// The share of the time for which the calendar let VMs that they ran, if it let any.
    pub fn availability(&self) -> Option<f64> {
        let (mut ran, mut owed) = (0_i128, 0_i128);
        for vm in self.classes.iter().flat_map(|class| &class.tasks) {
            ran += i128::from(vm.uptime.as_micros());
            owed += i128::from((vm.ended.unwrap_or(self.end) - vm.arrival).as_micros());
        }
        (owed > 0).then(|| ran as f64 / owed as f64)
    }

    /// The mean [slowdown](JobRecord::slowdown), if a job was accepted. Unfinished jobs count, so
    /// that starving some does not improve it.
    pub fn mean_slowdown(&self) -> Option<f64> {
        mean(self.jobs.iter().filter_map(|job| job.slowdown(self.end)))
    }

    /// The mean seconds from when an accepted lease could first have started until it did, or
    /// until the end for one that still waits.
    pub fn mean_lease_wait_s(&self) -> Option<f64> {
        let wait = |record: &Record| {
            let waits = record.lease.kind().is_best_effort() && !record.state.is_final();
            record.wait().or(waits.then(|| self.end - record.arrival))
        };
        mean(self.leases.iter().filter_map(wait).map(Span::as_secs_f64))
    }
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    (count > 0.0).then(|| sum / count)
}
