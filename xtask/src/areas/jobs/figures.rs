//! The K-Backfill paper's tables and charts, with its printed values beside ours.

use anyhow::{Context, Result};
use cloudlab::job_sched::paper_jobs;
use cloudlab::{Axis, Chart, Mark, Outcome, Scenario, Series, Table, Value};
use itertools::Itertools;

use super::printed::{
    self, CLOUDSIM_TIMES, K_BACKFILL, Ours, PRINTED, Printed, ROUND_ROBIN, letter,
};
use super::starvation;
use crate::claims::{Claim, show};
use crate::figures::{Gallery, Paper};
use crate::runs::{metric, runner};

pub(super) fn draw(gallery: &mut Gallery) -> Result<()> {
    gallery.introduce(
        Paper::KBackfill,
        "The ten jobs",
        "Six policies order ten jobs on one processor. The paper's times are in milliseconds in \
         its text and seconds in its CloudSim run; ours are in seconds. Figures 1 and 3 are \
         diagrams, and hold no results. The printed mean of FCFS is that of its table's row.",
    );
    let outcome = runner().with_detail(true).run(&Scenario::new("jobs")?)?;
    let jobs = paper_jobs();
    let ours: Vec<Ours> = PRINTED.iter().map(|p| Ours::of(p, &jobs)).try_collect()?;
    schedules(gallery, &outcome, &ours)?;
    mean_waits(gallery, &ours);

    let rows = jobs.iter().enumerate().map(|(position, job)| {
        [
            letter(position).to_string().into(),
            job.run.as_secs().into(),
            job.priority.into(),
        ]
    });
    let table = Table::new("k-backfill-table-1", ["Job", "Burst (s)", "Priority"]);
    gallery.table("Table 1: the ten jobs", table.with_rows(rows));
    for (printed, ours) in PRINTED.iter().zip(&ours) {
        let title = format!("Table {}: {}", printed.table, printed.name);
        gallery.table(&title, schedule_table(printed, ours));
    }
    let title = "Figure 4: K-Backfill in CloudSim, which starts 0.1 s late";
    gallery.table(title, cloudsim_table(&ours[K_BACKFILL]));
    for claim in printed::judge(&ours) {
        gallery.claim(claim);
    }
    throughput(gallery, &outcome)?;
    starvation::draw(gallery)
}

fn schedules(gallery: &mut Gallery, outcome: &Outcome, ours: &[Ours]) -> Result<()> {
    let mut gantt = outcome.chart("gantt").context("no Gantt chart")?.clone();
    gantt.name = "k-backfill-schedules".to_owned();
    gantt.title = "Tables 2 to 7 as schedules".to_owned();
    let same = PRINTED
        .iter()
        .zip(ours)
        .filter(|(printed, ours)| ours.is_schedule_of(printed));
    gallery
        .chart(gantt)
        .paper_says(format!(
            "K-Backfill runs the jobs as {}.",
            PRINTED[K_BACKFILL].order
        ))
        .we_get(format!(
            "{} of the {} schedules, slice for slice.",
            same.count(),
            PRINTED.len()
        ))
        .because(
            "The paper describes its policies loosely, so we read each rule from its table. \
             K-Backfill is P-Backfill with the top class taken shortest first.",
        );
    Ok(())
}

fn mean_waits(gallery: &mut Gallery, ours: &[Ours]) {
    let bars =
        |label, means: Vec<f64>| Series::new(label, Mark::Bars, (0..).map(f64::from).zip(means));
    let series = vec![
        bars("measured", ours.iter().map(|ours| ours.mean_wait).collect()),
        bars("printed", PRINTED.iter().map(|p| p.mean_wait).collect()).with_colour_of("measured"),
    ];
    let chart = Chart::new(
        "k-backfill-figure-5",
        "Figures 2, 5 and 6: mean waits",
        Axis::categories("Policy", PRINTED.iter().map(|p| p.name)),
        Axis::new("Mean wait", "s"),
        series,
    );
    let same = PRINTED
        .iter()
        .zip(ours)
        .filter(|(printed, ours)| printed.has_mean(ours.mean_wait));
    let sliced = &ours[ROUND_ROBIN];
    gallery
        .chart(
            chart.with_caption("Figure 2 is the first five policies, and Figure 6 the last three."),
        )
        .paper_says("K-Backfill waits 17.1 against P-Backfill's 17.29, and round robin 24.64.")
        .we_get(format!(
            "{} of the {} means, to the last digit. Round robin waits {} s.",
            same.count(),
            PRINTED.len(),
            show(sliced.mean_wait)
        ))
        .because(format!(
            "For round robin the paper averages the starts of the {} slices, which gives {:.3}, \
             and not the waits of the ten jobs.",
            sliced.slices.len(),
            sliced.mean_start()
        ));
}

fn schedule_table(printed: &Printed, ours: &Ours) -> Table {
    let theirs = printed.order.chars().zip(printed.starts);
    let rows = theirs.zip(&ours.slices).map(|((job, &start), slice)| {
        [
            job.to_string().into(),
            letter(slice.job).to_string().into(),
            (slice.end - slice.start).as_secs().into(),
            start.into(),
            slice.start.as_secs().into(),
        ]
    });
    let columns = [
        "Printed job",
        "Job",
        "Runs for (s)",
        "Printed start (s)",
        "Start (s)",
    ];
    Table::new(format!("k-backfill-table-{}", printed.table), columns).with_rows(rows)
}

fn cloudsim_table(ours: &Ours) -> Table {
    let pairs = CLOUDSIM_TIMES.into_iter().tuple_windows().zip(&ours.slices);
    let rows = pairs.map(|((start, finish), slice)| -> [Value; 5] {
        [
            letter(slice.job).to_string().into(),
            start.into(),
            slice.start.as_secs_f64().into(),
            finish.into(),
            slice.end.as_secs_f64().into(),
        ]
    });
    let columns = [
        "Job",
        "Printed start (s)",
        "Start (s)",
        "Printed finish (s)",
        "Finish (s)",
    ];
    Table::new("k-backfill-figure-4", columns).with_rows(rows)
}

fn throughput(gallery: &mut Gallery, outcome: &Outcome) -> Result<()> {
    let metrics = [
        ("mean_wait_s", "Mean wait (s)"),
        ("max_wait_s", "Longest wait (s)"),
        ("mean_turnaround_s", "Mean turnaround (s)"),
        ("throughput_per_h", "Jobs an hour"),
    ];
    let columns = ["Policy"]
        .into_iter()
        .chain(metrics.map(|(_, title)| title));
    let mut table = Table::new("k-backfill-throughput", columns);
    for printed in &PRINTED {
        let mut row = vec![printed.name.into()];
        for (key, _) in metrics {
            row.push(metric(outcome, printed.label, key)?.into());
        }
        table.push(row);
    }
    gallery.table("Waits, turnaround and throughput of the ten jobs", table);

    let [k, p] =
        ["k-backfill", "p-backfill"].map(|label| metric(outcome, label, "throughput_per_h"));
    gallery.claim(Claim::untestable(
        "K-Backfill has a better throughput than P-Backfill",
        "better",
        format!("{} against {} jobs an hour", show(k?), show(p?)),
        "the paper does not define throughput, and one processor that never idles ends the same \
         jobs at the same time in any order",
    ));
    Ok(())
}
