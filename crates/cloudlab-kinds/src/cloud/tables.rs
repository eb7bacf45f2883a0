//! A variant's report as tables.

use cloud_types::{Span, Time};
use cloudlab_core::{Table, Value};
use haizea_lease::{Record, State};
use whole_cloud::{Harm, Report, Status};

use super::prepare::Setup;
use super::run::Simulated;

pub(super) fn all(setup: &Setup, run: &Simulated) -> [Table; 5] {
    let (report, groups) = (&run.report, &setup.hosts.groups);
    let name = |class: usize| (groups[class].name.as_deref()).map_or(class.into(), Value::from);
    [
        leases(report, name),
        jobs(report),
        outages(report, setup, name),
        breaches(report),
        timeline(&run.timeline),
    ]
}

fn seconds(time: impl Into<Option<Time>>) -> Value {
    time.into().map(Time::as_secs_f64).into()
}

fn leases(report: &Report, class_name: impl Fn(usize) -> Value) -> Table {
    let columns = [
        "lease",
        "type",
        "vms",
        "duration_s",
        "arrival_s",
        "start_s",
        "end_s",
        "state",
        "reason",
        "chosen_class",
        "price",
        "runs",
    ];
    let row = |record: &Record| {
        let reason = match record.state {
            State::Rejected(reason) => Some(reason.to_string()),
            _ => None,
        };
        [
            record.lease.id.0.into(),
            record.lease.kind().name().into(),
            record.lease.vm_count().into(),
            record.lease.duration.as_secs_f64().into(),
            seconds(record.arrival),
            seconds(record.start()),
            seconds(record.end),
            record.state.name().into(),
            reason.into(),
            record.offer.map(|offer| class_name(offer.class)).into(),
            record.price.into(),
            record.runs.len().into(),
        ]
    };
    Table::new("leases", columns).with_rows(report.leases.iter().map(row))
}

fn jobs(report: &Report) -> Table {
    let columns = [
        "job",
        "width",
        "priority",
        "run_s",
        "submit_s",
        "start_s",
        "end_s",
        "state",
        "slowdown",
        "restarts",
        "lost_work_s",
        "lease",
    ];
    Table::new("jobs", columns).with_rows(report.jobs.iter().map(|record| {
        [
            record.job.id.0.into(),
            record.job.width.into(),
            record.job.priority.into(),
            record.job.run.as_secs_f64().into(),
            seconds(record.job.submit),
            seconds(record.start),
            seconds(record.end),
            record.state.name().into(),
            record.slowdown(report.end).into(),
            record.restarts.into(),
            record.lost_work.as_secs_f64().into(),
            record.lease.map(|lease| lease.0).into(),
        ]
    }))
}

fn outages(report: &Report, setup: &Setup, class_name: impl Fn(usize) -> Value) -> Table {
    let mut broken = vec![0_usize; report.outages.len()];
    report
        .breaches
        .iter()
        .for_each(|breach| broken[breach.outage] += 1);
    let columns = [
        "outage",
        "host",
        "class",
        "down_s",
        "up_s",
        "broken_promises",
    ];
    Table::new("outages", columns).with_rows(report.outages.iter().enumerate().map(
        |(number, outage)| {
            [
                number.into(),
                outage.host.0.into(),
                setup.site.class_of(outage.host).map(&class_name).into(),
                seconds(outage.down),
                seconds((outage.up < Time::MAX).then_some(outage.up)),
                broken[number].into(),
            ]
        },
    ))
}

fn breaches(report: &Report) -> Table {
    let columns = [
        "time_s",
        "outage",
        "host",
        "harm",
        "lease",
        "job",
        "downtime_s",
        "lost_work_s",
    ];
    Table::new("broken_promises", columns).with_rows(report.breaches.iter().map(|breach| {
        let (job, downtime, lost_work) = match breach.harm {
            Harm::VmStopped { downtime, .. } => (None, Some(downtime), None),
            Harm::JobKilled { job, lost_work } => {
                (Some(report.jobs[job].job.id.0), None, Some(lost_work))
            }
            _ => (None, None, None),
        };
        [
            seconds(breach.time),
            breach.outage.into(),
            report.outages[breach.outage].host.0.into(),
            breach.harm.name().into(),
            breach.harm.lease().map(|lease| lease.0).into(),
            job.into(),
            downtime.map(Span::as_secs_f64).into(),
            lost_work.map(Span::as_secs_f64).into(),
        ]
    }))
}

fn timeline(samples: &[Status]) -> Table {
    let columns = [
        "time_s",
        "power_w",
        "active_hosts",
        "hosts_down",
        "vms",
        "leases_queued",
        "jobs_running",
        "jobs_waiting",
    ];
    Table::new("timeline", columns).with_rows(samples.iter().map(|status| {
        [
            seconds(status.time),
            status.power.0.into(),
            status.hosts_on.into(),
            status.hosts_down.into(),
            status.vms.into(),
            status.leases_queued.into(),
            status.jobs_running.into(),
            status.jobs_waiting.into(),
        ]
    }))
}
