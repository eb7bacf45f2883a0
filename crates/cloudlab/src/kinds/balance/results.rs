//! One policy's metrics and table.

use assign_route::{Finished, Report};
use sim_core::quantile;

use super::workload::Jobs;
use crate::{Metric, Table, Value};

pub(super) fn sorted_slowdowns(report: &Report) -> Vec<f64> {
    let mut slowdowns: Vec<f64> = report.jobs.iter().map(Finished::slowdown).collect();
    slowdowns.sort_unstable_by(f64::total_cmp);
    slowdowns
}

pub(super) fn metrics(report: &Report, slowdowns: &[f64], jobs: &Jobs) -> Vec<Metric> {
    let over_time = |value| Value::or_undefined(value, "no time passed");
    let mut metrics = vec![
        Metric::new("mean_slowdown", "Mean slowdown", report.mean_slowdown()).lower_is_better(),
        Metric::new(
            "p95_slowdown",
            "95th percentile slowdown",
            quantile(slowdowns, 0.95),
        )
        .lower_is_better(),
        Metric::new("max_slowdown", "Worst slowdown", slowdowns.last().copied()).lower_is_better(),
        Metric::new("moves_per_job", "Moves a job", report.moves_per_job()).lower_is_better(),
        Metric::new(
            "reconfigurations",
            "Reconfigurations",
            report.reconfigurations,
        ),
        Metric::new(
            "load_imbalance",
            "Load imbalance",
            over_time(report.load_imbalance),
        )
        .with_unit("processes")
        .lower_is_better(),
        Metric::new("max_load", "Highest load on a core", report.max_load)
            .with_unit("processes")
            .lower_is_better(),
        Metric::new(
            "even_max_load",
            "The same, if evenly spread",
            report.even_max_load,
        )
        .with_unit("processes"),
        Metric::new("makespan_s", "Makespan", report.makespan.as_secs_f64())
            .with_unit("s")
            .lower_is_better(),
        Metric::new("utilisation", "Utilisation", over_time(report.utilisation))
            .fraction()
            .higher_is_better(),
        Metric::new("jobs", "Jobs", report.jobs.len()),
    ];
    metrics.extend(
        jobs.dropped()
            .map(|count| Metric::new("dropped", "Records dropped", count)),
    );
    metrics
}

pub(super) fn jobs_table(report: &Report, jobs: &Jobs) -> Table {
    let columns = [
        "job", "submit_s", "end_s", "run_s", "width", "slowdown", "moves",
    ];
    let rows = report.jobs.iter().enumerate().map(|(position, entry)| {
        let name = jobs.log.as_ref().and_then(|log| log.name(position));
        [
            name.map_or(entry.job.id.0.into(), Value::from),
            entry.job.submit.as_secs_f64().into(),
            entry.end.as_secs_f64().into(),
            entry.job.run.as_secs_f64().into(),
            entry.job.width.into(),
            entry.slowdown().into(),
            entry.moves.into(),
        ]
    });
    Table::new("jobs", columns).with_rows(rows)
}
