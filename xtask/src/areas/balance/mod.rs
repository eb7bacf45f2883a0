//! The `balance` area.

mod adversary;
mod bench;
mod bound;
mod conformance;
mod figures;
mod ours;
mod stability;
mod sweep;

use anyhow::Result;
use cloudlab::Scenario;
use cloudlab::assign_route::{Balancer, Cost, Policy, Settings};
use cloudlab::cloud_types::VmId;

use super::Area;
use crate::runs::{Replicates, runner};

pub(super) const AREA: Area = Area {
    name: "balance",
    figures: Some(figures::draw),
    conformance: Some(conformance::check),
    bench: bench::PARTS,
};

/// The paper's method under its own condition that a job adds a load of at most 1.
const ONE_UNIT: &str = "reconfigure:job_load=1";
/// The same, under the reading that counts a job in its own VM's load.
const COUNTED: &str = "reconfigure:count_job=true";
const GAMMA: f64 = 0.9;

/// The cost at one unit of load a job, under either reading.
fn one_unit(job_counted: bool) -> Result<Cost> {
    Ok(Cost::new(GAMMA, 1.0)?.with_job_counted(job_counted))
}

#[derive(Clone, Copy)]
struct Machine {
    cores: u32,
    vms_per_core: u32,
}

impl Machine {
    fn new(cores: u32, vms_per_core: u32) -> Self {
        Self {
            cores,
            vms_per_core,
        }
    }

    fn vms(self) -> u32 {
        self.cores * self.vms_per_core
    }

    /// The decision layer alone, with no jobs.
    fn balancer(self, policy: Policy, settings: Settings) -> Result<Balancer> {
        let mut balancer = Balancer::new(policy, settings)?;
        for first in (0..self.vms()).step_by(self.vms_per_core as usize) {
            let core = balancer.add_core(1.0)?;
            for vm in first..first + self.vms_per_core {
                balancer.add_vm(VmId(vm), core)?;
            }
        }
        Ok(balancer)
    }
}

/// The paper's machine and workload: 50 cores with 2 VMs each, and 5,000 jobs.
fn paper(policies: &[&str], load: f64) -> Result<Scenario> {
    Ok(Scenario::new("balance")?
        .with("policies", policies)?
        .with("load", load)?)
}

fn over_ten_seeds(scenario: &Scenario) -> Result<Replicates> {
    Replicates::run(&runner(), scenario, 10)
}
