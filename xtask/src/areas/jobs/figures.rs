//! The K-Backfill paper's tables and charts, with its printed values beside ours.

use anyhow::{Context, Result};
use cloudlab::cloud_types::{Job, Span};
use cloudlab::job_sched::{
    ArrivalOrder, KBackfill, PBackfill, Policy, PriorityBackfill, Replay, ShortestFirst, Slice,
    paper_jobs,
};
use cloudlab::{Axis, Chart, Mark, Outcome, Scenario, Series, Table, Value};
use itertools::Itertools;

use super::starvation;
use crate::claims::{Claim, show};
use crate::figures::{Gallery, Paper};
use crate::runs::{metric, runner};

/// What the paper prints of one policy.
struct Printed {
    label: &'static str,
    name: &'static str,
    table: u32,
    order: &'static str,
    /// The table's row of "waiting times", which are the times at which its slices start.
    starts: &'static [i64],
    mean_wait: f64,
    policy: fn() -> Policy,
}

const PRINTED: [Printed; 6] = [
    Printed {
        label: "fcfs",
        name: "FCFS",
        table: 2,
        order: "ABCDEFGHIJ",
        starts: &[0, 5, 11, 13, 17, 26, 27, 34, 37, 47],
        // The mean of the row above, which the text does not state.
        mean_wait: 21.7,
        policy: || Policy::new(ArrivalOrder),
    },
    Printed {
        label: "sjf",
        name: "SJF",
        table: 3,
        order: "FJCHDABGEI",
        starts: &[0, 1, 2, 4, 7, 11, 16, 22, 29, 38],
        mean_wait: 13.0,
        policy: || Policy::new(ShortestFirst),
    },
    Printed {
        label: "rr",
        name: "Round robin",
        table: 4,
        order: "ABCDEFGHIJABEGIEI",
        starts: &[
            0, 4, 8, 10, 14, 18, 19, 23, 26, 30, 31, 32, 34, 38, 41, 45, 46,
        ],
        mean_wait: 24.64,
        policy: || Policy::new(ArrivalOrder),
    },
    Printed {
        label: "priority-backfill",
        name: "\"Backfill\"",
        table: 5,
        order: "ACFJBDEGHI",
        starts: &[0, 5, 7, 8, 9, 15, 19, 28, 35, 38],
        mean_wait: 16.4,
        policy: || Policy::new(PriorityBackfill::default()),
    },
    Printed {
        label: "p-backfill",
        name: "P-Backfill",
        table: 6,
        order: "CFJAGBEIDH",
        starts: &[0, 2, 3, 4, 9, 16, 22, 31, 41, 45],
        mean_wait: 17.29,
        policy: || Policy::new(PBackfill::default()),
    },
    Printed {
        label: "k-backfill",
        name: "K-Backfill",
        table: 7,
        order: "FJCAGBEIDH",
        starts: &[0, 1, 2, 4, 9, 16, 22, 31, 41, 45],
        mean_wait: 17.1,
        policy: || Policy::new(KBackfill::default()),
    },
];
/// Figure 4: the start of the first job in CloudSim, and then each job's finish.
const CLOUDSIM_TIMES: [f64; 11] = [0.1, 1.1, 2.1, 4.1, 9.1, 16.1, 22.1, 31.1, 41.1, 45.1, 48.1];
/// The paper cuts its means off at two decimals.
const LAST_DIGIT: f64 = 0.0101;

pub(super) fn draw(gallery: &mut Gallery) -> Result<()> {
    gallery.introduce(
        Paper::KBackfill,
        "K-Backfill (Vyas)",
        "Six policies order ten jobs on one processor. The paper's times are in milliseconds in \
         its text and seconds in its CloudSim run; ours are in seconds. Figures 1 and 3 are \
         diagrams, and hold no results. The printed mean of FCFS is that of its table's row.",
    );
    let outcome = runner().with_detail(true).run(&Scenario::new("jobs")?)?;
    let jobs = paper_jobs();
    let rows = jobs.iter().enumerate().map(|(position, job)| {
        [
            letter(position).into(),
            job.run.as_secs().into(),
            job.priority.into(),
        ]
    });
    let table = Table::new("k-backfill-table-1", ["job", "burst_s", "priority"]);
    gallery.table("Table 1: the ten jobs", table.with_rows(rows));
    for printed in &PRINTED {
        let slices = slices(printed, &jobs)?;
        schedule_table(gallery, printed, &slices);
        gallery.claim(mean_wait(printed, &slices, &outcome)?);
    }
    cloudsim_run(gallery, &slices(&PRINTED[5], &jobs)?);

    let mut gantt = outcome.chart("gantt").context("no Gantt chart")?.clone();
    gantt.name = "k-backfill-schedules".to_owned();
    gantt.title = "Tables 2 to 7 as schedules".to_owned();
    gallery.chart(gantt);
    gallery.chart(comparison(
        2,
        "the existing policies",
        &PRINTED[..5],
        &outcome,
    )?);
    gallery.chart(comparison(5, "all the policies", &PRINTED, &outcome)?);
    gallery.chart(comparison(
        6,
        "the priority policies",
        &PRINTED[3..],
        &outcome,
    )?);
    conclusions(gallery, &outcome)?;
    starvation::draw(gallery)
}

fn letter(position: usize) -> String {
    char::from(b'A' + position as u8).into()
}

/// Our schedule, in order of time.
fn slices(printed: &Printed, jobs: &[Job]) -> Result<Vec<Slice>> {
    let replay = match printed.label {
        "rr" => Replay::sliced(jobs, 1, (printed.policy)(), Span::from_secs(4)),
        _ => Replay::new(jobs, 1, (printed.policy)()),
    };
    Ok(replay?
        .finish()
        .slices()
        .sorted_by_key(|slice| slice.start)
        .collect())
}

fn schedule_table(gallery: &mut Gallery, printed: &Printed, slices: &[Slice]) {
    let Printed { table, name, .. } = printed;
    let theirs = printed.order.chars().zip(printed.starts);
    let rows = theirs.zip(slices).map(|((job, &start), slice)| {
        [
            job.to_string().into(),
            letter(slice.job).into(),
            (slice.end - slice.start).as_secs().into(),
            start.into(),
            slice.start.as_secs().into(),
        ]
    });
    let columns = [
        "printed_job",
        "job",
        "runs_for_s",
        "printed_start_s",
        "start_s",
    ];
    let rows = Table::new(format!("k-backfill-table-{table}"), columns).with_rows(rows);
    gallery.table(&format!("Table {table}: {name}"), rows);

    let order = slices.iter().map(|slice| letter(slice.job)).join("");
    let starts = slices
        .iter()
        .map(|slice| slice.start.as_secs())
        .collect_vec();
    gallery.claim(Claim::statement(
        format!("Table {table}: the schedule of {name}"),
        printed.order,
        &order,
        "the same order, and the same start for every slice",
        order == printed.order && starts == printed.starts,
    ));
}

fn mean_wait(printed: &Printed, slices: &[Slice], outcome: &Outcome) -> Result<Claim> {
    let measured = metric(outcome, printed.label, "mean_wait_s")?;
    let starts = slices.iter().map(|slice| slice.start.as_secs_f64());
    let mean_start = starts.sum::<f64>() / slices.len() as f64;
    let is_printed = |value: f64| (value - printed.mean_wait).abs() <= LAST_DIGIT;
    let claim = Claim::statement(
        format!("Table {}: the mean wait of {}", printed.table, printed.name),
        printed.mean_wait,
        show(measured),
        "within 0.01, the last digit printed",
        is_printed(measured),
    );
    Ok(claim.or_error_in_paper("it is the mean start of the slices", is_printed(mean_start)))
}

fn cloudsim_run(gallery: &mut Gallery, slices: &[Slice]) {
    let start_up = CLOUDSIM_TIMES[0];
    let pairs = CLOUDSIM_TIMES.into_iter().tuple_windows().zip(slices);
    let rows = pairs.map(|((start, finish), slice)| -> [Value; 5] {
        let ours = [slice.start, slice.end].map(|time| time.as_secs_f64());
        [
            letter(slice.job).into(),
            start.into(),
            ours[0].into(),
            finish.into(),
            ours[1].into(),
        ]
    });
    let columns = [
        "job",
        "printed_start_s",
        "start_s",
        "printed_finish_s",
        "finish_s",
    ];
    let table = Table::new("k-backfill-figure-4", columns).with_rows(rows);
    gallery.table(
        "Figure 4: K-Backfill in CloudSim, which starts 0.1 s late",
        table,
    );

    let ends = slices
        .iter()
        .map(|slice| slice.end.as_secs_f64())
        .collect_vec();
    let mut pairs = ends.iter().zip(&CLOUDSIM_TIMES[1..]);
    gallery.claim(Claim::statement(
        "Figure 4: the last job's finish under K-Backfill",
        CLOUDSIM_TIMES[10],
        show(ends.iter().copied().fold(0.0, f64::max)),
        "every finish is ours plus CloudSim's start-up of 0.1 s",
        pairs.all(|(ours, printed)| (ours + start_up - printed).abs() < 1e-9),
    ));
}

fn comparison(figure: u32, of: &str, policies: &[Printed], outcome: &Outcome) -> Result<Chart> {
    let bars =
        |label, means: Vec<f64>| Series::new(label, Mark::Bars, (0..).map(f64::from).zip(means));
    let ours = policies
        .iter()
        .map(|p| metric(outcome, p.label, "mean_wait_s"));
    let series = vec![
        bars("printed", policies.iter().map(|p| p.mean_wait).collect()),
        bars("measured", ours.try_collect()?),
    ];
    Ok(Chart::new(
        format!("k-backfill-figure-{figure}"),
        format!("Figure {figure}: mean waits of {of}"),
        Axis::categories("Policy", policies.iter().map(|p| p.name)),
        Axis::new("Mean wait", "s"),
        series,
    ))
}

fn conclusions(gallery: &mut Gallery, outcome: &Outcome) -> Result<()> {
    let keys = [
        "mean_wait_s",
        "max_wait_s",
        "mean_turnaround_s",
        "throughput_per_h",
    ];
    let mut table = Table::new("k-backfill-throughput", ["policy"].into_iter().chain(keys));
    for printed in &PRINTED {
        let mut row = vec![printed.name.into()];
        for key in keys {
            row.push(metric(outcome, printed.label, key)?.into());
        }
        table.push(row);
    }
    gallery.table("Waits, turnaround and throughput of the ten jobs", table);

    let both = |key| {
        anyhow::Ok((
            metric(outcome, "k-backfill", key)?,
            metric(outcome, "p-backfill", key)?,
        ))
    };
    let (k, p) = both("mean_wait_s")?;
    gallery.claim(Claim::statement(
        "K-Backfill waits less than P-Backfill",
        "17.1 against 17.29",
        format!("{} against {}", show(k), show(p)),
        "its mean wait on the ten jobs is lower",
        k < p,
    ));
    let b = metric(outcome, "priority-backfill", "mean_wait_s")?;
    gallery.claim(Claim::statement(
        "\"Backfill\" waits less than P-Backfill",
        "16.4 against 17.29",
        format!("{} against {}", show(b), show(p)),
        "its mean wait on the ten jobs is lower",
        b < p,
    ));
    let (k, p) = both("throughput_per_h")?;
    gallery.claim(Claim::statement(
        "K-Backfill has a better throughput than P-Backfill",
        "better",
        format!("{} against {} jobs an hour", show(k), show(p)),
        "it finishes more of the ten jobs an hour",
        k > p,
    ));
    Ok(())
}
