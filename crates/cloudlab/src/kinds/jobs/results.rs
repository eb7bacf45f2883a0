//! A schedule as metrics and tables.

use std::collections::BTreeMap;

use cloud_types::{Span, Time};
use itertools::Itertools;
use job_sched::{DropReason, Format, Schedule, Spread, Summary};

use super::workload::{Workload, log_notes};
use crate::{Error, Metric, Run, Table, Value};

/// The columns of `class_statistics` that are also shown as `classes`.
const HEADLINE: [&str; 6] = [
    "jobs",
    "mean_wait_s",
    "p95_wait_s",
    "max_wait_s",
    "mean_turnaround_s",
    "throughput_per_h",
];
/// A list whose priorities are arbitrary numbers has too many classes to show.
const MOST_HEADLINE_CLASSES: usize = 50;

pub(super) struct Reporter<'a> {
    workload: &'a Workload,
    wants_detail: bool,
    has_classes: bool,
    /// The waits on the real machine, overall and by priority.
    real: Option<Spread>,
    real_by_class: BTreeMap<u32, Spread>,
    notes: Vec<String>,
}

impl<'a> Reporter<'a> {
    pub(super) fn new(workload: &'a Workload, wants_detail: bool) -> Self {
        let has_classes = workload.has_classes();
        let mut waits = Vec::with_capacity(workload.jobs().len());
        waits.extend(workload.real_waits().map(|(_, wait)| wait));
        let mut by_class = BTreeMap::<u32, Vec<Span>>::new();
        if has_classes {
            for (job, wait) in workload.real_waits() {
                by_class.entry(job.priority).or_default().push(wait);
            }
        }
        let spread = |(class, mut waits): (u32, Vec<Span>)| Some((class, Spread::of(&mut waits)?));
        Self {
            workload,
            wants_detail,
            has_classes,
            real: Spread::of(&mut waits),
            real_by_class: by_class.into_iter().filter_map(spread).collect(),
            notes: reading_notes(workload, waits.len()),
        }
    }

    pub(super) fn run(
        &mut self,
        label: &str,
        schedule: &Schedule,
        quantum: Option<Span>,
    ) -> Result<Run, Error> {
        let summary = (schedule.summary()).ok_or_else(|| Error::failed("no job was run"))?;
        let mut metrics = statistics(&summary, self.real.as_ref());
        metrics.extend(self.accounts(&summary));
        if summary.killed > 0 {
            self.note(format!(
                "Jobs killed at their estimates: {}. With `--overrun allow` they run on.",
                summary.killed
            ));
        }
        if let Some(quantum) = quantum {
            self.note(format!("The quantum of {label} is {quantum}."));
        }
        if !self.has_classes && label.to_lowercase().contains("-backfill") {
            self.note("All jobs are of one priority class; see `--priority-from`.".to_owned());
        }
        let mut tables = Vec::new();
        if self.has_classes {
            tables.extend(self.class_tables(schedule));
        }
        if self.wants_detail {
            tables.push(self.job_table(schedule));
        }
        Ok(Run::new(label, metrics).with_tables(tables))
    }

    pub(super) fn into_notes(self) -> Vec<String> {
        self.notes
    }

    fn note(&mut self, note: String) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// What became of every record of the log.
    fn accounts(&self, summary: &Summary) -> Vec<Metric> {
        let Some(log) = self.workload.log() else {
            return Vec::new();
        };
        let mut dropped = log.dropped().clone();
        // This count depends on the settings, so a sweep needs it in every run.
        dropped.entry(DropReason::TooWide).or_default();
        let mut metrics = vec![
            Metric::new("killed", "Jobs killed at their estimates", summary.killed),
            Metric::new("dropped", "Records dropped", dropped.values().sum::<u64>()),
        ];
        metrics.extend(dropped.into_iter().map(|(why, count)| {
            let key = format!("dropped_{}", why.name());
            Metric::new(key, format!("Records {why}"), count)
        }));
        metrics
    }

    fn class_tables(&self, schedule: &Schedule) -> Vec<Table> {
        let describe = |(priority, summary): (u32, Summary)| {
            let mut metrics = statistics(&summary, None);
            if self.real.is_some() {
                metrics.extend(real_statistics(self.real_by_class.get(&priority)));
            }
            (self.workload.class_name(priority), metrics)
        };
        let classes = schedule
            .by_priority()
            .into_iter()
            .map(describe)
            .collect_vec();
        let table = |name, wanted: &dyn Fn(&&Metric) -> bool| {
            let keys = classes.iter().take(1).flat_map(|(_, metrics)| metrics);
            let keys = keys.filter(wanted).map(|metric| metric.key.as_str());
            let rows = classes.iter().map(|(class, metrics)| {
                let values = metrics.iter().filter(wanted).map(|m| m.value.clone());
                [class.as_str().into()]
                    .into_iter()
                    .chain(values)
                    .collect_vec()
            });
            Table::new(name, ["class"].into_iter().chain(keys)).with_rows(rows)
        };
        let is_headline = |m: &&Metric| HEADLINE.contains(&&*m.key) || m.key == "real_mean_wait_s";
        let mut tables = Vec::new();
        if classes.len() <= MOST_HEADLINE_CLASSES {
            tables.push(table("classes", &is_headline).headline());
        }
        if self.wants_detail {
            tables.push(table("class_statistics", &|_| true));
        }
        tables
    }

    fn job_table(&self, schedule: &Schedule) -> Table {
        let columns = [
            "job",
            "submit_s",
            "start_s",
            "end_s",
            "wait_s",
            "run_s",
            "estimate_s",
            "procs",
            "priority",
            "real_wait_s",
        ];
        let rows = schedule.completions().enumerate().map(|(position, done)| {
            let name = self.workload.name(position);
            [
                name.map_or(done.job.id.0.into(), Value::from),
                seconds(done.job.submit - Time::ZERO),
                seconds(done.start - Time::ZERO),
                seconds(done.end - Time::ZERO),
                seconds(done.wait()),
                seconds(done.run),
                seconds(done.job.estimate),
                done.job.width.into(),
                self.workload.class_name(done.job.priority).into(),
                self.workload.real_wait(position).map(seconds).into(),
            ]
        });
        Table::new("jobs", columns).with_rows(rows)
    }
}

fn reading_notes(workload: &Workload, real_waits: usize) -> Vec<String> {
    let Some(log) = workload.log() else {
        return Vec::new();
    };
    let mut notes = log_notes(log);
    let (jobs, exact) = (log.jobs().len(), log.without_estimates());
    // A list with no estimates at all is a textbook exercise, whose run times are known.
    if exact > 0 && (log.format() != Format::List || exact < jobs as u64) {
        notes.push(format!(
            "Records with no estimate: {exact}. The scheduler was told their true run times."
        ));
    }
    if (1..jobs).contains(&real_waits) {
        notes.push(format!(
            "The log gives the real waits of only {real_waits} jobs."
        ));
    }
    notes
}

/// Whole seconds stay integers, so that they are exact and are written without a point.
fn seconds(span: Span) -> Value {
    if span == Span::from_secs(span.as_secs()) {
        span.as_secs().into()
    } else {
        span.as_secs_f64().into()
    }
}

fn time(key: &str, title: &str, value: impl Into<Value>) -> Metric {
    Metric::new(key, title, value)
        .with_unit("s")
        .lower_is_better()
}

fn statistics(summary: &Summary, real: Option<&Spread>) -> Vec<Metric> {
    let Summary {
        wait, turnaround, ..
    } = summary;
    let slowdown = summary.mean_bounded_slowdown;
    let total_wait: Value = match wait.total_s {
        whole if whole.fract() == 0.0 => (whole as i128).into(),
        total => total.into(),
    };
    let mut metrics = vec![
        Metric::new("jobs", "Jobs", summary.jobs),
        time("mean_wait_s", "Mean wait", wait.mean_s),
        time("p50_wait_s", "Median wait", seconds(wait.p50)),
        time("p90_wait_s", "Wait, 90th percentile", seconds(wait.p90)),
        time("p95_wait_s", "Wait, 95th percentile", seconds(wait.p95)),
        time("p99_wait_s", "Wait, 99th percentile", seconds(wait.p99)),
        time("max_wait_s", "Longest wait", seconds(wait.max)),
        time("total_wait_s", "Total wait", total_wait),
    ];
    if real.is_some() {
        metrics.extend(real_statistics(real));
    }
    metrics.extend([
        Metric::new("mean_bsld_10s", "Mean bounded slowdown", slowdown).lower_is_better(),
        time("mean_turnaround_s", "Mean turnaround", turnaround.mean_s),
        time(
            "p50_turnaround_s",
            "Median turnaround",
            seconds(turnaround.p50),
        ),
        time(
            "p95_turnaround_s",
            "Turnaround, 95th percentile",
            seconds(turnaround.p95),
        ),
        time("makespan_s", "Makespan", seconds(summary.makespan)),
        Metric::new(
            "throughput_per_h",
            "Throughput",
            summary.throughput_per_hour,
        )
        .with_unit("jobs/h")
        .higher_is_better(),
        Metric::new("utilisation", "Utilisation", summary.utilisation)
            .fraction()
            .higher_is_better(),
    ]);
    metrics
}

/// No policy changes these, so neither direction is better.
fn real_statistics(real: Option<&Spread>) -> [Metric; 4] {
    [
        (
            "real_mean_wait_s",
            "Real mean wait",
            real.map(|r| r.mean_s.into()),
        ),
        (
            "real_p50_wait_s",
            "Real median wait",
            real.map(|r| seconds(r.p50)),
        ),
        (
            "real_p95_wait_s",
            "Real wait, 95th percentile",
            real.map(|r| seconds(r.p95)),
        ),
        (
            "real_max_wait_s",
            "Real longest wait",
            real.map(|r| seconds(r.max)),
        ),
    ]
    .map(|(key, title, value)| Metric::new(key, title, value).with_unit("s"))
}
