//! Steps a simulation as a learning agent would: observe, act, reward.
//!
//! The agent has two actions: do nothing, or move a VM from the least loaded host to the most
//! loaded one that has room. It tries each for a day, and finds that packing earns more.

use cloudlab::datacenter_sim::choice::WorstFit;
use cloudlab::datacenter_sim::cloud_types::{HostId, Span};
use cloudlab::datacenter_sim::workload::{Generator, PLANETLAB_VM_TYPES, Workload};
use cloudlab::datacenter_sim::{
    Datacenter, Error, Fleet, Overcommit, Settings, Simulation, StaticPlacement,
};

/// What denying 1 % of the CPU asked for is worth, in kilowatt-hours.
const PENALTY_KWH: f64 = 2.0;

#[test]
fn packing_earns_more() -> Result<(), Error> {
    let (waiting, packing) = (episode(|_, _| {})?, episode(pack)?);
    assert!(packing > waiting);
    Ok(())
}

/// Runs one day in steps of five minutes, and returns the total reward.
fn episode(act: impl Fn(&mut Datacenter, &[(HostId, f64)])) -> Result<f64, Error> {
    let step = Span::from_mins(5);
    let day = Workload::new(Generator::new(40).generate(1)?, &PLANETLAB_VM_TYPES, step)?;
    let settings = Settings::default().with_memory_overcommit(Overcommit::Ratio(2.0));
    // The controller only places new VMs. Every migration is the agent's.
    let controller = StaticPlacement::dvfs().with_host_choice(Box::new(WorstFit));
    let mut simulation = Simulation::new(Fleet::planetlab(30)?, settings, controller)?;
    for request in day.requests() {
        simulation.submit(request)?;
    }

    let mut total_reward = 0.0;
    while simulation.now() < day.end() {
        let cost_before = cost(simulation.datacenter());
        let loads = observe(simulation.datacenter());
        act(simulation.datacenter_mut(), &loads);
        simulation.run_until(simulation.now() + step);
        total_reward += cost_before - cost(simulation.datacenter());
    }
    Ok(total_reward)
}

/// The hosts in use and their loads, least loaded first.
fn observe(datacenter: &Datacenter) -> Vec<(HostId, f64)> {
    let mut loads: Vec<_> = (datacenter.fleet().ids().zip(datacenter.hosts()))
        .filter(|(_, host)| !host.vms().is_empty())
        .map(|(id, host)| (id, host.load()))
        .collect();
    loads.sort_by(|a, b| a.1.total_cmp(&b.1));
    loads
}

fn pack(datacenter: &mut Datacenter, loads: &[(HostId, f64)]) {
    let Some((&(source, _), others)) = loads.split_first() else {
        return;
    };
    let vm = datacenter.host(source).vms()[0];
    let mut targets = others.iter().rev().filter(|(_, load)| *load < 0.5);
    targets.any(|&(target, _)| datacenter.migrate(vm, target).is_ok());
}

fn cost(datacenter: &Datacenter) -> f64 {
    datacenter.energy().as_kwh() + PENALTY_KWH * 100.0 * datacenter.sla().overall
}
