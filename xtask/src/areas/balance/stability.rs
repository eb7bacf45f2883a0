//! The paper's claim that scheduler and configurator together are always stable.

use anyhow::Result;
use cloudlab::assign_route::{Balancer, Cost, Policy};
use cloudlab::cloud_types::{JobId, VmId};
use cloudlab::sim_core::Streams;

use super::Machine;
use crate::claims::Claim;

const CORES: u32 = 50;
const EVENTS: usize = 20_000;
/// About half are present at a time, which is two on each core.
const JOBS: usize = 200;
const GAMMA: f64 = 0.9;

pub(super) fn claim() -> Result<Claim> {
    let policy = Policy::reconfigure(Cost::new(GAMMA, 1.0)?);
    let mut balancer = Machine::new(CORES, 2).balancer(policy)?;
    let mut random = Streams::new(1).stream("stability", 0);
    let mut unstable = 0;
    for _ in 0..EVENTS {
        let job = JobId(random.below(JOBS) as u64);
        balancer.release(job).or_else(|_| balancer.assign(job))?;
        balancer.rebalance();
        unstable += usize::from(!is_stable(&balancer));
    }
    Ok(Claim::statement(
        "Scheduler and configurator together are stable",
        "always",
        format!("unstable after {unstable} of {EVENTS} arrivals and departures"),
        "on the paper's machine, once moves end, no job costs over twice what it would on another VM or core",
        unstable == 0,
    ))
}

fn is_stable(balancer: &Balancer) -> bool {
    let cores = balancer.cores();
    let vms = (0..2 * CORES).filter_map(|vm| balancer.view(VmId(vm)));
    holds(vms.map(|vm| (vm.jobs as f64 / vm.capacity, 1.0 / vm.capacity)))
        && holds(cores.ids().map(|core| (cores.load(core), 1.0)))
}

/// The condition as the paper writes it, over each place's load and the load of one job there.
fn holds(places: impl Iterator<Item = (f64, f64)>) -> bool {
    let cost = |load| libm::pow(1.0 + GAMMA / 2.0, load);
    let (mut dearest, mut cheapest) = (0.0_f64, f64::INFINITY);
    for (load, job) in places {
        cheapest = cheapest.min(cost(load + job) - cost(load));
        if load > 0.0 {
            dearest = dearest.max(cost(load) - cost(load - job));
        }
    }
    dearest <= 2.0 * cheapest
}
