//! Each overload detector with each VM selector, on the built-in day.

use anyhow::{Context, Result};
use cloudlab::{Axis, Chart, Mark, Point, Scenario, Series, Table};
use itertools::Itertools;

use super::DETECTORS;
use crate::claims::show;
use crate::figures::{Gallery, Paper};
use crate::runs::{Replicates, runner};

const SELECTORS: [&str; 4] = ["mmt", "mu", "mc", "rs"];
const SAYS: &str = "It compares these pairs on PlanetLab's traces in CloudSim. This day is generated, so \
                    no value of the paper is set against it; conformance checks CloudSim's own runs.";
const SEEDS: u64 = 4;
const VMS: u32 = 200;

/// Each metric drawn: its key, title, unit and the factor that gives that unit.
const METRICS: [(&str, &str, &str, f64); 3] = [
    ("energy_kwh", "Energy", "kWh", 1.0),
    ("migrations", "Migrations", "", 1.0),
    ("slav", "SLA violation", "parts per million", 1e6),
];

/// A set of rules: its name in files, its words, its `rules` key and its memory overcommit.
const CASES: [(&str, &str, &str, u32); 3] = [
    ("cloudsim", "CloudSim's rules", "cloudsim", 1),
    (
        "overcommit",
        "physical rules, memory overcommitted 8 times",
        "physical",
        8,
    ),
    ("enforced", "physical rules, memory enforced", "physical", 1),
];

pub(super) fn draw(gallery: &mut Gallery) -> Result<()> {
    gallery.introduce(
        Paper::Consolidation,
        "Consolidation: detector by selector",
        &format!(
            "The comparison of Beloglazov and Buyya (2012), whose policies are the baselines of \
             the reliable-supply paper, on a generated day of {VMS} VMs. Bars are means over \
             {SEEDS} seeds, with 95 % intervals. With memory enforced, it is memory that keeps \
             hosts on, and the choice of policy hardly changes the energy."
        ),
    );
    let labels = (DETECTORS.iter().cartesian_product(SELECTORS))
        .map(|(detector, selector)| format!("{detector}-{selector}"))
        .collect_vec();
    let columns = [
        "Rules",
        "Policy",
        "Energy (kWh)",
        "Migrations",
        "SLA violation (share)",
    ];
    let mut table = Table::new("consolidation", columns);
    for (name, words, rules, overcommit) in CASES {
        let scenario = Scenario::new("consolidate")?
            .with("policies", &labels)?
            .with("rules", rules)?
            .with("generate.vms", VMS)?
            .with("datacenter.memory_overcommit", overcommit)?;
        let runs = Replicates::run(&runner(), &scenario, SEEDS)?;
        let drawn = if overcommit == 1 && rules == "physical" {
            1
        } else {
            METRICS.len()
        };
        for (key, title, unit, factor) in METRICS.into_iter().take(drawn) {
            gallery
                .chart(Chart::new(
                    format!("consolidation-{name}-{}", key.replace('_', "-")),
                    format!("{title} under {words}"),
                    Axis::categories("Overload detector", DETECTORS),
                    Axis::new(title, unit).including(0.0),
                    bars(&runs, key, factor)?,
                ))
                .paper_says(SAYS)
                .we_get(extremes(&runs, &labels, (key, unit, factor))?)
                .because(reason(name, key));
        }
        for label in &labels {
            let means = METRICS
                .iter()
                .map(|metric| Ok(runs.mean(label, metric.0)?.into()));
            let names = [words, label].map(|name| Ok(name.into()));
            table.push(names.into_iter().chain(means).collect::<Result<Vec<_>>>()?);
        }
    }
    gallery.table("Means over the seeds", table);
    Ok(())
}

/// The policies with the least and the most of a metric.
fn extremes(
    runs: &Replicates,
    labels: &[String],
    (key, unit, factor): (&str, &str, f64),
) -> Result<String> {
    let means = labels
        .iter()
        .map(|label| Ok((runs.mean(label, key)? * factor, label)));
    let means = means.collect::<Result<Vec<_>>>()?.into_iter();
    let (least, most) = means
        .minmax_by(|a, b| a.0.total_cmp(&b.0))
        .into_option()
        .context("no policy")?;
    let words = |(mean, label): (f64, _)| {
        format!("{} under {label}", format!("{} {unit}", show(mean)).trim())
    };
    Ok(format!("From {} to {}.", words(least), words(most)))
}

fn reason(case: &str, key: &str) -> &'static str {
    match (case, key) {
        ("enforced", _) => {
            "A host's memory is full with two to four VMs, long before its CPU is, so no detector or \
             selector has much to decide."
        }
        (_, "energy_kwh") => {
            "Energy follows the hosts that are on, and so the headroom that a detector leaves. The \
             selector only picks which VM goes."
        }
        (_, "migrations") => {
            "Each tick empties every host that it can, with no price for a move, so hosts are filled \
             to the detector's limit and soon pass it again."
        }
        _ => {
            "It is the time overloaded times the CPU lost in migrations, so it rises both with tight \
             packing and with each move of a large or busy VM."
        }
    }
}

/// One series for each selector, with a bar for each detector.
fn bars(runs: &Replicates, key: &str, factor: f64) -> Result<Vec<Series>> {
    let series = |selector: &str| {
        let mut points = Vec::new();
        for (position, detector) in DETECTORS.iter().enumerate() {
            let stats = runs.stats(&format!("{detector}-{selector}"), key)?;
            points.extend(Point::mean_of(position as f64, &stats).map(|mean| {
                let (low, high) = mean.interval.unwrap_or((mean.y, mean.y));
                Point::from((mean.x, mean.y * factor)).with_interval(low * factor, high * factor)
            }));
        }
        Ok(Series::new(selector, Mark::Bars, points))
    };
    SELECTORS.into_iter().map(series).collect()
}
