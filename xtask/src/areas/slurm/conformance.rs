//! The model against recordings of the real Slurm.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use cloudlab::cloud_types::Span;
use cloudlab::sim_core::quantile;
use itertools::Itertools;

use super::case::Case;
use super::history::{self, CLOSE, Score, gap};
use crate::conformance::Checks;

const SEEDS: u64 = 20;
/// A case of more jobs than this is judged by its statistics.
const SMALL: usize = 50;

pub(super) fn check(checks: &mut Checks) -> Result<()> {
    let root = checks.path("reference/slurm/cases");
    let mut workloads: BTreeMap<String, Vec<Case>> = BTreeMap::new();
    let folders = fs::read_dir(&root)?.map_ok(|entry| entry.path());
    for folder in folders.collect::<Result<Vec<_>, _>>()?.into_iter().sorted() {
        let case = Case::read(&folder, &folder).with_context(|| folder.display().to_string())?;
        if case.jobs.len() <= SMALL {
            let (worst, result) = match every_start(&case) {
                Ok(worst) => (format!(", at worst {worst} off"), Ok(())),
                Err(error) => (String::new(), Err(error)),
            };
            let name = format!(
                "slurm: {}, every start and node in {SEEDS} seeds",
                case.name
            );
            checks.record(&(name + &worst), result);
        } else {
            // Reruns of one workload differ only in a suffix, as do the runs on two clocks.
            let name = case.name.split("-again").next().unwrap_or_default();
            let name = if name.starts_with("clock-") {
                "clock"
            } else {
                name
            };
            workloads.entry(name.to_owned()).or_default().push(case);
        }
    }
    for (name, runs) in &workloads {
        let (ours, theirs) = (simulated(runs)?, recorded(runs));
        for (at, what, most) in [(0, "mean wait", 0.15), (1, "95th percentile", 0.20)] {
            let (ours, theirs) = (ours[at], theirs[at]);
            let name = format!("slurm: {name}, {what} {ours:.0} s against {theirs:.0} s");
            within(checks, &name, ours / theirs - 1.0, most);
        }
        held_to_history(checks, name, runs)?;
    }
    more_nodes(checks, &root, &workloads)
}

/// The largest error of any start, if none is over a minute and every job has Slurm's nodes.
fn every_start(case: &Case) -> Result<Span> {
    let mut worst = Span::ZERO;
    for seed in 1..=SEEDS {
        for (record, recorded) in case.simulate(seed)?.jobs.iter().zip(&case.recorded) {
            let job = format!("seed {seed}, job {}", recorded.name);
            let run = record
                .run
                .as_ref()
                .map_err(|never| anyhow!("{job}: {never}"))?;
            let nodes = run.shares.iter().map(|share| share.node).sorted();
            ensure!(
                nodes.eq(recorded.nodes.iter().copied()),
                "{job} is on other nodes"
            );
            worst = worst.max(gap(run.start, recorded.start));
            ensure!(worst <= CLOSE, "{job} starts {worst} off");
        }
    }
    Ok(worst)
}

/// The mean wait and its 95th percentile, each averaged over some runs.
fn statistics(runs: impl ExactSizeIterator<Item = Vec<Span>>) -> [f64; 2] {
    let count = runs.len() as f64;
    runs.fold([0.0; 2], |[means, tails], waits| {
        let waits = waits
            .into_iter()
            .sorted()
            .map(Span::as_secs_f64)
            .collect_vec();
        let mean = waits.iter().sum::<f64>() / waits.len() as f64;
        let tail = quantile(&waits, 0.95).unwrap_or(f64::NAN);
        [means + mean / count, tails + tail / count]
    })
}

fn recorded(runs: &[Case]) -> [f64; 2] {
    let waits = |case: &Case| {
        case.recorded
            .iter()
            .map(|it| it.start - it.eligible)
            .collect()
    };
    statistics(runs.iter().map(waits))
}

/// From the log of the first run alone, as a user would have it.
fn simulated(runs: &[Case]) -> Result<[f64; 2]> {
    let waits = (1..=SEEDS).map(|seed| {
        let waits = runs[0].simulate(seed)?.jobs.into_iter().map(|it| it.wait());
        waits.collect::<Option<_>>().context("a job never ran")
    });
    Ok(statistics(waits.collect::<Result<Vec<_>>>()?.into_iter()))
}

fn held_to_history(checks: &mut Checks, name: &str, runs: &[Case]) -> Result<()> {
    let mut totals = [Score::default(); 3];
    for case in runs {
        let [nodes, priorities] = history::nodes_and_priorities(case)?;
        for (total, score) in
            (totals.iter_mut()).zip([nodes, priorities, history::forecasts(case)?])
        {
            total.right += score.right;
            total.of += score.of;
        }
    }
    let targets = [
        ("nodes", 0.95),
        ("priorities", 0.95),
        ("starts of the next ten minutes", 0.80),
    ];
    for (Score { right, of }, (what, least)) in totals.into_iter().zip(targets) {
        let share = right as f64 / of as f64;
        let name = format!(
            "slurm: {name} held to its history, {:.1} % of {of} {what}",
            share * 100.0
        );
        let result = (share >= least).then_some(());
        checks.record(
            &name,
            result.with_context(|| format!("under {} %", least * 100.0)),
        );
    }
    Ok(())
}

/// The change in mean wait that two more nodes bring, foretold from a log made without them.
fn more_nodes(
    checks: &mut Checks,
    root: &Path,
    workloads: &BTreeMap<String, Vec<Case>>,
) -> Result<()> {
    let (few, more) = ("mixed-1", "mixed-1-more-nodes");
    let runs = |name| {
        workloads
            .get(name)
            .with_context(|| format!("no case {name}"))
    };
    let theirs = recorded(runs(more)?)[0] / recorded(runs(few)?)[0] - 1.0;
    let what_if = Case::read(&root.join(few), &root.join(more))?;
    let ours = simulated(&[what_if])?[0] / simulated(runs(few)?)?[0] - 1.0;
    let name = format!(
        "slurm: two more nodes change the mean wait by {:+.0} % against {:+.0} %",
        ours * 100.0,
        theirs * 100.0
    );
    within(checks, &name, ours - theirs, 0.15);
    Ok(())
}

fn within(checks: &mut Checks, name: &str, error: f64, most: f64) {
    let result = (error.abs() <= most).then_some(());
    let result = result.with_context(|| format!("over {} %", most * 100.0));
    checks.record(&format!("{name} ({:+.1} %)", error * 100.0), result);
}
