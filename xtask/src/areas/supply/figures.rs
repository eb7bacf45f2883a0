//! Liu et al.'s Figures 4 to 7, and the figure of reliability that the paper lacks.

use anyhow::Result;
use cloudlab::sim_core::RunningStats;
use cloudlab::{Axis, Chart, Mark, Point, Scenario, Series, Table, Value};

use super::claims::{self, ENERGY_AT_500, STEADY_USE, SWEEP_USE};
use super::sweep::{FR, SEEDS, STRATEGIES, Sweep, TIMELINE_TASKS};
use crate::figures::{Gallery, Paper};
use crate::runs::{Replicates, runner};

/// The default failures of single hosts, and outages that take a rack. Only the second kind can
/// defeat one backup, since a lost backup is replaced at once.
const RELIABILITY: &str = r#"
kind = "supply"
policies = ["fr", "fr-hazard", "blind", "lr-mmt"]
hosts = 100
tasks = 32
duration = "365 d"
task_length = "120 h"
cpu_use = "full"
tick_interval = "1 d"
history = "30 d"

[[failures]]
uptime = { distribution = "weibull", shape = 0.48, scale = "817 h" }
repair = { distribution = "lognormal", median = "63 min", sigma = 1.42 }

[[failures]]
uptime = { distribution = "exponential", mean = "60 d" }
repair = { distribution = "fixed", length = "1 h" }
scope = { rack = 20 }
"#;

pub(super) fn draw(gallery: &mut Gallery) -> Result<()> {
    gallery.introduce(
        Paper::ReliableSupply,
        "Liu et al.: reliable supply of VMs",
        "The paper's 300 hosts and four VM types. It states no workload, so all tasks arrive at \
         once, with lengths uniform up to 40,000 s and CPU use uniform in each five minutes. Every \
         strategy faces the same tasks and failures. The paper ran on CloudSim, which ignores \
         memory after a VM's first placement: IQR and LR are shown that way, as the reproduction, \
         and with memory enforced. FR never overcommits.",
    );
    let sweep = Sweep::run()?;
    gallery.chart(figure_4(&sweep)?);
    for chart in figures_5_to_7(&sweep)? {
        gallery.chart(chart);
    }
    reliability(gallery)?;
    for claim in claims::judge(&sweep)? {
        gallery.claim(claim);
    }
    Ok(())
}

fn bands() -> String {
    format!("Means of {SEEDS} seeds, with 95 % intervals.")
}

/// The mean of a share and its interval, in per cent. The interval is cut to what a share can be.
fn percent(x: f64, stats: &RunningStats) -> Option<Point> {
    let (mean, margin) = (100.0 * stats.mean()?, 100.0 * stats.margin_95()?);
    Some(Point::from((x, mean)).with_interval((mean - margin).max(0.0), (mean + margin).min(100.0)))
}

/// A range that the paper gives for FR, as two levels from `left` to `right`.
fn published_range([low, high]: [f64; 2], (left, right): (f64, f64)) -> [Series; 2] {
    [("lowest", low), ("highest", high)].map(|(end, level)| {
        let line = [(left, level), (right, level)];
        Series::new(format!("FR, published {end}"), Mark::Reference, line).with_colour_of(FR.name)
    })
}

fn figure_4(sweep: &Sweep) -> Result<Chart> {
    let (mut series, mut end) = (Vec::new(), 0.0_f64);
    for strategy in STRATEGIES {
        let timeline = sweep
            .at(TIMELINE_TASKS)?
            .timeline(strategy, "cpu_utilisation")?;
        end = timeline.last().map_or(end, |(time, _)| end.max(*time));
        let points = timeline
            .iter()
            .filter_map(|(end, stats)| percent(*end, stats));
        series.push(Series::new(strategy.name, Mark::Line, points));
    }
    series.extend(published_range(STEADY_USE, (0.0, end)));
    let title = format!("Figure 4: CPU use over time, {TIMELINE_TASKS} tasks");
    let y = Axis::new("Mean CPU use of active hosts", "%").including(0.0);
    let chart = Chart::new("supply-figure-4", title, Axis::new("Time", "s"), y, series);
    Ok(chart.with_caption(format!("{} Each line ends with its shortest run.", bands())))
}

/// Makes a point of one metric's values over the seeds.
type Summary = fn(f64, &RunningStats) -> Option<Point>;

fn figures_5_to_7(sweep: &Sweep) -> Result<[Chart; 3]> {
    let figure =
        |number: u32, what: &str, (key, point): (&str, Summary), y, published: &[Series]| {
            let mut series = Vec::new();
            for strategy in STRATEGIES {
                let mut points = Vec::new();
                for size in &sweep.0 {
                    let stats = size.values(strategy, key)?.into_iter().collect();
                    points.extend(point(size.tasks.into(), &stats));
                }
                series.push(Series::new(strategy.name, Mark::LineAndDots, points));
            }
            series.extend_from_slice(published);
            let (name, title) = (
                format!("supply-figure-{number}"),
                format!("Figure {number}: {what}"),
            );
            anyhow::Ok(
                Chart::new(name, title, Axis::new("Tasks", ""), y, series).with_caption(bands()),
            )
        };
    let energies = ENERGY_AT_500.map(|(strategy, kwh)| {
        let label = format!("{}, published", strategy.name);
        Series::new(label, Mark::Dots, [(500.0, kwh)]).with_colour_of(strategy.name)
    });
    let time = Axis::new("Mean process time", "s");
    let cpu = Axis::new("Mean CPU use of active hosts", "%").including(0.0);
    let energy = Axis::new("Energy", "kWh").including(0.0);
    let range = published_range(SWEEP_USE, (50.0, 500.0));
    Ok([
        figure(
            5,
            "process time",
            ("mean_process_time_s", Point::mean_of),
            time,
            &[],
        )?,
        figure(6, "CPU use", ("cpu_utilisation", percent), cpu, &range)?,
        figure(
            7,
            "energy",
            ("energy_kwh", Point::mean_of),
            energy,
            &energies,
        )?,
    ])
}

fn reliability(gallery: &mut Gallery) -> Result<()> {
    const KEYS: [&str; 5] = [
        "energy_kwh",
        "availability",
        "interruptions",
        "takeovers",
        "lost_work_s",
    ];
    let scenario = Scenario::from_toml(RELIABILITY)?;
    let run = |backups| {
        Replicates::run(
            &runner(),
            &scenario.clone().with("backups", backups)?,
            SEEDS,
        )
    };
    let by_backups = (0..=2).map(run).collect::<Result<Vec<_>>>()?;

    let columns = ["policy", "backups"].into_iter().chain(KEYS);
    let (mut table, mut series) = (Table::new("supply-backups-means", columns), Vec::new());
    for policy in by_backups[0].0[0].runs.iter().map(|run| run.label.as_str()) {
        let mut points = Vec::new();
        for (backups, runs) in by_backups.iter().enumerate() {
            let mut row: Vec<Value> = vec![policy.into(), backups.into()];
            for key in KEYS {
                row.push(runs.mean(policy, key)?.into());
            }
            table.push(row);
            let availability = runs.stats(policy, "availability")?;
            points.extend(percent(runs.mean(policy, "energy_kwh")?, &availability));
        }
        series.push(Series::new(policy, Mark::LineAndDots, points));
    }
    let title = "Not in the paper: availability against energy";
    let (x, y) = (Axis::new("Energy", "kWh"), Axis::new("Availability", "%"));
    let caption = format!(
        "Each line runs from no backups, on the left, to two. 32 tasks of about five days are kept \
         requested on 100 hosts for a year; hosts fail singly and in racks of 20. {}",
        bands()
    );
    gallery.chart(Chart::new("supply-backups", title, x, y, series).with_caption(caption));
    gallery.table("What backups cost and save", table);
    Ok(())
}
