//! PlanetLab days under both rule sets, and how the cost of `physical` grows with the fleet.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::{DETECTORS, OTHER_DAYS, PLANETLAB_DAY, unpack};
use crate::bench::{Bench, Cost};

pub(super) fn measure(bench: &mut Bench) -> Result<()> {
    if let Some((day, others)) = bench.path(PLANETLAB_DAY).zip(bench.path(OTHER_DAYS)) {
        one_day(bench, &day.to_string_lossy())?;
        forecast(bench, &day.to_string_lossy())?;
        ten_days(bench, &day, &others)?;
    }
    growth(bench)
}

fn one_day(bench: &mut Bench, day: &str) -> Result<()> {
    const PHYSICAL: &str = "1/100 of CloudSim's time";
    for (case, option, target) in [
        (
            "cloudsim rules",
            "--rules=cloudsim",
            "1/200 of CloudSim's time, 30 MB",
        ),
        ("physical rules", "--rules=physical", PHYSICAL),
        (
            "physical rules, memory unlimited after placement",
            "--memory-overcommit=unlimited-after-placement",
            PHYSICAL,
        ),
    ] {
        for policy in ["thr-mmt", "iqr-mmt", "lr-mmt"] {
            let cost = bench.command(&["consolidate", day, option, "--policy", policy])?;
            bench.row(
                format!("PlanetLab day, {case}, {policy}"),
                show(&cost),
                target,
            );
        }
    }
    Ok(())
}

fn forecast(bench: &mut Bench, day: &str) -> Result<()> {
    for overcommit in ["1", "unlimited"] {
        let mut time = |policy| {
            bench.command(&[
                "consolidate",
                day,
                "--memory-overcommit",
                overcommit,
                "--policy",
                policy,
            ])
        };
        let (ours, classic) = (time("forecast")?, time("lr-mmt")?);
        bench.row(
            format!("PlanetLab day, memory overcommit {overcommit}, forecast"),
            format!(
                "{}, {:.2} times lr-mmt",
                show(&ours),
                ours.cpu_s / classic.cpu_s
            ),
            "no slower than lr-mmt",
        );
    }
    Ok(())
}

fn ten_days(bench: &mut Bench, first: &Path, others: &Path) -> Result<()> {
    let folder = unpack(others)?;
    let mut days = vec![first.to_owned()];
    for entry in fs::read_dir(folder.path())? {
        days.push(entry?.path());
    }
    ensure!(days.len() == 10, "there are {} days", days.len());
    let policies = (DETECTORS.iter().cartesian_product(["mmt", "mu", "rs"]))
        .map(|(detector, selector)| format!("{detector}-{selector}"))
        .join(",");
    let mut cpu_s = 0.0;
    for day in days {
        let day = day.to_string_lossy();
        let arguments = [
            "consolidate",
            &day,
            "--rules=cloudsim",
            "--policy",
            &policies,
        ];
        cpu_s += bench.once(&arguments)?.cpu_s;
    }
    bench.row(
        "Ten PlanetLab days by 15 policies, cloudsim rules",
        format!("{cpu_s:.1} s"),
        "two of CloudSim's runs",
    );
    Ok(())
}

fn growth(bench: &mut Bench) -> Result<()> {
    const SIZES: [(&str, &str); 3] = [("800", "1000"), ("8000", "10000"), ("80000", "100000")];
    // With no memory limit lr-mmt makes far more migrations, and the largest takes long.
    for (name, overcommit, sizes) in [
        ("lr-mmt", "1", &SIZES[..]),
        ("lr-mmt", "unlimited-after-placement", &SIZES[..2]),
        ("forecast", "1", &SIZES[..]),
        ("forecast", "unlimited", &SIZES[..]),
    ] {
        let mut previous: Option<f64> = None;
        for &(hosts, vms) in sizes {
            let size = ["--hosts", hosts, "--vms", vms];
            let policy = ["--policy", name, "--memory-overcommit", overcommit];
            let cost = bench.command(&[&["consolidate"], &size[..], &policy].concat())?;
            let what = format!("{hosts} hosts, {vms} VMs, {name}, memory overcommit {overcommit}");
            match previous.replace(cost.cpu_s) {
                None => bench.row(what, show(&cost), ""),
                Some(smaller) => {
                    let times = cost.cpu_s / smaller;
                    let growth = format!("{}, {times:.1} times the last", show(&cost));
                    bench.row(what, growth, "15 times, 2 GB");
                }
            }
        }
    }
    Ok(())
}

fn show(cost: &Cost) -> String {
    format!("{:.3} s, {:.0} MB", cost.cpu_s, cost.peak_mb)
}
