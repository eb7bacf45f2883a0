//! One policy's run: FR under a ranking of hosts, or a consolidation policy.

use std::sync::Arc;

use cloudlab_core::{Choice, Context, Error, Live, Policies};
use datacenter_sim::Fleet;
use fr_supply::{FrController, Ranking, Replay, Report, Settings};

use super::prepare::Setup;
use crate::parts::policies::consolidation::{self, AnyController};

/// The most VMs in a run times its hosts, since placing a VM takes a pass over the fleet.
const MAX_WORK: f64 = 2e10;

pub(super) fn policies(
    setup: &Setup,
    context: &Context,
) -> Result<Vec<(String, AnyController)>, Error> {
    let usual = Policies::of(match setup.log {
        Some(_) => &["fr", "fr-hazard", "blind"],
        None => &["fr", "fr-hazard", "blind", "iqr-mmt", "lr-mmt"],
    });
    let policies = setup.settings.policies.as_ref().unwrap_or(&usual);
    context.build_each(policies, |choice| controller(choice, context, setup))
}

fn controller(choice: &Choice, context: &Context, setup: &Setup) -> Result<AnyController, Error> {
    let name = choice.name();
    if !choice.has::<dyn Ranking>(name) {
        let others = consolidation::names(choice);
        if others.iter().any(|other| name.starts_with(other)) {
            return consolidation::build(choice, context, &setup.fleet, setup.tick);
        }
        let rankings = choice.names::<dyn Ranking>();
        return Err(choice.unknown(rankings.chain(others.iter().map(String::as_str))));
    }
    let (search, copies) = (&setup.settings.search, setup.settings.backups as usize + 1);
    let (vms, hosts) = (setup.all_tasks() * copies, setup.fleet.host_count());
    if vms as f64 * hosts as f64 > MAX_WORK {
        return Err(choice.error(format!(
            "{vms} VMs in the whole run times {hosts} hosts is over the limit of {MAX_WORK:e}"
        )));
    }
    let usual = Settings::DEFAULT_MAX_MIGRATIONS.max(setup.tasks * copies / 25);
    let max_migrations = search.max_migrations.unwrap_or(usual);
    let settings = Settings::default()
        .with_seed(context.streams().seed())
        .with_typical_duration(setup.task_length)
        .with_steps_per_vm(search.steps_per_vm)
        .with_repack_steps_per_vm(search.repack_steps_per_vm)
        .with_max_migrations(max_migrations);
    let controller = FrController::new(&setup.fleet, choice.build::<dyn Ranking>(name)?, settings)
        .map_err(|error| Error::setting("fleet", error))?;
    let interval = (max_migrations > 0).then_some(setup.tick);
    let controller = controller.with_repack_interval(interval);
    Ok(Box::new(controller.with_history(&setup.outages)))
}

pub(super) fn start(
    setup: &Arc<Setup>,
    _: &str,
    controller: AnyController,
) -> Result<Live<Report>, Error> {
    let (fleet, physics) = (Fleet::clone(&setup.fleet), setup.physics.clone());
    let replay = Replay::new(
        fleet,
        physics,
        controller,
        &setup.requests,
        &setup.outages,
        setup.limit,
    )
    .map_err(|error| match error {
        datacenter_sim::Error::TooManyBackups { .. } => Error::setting("backups", error),
        datacenter_sim::Error::FitsNoHost(vm) => {
            let why = setup.fleet.misfit(&vm).unwrap_or_default();
            Error::setting("vm_types", format!("{error}: {why}"))
        }
        _ => Error::setting("policies", error),
    })?;
    Ok(Live::new(
        replay.until_limit(setup.duration.is_some()),
        Error::failed,
        Ok,
    ))
}
