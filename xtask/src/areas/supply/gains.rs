//! What failure history is worth on the real logs.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use cloudlab::{Axis, Chart, Mark, Point, Series};

use super::samples::{BLIND, ENERGY, FORECAST, FR, HAZARD, INTERRUPTIONS, RANDOM, Samples};
use super::{INFINITEHBD, LOS_ALAMOS_20, Log};

pub(super) const SEEDS: u64 = 10;
/// Each log, its title, and the per cent of `blind`'s interruptions that our rankings must avoid.
pub(super) const TARGETS: [(Log, &str, f64); 2] = [
    (INFINITEHBD, "InfiniteHBD", 30.0),
    (LOS_ALAMOS_20, "Los Alamos 20", 50.0),
];
/// The paper's flag, cleared after a month. That length is not tuned.
pub(super) const EXPIRING: &str = "fr:expiry=30d";

/// `policies` on `log`, which is at `path`, with half of the fleet requested.
pub(super) fn on(log: &Log, path: &Path, policies: &[&str]) -> Result<Samples> {
    let scenario = log.scenario("supply", "failure_log", path)?;
    Samples::run(scenario.with("load", 0.5)?, policies, SEEDS)
}

/// Every policy that is drawn, on each log, if `path` finds them.
pub(super) fn on_each_log(
    path: impl Fn(&str) -> Option<PathBuf>,
) -> Result<Option<Vec<(&'static str, Samples)>>> {
    let run = |(log, title, _): &(Log, &'static str, f64)| {
        let policies = [RANDOM, BLIND, FR, EXPIRING, HAZARD, FORECAST];
        let samples = path(log.file).map(|path| on(log, &path, &policies));
        Ok(samples.transpose()?.map(|samples| (*title, samples)))
    };
    TARGETS.iter().map(run).collect()
}

/// How a policy differs from `blind`, in words.
pub(super) fn describe(samples: &Samples, policy: &str) -> Result<String> {
    let change = |key| samples.change(policy, BLIND, key);
    Ok(format!(
        "`{policy}` {} of `blind`'s {:.0} interruptions (work {:+.2} %, energy {:+.2} %)",
        change(INTERRUPTIONS)?,
        samples.mean(BLIND, INTERRUPTIONS)?,
        change("completed_work_s")?.mean,
        change(ENERGY)?.mean,
    ))
}

/// Fails unless `policy` has `fewer` per cent fewer interruptions than `blind`, at a fair price.
pub(super) fn meet(samples: &Samples, policy: &str, fewer: f64) -> Result<()> {
    let change = |key| anyhow::Ok(samples.change(policy, BLIND, key)?.mean);
    ensure!(change("tasks")? == 0.0, "the requests differ");
    ensure!(change(INTERRUPTIONS)? <= -fewer, "not {fewer} % fewer");
    ensure!(
        change("completed_work_s")?.abs() <= 1.0,
        "completed work is not within 1 %"
    );
    ensure!(change(ENERGY)? <= 3.0, "over 3 % more energy");
    Ok(())
}

/// The interruptions of `policies` on each log, as bars.
pub(super) fn chart(
    name: &str,
    title: &str,
    logs: &[(&str, Samples)],
    policies: &[&str],
) -> Result<Chart> {
    let mut series = Vec::new();
    for &policy in policies {
        let mut bars = Vec::new();
        for (position, (_, samples)) in logs.iter().enumerate() {
            bars.extend(Point::mean_of(
                position as f64,
                &samples.stats(policy, INTERRUPTIONS, 1.0)?,
            ));
        }
        series.push(Series::new(policy, Mark::Bars, bars));
    }
    let x = Axis::categories("Log", logs.iter().map(|(log, _)| *log));
    let y = Axis::new("Interruptions", "").including(0.0);
    let caption = format!(
        "Means of {SEEDS} seeds, with 95 % intervals. A seed draws the tasks; the outages are the log's."
    );
    Ok(Chart::new(name, title, x, y, series).with_caption(caption))
}
