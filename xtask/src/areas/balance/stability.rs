//! The paper's claim that scheduler and configurator together are always stable.

use std::collections::BTreeMap;

use anyhow::Result;
use cloudlab::assign_route::{Balancer, Cost, Demand, Policy, Settings};
use cloudlab::cloud_types::{JobId, VmId};
use cloudlab::sim_core::Streams;

use super::{GAMMA, Machine, one_unit};
use crate::claims::Claim;

const CORES: u32 = 50;
/// For each reading.
const EVENTS: usize = 10_000;
/// About half are present at a time, which is two on each core.
const JOBS: usize = 200;
const DEMANDS: [f64; 3] = [0.25, 0.5, 1.0];

pub(super) fn claim() -> Result<Claim> {
    judge(Policy::reconfigure, EVENTS)
}

fn judge(policy: fn(Cost) -> Policy, events: usize) -> Result<Claim> {
    let [counted, left_out] = [true, false].map(|counted| count_unstable(policy, counted, events));
    let (counted, left_out) = (counted?, left_out?);
    Ok(Claim::statement(
        "Scheduler and configurator together are stable",
        "always",
        format!(
            "unstable after {counted} of {events} events with the job counted, and {left_out} with it left out"
        ),
        "on the paper's machine, with demands of 0.25, 0.5 and 1, no job costs over twice what it \
         would on another VM or core once moves end, under one of the two readings",
        counted == 0 || left_out == 0,
    ))
}

/// After how many arrivals and departures some job is left unstable.
fn count_unstable(policy: fn(Cost) -> Policy, job_counted: bool, events: usize) -> Result<usize> {
    let policy = policy(one_unit(job_counted)?);
    let mut balancer = Machine::new(CORES, 2).balancer(policy, Settings::default())?;
    let mut random = Streams::new(1).stream("stability", 0);
    let (mut demands, mut unstable) = (BTreeMap::new(), 0);
    for _ in 0..events {
        let job = JobId(random.below(JOBS) as u64);
        if demands.remove(&job).is_some() {
            balancer.release(job)?;
        } else {
            let level = random.below(DEMANDS.len());
            balancer.assign_with_demand(job, Demand::new(DEMANDS[level])?)?;
            demands.insert(job, level);
        }
        balancer.rebalance();
        unstable += usize::from(!is_stable(&balancer, &demands, job_counted));
    }
    Ok(unstable)
}

/// The condition as the paper writes it, for every job, over VMs and over cores.
fn is_stable(balancer: &Balancer, levels: &BTreeMap<JobId, usize>, job_counted: bool) -> bool {
    let cores = balancer.cores();
    // The demand on a VM or its core, and the capacity there.
    let places = |vm: VmId| {
        let (view, core) = (balancer.view(vm)?, cores.core_of(vm)?);
        Some([(view.demand, view.capacity), (cores.load(core), 1.0)])
    };
    let marginal = |others: f64, demand: f64, capacity: f64| {
        let cost = |load| libm::pow(1.0 + GAMMA / 2.0, load / capacity);
        cost(others + demand) - cost(others)
    };
    (0..2).all(|kind| {
        let cheapest = DEMANDS.map(|demand| {
            let all = (0..2 * CORES).filter_map(|vm| Some(places(VmId(vm))?[kind]));
            let costs = all.map(|(load, capacity)| marginal(load, demand, capacity));
            costs.fold(f64::INFINITY, f64::min)
        });
        levels.iter().all(|(&job, &level)| {
            balancer.vm_of(job).and_then(places).is_some_and(|own| {
                let ((load, capacity), demand) = (own[kind], DEMANDS[level]);
                let others = if job_counted { load } else { load - demand };
                marginal(others, demand, capacity) <= 2.0 * cheapest[level]
            })
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::claims::assert_each_can_pass_and_fail;

    #[test]
    fn the_rule_passes_the_configurator_and_fails_a_random_scheduler() -> Result<()> {
        let judged = [
            judge(Policy::reconfigure, 300)?,
            judge(|_| Policy::random(), 300)?,
        ];
        assert_each_can_pass_and_fail(&judged.map(|claim| vec![claim]));
        Ok(())
    }
}
