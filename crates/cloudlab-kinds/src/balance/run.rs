//! One policy's run.

use std::sync::Arc;

use assign_route::{Cluster, Policy, Replay, Simulation};
use cloudlab_core::{Context, Error, Live};

use super::prepare::Setup;
use super::present::{Kept, keep};

pub(super) fn policies(setup: &Setup, context: &Context) -> Result<Vec<(String, Policy)>, Error> {
    context.build_each(&setup.settings.policies, |choice| {
        Ok(*choice.build(choice.name())?)
    })
}

pub(super) fn start(setup: &Arc<Setup>, _: &str, policy: Policy) -> Result<Live<Kept>, Error> {
    let simulation = simulation(setup, policy).map_err(|error| setup.settings.explain(error))?;
    let (blamed, kept) = (Arc::clone(setup), Arc::clone(setup));
    Ok(Live::new(
        Replay::new(simulation).with_timeline(setup.detail),
        move |error| blamed.settings.explain(error),
        move |(report, timeline)| Ok(keep(&kept, report, timeline)),
    ))
}

fn simulation(setup: &Setup, policy: Policy) -> Result<Simulation, assign_route::Error> {
    let (keys, jobs) = (&setup.settings, &setup.jobs);
    let settings = assign_route::Settings::default()
        .with_interference(keys.interference)
        .with_move_cost(keys.move_cost)
        .with_migration_cost(keys.migration_cost.unwrap_or(keys.move_cost))
        .with_seed(setup.seed);
    let mut cluster = Cluster::new(policy, settings)?;
    cluster.add_cores(jobs.cores, keys.vms_per_core)?;
    let mut simulation = Simulation::synchronised(cluster, &jobs.list, jobs.rules.clone())?;
    if let Some(demands) = &jobs.demands {
        simulation = simulation.with_demands(demands)?;
    }
    simulation
        .with_warm_up(setup.measurement.first_arrival())?
        .measured_from(setup.measurement.start())
}
