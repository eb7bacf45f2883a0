//! The schedules as metrics and notes.

use std::collections::BTreeMap;

use cloud_types::Span;
use cloudlab_core::{Error, Findings, Metric, Run, Value};
use itertools::Itertools;
use job_sched::{DropReason, OwnedSchedule, Schedule, Spread, Summary};

use super::charts::Charts;
use super::prepare::{Setup, Workload};
use super::tables;
use crate::parts::job_log;
use crate::parts::wording::seconds;

/// What is kept of a run. Its schedule is as long as the log, and is let go unless it is drawn.
pub(super) struct Kept {
    run: Run,
    notes: Vec<String>,
    schedule: Option<OwnedSchedule>,
}

pub(super) fn findings(setup: &Setup, runs: Vec<(String, Kept)>) -> Result<Findings, Error> {
    let mut charts = setup.detail.then(|| Charts::new(&setup.workload));
    let (mut notes, mut results) = (setup.notes.clone(), Vec::new());
    for (label, kept) in runs {
        if let Some((charts, schedule)) = charts.as_mut().zip(kept.schedule) {
            charts.add(&label, &schedule.schedule());
        }
        notes.extend(kept.notes);
        results.push(kept.run);
    }
    Ok(Findings {
        summary: setup.workload.summary(),
        runs: results,
        charts: charts.map(Charts::finish).unwrap_or_default(),
        notes: notes.into_iter().unique().collect(),
        ..Findings::default()
    })
}

pub(super) fn keep(
    setup: &Setup,
    label: &str,
    owned: OwnedSchedule,
    quantum: Option<Span>,
) -> Result<Kept, Error> {
    let (schedule, workload, mut notes) = (owned.schedule(), &setup.workload, Vec::new());
    let summary = (schedule.summary_of(workload.measurement))
        .ok_or_else(|| Error::failed("no job was run"))?;
    let mut metrics = statistics(&summary, setup.real.as_ref());
    metrics.extend(accounts(workload, &summary));
    let measured = workload.measurement.first_arrival()..;
    metrics.push(job_log::unserved(
        workload.log().map_or(0.0, |log| log.unserved(measured)),
    ));
    if summary.killed > 0 {
        notes.push(format!(
            "Jobs killed at their estimates: {}. With `--overrun allow` they run on.",
            summary.killed
        ));
    }
    if let Some(quantum) = quantum {
        notes.push(format!("The quantum of {label} is {quantum}."));
    }
    if !setup.has_classes && label.to_lowercase().contains("-backfill") {
        notes.push("All jobs are of one priority class; see `--priority-from`.".to_owned());
    }
    let mut run = Run::new(label, metrics);
    if setup.has_classes {
        run = run.with_tables(tables::classes(&by_class(setup, &schedule), setup.detail));
    }
    Ok(Kept {
        run: run.with_tables(setup.detail.then(|| tables::jobs(workload, &schedule))),
        notes,
        schedule: setup.detail.then_some(owned),
    })
}

/// What became of every record of the log, or of the generated jobs under a window.
fn accounts(workload: &Workload, summary: &Summary) -> Vec<Metric> {
    let (mut metrics, mut dropped) = (Vec::new(), BTreeMap::new());
    // The counts that depend on the settings are there even if 0, since a sweep needs them.
    if let Some(log) = workload.log() {
        metrics.push(Metric::new(
            "killed",
            "Jobs killed at their estimates",
            summary.killed,
        ));
        dropped.clone_from(log.dropped());
        dropped.entry(DropReason::TooWide).or_default();
    }
    if let Some(outside) = workload.period.outside {
        *dropped.entry(DropReason::OutsideWindow).or_default() += outside as u64;
    }
    metrics.extend(job_log::dropped(&dropped));
    metrics
}

/// Each class's name and figures.
fn by_class(setup: &Setup, schedule: &Schedule) -> Vec<(String, Vec<Metric>)> {
    let mut real = BTreeMap::<u32, Vec<Span>>::new();
    for (job, wait) in setup.workload.real_waits() {
        real.entry(job.priority).or_default().push(wait);
    }
    let describe = |(priority, summary): (u32, Summary)| {
        let mut metrics = statistics(&summary, None);
        if setup.real.is_some() {
            let waits = real.get_mut(&priority).and_then(|waits| Spread::of(waits));
            metrics.extend(real_statistics(waits.as_ref()));
        }
        (setup.workload.class_name(priority), metrics)
    };
    let classes = schedule.by_priority_of(setup.workload.measurement);
    classes.into_iter().map(describe).collect()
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
