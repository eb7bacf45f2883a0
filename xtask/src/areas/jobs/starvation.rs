//! The paper's claim that K-Backfill ends starvation, measured with jobs that arrive over time.

use anyhow::{Context, Result};
use cloudlab::sim_core::RunningStats;
use cloudlab::{Axis, Chart, Mark, Point, Scenario, Series};

use crate::claims::{Claim, show};
use crate::figures::Gallery;
use crate::runs::{Replicates, runner};

const LOADS: [f64; 6] = [0.5, 0.6, 0.7, 0.8, 0.9, 0.95];
const SEEDS: u64 = 10;
const CLASSES: u32 = 4;
const AGED: &str = "k-backfill:ageing=3min";
const POLICIES: [(&str, &str); 5] = [
    ("fcfs", "FCFS"),
    ("priority-backfill", "\"Backfill\""),
    ("p-backfill", "P-Backfill"),
    ("k-backfill", "K-Backfill"),
    (AGED, "K-Backfill, ageing 3 min"),
];
const WORKLOAD: &str = "10,000 Poisson arrivals on one processor, in four equal classes, with \
                        exponential bursts of the paper's mean, 4.8 s. Means of ten seeds, with \
                        95 % intervals.";

pub(super) fn draw(gallery: &mut Gallery) -> Result<()> {
    let runner = runner();
    let scenario = Scenario::new("jobs")?
        .with("policies", POLICIES.map(|(label, _)| label))?
        .with("procs", 1)?
        .with("synthetic.jobs", 10_000)?
        .with("synthetic.mean_run", "4.8 s")?
        .with("synthetic.classes", CLASSES)?
        .with("synthetic.overestimate", 1.0)?;
    let mut by_load = Vec::new();
    for load in LOADS {
        let scenario = scenario.clone().with("synthetic.load", load)?;
        by_load.push(Replicates::run(&runner, &scenario, SEEDS)?);
    }
    let busiest = by_load.last().context("no load was run")?;

    let mut lines = Vec::new();
    for (label, name) in POLICIES {
        let mut points = Vec::new();
        for (load, runs) in LOADS.into_iter().zip(&by_load) {
            points.extend(Point::mean_of(load, &runs.stats(label, "max_wait_s")?));
        }
        lines.push(Series::new(name, Mark::LineAndDots, points));
    }
    let y = Axis::new("Longest wait", "s").including(0.0);
    let title = "Starvation: the longest wait as the load grows";
    let x = Axis::new("Load", "");
    let caption = format!("{WORKLOAD} K-Backfill lies on top of P-Backfill.");
    gallery.chart(Chart::new("k-backfill-starvation", title, x, y, lines).with_caption(caption));
    gallery.chart(by_class(busiest, "max_wait_s", "Longest")?);
    gallery.chart(by_class(busiest, "mean_wait_s", "Mean")?);

    let longest = |label| busiest.mean(label, "max_wait_s");
    let (plain, aged) = (longest("k-backfill")?, longest(AGED)?);
    for (rival, name) in [POLICIES[2], POLICIES[1]] {
        let theirs = longest(rival)?;
        gallery.claim(Claim::statement(
            format!("K-Backfill overcomes the starvation of {name}"),
            "overcome",
            format!(
                "longest wait {} s against {} s; {} s with our ageing",
                show(plain),
                show(theirs),
                show(aged)
            ),
            "under arrivals at a load of 0.95, its longest wait is at least 10 % shorter",
            plain <= 0.9 * theirs,
        ));
    }
    Ok(())
}

/// One column of the table of classes, as bars.
fn by_class(runs: &Replicates, key: &str, which: &str) -> Result<Chart> {
    let mut bars = Vec::new();
    for (label, name) in POLICIES {
        let mut points = Vec::new();
        for row in 0..CLASSES {
            let values = runs.0.iter().map(|outcome| {
                let table = outcome.run(label)?.table("classes")?;
                table.column(key)?.nth(row as usize)?.as_f64()
            });
            let stats: Option<RunningStats> = values.collect();
            let stats = stats.context("a class has no row")?;
            points.extend(Point::mean_of(row.into(), &stats));
        }
        bars.push(Series::new(name, Mark::Bars, points));
    }
    let classes = (1..=CLASSES).map(|class| class.to_string());
    let chart = Chart::new(
        format!("k-backfill-{}-wait-by-class", which.to_lowercase()),
        format!("{which} wait of each class at a load of 0.95"),
        Axis::categories("Priority class", classes),
        Axis::new(format!("{which} wait"), "s"),
        bars,
    );
    Ok(chart.with_caption(WORKLOAD))
}
