//! The ten PlanetLab days on one thread and on two, many small runs, and the intervals' coverage.

use std::fs;
use std::num::NonZero;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use tempfile::TempDir;

use super::{files_under, run_sweep, small_runs};
use crate::bench::{Bench, Cost, Measure};

pub(super) const PARTS: &[(&str, Measure)] = &[
    ("days", ten_days),
    ("small-runs", many_runs),
    ("coverage", coverage),
];

fn many_runs(bench: &mut Bench) -> Result<()> {
    for runs in [10_000, 100_000] {
        let folder = TempDir::new()?;
        let cost = sweep(bench, &small_runs(runs), folder.path(), "2")?;
        let files = files_under(&folder.path().join("out"))?;
        let found = format!("{:.1} s, {:.0} MB, {files} files", cost.cpu_s, cost.peak_mb);
        let target = "flat memory, no file for each run";
        bench.row(format!("{runs} runs of ten jobs"), found, target);
    }
    Ok(())
}

fn sweep(bench: &mut Bench, study: &str, folder: &Path, threads: &str) -> Result<Cost> {
    let (file, out) = (folder.join("study.toml"), folder.join("out"));
    fs::write(&file, study)?;
    let (file, out) = (file.to_string_lossy(), out.to_string_lossy());
    let arguments = ["sweep", &file, "--out", &out, "--restart"];
    bench.once(&[&arguments[..], &["--threads", threads]].concat())
}

fn ten_days(bench: &mut Bench) -> Result<()> {
    let Some(planetlab) = bench.path("data/planetlab") else {
        return Ok(());
    };
    let (planetlab, unpacked) = (std::path::absolute(planetlab)?, TempDir::new()?);
    let mut tar = Command::new("tar");
    tar.arg("-xzf").arg(planetlab.join("other-days.tar.gz"));
    ensure!(tar.current_dir(&unpacked).status()?.success(), "tar failed");
    let mut days = vec![planetlab.join("20110303")];
    for entry in fs::read_dir(&unpacked)? {
        days.push(entry?.path());
    }
    days[1..].sort();
    let policies = ["thr", "iqr", "mad", "lr", "lrr"]
        .iter()
        .cartesian_product(["mmt", "mu", "rs"])
        .map(|(detector, selector)| format!("{detector}-{selector}"))
        .collect_vec();
    let study = format!(
        "scenario = {{ kind = 'consolidate', rules = 'cloudsim' }}
         policies = {policies:?}
         repeat.traces = {days:?}"
    );

    let what = format!("{} PlanetLab days by 15 policies, cloudsim", days.len());
    let (first, second) = (TempDir::new()?, TempDir::new()?);
    let one = sweep(bench, &study, first.path(), "1")?;
    bench.row(what, &one, "two runs of CloudSim");
    let two = sweep(bench, &study, second.path(), "2")?;
    let runs = |folder: &TempDir| fs::read(folder.path().join("out/runs.csv"));
    ensure!(
        runs(&first)? == runs(&second)?,
        "runs.csv depends on the threads"
    );
    let (one, two) = (one.wall_s, two.wall_s);
    let found = format!(
        "{:.2} times sooner: {two:.1} s against {one:.1} s",
        one / two
    );
    bench.row("The same on two threads", found, "1.8 times");
    Ok(())
}

/// In an M/M/1 queue at load 0.5, a job's mean time in the system is twice its mean run time.
fn coverage(bench: &mut Bench) -> Result<()> {
    const STUDIES: u32 = 1_000;
    const SEEDS: u32 = 5;
    let (folder, mut covered) = (TempDir::new()?, 0);
    for study in 0..STUDIES {
        let study = format!(
            "policies = ['fcfs']
             seeds = {SEEDS}
             [scenario]
             kind = 'jobs'
             seed = {}
             procs = 1
             synthetic = {{ jobs = 3000, load = 0.5, mean_run = '1000 s' }}",
            study * SEEDS
        );
        let sweep = run_sweep(&study, folder.path(), NonZero::<usize>::MIN)?;
        let results = sweep.results()?;
        let metric = results.metric("mean_turnaround_s").context("no metric")?;
        let setting = results.settings()?.next().context("no setting")??;
        let interval = setting.summaries[0][metric]
            .value
            .and_then(|v| v.interval());
        let (low, high) = interval.context("no interval")?;
        covered += u32::from((low..high).contains(&2000.0));
    }
    let what = format!("Intervals over {SEEDS} seeds that hold the mean time in an M/M/1 queue");
    bench.row(what, format!("{covered} of {STUDIES}"), "about 95 %");
    Ok(())
}
