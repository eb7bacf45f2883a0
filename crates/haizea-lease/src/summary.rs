//! The figures that sum a run up.

use cloud_types::{Span, Time};
use sim_core::RunningStats;

use crate::{Record, Rejection, Site, State, Stop, VmGroup};

/// A lease shorter than this counts as this long in its slowdown, as in Haizea.
const SHORTEST_RUN: Span = Span::from_secs(10);

/// Counts, waits, utilisation and revenue. A figure that is undefined is `None`.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Summary {
    /// All the leases: the sum of the next six counts.
    pub leases: usize,
    /// Those whose work is complete.
    pub done: usize,
    /// Those that the provider turned down.
    pub rejected: usize,
    /// Those whose user refused the price.
    pub rejected_by_user: usize,
    /// Those that were withdrawn.
    pub cancelled: usize,
    /// Those that were aborted or broken by an outage.
    pub failed: usize,
    /// Those that are still queued, booked or running.
    pub unfinished: usize,
    /// The share of the leases that were accepted on arrival.
    pub acceptance: Option<f64>,
    /// The mean [wait](Record::wait) in seconds, of those that started and whose kind can wait.
    pub mean_wait_s: Option<f64>,
    /// The longest such wait in seconds.
    pub max_wait_s: Option<f64>,
    /// For best-effort leases that are done, the mean of the time from arrival to end over the
    /// running time that was needed, or over 10 s if that is more.
    pub mean_slowdown: Option<f64>,
    /// How often a lease ran again after an interruption.
    pub preemptions: usize,
    /// How often one was suspended.
    pub suspensions: usize,
    /// The VM-hours of the runs whose work was lost.
    pub lost_vm_hours: f64,
    /// The last time at which a lease arrived, stopped or ended.
    pub end: Time,
    /// The share of the site's CPU that VMs ran on, from time zero to the end.
    pub utilisation: Option<f64>,
    /// The prices of the leases that are done.
    pub revenue: f64,
    /// The economy leases that got a choice other than their first.
    pub fell_back: usize,
}

impl Summary {
    /// Sums up `records`. Runs that are under way count up to the [`end`](Self::end).
    pub fn new<'a>(site: &Site, records: impl IntoIterator<Item = &'a Record>) -> Self {
        let records: Vec<_> = records.into_iter().collect();
        let end = records
            .iter()
            .map(|record| last_change(record))
            .max()
            .unwrap_or_default();
        let mut summary = Self {
            leases: records.len(),
            end,
            ..Self::default()
        };
        let (mut waits, mut slowdowns) = (RunningStats::new(), RunningStats::new());
        let mut cpu_seconds = 0.0;
        for record in records {
            *summary.count_of(record.state) += 1;
            summary.preemptions += record.preemptions();
            summary.suspensions += record.suspensions();
            summary.fell_back += usize::from(record.offer.is_some_and(|offer| offer.choice > 0));
            let (lease, kind) = (&record.lease, record.lease.kind());
            let cpu = |group: &VmGroup| group.capacity.times(group.count).cpu();
            let cpu = lease.vms.iter().map(cpu).sum::<u64>() as f64;
            let mut useful = Span::ZERO;
            for run in &record.runs {
                let length = run.to.min(end) - run.from;
                cpu_seconds += cpu * length.as_secs_f64();
                if matches!(run.stop, Some(Stop::Preempted | Stop::Lost)) {
                    summary.lost_vm_hours += length.as_hours_f64() * f64::from(lease.vm_count());
                } else {
                    useful += length;
                }
            }
            if let Some(wait) = record
                .wait()
                .filter(|_| kind.is_best_effort() || kind.has_deadline())
            {
                waits.push(wait.as_secs_f64());
            }
            if let (State::Done, Some(done)) = (record.state, record.end) {
                summary.revenue += record.price;
                if kind.is_best_effort() {
                    slowdowns.push((done - record.arrival) / useful.max(SHORTEST_RUN));
                }
            }
        }
        let share = |part: f64, whole: f64| (whole > 0.0).then(|| part / whole);
        let accepted = summary.leases - summary.rejected - summary.rejected_by_user;
        Self {
            acceptance: share(accepted as f64, summary.leases as f64),
            mean_wait_s: waits.mean(),
            max_wait_s: waits.max(),
            mean_slowdown: slowdowns.mean(),
            utilisation: share(cpu_seconds, site.total().cpu() as f64 * end.as_secs_f64()),
            ..summary
        }
    }

    fn count_of(&mut self, state: State) -> &mut usize {
        match state {
            State::Done => &mut self.done,
            State::Rejected(Rejection::PriceRefused) => &mut self.rejected_by_user,
            State::Rejected(_) => &mut self.rejected,
            State::Cancelled => &mut self.cancelled,
            State::Failed => &mut self.failed,
            State::Queued | State::Booked | State::Running => &mut self.unfinished,
        }
    }
}

fn last_change(record: &Record) -> Time {
    let last_run = record
        .runs
        .last()
        .map(|run| if run.stop.is_some() { run.to } else { run.from });
    record.end.or(last_run).unwrap_or(record.arrival)
}
