//! One variant's run: the full cloud, with some layers plain or run by other policies.

use std::sync::Arc;

use cloud_types::{Span, Time};
use cloudlab_core::{Choice, Context, Error, Live, Policies, PolicyTable, unknown};
use fr_supply::Ranking;
use haizea_lease::Economy;
use haizea_lease::policy::{Admission, Preemption};
use job_sched::{Backfill, QueueOrder};
use whole_cloud::{Cloud, Layer, Layers, Mechanism, Replay, Report, Status};

use super::prepare::Setup;
use super::settings::{Offers, Supply};
use crate::parts::checks::not_both;
use crate::parts::policies::{Register, Role};

/// The points of the charts and of the `timeline` table, after the one at zero.
const SAMPLES: u32 = 336;
const MAX_REPACKINGS: f64 = 2e6;

pub(super) struct Simulated {
    pub(super) label: String,
    pub(super) report: Report,
    /// Empty unless detail is wanted.
    pub(super) timeline: Vec<Status>,
}

pub(super) fn policies(setup: &Setup, context: &Context) -> Result<Vec<(String, Layers)>, Error> {
    setup.settings.supply.check(setup.end)?;
    let policies = match (&setup.settings.policies, setup.settings.ablate) {
        (Some(_), true) => return Err(not_both("ablate", "policies")),
        (Some(policies), false) => policies.clone(),
        (None, true) => ablation(),
        (None, false) => usual(),
    };
    context.build_each(&policies, |choice| layers(choice, setup))
}

pub(super) fn start(
    setup: &Arc<Setup>,
    label: &str,
    layers: Layers,
) -> Result<Live<Simulated>, Error> {
    let (site, workload) = (Arc::clone(&setup.site), Arc::clone(&setup.workload));
    let cloud = Cloud::owning(site, workload, layers, setup.physics.clone());
    let mut replay = Replay::new(cloud.map_err(|error| blame(setup, error))?, setup.end);
    if setup.detail {
        replay = replay.with_samples(SAMPLES);
    }
    let (setup, label) = (Arc::clone(setup), label.to_owned());
    Ok(Live::new(
        replay,
        move |error| blame(&setup, error),
        |(report, timeline)| {
            Ok(Simulated {
                label,
                report,
                timeline,
            })
        },
    ))
}

/// Finds the file or table that a layer's complaint is about.
fn blame(setup: &Setup, error: whole_cloud::Error) -> Error {
    use whole_cloud::Error::{Balance, Leases, Queue, Supply};
    match (&error, &setup.settings.workload, &setup.settings.trace) {
        (Balance(assign_route::Error::NoTenants), ..) => Error::setting("policies", error),
        (Leases(_), Some(path), _) => Error::input(path, error),
        (Leases(_), None, _) => Error::setting("leases", error),
        (Queue(_) | Balance(_), _, Some(path)) => Error::input(path, error),
        (Queue(_) | Balance(_), _, None) => Error::setting("jobs", error),
        (Supply(_), ..) => setup.hosts.error(error),
        _ => Error::failed(error),
    }
}

/// What a variant takes away from the full cloud.
enum Variant {
    /// These layers are replaced by their baselines.
    Plain(&'static [Layer]),
    Without(Mechanism),
}

impl Role for Variant {
    const NAME: &str = "variant of the cloud";
    const USED_BY: &[&str] = &["cloud"];
}

const VARIANTS: [(&str, &str, &[Layer]); 8] = [
    (
        "full",
        "The four papers' methods, with backfilling and our repacking",
        &[],
    ),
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

const ABLATIONS: [(&str, &str, Mechanism); 11] = [
    (
        "no-lease-backfilling",
        "Queued leases start strictly in order",
        Mechanism::LeaseBackfilling,
    ),
    (
        "no-preemption",
        "No lease makes way for another",
        Mechanism::Preemption,
    ),
    (
        "no-topsis",
        "The cheapest class that will do",
        Mechanism::Topsis,
    ),
    (
        "no-failure-flag",
        "Hosts that have failed are trusted like the others",
        Mechanism::FailureFlag,
    ),
    (
        "no-backups",
        "No backups, so that more VMs are on offer",
        Mechanism::Backups,
    ),
    (
        "no-search",
        "Each lease is placed greedily",
        Mechanism::Search,
    ),
    ("no-repacking", "No VM migrates", Mechanism::Repacking),
    (
        "no-k-backfill",
        "Jobs queue by arrival, and are still backfilled",
        Mechanism::KBackfill,
    ),
    (
        "no-easy",
        "No job passes the head of its queue",
        Mechanism::Easy,
    ),
    (
        "no-assign-route",
        "Processes go to the VM that is least loaded for its capacity, and stay",
        Mechanism::AssignRoute,
    ),
    (
        "no-reconfiguration",
        "Every VM advertises a whole core",
        Mechanism::Reconfiguration,
    ),
];

/// The registered names of the full cloud's policies that take parameters.
const FULL: [&str; 2] = ["k-backfill", "reconfigure"];

pub(super) fn register(registry: &mut PolicyTable) {
    for (name, about, layers) in VARIANTS {
        registry.register(name, about, move |_| Ok(Box::new(Variant::Plain(layers))));
    }
    for (name, about, mechanism) in ABLATIONS {
        registry.register(name, about, move |_| {
            Ok(Box::new(Variant::Without(mechanism)))
        });
    }
}

/// The full cloud, and each mechanism removed in turn.
fn ablation() -> Policies {
    Policies::of(&[&["full"][..], &ABLATIONS.map(|(name, ..)| name)].concat())
}

/// The full cloud, and each layer plain in turn.
fn usual() -> Policies {
    let variants = VARIANTS.iter().filter(|(.., layers)| layers.len() < 2);
    Policies::of(&variants.map(|&(name, ..)| name).collect::<Vec<_>>())
}

/// The layers that `choice` names. Each part replaces what the parts before it chose.
fn layers(choice: &Choice, setup: &Setup) -> Result<Layers, Error> {
    let scenario = &setup.settings;
    let mut layers = Layers::default()
        .with_backups(scenario.backups)
        .with_economy(scenario.offers.to_economy()?)
        .with_search(scenario.supply.search())
        .with_repack_interval(scenario.supply.repack_interval());
    for name in FULL
        .into_iter()
        .chain(choice.name().split('+').map(str::trim))
    {
        layers = with_part(layers, choice, name, setup)?;
    }
    Ok(layers)
}

fn with_part(layers: Layers, choice: &Choice, name: &str, setup: &Setup) -> Result<Layers, Error> {
    Ok(if choice.has::<Variant>(name) {
        match *choice.build::<Variant>(name)? {
            Variant::Plain(plain) => plain.iter().copied().fold(layers, Layers::with_plain),
            Variant::Without(mechanism) => layers.without(mechanism),
        }
    } else if choice.has::<dyn QueueOrder>(name) {
        let queues = match setup.settings.jobs_belong_to_leases {
            true => setup.workload.leases().len().max(1),
            false => 1,
        };
        let orders: Result<Vec<_>, _> = (0..queues)
            .map(|_| choice.build::<dyn QueueOrder>(name))
            .collect();
        let mut orders = orders?;
        layers.with_queues(move || {
            let order = orders.pop().expect("there is one for each queue");
            job_sched::Policy::new(order).with_backfill(Backfill::Easy)
        })
    } else if choice.has::<assign_route::Policy>(name) {
        layers.with_balance(*choice.build(name)?)
    } else if choice.has::<dyn Ranking>(name) {
        let rankings: Result<Vec<_>, _> = (0..setup.site.classes().len())
            .map(|_| choice.build::<dyn Ranking>(name))
            .collect();
        let mut rankings = rankings?;
        layers.with_ranking(move || rankings.pop().expect("there is one for each class"))
    } else if choice.has::<dyn Admission>(name) {
        layers.with_admission(choice.build(name)?)
    } else if choice.has::<dyn Preemption>(name) {
        layers.with_preemption(choice.build(name)?)
    } else {
        let names = (choice.names::<Variant>())
            .chain(choice.names::<dyn Admission>())
            .chain(choice.names::<dyn Preemption>())
            .chain(choice.names::<dyn Ranking>())
            .chain(choice.names::<dyn QueueOrder>())
            .chain(choice.names::<assign_route::Policy>());
        return Err(Error::setting("policies", unknown("policy", name, names)));
    })
}

impl Offers {
    fn to_economy(&self) -> Result<Economy, Error> {
        let economy = Economy::default()
            .with_price_weight(self.price_weight)
            .with_surge(self.surge);
        let calendar = haizea_lease::Settings::default().with_economy(economy);
        calendar
            .validate()
            .map_err(|error| Error::setting("offers", error))?;
        Ok(economy)
    }
}

impl Supply {
    fn check(&self, end: Time) -> Result<(), Error> {
        let interval = self.repack_interval;
        if interval > Span::ZERO && (end - Time::ZERO) / interval <= MAX_REPACKINGS {
            return Ok(());
        }
        let cause =
            format!("it is {interval}, but must cut {end} into at most {MAX_REPACKINGS} steps");
        Err(Error::setting("supply.repack_interval", cause))
    }

    fn search(&self) -> fr_supply::Settings {
        fr_supply::Settings::default()
            .with_steps_per_vm(self.steps_per_vm)
            .with_max_migrations(self.max_migrations)
    }

    fn repack_interval(&self) -> Option<Span> {
        (self.max_migrations > 0).then_some(self.repack_interval)
    }
}
