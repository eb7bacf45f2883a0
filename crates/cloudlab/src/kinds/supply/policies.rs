//! Rankings of hosts by name, and the controllers made from them.

use datacenter_sim::Controller;
use fr_supply::{Blind, FailedFlag, FrController, Hazard, Ranking, Settings};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::super::consolidate::policies as consolidation;
use super::Stage;
use crate::{Choice, Context, Error, Registry, Role};

/// The most VMs in a run times its hosts, since placing a VM takes a pass over the fleet.
const MAX_WORK: f64 = 2e10;

impl Role for dyn Ranking {
    const NAME: &str = "host ranking";
    const USED_BY: &[&str] = &["supply", "cloud"];
}

/// The effort of the genetic algorithm. A step is about a microsecond's work.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "SupplySearch")]
pub(super) struct Search {
    /// Steps for each VM of a request. With 0 the placement is greedy.
    steps_per_vm: u16,
    /// Steps for each running VM in a repacking.
    repack_steps_per_vm: u16,
    /// The most VMs that one repacking moves. By default one in 25, and at least 20. With 0 there
    /// is no repacking.
    max_migrations: Option<usize>,
}

impl Default for Search {
    fn default() -> Self {
        Self {
            steps_per_vm: Settings::DEFAULT_STEPS_PER_VM,
            repack_steps_per_vm: Settings::DEFAULT_REPACK_STEPS_PER_VM,
            max_migrations: None,
        }
    }
}

pub(super) fn register(registry: &mut Registry) {
    let about = "Liu et al.'s FR: hosts that have failed come last, until they are pardoned";
    registry.register::<dyn Ranking>("fr", about, |_| Ok(Box::new(FailedFlag::default())));
    let about =
        "Hosts by their learnt chance of failing, in classes that are risk_ratio (1.25) apart";
    registry.register::<dyn Ranking>("fr-hazard", about, |given| {
        let ratio = given.get("risk_ratio", Hazard::DEFAULT_RISK_RATIO)?;
        Ok(Box::new(Hazard::default().with_risk_ratio(ratio)?))
    });
    let about = "The same packing as fr, with no failure history";
    registry.register::<dyn Ranking>("blind", about, |_| Ok(Box::new(Blind)));
}

/// The controller that `choice` names: FR under a ranking, or a consolidation policy.
pub(super) fn controller(
    choice: &Choice,
    context: &Context,
    stage: &Stage,
    search: &Search,
) -> Result<Box<dyn Controller>, Error> {
    let name = choice.name();
    if !choice.has::<dyn Ranking>(name) {
        let others = consolidation::names(choice);
        if others.iter().any(|other| name.starts_with(other)) {
            return consolidation::controller(choice, stage.tick);
        }
        let rankings = choice.names::<dyn Ranking>();
        return Err(choice.unknown(rankings.chain(others.iter().map(String::as_str))));
    }
    let copies = stage.backups as usize + 1;
    let (vms, hosts) = (stage.all_tasks() * copies, stage.fleet.host_count());
    if vms as f64 * hosts as f64 > MAX_WORK {
        return Err(choice.error(format!(
            "{vms} VMs in the whole run times {hosts} hosts is over the limit of {MAX_WORK:e}"
        )));
    }
    let usual = Settings::DEFAULT_MAX_MIGRATIONS.max(stage.tasks * copies / 25);
    let max_migrations = search.max_migrations.unwrap_or(usual);
    let settings = Settings::default()
        .with_seed(context.streams().seed())
        .with_typical_duration(stage.task_length)
        .with_steps_per_vm(search.steps_per_vm)
        .with_repack_steps_per_vm(search.repack_steps_per_vm)
        .with_max_migrations(max_migrations);
    let controller = FrController::new(&stage.fleet, choice.build::<dyn Ranking>(name)?, settings)
        .map_err(|error| Error::setting("fleet", error))?;
    let interval = (max_migrations > 0).then_some(stage.tick);
    let controller = controller.with_repack_interval(interval);
    Ok(Box::new(controller.with_history(&stage.outages)))
}
