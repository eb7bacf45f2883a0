//! A run's tasks as a table.

use cloud_types::Time;
use cloudlab_core::Table;
use datacenter_sim::{Length, Results};

pub(super) fn tasks(results: &Results) -> Table {
    let columns = "task request state arrival_s start_s end_s work_s work_done_s lost_work_s \
                   downtime_s interruptions takeovers";
    Table::new("tasks", columns.split(' ')).with_rows(results.tasks.iter().map(|task| {
        let work = match task.length {
            Length::Work(work) => Some(work.as_secs_f64()),
            _ => None,
        };
        [
            task.id.0.into(),
            task.request.0.into(),
            format!("{:?}", task.state).to_lowercase().into(),
            task.arrival.as_secs_f64().into(),
            task.started.map(Time::as_secs_f64).into(),
            task.ended.map(Time::as_secs_f64).into(),
            work.into(),
            task.work_done.as_secs_f64().into(),
            task.lost_work.as_secs_f64().into(),
            task.downtime.as_secs_f64().into(),
            task.interruptions.into(),
            task.takeovers.into(),
        ]
    }))
}
