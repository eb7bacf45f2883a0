//! A cloud's report as metrics, notes and tables.

use cloud_types::{Span, Time};
use haizea_lease::{Record, State};
use whole_cloud::{Harm, JobState, Report, Site, Status};

use super::Simulated;
use super::classes::ClassKeys;
use crate::{Metric, Run, Table, Value};

pub(super) fn run(simulated: &Simulated, site: &Site, classes: &[ClassKeys], detail: bool) -> Run {
    let report = &simulated.report;
    let name = |class: usize| {
        classes[class]
            .name
            .as_deref()
            .map_or(class.into(), Value::from)
    };
    let tables = detail.then(|| {
        [
            leases(report, name),
            jobs(report),
            outages(report, site, name),
            breaches(report),
            timeline(&simulated.timeline),
        ]
    });
    let metrics = headline(report).into_iter().chain(counts(report)).collect();
    Run::new(&simulated.label, metrics).with_tables(tables.into_iter().flatten())
}

/// Says so if the results rest on a queue that was still growing, or on work that could never run.
pub(super) fn notes(runs: &[Simulated]) -> Vec<String> {
    let behind =
        |run: &&Simulated| jobs_in(&run.report, &[JobState::Waiting]) * 10 > run.report.jobs.len();
    let behind: Vec<&str> = runs
        .iter()
        .filter(behind)
        .map(|run| run.label.as_str())
        .collect();
    let mut notes = Vec::new();
    if !behind.is_empty() {
        notes.push(format!(
            "Under {}, over a tenth of the jobs still wait at the end, so the slowdown is only a \
             lower bound. Only leased VMs run jobs.",
            behind.join(", ")
        ));
    }
    let too_large = State::Rejected(haizea_lease::Rejection::TooLarge);
    let too_large = leases_in(&runs[0].report, |state| state == too_large);
    if too_large > 0 {
        notes.push(format!(
            "Under {}, {too_large} leases ask for more VMs than are on offer, or for VMs larger \
             than any slot.",
            runs[0].label
        ));
    }
    notes
}

fn headline(report: &Report) -> Vec<Metric> {
    let defined = Value::or_undefined;
    let (energy, facility) = (report.energy().as_kwh(), report.facility_energy().as_kwh());
    let profit = report.energy_cost().map(|cost| report.revenue() - cost);
    let mut metrics = vec![
        Metric::new("energy_kwh", "Energy", energy)
            .with_unit("kWh")
            .lower_is_better(),
        Metric::new("carbon_kg", "Carbon", report.carbon_kg())
            .with_unit("kg")
            .lower_is_better(),
        Metric::new("revenue", "Revenue", report.revenue()).higher_is_better(),
        Metric::new(
            "availability",
            "VM availability",
            defined(report.availability(), "no lease ran"),
        )
        .fraction()
        .higher_is_better(),
        Metric::new(
            "acceptance",
            "Leases accepted",
            defined(report.acceptance(), "no lease arrived"),
        )
        .fraction()
        .higher_is_better(),
        Metric::new(
            "mean_slowdown",
            "Mean job slowdown",
            defined(report.mean_slowdown(), "no job was accepted"),
        )
        .lower_is_better(),
        Metric::new(
            "mean_lease_wait_s",
            "Mean lease wait",
            defined(report.mean_lease_wait_s(), "no lease was due to start"),
        )
        .with_unit("s")
        .lower_is_better(),
        Metric::new("cost", "Cost of energy", report.energy_cost()).lower_is_better(),
        Metric::new("profit", "Profit", profit).higher_is_better(),
    ];
    if facility != energy {
        metrics.push(
            Metric::new("facility_energy_kwh", "Energy with PUE", facility)
                .with_unit("kWh")
                .lower_is_better(),
        );
    }
    metrics
}

fn counts(report: &Report) -> Vec<Metric> {
    use JobState::{Finished, Rejected, Running, Waiting};
    let lost_work: f64 = report
        .jobs
        .iter()
        .map(|job| job.lost_work.as_secs_f64())
        .sum();
    let migrations: usize = report
        .classes
        .iter()
        .map(|class| class.migrations.len())
        .sum();
    let leases =
        |key, title, test: fn(State) -> bool| Metric::new(key, title, leases_in(report, test));
    let jobs = |key, title, states| Metric::new(key, title, jobs_in(report, states));
    vec![
        Metric::new("broken_promises", "Broken promises", report.breaches.len()).lower_is_better(),
        Metric::new("lost_work_s", "Work lost", lost_work)
            .with_unit("s")
            .lower_is_better(),
        Metric::new("migrations", "VM migrations", migrations).lower_is_better(),
        Metric::new("process_moves", "Process moves", report.moves).lower_is_better(),
        Metric::new("outages", "Outages", report.outages.len()),
        Metric::new("leases", "Leases", report.leases.len()),
        leases("leases_done", "Leases done", |state| state == State::Done).higher_is_better(),
        leases("leases_rejected", "Leases rejected", |state| {
            matches!(state, State::Rejected(_))
        })
        .lower_is_better(),
        leases("leases_failed", "Leases failed", |state| {
            state == State::Failed
        })
        .lower_is_better(),
        leases("leases_unfinished", "Leases unfinished", |state| {
            !state.is_final()
        }),
        Metric::new("jobs", "Jobs", report.jobs.len()),
        jobs("jobs_finished", "Jobs finished", &[Finished][..]).higher_is_better(),
        jobs("jobs_rejected", "Jobs too wide", &[Rejected]).lower_is_better(),
        jobs("jobs_unfinished", "Jobs unfinished", &[Waiting, Running]),
    ]
}

fn leases_in(report: &Report, test: impl Fn(State) -> bool) -> usize {
    report
        .leases
        .iter()
        .filter(|lease| test(lease.state))
        .count()
}

fn jobs_in(report: &Report, states: &[JobState]) -> usize {
    report
        .jobs
        .iter()
        .filter(|job| states.contains(&job.state))
        .count()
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
        ]
    }))
}

fn outages(report: &Report, site: &Site, class_name: impl Fn(usize) -> Value) -> Table {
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
                site.class_of(outage.host).map(&class_name).into(),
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
