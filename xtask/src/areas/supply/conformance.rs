//! Fits against SciPy's, what failure history is worth on the real logs, and our strategies' targets.

use anyhow::{Context, Result, ensure};
use cloudlab::{Outcome, Runner, Scenario, Value};

use super::gains::{self, SEEDS, TARGETS};
use super::samples::{BLIND, DENIED, DOWNTIME, ENERGY, FORECAST, HAZARD, INTERRUPTIONS, LR};
use super::trials::{self, RACK_SEEDS, STREAM_SEEDS};
use super::{INFINITEHBD, LOS_ALAMOS_20, Log};
use crate::conformance::{Checks, Record, agree};
use crate::runs::{Replicates, metric, runner};

const FITTED: [Log; 5] = [
    INFINITEHBD,
    Log::los_alamos("lanl-16", 16, 16),
    Log::los_alamos("lanl-18", 18, 1024),
    Log::los_alamos("lanl-19", 19, 1024),
    LOS_ALAMOS_20,
];

const MEMORYLESS: &str = r#"
kind = "supply"
policies = ["fr", "fr-hazard", "fr-forecast", "blind"]
hosts = 200
load = 0.5
duration = "365 d"
whole_hosts = true

[[failures]]
uptime = { distribution = "exponential", mean = "1000 h" }
repair = { distribution = "exponential", mean = "5 h" }
"#;

pub(super) fn check(checks: &mut Checks) -> Result<()> {
    let runner = runner();
    let recorded = Record::all(&checks.path("reference/failures/fits.csv"))?;
    for log in &FITTED {
        let scenario = log.scenario("failures", "log", &checks.path(log.file))?;
        let result = fits_agree(&runner.run(&scenario)?, log, &recorded);
        checks.record(&format!("failures: the fits to {}", log.name), result);
    }
    for (log, _, fewer) in TARGETS {
        let samples = gains::on(&log, &checks.path(log.file), &[BLIND, HAZARD, FORECAST])?;
        for policy in [HAZARD, FORECAST] {
            let name = format!(
                "supply: on {}, {}",
                log.name,
                gains::describe(&samples, policy)?
            );
            checks.record(&name, gains::meet(&samples, policy, fewer));
        }
    }
    stream(checks)?;
    racks(checks)?;
    memoryless(checks, &runner)
}

/// With memory enforced, `fr-forecast` takes less energy than `lr-mmt`, and has 40 % fewer
/// interruptions. Both differences are beyond their paired intervals.
fn stream(checks: &mut Checks) -> Result<()> {
    let samples = trials::stream()?;
    let denied = |policy| anyhow::Ok(100.0 * samples.mean(policy, DENIED)?);
    let on =
        format!("supply: on a 30-day stream, {STREAM_SEEDS} seeds, fr-forecast against lr-mmt");
    let energy = samples.change(FORECAST, LR, ENERGY)?;
    checks.record(
        &format!(
            "{on}: energy {energy}, CPU denied {:.3} % against {:.3} %",
            denied(FORECAST)?,
            denied(LR)?
        ),
        energy
            .is_fall()
            .then_some(())
            .context("that is no saving beyond noise"),
    );
    let stops = samples.change(FORECAST, LR, INTERRUPTIONS)?;
    let is_met = stops.is_fall() && stops.mean <= -40.0;
    checks.record(
        &format!("{on}: interruptions {stops}"),
        is_met.then_some(()).context("that is not 40 % fewer"),
    );
    Ok(())
}

/// With rack outages and one backup, the whole interval of the downtime is within its limit.
fn racks(checks: &mut Checks) -> Result<()> {
    let samples = trials::racks(1, &[BLIND, HAZARD, FORECAST], RACK_SEEDS)?;
    for (policy, most) in [(FORECAST, -50.0), (HAZARD, 0.0)] {
        let change = samples.change(policy, BLIND, DOWNTIME)?;
        let name = format!(
            "supply: with rack outages and one backup, {RACK_SEEDS} seeds, {policy}'s downtime against blind's is {change}"
        );
        let is_met = change.mean + change.margin <= most;
        checks.record(
            &name,
            is_met
                .then_some(())
                .with_context(|| format!("the limit is {most} %")),
        );
    }
    Ok(())
}

fn fits_agree(outcome: &Outcome, log: &Log, recorded: &[Record]) -> Result<()> {
    let fits = outcome.runs[0].table("fits").context("no table of fits")?;
    let (names, numbers) = fits.columns.split_at(3);
    let mut compared = 0;
    for record in recorded {
        if record.text("dataset")? != log.name {
            continue;
        }
        let wanted = names.iter().map(|name| record.text(name).map(Value::from));
        let wanted: Vec<Value> = wanted.collect::<Result<_>>()?;
        let row = fits.rows.iter().find(|row| row.starts_with(&wanted));
        let row = row.with_context(|| format!("no fit for {wanted:?}"))?;
        for (column, value) in numbers.iter().zip(&row[names.len()..]) {
            match value.as_f64() {
                Some(value) => agree(column, value, record.number(column)?, 1e-4),
                None if record.text(column)?.is_empty() => Ok(()),
                None => Err(anyhow::anyhow!("`{column}` has no value")),
            }
            .with_context(|| format!("{wanted:?}"))?;
        }
        if wanted[1] == "right".into() {
            for (key, column) in [("uptimes", "n_events"), ("censored_uptimes", "n_censored")] {
                agree(
                    key,
                    metric(outcome, "failures", key)?,
                    record.number(column)?,
                    0.0,
                )?;
            }
        }
        compared += 1;
    }
    ensure!(compared == fits.rows.len(), "{compared} fits were recorded");
    Ok(())
}

/// No history can predict these failures, so a policy that does better is seeing the future.
fn memoryless(checks: &mut Checks, runner: &Runner) -> Result<()> {
    // One and a half 95 % margins are 3.4 standard errors at ten seeds.
    const MARGINS: f64 = 1.5;
    const RATE: &str = "interruptions_per_1000_h";
    let runs = Replicates::run(runner, &Scenario::from_toml(MEMORYLESS)?, SEEDS)?;
    for policy in ["fr", HAZARD, FORECAST] {
        let gaps = runs.paired([policy, "blind"], RATE, |value, base| value - base)?;
        let (gap, margin) = gaps.mean().zip(gaps.margin_95()).context("too few seeds")?;
        let blind = runs.mean("blind", RATE)?;
        let name = format!(
            "supply: on memoryless failures, {policy} differs from blind's {blind:.3} \
             interruptions in 1,000 primary-hours by {gap:+.3} ± {margin:.3}"
        );
        let within_noise = (gap.abs() <= MARGINS * margin).then_some(());
        checks.record(&name, within_noise.context("that is beyond noise"));
    }
    Ok(())
}
