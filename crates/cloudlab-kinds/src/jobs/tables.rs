//! A schedule as tables: by class, and by job.

use std::borrow::Cow;

use cloud_types::Time;
use cloudlab_core::{Metric, Table, Value};
use itertools::Itertools;
use job_sched::Schedule;

use super::prepare::Workload;
use crate::parts::waits::JOB_COLUMNS;
use crate::parts::wording::seconds;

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

pub(super) fn classes(classes: &[(String, Vec<Metric>)], detail: bool) -> Vec<Table> {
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
    if detail {
        tables.push(table("class_statistics", &|_| true));
    }
    tables
}

pub(super) fn jobs(workload: &Workload, schedule: &Schedule) -> Table {
    let user = |position| workload.log()?.user(position);
    let has_users = (0..workload.jobs().len()).any(|position| user(position).is_some());
    let rows = schedule.completions().enumerate().map(|(position, done)| {
        let name = workload.name(position);
        let cells = [
            name.map_or(done.job.id.0.into(), Value::from),
            seconds(done.job.submit - Time::ZERO),
            seconds(done.start - Time::ZERO),
            seconds(done.end - Time::ZERO),
            seconds(done.wait()),
            seconds(done.run),
            seconds(done.job.estimate),
            done.job.width.into(),
            workload.class_name(done.job.priority).into(),
            workload.real_wait(position).map(seconds).into(),
        ];
        let user = has_users.then(|| user(position).map(Cow::into_owned).into());
        cells.into_iter().chain(user).collect_vec()
    });
    Table::new(
        "jobs",
        JOB_COLUMNS.into_iter().chain(has_users.then_some("user")),
    )
    .with_rows(rows)
}
