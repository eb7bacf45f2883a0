//! The built-in balancing policies, by name.

use assign_route::{AssignRoute, Cost, Oracle, Policy, Proportional, Reconfigure};
use cloudlab_core::{Parameters, PolicyError, PolicyTable};

use super::role::{Register, Role};

impl Role for Policy {
    const NAME: &'static str = "balancing policy";
    const USED_BY: &'static [&'static str] = &["balance", "cloud"];
}

pub(super) fn register(registry: &mut PolicyTable) {
    registry
        .register("random", "Any VM, with equal chance", |_| Ok(Box::new(Policy::random())))
        .register("round-robin", "Each VM in turn", |_| Ok(Box::new(Policy::round_robin())))
        .register("least-loaded", "The VM with the fewest jobs", |_| Ok(Box::new(Policy::least_loaded())))
        .register("unaware", "ASSIGN-ROUTE alone, blind to shared cores (gamma=0.9, job_load=2, youngest_first=false)", |given| {
            Ok(Box::new(assign_route(given, false)?))
        })
        .register("reconfigure", "ASSIGN-ROUTE, with the capacity of unstable cores cut (as for unaware)", |given| {
            let configurator = Reconfigure::new(cost(given)?);
            Ok(Box::new(assign_route(given, false)?.with_configurator(configurator)))
        })
        .register("proportional", "ASSIGN-ROUTE, with each VM advertising its true share (as for unaware, but youngest_first=true)", |given| {
            Ok(Box::new(assign_route(given, true)?.with_configurator(Proportional)))
        })
        .register("oracle", "ASSIGN-ROUTE over the cores themselves (as for proportional)", |given| {
            Ok(Box::new(assign_route(given, true)?.with_configurator(Oracle)))
        });
}

fn assign_route(given: &Parameters, youngest_first: bool) -> Result<Policy, PolicyError> {
    let youngest_first = given.get("youngest_first", youngest_first)?;
    Ok(Policy::new(
        AssignRoute::new(cost(given)?).with_youngest_first(youngest_first),
    ))
}

fn cost(given: &Parameters) -> Result<Cost, PolicyError> {
    let usual = Cost::default();
    Ok(Cost::new(
        given.get("gamma", usual.gamma())?,
        given.get("job_load", usual.job_load())?,
    )?)
}
