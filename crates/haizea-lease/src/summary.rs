//! The figures that sum a run up.

use std::ops::Range;

use cloud_types::{HostId, Span, Time};
use itertools::Itertools;
use sim_core::RunningStats;

use crate::{Lease, NodeType, Record, Rejection, Site, State, Stop};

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
    /// running time that was needed, or over 10 s if that is more. Each is at least 1.
    pub mean_slowdown: Option<f64>,
    /// How often a lease ran again after an interruption.
    pub preemptions: usize,
    /// How often one was suspended.
    pub suspensions: usize,
    /// The VM-hours of the runs whose work was lost.
    pub lost_vm_hours: f64,
    /// The last time at which a lease arrived, stopped or ended.
    pub end: Time,
    /// The share of the site's CPU that VMs ran on, from time zero or a warm-up to the end.
    pub utilisation: Option<f64>,
    /// The prices of the leases that are done.
    pub revenue: f64,
    /// The economy leases that got a choice other than their first.
    pub fell_back: usize,
    /// The VM-hours that the leases asked for.
    pub asked_vm_hours: f64,
    /// The share of those that never ran. A lease that is done was served in full, even if it
    /// ended early.
    pub unserved: Option<f64>,
}

impl Summary {
    /// Sums up `records`. Runs that are under way count up to the [`end`](Self::end).
    pub fn new<'a>(site: &Site, records: impl IntoIterator<Item = &'a Record>) -> Self {
        Self::since(site, records, Time::ZERO)
    }

    /// Sums up the leases that arrive from `from` on, after a warm-up. The earlier ones count only
    /// in the end, and in the utilisation from then on.
    pub fn since<'a>(
        site: &Site,
        records: impl IntoIterator<Item = &'a Record>,
        from: Time,
    ) -> Self {
        let records: Vec<_> = records.into_iter().collect();
        let end = end_of(&records);
        let cpu_seconds = cpu_seconds(site, &records, from..end).iter().sum();
        let offered = site.total().cpu() as f64 * (end - from).as_secs_f64();
        Self {
            utilisation: share(cpu_seconds, offered),
            ..Self::of_leases(records, from..end)
        }
    }

    /// As [`since`](Self::since), for each of the site's [node types](Site::node_types): the leases
    /// that ask for it, and the utilisation of its hosts by any lease until the last of all ends.
    pub fn by_node_type(site: &Site, records: &[Record], from: Time) -> Vec<Self> {
        let records: Vec<_> = records.iter().collect();
        let end = end_of(&records);
        let used = cpu_seconds(site, &records, from..end);
        let mut asking = (records.into_iter()).into_group_map_by(|record| record.lease.node_type);
        let of_type = |(position, node_type): (usize, &NodeType)| {
            let (mut cpu_seconds, mut cpu) = (0.0, 0.0);
            for &number in &node_type.classes {
                let class = &site.classes()[number];
                cpu_seconds += used[number];
                cpu += class.capacity.times(class.hosts).cpu() as f64;
            }
            Self {
                utilisation: share(cpu_seconds, cpu * (end - from).as_secs_f64()),
                ..Self::of_leases(
                    asking.remove(&Some(position)).unwrap_or_default(),
                    from..end,
                )
            }
        };
        site.node_types().iter().enumerate().map(of_type).collect()
    }

    /// All but the utilisation.
    fn of_leases(mut records: Vec<&Record>, Range { start, end }: Range<Time>) -> Self {
        records.retain(|record| record.arrival >= start);
        let mut summary = Self {
            leases: records.len(),
            end,
            ..Self::default()
        };
        let (mut waits, mut slowdowns) = (RunningStats::new(), RunningStats::new());
        let mut unserved_vm_hours = 0.0;
        for record in records {
            *summary.count_of(record.state) += 1;
            summary.preemptions += record.preemptions();
            summary.suspensions += record.suspensions();
            summary.fell_back += usize::from(record.offer.is_some_and(|offer| offer.choice > 0));
            let (lease, kind) = (&record.lease, record.lease.kind());
            let mut useful = Span::ZERO;
            for run in &record.runs {
                let length = run.to.min(end) - run.from;
                if matches!(run.stop, Some(Stop::Preempted | Stop::Lost)) {
                    summary.lost_vm_hours += length.as_hours_f64() * f64::from(lease.vm_count());
                } else {
                    useful += length;
                }
            }
            summary.asked_vm_hours += lease.vm_hours();
            if record.state != State::Done {
                let left = (lease.duration - useful).max(Span::ZERO);
                unserved_vm_hours += left.as_hours_f64() * f64::from(lease.vm_count());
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
                    let slowdown = (done - record.arrival) / useful.max(SHORTEST_RUN);
                    slowdowns.push(slowdown.max(1.0));
                }
            }
        }
        let accepted = summary.leases - summary.rejected - summary.rejected_by_user;
        Self {
            acceptance: share(accepted as f64, summary.leases as f64),
            mean_wait_s: waits.mean(),
            max_wait_s: waits.max(),
            mean_slowdown: slowdowns.mean(),
            unserved: share(unserved_vm_hours, summary.asked_vm_hours),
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

fn share(part: f64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| part / whole)
}

/// The CPU that VMs took on each class within `period`, times how long they ran.
fn cpu_seconds(site: &Site, records: &[&Record], period: Range<Time>) -> Vec<f64> {
    let mut totals = vec![0.0; site.classes().len()];
    for Record { lease, runs, .. } in records {
        for run in runs {
            let length = (run.to.min(period.end) - run.from.max(period.start)).max(Span::ZERO);
            let each = stretches(site, lease, &run.hosts);
            let add = |a: (usize, u64), b: (usize, u64)| match a.0 == b.0 {
                true => Ok((a.0, a.1 + b.1)),
                false => Err((a, b)),
            };
            for (class, cpu) in each.coalesce(add) {
                totals[class] += cpu as f64 * length.as_secs_f64();
            }
        }
    }
    totals
}

/// The class and the CPU of each stretch of a lease's VMs that are of one group and one class.
fn stretches(
    site: &Site,
    lease: &Lease,
    mut hosts: &[HostId],
) -> impl Iterator<Item = (usize, u64)> {
    let (mut groups, mut done) = (lease.vms.as_slice(), 0);
    let stretches = std::iter::from_fn(move || {
        while groups.first()?.count as usize == done {
            (groups, done) = (&groups[1..], 0);
        }
        let class = site.class_of(*hosts.first()?);
        let within = class.map_or(site.host_count()..usize::MAX, |class| site.hosts_of(class));
        let alike = hosts.iter().take(groups[0].count as usize - done);
        let count = alike
            .take_while(|host| within.contains(&host.index()))
            .count();
        (hosts, done) = (&hosts[count..], done + count);
        Some(class.map(|class| {
            let vm = lease.takes(&groups[0].capacity, &site.classes()[class].capacity);
            (class, vm.cpu() * count as u64)
        }))
    });
    stretches.flatten()
}

fn end_of(records: &[&Record]) -> Time {
    let changes = records.iter().map(|record| last_change(record));
    changes.max().unwrap_or_default()
}

fn last_change(record: &Record) -> Time {
    let last_run = record
        .runs
        .last()
        .map(|run| if run.stop.is_some() { run.to } else { run.from });
    record.end.or(last_run).unwrap_or(record.arrival)
}
