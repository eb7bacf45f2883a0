//! Jobs whose lengths are chosen to overload one core.

use anyhow::Result;
use cloudlab::assign_route::{Balancer, CoreId, Demand, Policy, Settings};
use cloudlab::cloud_types::JobId;

use super::Machine;

/// Enough for a random choice to have met every VM.
const JOBS_PER_VM: u64 = 10;

/// The highest load on a core over the least possible, when a job that is on the first core runs
/// for ever and any other ends at once.
///
/// Jobs demand `heaviest` and half of that by turns. There are never more of them than cores, so
/// the least possible is `heaviest`. VMs do not interfere, so a core's load is its jobs' alone.
pub(super) fn ratio(policy: Policy, machine: Machine, heaviest: f64) -> Result<f64> {
    let mut balancer = machine.balancer(policy, Settings::default().with_interference(0.0))?;
    let demands = [Demand::new(heaviest)?, Demand::new(heaviest / 2.0)?];
    let mut present = Vec::new();
    let mut highest = heaviest;
    let jobs = (0..JOBS_PER_VM * u64::from(machine.vms())).map(JobId);
    for (job, &demand) in jobs.zip(demands.iter().cycle()) {
        if present.len() == machine.cores as usize {
            break;
        }
        balancer.assign_with_demand(job, demand)?;
        present.push(job);
        loop {
            balancer.rebalance();
            highest = highest.max(balancer.cores().demand_on_core(CoreId(0)));
            let Some(stray) = present
                .iter()
                .rposition(|&job| has_left_core_0(&balancer, job))
            else {
                break;
            };
            balancer.release(present.swap_remove(stray))?;
        }
    }
    Ok(highest / heaviest)
}

fn has_left_core_0(balancer: &Balancer, job: JobId) -> bool {
    let vm = balancer.vm_of(job);
    vm.and_then(|vm| balancer.cores().core_of(vm)) != Some(CoreId(0))
}
