//! The figures of a run, gathered seed by seed.

use std::collections::BTreeMap;

use cloud_types::{Span, Time};
use cloudlab_core::{Error, Metric, Table, Value};
use itertools::Itertools;
use job_sched::Spread;
use power_model::Reading;
use sim_core::RunningStats;
use slurm_model::{Ending, Never, Reason, Share};

use super::bill::Bill;
use super::groups::{Groups, exact};
use super::served::{Times, View};
use super::shifted;
use crate::parts::waits::{self, Service};
use crate::parts::{energy, job_log};

/// A run counts as at least this long in a bounded slowdown.
const SHORTEST_RUN: Span = Span::from_secs(10);

#[derive(Default)]
pub(super) struct Figures {
    pub(super) seeds: u32,
    /// Those of the first seed, and their values under every seed.
    metrics: Vec<(Metric, RunningStats)>,
    pub(super) groups: Groups,
    /// These two are sums over the seeds: of seconds, and of jobs.
    pub(super) reasons: BTreeMap<Reason, f64>,
    pub(super) never: BTreeMap<Never, f64>,
    /// One for each seed, until they are read.
    pub(super) bills: Vec<Bill>,
}

impl Figures {
    pub(super) fn add(&mut self, view: &View) -> Result<(), Error> {
        let metrics = metrics(view, view.setup.real.as_ref());
        self.bills.extend(Bill::new(view)?);
        if self.seeds == 0 {
            self.metrics = metrics
                .iter()
                .map(|metric| (metric.clone(), RunningStats::new()))
                .collect();
        }
        for (first, stats) in &mut self.metrics {
            let value = metrics
                .iter()
                .find(|metric| metric.key == first.key)
                .and_then(|it| it.value.as_f64());
            value.into_iter().for_each(|value| stats.push(value));
        }
        self.seeds += 1;
        self.groups.add(view);
        for (record, &owner) in view.schedule.jobs.iter().zip(&view.owners) {
            let owner = &view.served[owner];
            for (reason, wait) in record
                .waits
                .iter()
                .filter(|_| owner.is_measured && owner.times.is_ok())
            {
                *self.reasons.entry(*reason).or_default() += wait.as_secs_f64();
            }
        }
        for never in view.measured().filter_map(|it| it.times.err()) {
            *self.never.entry(never).or_default() += 1.0;
        }
        Ok(())
    }

    /// Adds the metrics of energy, counted until `horizon`. Gives the first seed's reading, but with
    /// the highest peak of any.
    pub(super) fn read_bills(&mut self, horizon: Time) -> Option<Reading> {
        let bills = Vec::from_iter(self.bills.drain(..).map(|bill| bill.until(horizon)));
        let of = |bill: &Reading| energy::bill_metrics(bill.it_energy, bill);
        let mut first = *bills.first()?;
        let mut all = Vec::from_iter(of(&first).into_iter().map(|it| (it, RunningStats::new())));
        for bill in &bills {
            for ((_, stats), metric) in all.iter_mut().zip(of(bill)) {
                metric
                    .value
                    .as_f64()
                    .into_iter()
                    .for_each(|it| stats.push(it));
            }
            if bill.peak_power > first.peak_power {
                first.peak_power = bill.peak_power;
            }
        }
        self.metrics.append(&mut all);
        Some(first)
    }

    pub(super) fn stats(&self, key: &str) -> Option<&RunningStats> {
        self.metrics
            .iter()
            .find(|(metric, _)| metric.key == key)
            .map(|(_, stats)| stats)
    }

    pub(super) fn mean(&self, key: &str) -> Option<f64> {
        self.stats(key)?.mean()
    }

    /// The means over the seeds.
    pub(super) fn metrics(&self) -> Vec<Metric> {
        let mean = |(first, stats): &(Metric, RunningStats)| {
            let mut metric = first.clone();
            if stats.min() != stats.max() {
                metric.value = stats.mean().into();
            }
            metric
        };
        self.metrics.iter().map(mean).collect()
    }

    /// Why jobs waited, and why some never ran.
    pub(super) fn tables(&self) -> impl Iterator<Item = Table> {
        let (seeds, total) = (f64::from(self.seeds), self.reasons.values().sum::<f64>());
        let waited = self
            .reasons
            .iter()
            .filter(|reason| *reason.1 > 0.0)
            .sorted_by(|a, b| b.1.total_cmp(a.1));
        let waited = waited.map(|(why, wait)| {
            [
                why.to_string().into(),
                exact(wait / seeds),
                Value::from(wait / total),
            ]
        });
        let never = self
            .never
            .iter()
            .map(|(why, jobs)| [why.to_string().into(), exact(jobs / seeds)]);
        let tables = [
            Table::new("wait_reasons", ["reason", "total_wait_s", "share"]).with_rows(waited),
            Table::new("never_ran", ["reason", "jobs"]).with_rows(never),
        ];
        tables
            .into_iter()
            .filter(|table| !table.rows.is_empty())
            .map(Table::headline)
    }
}

/// Those of one seed but for energy, beside any `real` waits.
pub(super) fn metrics(view: &View, real: Option<&Spread>) -> Vec<Metric> {
    let (nodes, ran) = (&view.site.nodes, view.ran().count());
    let spread = |span: fn(Times) -> Span| Spread::of(&mut view.ran().map(span).collect_vec());
    let slowdown = |it: Times| ((it.end - it.eligible) / it.run.max(SHORTEST_RUN)).max(1.0);
    let (start, end) = view.makespan();
    let used = |amount: fn(&Share) -> f64, capacity: f64| {
        let held = view.schedule.runs().map(|(_, run)| {
            let length = run.end.clamp(start, end) - run.start.clamp(start, end);
            length.as_secs_f64() * run.shares.iter().map(amount).sum::<f64>()
        });
        held.sum::<f64>() / (capacity * (end - start).as_secs_f64()).max(f64::MIN_POSITIVE)
    };
    let mut metrics = vec![Metric::new("jobs", "Jobs", ran)];
    metrics.extend(waits::statistics(spread(|it| it.wait).as_ref()));
    if real.is_some() {
        metrics.extend(waits::real_statistics(real));
    }
    metrics.extend(waits::service(&Service {
        slowdown: (ran > 0).then(|| view.ran().map(slowdown).sum::<f64>() / ran as f64),
        turnaround: spread(|it| it.end - it.eligible),
        makespan: end - start,
        throughput_per_hour: if end > start {
            ran as f64 / (end - start).as_hours_f64()
        } else {
            0.0
        },
        utilisation: used(
            |share| share.cpus.into(),
            nodes.iter().map(|node| f64::from(node.cpus)).sum(),
        ),
    }));
    let share =
        |key, title, value: f64| Metric::new(key, title, value).fraction().higher_is_better();
    if view.site.selection.memory {
        let memory = nodes.iter().map(|node| node.memory as f64).sum();
        metrics.push(share(
            "memory_utilisation",
            "Use of memory",
            used(|share| share.memory as f64, memory),
        ));
    }
    let gpus: f64 = nodes
        .iter()
        .flat_map(|node| &node.gpus)
        .map(|gpus| f64::from(gpus.count))
        .sum();
    if gpus > 0.0 {
        metrics.push(share(
            "gpu_utilisation",
            "Use of GPUs",
            used(|share| share.gpus.into(), gpus),
        ));
    }
    let killed = view
        .ran()
        .filter(|it| it.ending != Ending::Finished)
        .count();
    metrics.extend([
        Metric::new("killed", "Jobs killed at a limit or with a node", killed),
        Metric::new(
            "never_ran",
            "Jobs that can never run",
            view.measured().count() - ran,
        )
        .lower_is_better(),
        job_log::unserved(unserved(view)),
    ]);
    metrics.extend(shifted::metrics(view));
    metrics
}

/// The share of the CPU time asked for whose jobs never ran.
fn unserved(view: &View) -> f64 {
    let (mut lost, mut all) = (0.0, 0.0);
    for (job, &owner) in view.replayed.jobs.iter().zip(&view.owners) {
        let (owner, shape) = (&view.served[owner], &job.request.shape);
        let work =
            job.run_time.as_secs_f64() * f64::from(shape.tasks) * f64::from(shape.cpus_per_task);
        if owner.is_measured {
            all += work;
            lost += if owner.times.is_err() { work } else { 0.0 };
        }
    }
    if lost > 0.0 { lost / all } else { 0.0 }
}
