//! Variants by name: the full cloud, with some layers plain or run by other policies.

use fr_supply::Ranking;
use haizea_lease::policy::{Admission, Preemption};
use job_sched::{Backfill, QueueOrder};
use whole_cloud::{Layer, Layers};

use super::Settings;
use crate::error::unknown;
use crate::{Choice, Error, Policies, Registry, Role};

/// The layers that are replaced by their baselines.
struct Plain(Vec<Layer>);

impl Role for Plain {
    const NAME: &str = "variant of the cloud";
    const USED_BY: &[&str] = &["cloud"];
}

const VARIANTS: [(&str, &str, &[Layer]); 8] = [
    ("full", "Every layer as its paper has it", &[]),
    (
        "plain-leases",
        "Leases queue by arrival, with no backfilling or preemption",
        &[Layer::Leases],
    ),
    (
        "plain-offers",
        "The cheapest class that will do, in place of TOPSIS",
        &[Layer::Offers],
    ),
    (
        "plain-supply",
        "Greedy packing, with no failure history or migration",
        &[Layer::Supply],
    ),
    (
        "plain-backups",
        "No backups, so that more VMs are on offer",
        &[Layer::Backups],
    ),
    (
        "plain-queue",
        "Jobs start by arrival, with no backfilling",
        &[Layer::Queue],
    ),
    (
        "plain-balance",
        "The least loaded VM, in place of ASSIGN-ROUTE",
        &[Layer::Balance],
    ),
    ("plain", "Every layer plain", Layer::ALL),
];

/// The registered names of the full cloud's policies that take parameters.
const FULL: [&str; 2] = ["k-backfill", "reconfigure"];

pub(super) fn register(registry: &mut Registry) {
    for (name, about, layers) in VARIANTS {
        registry.register(name, about, |_| Ok(Box::new(Plain(layers.to_vec()))));
    }
}

/// The full cloud, and each layer plain in turn.
pub(super) fn usual() -> Policies {
    let variants = VARIANTS.iter().filter(|(.., layers)| layers.len() < 2);
    Policies::of(&variants.map(|&(name, ..)| name).collect::<Vec<_>>())
}

/// The layers that `choice` names. Each part replaces what the parts before it chose.
pub(super) fn layers(choice: &Choice, scenario: &Settings) -> Result<Layers, Error> {
    let mut layers = Layers::default()
        .with_backups(scenario.backups)
        .with_economy(scenario.offers.to_economy()?)
        .with_search(scenario.supply.search())
        .with_repack_interval(scenario.supply.repack_interval());
    for name in FULL
        .into_iter()
        .chain(choice.name().split('+').map(str::trim))
    {
        layers = with_part(layers, choice, name, scenario.classes.len())?;
    }
    Ok(layers)
}

fn with_part(layers: Layers, choice: &Choice, name: &str, classes: usize) -> Result<Layers, Error> {
    Ok(if choice.has::<Plain>(name) {
        choice
            .build::<Plain>(name)?
            .0
            .into_iter()
            .fold(layers, Layers::with_plain)
    } else if choice.has::<dyn QueueOrder>(name) {
        let order = choice.build::<dyn QueueOrder>(name)?;
        layers.with_queue(job_sched::Policy::new(order).with_backfill(Backfill::Easy))
    } else if choice.has::<assign_route::Policy>(name) {
        layers.with_balance(*choice.build(name)?)
    } else if choice.has::<dyn Ranking>(name) {
        let rankings: Result<Vec<_>, _> = (0..classes)
            .map(|_| choice.build::<dyn Ranking>(name))
            .collect();
        let mut rankings = rankings?;
        layers.with_ranking(move || rankings.pop().expect("there is one for each class"))
    } else if choice.has::<dyn Admission>(name) {
        layers.with_admission(choice.build(name)?)
    } else if choice.has::<dyn Preemption>(name) {
        layers.with_preemption(choice.build(name)?)
    } else {
        let names = (choice.names::<Plain>())
            .chain(choice.names::<dyn Admission>())
            .chain(choice.names::<dyn Preemption>())
            .chain(choice.names::<dyn Ranking>())
            .chain(choice.names::<dyn QueueOrder>())
            .chain(choice.names::<assign_route::Policy>());
        return Err(Error::setting("policies", unknown("policy", name, names)));
    })
}
