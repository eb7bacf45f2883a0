//! One policy's run: FR under a ranking of hosts, one of its rivals, or a consolidation policy.

use std::sync::Arc;

use cloudlab_core::{Choice, Context, Error, Live, Policies, PolicyTable};
use datacenter_sim::{Fleet, Overcommit};
use fr_supply::{
    ForecastController, FrController, Hazard, RandomAllocation, Ranking, Replay, Report, Settings,
};
use itertools::Itertools;

use super::prepare::Setup;
use crate::parts::policies::consolidation::{self, AnyController};
use crate::parts::policies::{Register, Role};

/// The most VMs in a run times its hosts, since a request of one VM takes a pass over the fleet.
const MAX_WORK: f64 = 2e10;
/// The same under `fr-forecast`, which also passes over the running VMs, for each request.
const MAX_FORECAST_WORK: f64 = 2e9;

/// A policy that is neither FR under a ranking, nor one of `consolidate`.
enum Strategy {
    Forecast { hazard: Hazard, risk: f64 },
    Random,
}

impl Role for Strategy {
    const NAME: &str = "supply strategy";
    const USED_BY: &[&str] = &["supply"];
}

pub(super) fn register(registry: &mut PolicyTable) {
    let about = "As fr-hazard, with risk_ratio (1.25), but fills each host by measured use up to a \
                 risk (0.1) of overload";
    registry.register("fr-forecast", about, |given| {
        let ratio = given.get("risk_ratio", Hazard::DEFAULT_RISK_RATIO)?;
        Ok(Box::new(Strategy::Forecast {
            hazard: Hazard::default().with_risk_ratio(ratio)?,
            risk: given.get("risk", ForecastController::DEFAULT_RISK)?,
        }))
    });
    let about = "Liu et al.'s traditional strategy: an idle host at random, and no migration";
    registry.register("random", about, |_| Ok(Box::new(Strategy::Random)));
}

pub(super) fn policies(
    setup: &mut Setup,
    context: &Context,
) -> Result<Vec<(String, AnyController)>, Error> {
    let usual = Policies::of(match setup.log {
        Some(_) => &["fr", "fr-hazard", "blind"],
        None => &["fr", "fr-hazard", "blind", "iqr-mmt", "lr-mmt"],
    });
    let policies = setup.settings.policies.as_ref().unwrap_or(&usual);
    let built = context.build_each(policies, |choice| {
        Ok((
            reserves_in_full(choice),
            controller(choice, context, setup)?,
        ))
    })?;
    let (strict, free): (Vec<_>, Vec<_>) = built.iter().partition(|(_, (strict, _))| *strict);
    let limits = [
        setup.physics.memory_overcommit,
        setup.physics.disk_overcommit,
    ];
    if !strict.is_empty() && !free.is_empty() && limits != [Overcommit::Ratio(1.0); 2] {
        let [strict, free] = [strict, free].map(|runs| runs.iter().map(|run| &run.0).join(", "));
        setup.notes.push(format!(
            "These runs do not obey the same rules: memory or disk may be overcommitted under \
             {free}, and never is under {strict}."
        ));
    }
    let labelled = |(label, (_, controller))| (label, controller);
    Ok(built.into_iter().map(labelled).collect())
}

/// Whether the policy keeps to what a host has, whatever overcommit of memory is allowed.
fn reserves_in_full(choice: &Choice) -> bool {
    choice.has::<dyn Ranking>(choice.name()) || choice.name() == "random"
}

fn controller(choice: &Choice, context: &Context, setup: &Setup) -> Result<AnyController, Error> {
    let name = choice.name();
    if choice.has::<dyn Ranking>(name) {
        return fr(choice, context, setup);
    }
    if choice.has::<Strategy>(name)
        && consolidation::whole_controllers(choice).all(|own| own != name)
    {
        return match *choice.build::<Strategy>(name)? {
            Strategy::Forecast { hazard, risk } => forecast(choice, context, setup, hazard, risk),
            Strategy::Random => {
                check_work(choice, setup)?;
                let random = RandomAllocation::new(context.streams().seed());
                let random = random.with_cpu_overcommit(setup.cpu_overcommit());
                Ok(Box::new(random.map_err(|error| {
                    Error::setting("cpu_overcommit", error)
                })?))
            }
        };
    }
    let others = consolidation::names(choice);
    if others.iter().any(|other| name.starts_with(other)) {
        return consolidation::build(choice, context, &setup.fleet, setup.tick);
    }
    let own = choice
        .names::<dyn Ranking>()
        .chain(choice.names::<Strategy>());
    Err(choice.unknown(own.chain(others.iter().map(String::as_str))))
}

fn fr(choice: &Choice, context: &Context, setup: &Setup) -> Result<AnyController, Error> {
    check_work(choice, setup)?;
    let ranking = choice.build::<dyn Ranking>(choice.name())?;
    let mut controller = FrController::new(&setup.fleet, ranking, setup.search(context))
        .map_err(|error| Error::setting("fleet", error))?
        .with_cpu_overcommit(setup.cpu_overcommit())
        .map_err(|error| Error::setting("cpu_overcommit", error))?
        .with_stop_flag(context.stop_flag())
        .with_repack_interval((setup.max_migrations() > 0).then_some(setup.tick));
    if let Some(racks) = &setup.racks {
        controller = controller.with_racks(racks.clone());
    }
    Ok(Box::new(controller.with_history(&setup.outages)))
}

fn forecast(
    choice: &Choice,
    context: &Context,
    setup: &Setup,
    hazard: Hazard,
    risk: f64,
) -> Result<AnyController, Error> {
    check_work(choice, setup)?;
    let (requests, vms) = (setup.requests.len(), setup.tasks * setup.copies());
    if requests as f64 * vms as f64 > MAX_FORECAST_WORK {
        return Err(choice.error(format!(
            "{requests} requests times {vms} VMs at once is over the limit of {MAX_FORECAST_WORK:e}"
        )));
    }
    let mut controller = ForecastController::new(&setup.fleet, hazard, setup.search(context))
        .map_err(|error| Error::setting("fleet", error))?
        .with_risk(risk)
        .map_err(|error| choice.error(error))?
        .with_interval(setup.tick);
    if let Some(racks) = &setup.racks {
        controller = controller.with_racks(racks.clone());
    }
    Ok(Box::new(controller.with_history(&setup.outages)))
}

fn check_work(choice: &Choice, setup: &Setup) -> Result<(), Error> {
    let (vms, hosts) = (setup.all_tasks() * setup.copies(), setup.fleet.host_count());
    if vms as f64 * hosts as f64 > MAX_WORK {
        return Err(choice.error(format!(
            "{vms} VMs in the whole run times {hosts} hosts is over the limit of {MAX_WORK:e}"
        )));
    }
    Ok(())
}

impl Setup {
    fn copies(&self) -> usize {
        self.settings.backups as usize + 1
    }

    /// Where only the data centre's virtual cores are limited, hosts are filled as far as that.
    fn cpu_overcommit(&self) -> f64 {
        (self.settings.cpu_overcommit.or(self.physics.cpu_overcommit)).unwrap_or(1.0)
    }

    fn max_migrations(&self) -> usize {
        let usual = Settings::DEFAULT_MAX_MIGRATIONS.max(self.tasks * self.copies() / 25);
        self.settings.search.max_migrations.unwrap_or(usual)
    }

    fn search(&self, context: &Context) -> Settings {
        Settings::default()
            .with_seed(context.streams().seed())
            .with_typical_duration(self.task_length)
            .with_steps_per_vm(self.settings.search.steps_per_vm)
            .with_repack_steps_per_vm(self.settings.search.repack_steps_per_vm)
            .with_max_migrations(self.max_migrations())
    }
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
