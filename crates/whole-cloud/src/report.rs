//! What a run came to.

use std::collections::BTreeMap;

use cloud_types::{Energy, Job, Span, Time};
use datacenter_sim::Results;
use failure_model::Outage;
use haizea_lease::{LeaseId, Record, Start, State};
use power_model::Reading;

use crate::{Breach, Harm};

/// A job that is shorter counts as this long in its slowdown.
const SHORTEST_JOB: Span = Span::from_secs(10);

/// Every lease, job and outage of a run, and what the hosts drew.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// The end of the [warm-up](datacenter_sim::Settings::warm_up), or 0. The lists cover the whole
    /// run, but `moves`, `classes` and every method count from here.
    pub start: Time,
    /// When the run ends.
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
    /// The meter of the whole site, which alone has the battery and the power cap.
    pub bill: Reading,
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
    /// How often an outage, or the end of its lease, killed it.
    pub restarts: u32,
    /// The work that this undid, summed over its processes.
    pub lost_work: Span,
    /// The time that it has run for, since it was last killed.
    pub ran: Span,
    /// The lease that it belongs to, or finished in, if jobs belong to leases.
    pub lease: Option<LeaseId>,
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
    /// The leases that arrived after the warm-up.
    pub fn measured_leases(&self) -> impl Iterator<Item = &Record> {
        self.leases
            .iter()
            .filter(|lease| lease.arrival >= self.start)
    }

    /// The jobs that arrived after the warm-up.
    pub fn measured_jobs(&self) -> impl Iterator<Item = &JobRecord> {
        self.jobs
            .iter()
            .filter(|record| record.job.submit >= self.start)
    }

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
        self.charged(|bill| bill.cost)
    }

    /// Its kilograms of CO₂, if the meter has a carbon intensity.
    pub fn carbon_kg(&self) -> Option<f64> {
        self.charged(|bill| bill.carbon_kg)
    }

    /// The classes' shares add up to the whole, unless a battery stands between them and the grid.
    fn charged(&self, amount: fn(&Reading) -> Option<f64>) -> Option<f64> {
        match self.bill.battery {
            Some(_) => amount(&self.bill),
            None => self.classes.iter().map(|class| amount(&class.bill)).sum(),
        }
    }

    /// What the leases that are done have paid.
    pub fn revenue(&self) -> f64 {
        let done = self
            .measured_leases()
            .filter(|lease| lease.state == State::Done);
        done.map(|lease| lease.price).sum()
    }

    /// What the leases that are done get back, if each hour for which an outage stopped one of their
    /// VMs is refunded at `multiple` times its price. An evicted lease is stopped until it runs
    /// again. No lease gets back more than it paid.
    pub fn refunds(&self, multiple: f64) -> f64 {
        let done = self
            .measured_leases()
            .filter(|lease| lease.state == State::Done);
        let mut down: BTreeMap<LeaseId, (&Record, f64)> = done
            .map(|record| (record.lease.id, (record, 0.0)))
            .collect();
        for breach in &self.breaches {
            let Some((record, hours)) = breach.harm.lease().and_then(|id| down.get_mut(&id)) else {
                continue;
            };
            *hours += match breach.harm {
                Harm::VmStopped { downtime, .. } => downtime.as_hours_f64(),
                _ => {
                    let next = record
                        .runs
                        .iter()
                        .find(|run| run.from >= breach.time && run.to > breach.time);
                    let gap = next.map_or(Span::ZERO, |run| run.from - breach.time);
                    gap.as_hours_f64() * record.lease.vm_count() as f64
                }
            };
        }
        let refund = |&(record, hours): &(&Record, f64)| {
            let leased = record.lease.duration.as_hours_f64() * record.lease.vm_count() as f64;
            record.price * (multiple * hours / leased).min(1.0)
        };
        down.values()
            .filter(|(_, hours)| *hours > 0.0)
            .map(refund)
            .fold(0.0, |sum, one| sum + one)
    }

    /// The share of leases that were not rejected, if any arrived.
    pub fn acceptance(&self) -> Option<f64> {
        let accepted = |lease: &Record| f64::from(!matches!(lease.state, State::Rejected(_)));
        mean(self.measured_leases().map(accepted))
    }

    /// The share of the time for which the calendar let VMs that they ran, if it let any. The
    /// time that a failed lease was promised, and never got, counts as let.
    pub fn availability(&self) -> Option<f64> {
        let (mut ran, mut owed) = (0_i128, 0_i128);
        for vm in self.classes.iter().flat_map(|class| &class.tasks) {
            ran += i128::from(vm.uptime.as_micros());
            owed +=
                i128::from((vm.ended.unwrap_or(self.end) - vm.arrival.max(self.start)).as_micros());
        }
        let failed = self
            .measured_leases()
            .filter(|lease| lease.state == State::Failed);
        owed += failed
            .map(|lease| self.demand_of(lease).missing)
            .sum::<i128>();
        (owed > 0).then(|| ran as f64 / owed as f64)
    }

    /// The share of the work asked for that was never served: the VM time of leases and the
    /// processor time of jobs, rejected ones included.
    ///
    /// Each asks for what it would have had by the end if it had started as early as it could. One
    /// that finished was served in full, however late.
    pub fn unserved(&self) -> f64 {
        let job = |record: &JobRecord| {
            let due = record.job.run.min(self.end - record.job.submit);
            let served = if record.state == JobState::Finished {
                due
            } else {
                record.ran
            };
            Demand::new(record.job.width.into(), due, served)
        };
        let leases = self.measured_leases().map(|lease| self.demand_of(lease));
        let (due, missing) = (leases.chain(self.measured_jobs().map(job)))
            .fold((0, 0), |(due, missing), one| {
                (due + one.due, missing + one.missing)
            });
        if due > 0 {
            missing as f64 / due as f64
        } else {
            0.0
        }
    }

    fn demand_of(&self, record: &Record) -> Demand {
        let lease = &record.lease;
        let earliest = match lease.start {
            Start::At(start) => start.max(record.arrival),
            _ => record.arrival,
        };
        let length = lease.duration.min(lease.real_duration.unwrap_or(Span::MAX));
        let due = length.min(self.end - earliest).max(Span::ZERO);
        let runs = record
            .runs
            .iter()
            .map(|run| run.to.min(self.end) - run.from);
        let served = match record.state {
            State::Done | State::Cancelled => due,
            _ => runs.sum(),
        };
        Demand::new(lease.vm_count() as i128, due, served)
    }

    /// The mean [slowdown](JobRecord::slowdown), if a job was accepted. Unfinished jobs count, so
    /// that starving some does not improve it.
    pub fn mean_slowdown(&self) -> Option<f64> {
        mean(
            self.measured_jobs()
                .filter_map(|job| job.slowdown(self.end)),
        )
    }

    /// The mean seconds from when an accepted lease could first have started until it did, or
    /// until the end for one that still waits.
    pub fn mean_lease_wait_s(&self) -> Option<f64> {
        let wait = |record: &Record| {
            let waits = record.lease.kind().is_best_effort() && !record.state.is_final();
            record.wait().or(waits.then(|| self.end - record.arrival))
        };
        mean(
            self.measured_leases()
                .filter_map(wait)
                .map(Span::as_secs_f64),
        )
    }
}

/// What a lease or a job asked for and did not get, in microseconds of one VM or process.
struct Demand {
    due: i128,
    missing: i128,
}

impl Demand {
    fn new(width: i128, due: Span, served: Span) -> Self {
        let of_all = |span: Span| width * i128::from(span.as_micros());
        Self {
            due: of_all(due),
            missing: of_all((due - served).max(Span::ZERO)),
        }
    }
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    (count > 0.0).then(|| sum / count)
}
