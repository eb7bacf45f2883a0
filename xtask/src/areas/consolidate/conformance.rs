//! The `cloudsim` rules against CloudSim 4.0's recorded results, and real traces under `physical`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use cloudlab::{Outcome, Runner, Scenario};
use itertools::Itertools;

use super::margins::{Margins, contest};
use super::{OTHER_DAYS, PLANETLAB_DAY, unpack};
use crate::conformance::{Checks, Record, agree};
use crate::runs::{in_parallel, metric, runner};

/// Each recorded column, and how far it may differ, relatively.
const COLUMNS: [(&str, f64); 9] = [
    ("energy_kwh", 1e-6),
    ("migrations", 0.0),
    ("slatah", 1e-4),
    ("pdm", 1e-4),
    ("slav", 1e-4),
    ("sla_overall", 1e-4),
    ("sla_average", 1e-4),
    ("host_shutdowns", 0.0),
    ("vms_alive_at_end", 0.0),
];

pub(super) fn check(checks: &mut Checks) -> Result<()> {
    let runner = runner();
    for (results, folder) in [
        ("planetlab-20110303.csv", "data/planetlab"),
        ("small/results.csv", "reference/cloudsim/small/workloads"),
    ] {
        let rows = Record::all(&checks.path("reference/cloudsim").join(results))?;
        let folder = checks.path(folder);
        let compared = in_parallel(&rows, |row| compare(&runner, &folder, row))?;
        for (name, result) in compared.into_iter().flatten() {
            checks.record(&name, result);
        }
    }
    let days = unpack(&checks.path(OTHER_DAYS))?;
    for run in OTHER_RUNS {
        let name = format!("cloudsim {} {}", run.day, run.policy);
        checks.record(&name, run.compare(&runner, days.path()));
    }
    forecast_on_unseen_days(checks, &runner, days.path())?;
    let result = memory_limits_the_day(&runner, &checks.path(PLANETLAB_DAY));
    checks.record("physical 20110303 keeps every VM, within memory", result);
    let result = bitbrains(&runner, &checks.path("data/bitbrains/rnd/2013-8"));
    checks.record("physical Bitbrains month", result);
    Ok(())
}

fn scenario(traces: &Path, rules: &str, policy: &str) -> Result<Scenario> {
    let scenario = Scenario::new("consolidate")?.with("traces", traces)?;
    Ok(scenario.with("rules", rules)?.with("policies", [policy])?)
}

/// The name and result of the check of one row, unless it is left out.
fn compare(runner: &Runner, folder: &Path, row: &Record) -> Result<Option<(String, Result<()>)>> {
    let workload = row.text("workload")?;
    let policy = format!("{}-{}", row.text("policy")?, row.text("selection")?);
    let policy = policy.trim_end_matches('-');
    // This run turns on the order in which Java walks a hash table, which we do not imitate.
    if (workload, policy) == ("medium", "iqr-mu") {
        return Ok(None);
    }
    let check = || {
        let scenario = scenario(&folder.join(workload), "cloudsim", policy)?;
        let outcome = runner.run(&scenario.with("hosts", row.number("hosts")? as u32)?)?;
        COLUMNS.into_iter().try_for_each(|(key, tolerance)| {
            agree(
                key,
                metric(&outcome, policy, key)?,
                row.number(key)?,
                tolerance,
            )
        })
    };
    Ok(Some((format!("cloudsim {workload} {policy}"), check())))
}

/// What CloudSim 4.0 printed for another day, with its traces in order of name.
struct OtherRun {
    day: &'static str,
    hosts: u32,
    policy: &'static str,
    recorded: [(&'static str, f64, f64); 5],
}

const OTHER_RUNS: [OtherRun; 2] = [
    OtherRun {
        day: "20110420",
        hosts: 800,
        policy: "mad-mu",
        recorded: [
            ("energy_kwh", 165.848_671_099_110_08, 1e-6),
            ("migrations", 25_672.0, 0.0),
            ("slatah", 0.076_386_280_956_486_97, 1e-4),
            ("pdm", 7.376_305_247_521_147e-4, 1e-4),
            ("host_shutdowns", 5423.0, 0.0),
        ],
    },
    OtherRun {
        day: "20110306",
        hosts: 700,
        policy: "lr-mmt:safety=1.3",
        recorded: [
            ("energy_kwh", 129.143_748_048_875_9, 1e-6),
            ("migrations", 20_072.0, 0.0),
            ("slatah", 0.051_403_070_731_078_464, 1e-4),
            ("pdm", 7.100_629_706_087_055e-4, 1e-4),
            ("host_shutdowns", 3983.0, 0.0),
        ],
    },
];

impl OtherRun {
    fn compare(&self, runner: &Runner, days: &Path) -> Result<()> {
        let scenario = scenario(&days.join(self.day), "cloudsim", self.policy)?;
        let outcome = runner.run(&scenario.with("hosts", self.hosts)?)?;
        self.recorded
            .iter()
            .try_for_each(|&(key, recorded, tolerance)| {
                agree(
                    key,
                    metric(&outcome, self.policy, key)?,
                    recorded,
                    tolerance,
                )
            })
    }
}

/// Its defaults were chosen on none of these days.
fn forecast_on_unseen_days(checks: &mut Checks, runner: &Runner, folder: &Path) -> Result<()> {
    let mut days: Vec<_> = fs::read_dir(folder)?
        .map_ok(|day| day.path())
        .try_collect()?;
    days.sort();
    ensure!(days.len() == 9, "there are {} days", days.len());
    let measure = |day: &PathBuf, enforced| -> Result<(Margins, Result<()>)> {
        let outcome = runner.run(&contest(enforced)?.with("traces", day)?)?;
        let is_whole = all_ran_over_the_bound(&outcome, fs::read_dir(day)?.count());
        Ok((Margins::of(&[outcome])?, is_whole))
    };
    let measured = in_parallel(&days, |day| Ok([measure(day, false)?, measure(day, true)?]))?;
    let mut energy = 0.0;
    for (day, [(free, free_ran), (held, held_ran)]) in days.iter().zip(measured) {
        let day = day.file_name().unwrap_or_default().display();
        energy += free.energy / days.len() as f64;
        let result = free_ran.and(at_most([
            ("energy", free.energy, 0.94),
            ("SLAV", free.slav, 0.2),
            ("CPU denied", free.denied, 0.6),
            ("migrations", free.migrations, 0.1),
        ]));
        checks.record(&format!("forecast {day}, memory unlimited: {free}"), result);
        let limits = [
            ("energy", held.energy, 0.85),
            ("energy over the bound", held.over_bound, 1.09),
        ];
        checks.record(
            &format!("forecast {day}, memory enforced: {held}"),
            held_ran.and(at_most(limits)),
        );
    }
    let name = format!(
        "forecast, memory unlimited: mean energy {:+.1} %",
        100.0 * (energy - 1.0)
    );
    checks.record(&name, at_most([("energy", energy, 0.91)]));
    Ok(())
}

fn at_most<const N: usize>(limits: [(&str, f64, f64); N]) -> Result<()> {
    for (what, share, limit) in limits {
        ensure!(
            share <= limit,
            "{what} is {share:.3} times as much, and may be {limit}"
        );
    }
    Ok(())
}

fn all_ran_over_the_bound(outcome: &Outcome, vms: usize) -> Result<()> {
    for run in &outcome.runs {
        let (label, value) = (&run.label, |key| metric(outcome, &run.label, key));
        let all_ran = value("vms_alive_at_end")? == vms as f64 && value("unserved")? == 0.0;
        ensure!(all_ran, "under {label}, a VM had no host");
        ensure!(
            value("energy_bound_kwh")? <= value("energy_kwh")?,
            "{label} is under its bound"
        );
    }
    Ok(())
}

fn has_note(outcome: &Outcome, words: &str) -> bool {
    outcome.notes.iter().any(|note| note.contains(words))
}

fn memory_limits_the_day(runner: &Runner, day: &Path) -> Result<()> {
    /// A model of CloudSim with its VMs kept and memory enforced gives this many kilowatt-hours.
    const CORRECTED_CLOUDSIM: f64 = 879.89;
    let outcome = runner.run(&scenario(day, "physical", "thr-mmt")?)?;
    let value = |key| metric(&outcome, "thr-mmt", key);
    ensure!(has_note(&outcome, "memory_overcommit"), "no note on memory");
    agree("vms_alive_at_end", value("vms_alive_at_end")?, 1052.0, 0.0)?;
    agree("energy_kwh", value("energy_kwh")?, CORRECTED_CLOUDSIM, 0.1)
}

fn bitbrains(runner: &Runner, folder: &Path) -> Result<()> {
    let outcome = runner.run(&scenario(folder, "physical", "lr-mmt")?)?;
    let summary = &outcome.summary;
    ensure!(
        summary.contains("for about 30.0 d"),
        "not a month: {summary}"
    );
    ensure!(has_note(&outcome, "over 100 %"), "no sample was clipped");
    agree(
        "VMs",
        metric(&outcome, "lr-mmt", "vms_alive_at_end")?,
        8.0,
        0.0,
    )
}
