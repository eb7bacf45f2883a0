//! A run's jobs as a table.

use assign_route::Report;
use cloudlab_core::{Table, Value};

use super::prepare::Jobs;

pub(super) fn jobs(report: &Report, jobs: &Jobs) -> Table {
    let columns = [
        "job", "submit_s", "end_s", "run_s", "width", "slowdown", "moves",
    ];
    let demand = jobs.demands.is_some().then_some("demand");
    let rows = report.jobs.iter().enumerate().map(|(position, entry)| {
        let name = jobs.log.as_ref().and_then(|log| log.name(position));
        let mut row = vec![
            name.map_or(entry.job.id.0.into(), Value::from),
            entry.job.submit.as_secs_f64().into(),
            entry.end.as_secs_f64().into(),
            entry.job.run.as_secs_f64().into(),
            entry.job.width.into(),
            entry.slowdown().into(),
            entry.moves.into(),
        ];
        row.extend(demand.map(|_| Value::from(entry.demand.share())));
        row
    });
    Table::new("jobs", columns.into_iter().chain(demand)).with_rows(rows)
}
