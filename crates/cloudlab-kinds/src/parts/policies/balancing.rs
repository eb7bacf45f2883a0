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
        .register("unaware", "ASSIGN-ROUTE alone, blind to shared cores (gamma=0.9, job_load=2, count_job=false, youngest_first=false)", |given| {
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
        })
        .register("migrate", "ASSIGN-ROUTE, with busy VMs migrated off shared cores; for balance only (as for unaware)", |given| {
            Ok(Box::new(assign_route(given, false)?.with_vm_migration()))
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
    let count_job = given.get("count_job", false)?;
    // That reading acts within the paper's limit of one unit a job, so it needs no more.
    let job_load = if count_job { 1.0 } else { usual.job_load() };
    let cost = Cost::new(
        given.get("gamma", usual.gamma())?,
        given.get("job_load", job_load)?,
    )?;
    Ok(cost.with_job_counted(count_job))
}
