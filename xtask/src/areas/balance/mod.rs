//! The `balance` area.

mod bench;
mod bound;
mod conformance;
mod figures;
mod stability;

use anyhow::Result;
use cloudlab::Scenario;

use super::Area;
use crate::runs::{Replicates, runner};

pub(super) const AREA: Area = Area {
    name: "balance",
    figures: Some(figures::draw),
    conformance: Some(conformance::check),
    bench: Some(bench::measure),
};

/// The paper's method under its own condition that a job adds a load of at most 1.
const ONE_UNIT: &str = "reconfigure:job_load=1";

/// The paper's machine and workload: 50 cores with 2 VMs each, and 5,000 jobs.
fn paper(policies: &[&str], load: f64) -> Result<Scenario> {
    Ok(Scenario::new("balance")?
        .with("policies", policies)?
        .with("load", load)?)
}

fn over_ten_seeds(scenario: &Scenario) -> Result<Replicates> {
    Replicates::run(&runner(), scenario, 10)
}
