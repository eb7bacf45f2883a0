//! PlanetLab days under both rule sets, how the cost grows with the fleet, and what a second thread gains.

use std::fs;

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::{DETECTORS, OTHER_DAYS, PLANETLAB_DAY, unpack};
use crate::bench::{Bench, Measure};

pub(super) const PARTS: &[(&str, Measure)] = &[
    ("peer", beside_cloudsim),
    ("physical", physical),
    ("ten-days", ten_days),
    ("growth", growth),
    ("million", million),
    ("threads", threads),
];

fn beside_cloudsim(bench: &mut Bench) -> Result<()> {
    let target = "1/600 of CloudSim's time, 30 MB";
    one_day(bench, "cloudsim rules", "--rules=cloudsim", target)
}

fn physical(bench: &mut Bench) -> Result<()> {
    let target = "1/100 of CloudSim's time";
    one_day(bench, "physical rules", "--rules=physical", target)?;
    let case = "physical rules, memory unlimited after placement";
    one_day(
        bench,
        case,
        "--memory-overcommit=unlimited-after-placement",
        target,
    )?;
    forecast(bench)
}

fn one_day(bench: &mut Bench, case: &str, option: &str, target: &str) -> Result<()> {
    let Some(day) = bench.path(PLANETLAB_DAY) else {
        return Ok(());
    };
    let day = day.to_string_lossy();
    for policy in ["thr-mmt", "iqr-mmt", "lr-mmt"] {
        let cost = bench.command(&["consolidate", &day, option, "--policy", policy])?;
        bench.row(format!("PlanetLab day, {case}, {policy}"), cost, target);
    }
    Ok(())
}

fn forecast(bench: &mut Bench) -> Result<()> {
    let Some(day) = bench.path(PLANETLAB_DAY) else {
        return Ok(());
    };
    let day = day.to_string_lossy();
    for overcommit in ["1", "unlimited"] {
        let with = |it| {
            [
                "consolidate",
                &day,
                "--memory-overcommit",
                overcommit,
                "--policy",
                it,
            ]
        };
        let [ours, classic] = bench.commands([&with("forecast"), &with("lr-mmt")])?;
        bench.row(
            format!("PlanetLab day, memory overcommit {overcommit}, forecast"),
            format!("{ours}, {:.2} times lr-mmt", ours.cpu_s / classic.cpu_s),
            "no slower than lr-mmt",
        );
    }
    Ok(())
}

fn ten_days(bench: &mut Bench) -> Result<()> {
    let Some((first, others)) = bench.path(PLANETLAB_DAY).zip(bench.path(OTHER_DAYS)) else {
        return Ok(());
    };
    let folder = unpack(&others)?;
    let mut days = vec![first];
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
    let sizes = ["--vms 1000 --hosts 800", "--vms 100000 --hosts 80000"];
    for overcommit in ["1", "unlimited"] {
        let command = format!("consolidate --policy lr-mmt --memory-overcommit {overcommit}");
        bench.growth_of(&command, sizes, 130)?;
    }
    Ok(())
}

fn million(bench: &mut Bench) -> Result<()> {
    let command = "consolidate --policy forecast --vms 1000000 --hosts 800000";
    bench.on_two_threads(command, "60 s by the clock and 4 GB; 1.7 times sooner")
}

/// The default comparison at ten times its size.
fn threads(bench: &mut Bench) -> Result<()> {
    bench.on_two_threads("consolidate --vms 4000 --hosts 3000", "1.4 times sooner")
}
