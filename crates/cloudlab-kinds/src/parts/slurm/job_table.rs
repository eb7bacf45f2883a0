//! The table `jobs`.

use cloud_types::{Span, Time};
use cloudlab_core::{Table, Value};
use itertools::Itertools;
use job_sched::SacctField;
use slurm_model::{Ending, Share};

use super::served::{Served, Times, View};
use crate::parts::waits::JOB_COLUMNS;
use crate::parts::wording::seconds;

const SITE_COLUMNS: [&str; 11] = [
    "user",
    "nodes",
    "real_nodes",
    "account",
    "partition",
    "qos",
    "gpus",
    "memory_mib",
    "submitted_s",
    "wait_reason",
    "state",
];

pub(super) fn table(view: &View) -> Table {
    Table::new("jobs", JOB_COLUMNS.into_iter().chain(SITE_COLUMNS))
        .with_rows(view.served.iter().map(|it| row(view, it)))
}

fn row(view: &View, it: &Served) -> [Value; JOB_COLUMNS.len() + SITE_COLUMNS.len()] {
    let (jobs, request, run) = (
        &view.setup.jobs,
        &it.job.request,
        it.record.run.as_ref().ok(),
    );
    let (log, position) = (jobs.log.as_ref(), view.replayed.positions[it.index]);
    let (number, logged) = (jobs.logged(position).id.0, jobs.workload.jobs.len());
    let name = match (jobs.name(position), it.index.checked_sub(logged)) {
        (name, None) => name.map_or(number.into(), Value::from),
        (name, Some(added)) => format!(
            "{}#{}",
            name.map_or(number.to_string(), str::to_owned),
            2 + added / logged
        )
        .into(),
    };
    let span = |span: fn(Times) -> Span| Value::from(it.times.ok().map(span).map(seconds));
    let held = |amount: fn(&Share) -> u64| {
        Value::from(run.map(|run| run.shares.iter().map(amount).sum::<u64>()))
    };
    let real_nodes = log
        .filter(|_| it.index < logged)
        .and_then(|log| log.field(position, SacctField::NodeList));
    let longest = it
        .record
        .waits
        .iter()
        .filter(|wait| wait.1 > Span::ZERO)
        .max_by_key(|wait| wait.1);
    [
        name,
        it.record
            .eligible
            .map(|time| seconds(time - Time::ZERO))
            .into(),
        span(|it| it.start - Time::ZERO),
        span(|it| it.end - Time::ZERO),
        span(|it| it.wait),
        span(|it| it.run),
        request.time_limit.map(seconds).into(),
        held(|share| share.cpus.into()),
        log.map_or_else(
            || request.class.to_string(),
            |log| log.class_name(request.class),
        )
        .into(),
        jobs.real_wait(it.index).map(seconds).into(),
        (*request.user).into(),
        run.map(|run| {
            run.shares
                .iter()
                .map(|share| &view.site.nodes[share.node].name)
                .join(",")
        })
        .into(),
        real_nodes
            .and_then(cloud_tables::expand_hosts)
            .map(|names| names.join(","))
            .into(),
        request.account.as_deref().into(),
        run.map(|run| &*view.site.partitions[run.partition].name)
            .or(request.partition.as_deref())
            .into(),
        request.qos.as_deref().into(),
        held(|share| share.gpus.into()),
        held(|share| share.memory),
        seconds(it.job.submit - Time::ZERO),
        longest.map(|wait| wait.0.to_string()).into(),
        match it.times.map(|it| it.ending) {
            Ok(Ending::TimedOut) => "timed out".into(),
            Ok(Ending::NodeFailed) => "node failed".into(),
            Ok(_) => "ended".into(),
            Err(never) => format!("never ran: {never}").into(),
        },
    ]
}
