//! A PlanetLab day under both rule sets, and how the cost of `physical` grows with the fleet.

use anyhow::Result;

use super::PLANETLAB_DAY;
use crate::bench::{Bench, Cost};

pub(super) fn measure(bench: &mut Bench) -> Result<()> {
    if let Some(day) = bench.path(PLANETLAB_DAY) {
        let day = day.to_string_lossy();
        for (rules, target) in [
            ("cloudsim", "1/200 of CloudSim's time, 30 MB"),
            ("physical", "1/100 of CloudSim's time"),
        ] {
            for policy in ["thr-mmt", "iqr-mmt", "lr-mmt"] {
                let arguments = ["consolidate", &day, "--rules", rules, "--policy", policy];
                let cost = bench.command(9, &arguments)?;
                bench.row(
                    format!("PlanetLab day, {rules}, {policy}"),
                    show(&cost),
                    target,
                );
            }
        }
    }
    for overcommit in ["1", "unlimited-after-placement"] {
        let mut previous: Option<f64> = None;
        for (hosts, vms, repeats) in [
            ("800", "1000", 5),
            ("8000", "10000", 3),
            ("80000", "100000", 1),
        ] {
            let size = ["--hosts", hosts, "--vms", vms];
            let policy = ["--policy", "lr-mmt", "--memory-overcommit", overcommit];
            let cost = bench.command(repeats, &[&["consolidate"], &size[..], &policy].concat())?;
            let what = format!("{hosts} hosts, {vms} VMs, lr-mmt, memory overcommit {overcommit}");
            match previous.replace(cost.cpu_s) {
                None => bench.row(what, show(&cost), ""),
                Some(smaller) => {
                    let growth = format!(
                        "{}, {:.1} times the last",
                        show(&cost),
                        cost.cpu_s / smaller
                    );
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
