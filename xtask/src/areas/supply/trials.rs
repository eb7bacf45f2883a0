//! The two experiments that our strategies are held to. Their defaults were chosen on the seeds
//! from 1,001, which are not used here.

use anyhow::Result;
use cloudlab::Scenario;

use super::samples::{FORECAST, LR, Samples};

/// Interruptions come in a few dozen events a run, so their interval needs many seeds.
pub(super) const STREAM_SEEDS: u64 = 60;
pub(super) const RACK_SEEDS: u64 = 20;

/// The paper's hosts, VMs and failures, kept busy for a month. Memory is enforced.
const STREAM: &str = r#"
kind = "supply"
hosts = 100
tasks = 100
duration = "30 d"
task_length = "1 d"
"#;

/// The default failures of single hosts, and outages that take a rack. Only the second kind can
/// defeat one backup, since a lost backup is replaced at once.
const RACKS: &str = r#"
kind = "supply"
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

pub(super) fn stream() -> Result<Samples> {
    Samples::run(Scenario::from_toml(STREAM)?, &[LR, FORECAST], STREAM_SEEDS)
}

pub(super) fn racks(backups: u32, policies: &[&str], seeds: u64) -> Result<Samples> {
    Samples::run(
        Scenario::from_toml(RACKS)?.with("backups", backups)?,
        policies,
        seeds,
    )
}
