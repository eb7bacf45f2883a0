//! Jobs whose lengths are chosen to overload one core.

use anyhow::Result;
use cloudlab::assign_route::{Balancer, CoreId, Policy};
use cloudlab::cloud_types::JobId;

use super::Machine;

/// Enough for a random choice to have met every VM.
const JOBS_PER_VM: u64 = 10;

/// The most jobs on one core, when a job that is on the first core runs for ever and any other
/// ends at once. There are never more jobs than cores, so one on each would have been enough.
pub(super) fn highest_load(policy: Policy, machine: Machine) -> Result<usize> {
    let mut balancer = machine.balancer(policy)?;
    let mut present = Vec::new();
    let mut highest = 0;
    for job in (0..JOBS_PER_VM * u64::from(machine.vms())).map(JobId) {
        if present.len() == machine.cores as usize {
            break;
        }
        balancer.assign(job)?;
        present.push(job);
        loop {
            balancer.rebalance();
            highest = highest.max(balancer.cores().max_jobs());
            let Some(stray) = present
                .iter()
                .rposition(|&job| has_left_core_0(&balancer, job))
            else {
                break;
            };
            balancer.release(present.swap_remove(stray))?;
        }
    }
    Ok(highest)
}

fn has_left_core_0(balancer: &Balancer, job: JobId) -> bool {
    let vm = balancer.vm_of(job);
    vm.and_then(|vm| balancer.cores().core_of(vm)) != Some(CoreId(0))
}
