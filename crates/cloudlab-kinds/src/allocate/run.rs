//! One policy's run: where requests are placed, and perhaps when.

use std::sync::Arc;

use cloud_types::Span;
use cloudlab_core::{Choice, Context, Error, Live, Policies, unknown};
use vm_allocation::{Episode, Policy, Replay, Results, Shifting};

use super::prepare::Setup;
use crate::parts::allocation::requests::Stream;
use crate::parts::learning::{self, Player, Shape};
use crate::parts::policies::allocation::Timing;
use crate::parts::shifting::{follow, signal};

pub(super) const SHAPE: Shape = Shape {
    kind: "allocate",
    features: Episode::FEATURES,
    costs: Episode::COSTS,
    unit: "requests",
    teacher: "first-fit",
    length: 1024,
    reward: &[("rejected", 1.0)],
};

pub(super) struct Chosen {
    policy: Box<dyn Policy>,
    pub(super) shifting: Option<Shifting>,
}

pub(super) struct Finished {
    pub(super) results: Results,
    pub(super) shifts: bool,
}

pub(super) fn policies(
    setup: &Setup,
    context: &Context,
) -> Result<Vec<(String, Player<Chosen>)>, Error> {
    let policies = setup
        .settings
        .policies
        .clone()
        .unwrap_or_else(|| usual(setup));
    learning::build_each(context, &policies, &SHAPE, |choice| build(choice, setup))
}

/// Those that suit the hosts, and the last of them with shifting if there is work to shift.
fn usual(setup: &Setup) -> Policies {
    let any =
        |has: fn(&vm_allocation::Node) -> bool| setup.hosts.iter().any(|host| has(&host.node));
    let names: &[&str] = if setup.settings.topology.is_some() {
        &["worst-fit"]
    } else if any(|node| !node.gpus.is_empty()) {
        &["first-fit", "best-fit", "fgd", "least-waste"]
    } else if any(|node| node.numa_nodes > 1) {
        &["first-fit", "best-fit", "balance-fit", "balanced-fit"]
    } else {
        &["first-fit", "worst-fit", "best-fit"]
    };
    let shifted = format!("{}+shift", names[names.len() - 1]);
    let shifts = signal(setup.rules.meter.as_ref(), None).is_some() && setup.requests.may_wait();
    Policies::of(&[names, shifts.then_some(&*shifted).as_slice()].concat())
}

pub(super) fn build(choice: &Choice, setup: &Setup) -> Result<Chosen, Error> {
    let (name, timing) = match choice.name().rsplit_once('+') {
        Some((name, timing)) if !choice.has::<dyn Policy>(choice.name()) => {
            (name.trim(), Some(timing.trim()))
        }
        _ => (choice.name(), None),
    };
    if !choice.has::<dyn Policy>(name) {
        return Err(match choice.has::<Timing>(name) {
            true => choice.error(format!("name a placement first, as in best-fit+{name}")),
            false => Error::setting(
                "policies",
                unknown("policy", name, choice.names::<dyn Policy>()),
            ),
        });
    }
    Ok(Chosen {
        policy: choice.build_for::<dyn Policy>(name, &setup.requests.mix, Span::ZERO)?,
        shifting: timing
            .map(|name| shifting(choice, name, setup))
            .transpose()?,
    })
}

fn shifting(choice: &Choice, name: &str, setup: &Setup) -> Result<Shifting, Error> {
    let meter = setup.rules.meter.as_ref();
    let (signal, interrupts) = follow(choice, name, meter, setup.requests.may_wait())?;
    let mut shifting = Shifting::new(signal);
    shifting.interrupts = interrupts;
    Ok(shifting)
}

pub(super) fn start(setup: &Arc<Setup>, _: &str, chosen: Chosen) -> Result<Live<Finished>, Error> {
    let shifts = chosen.shifting.is_some();
    let replay = replay(setup, setup.requests.stream(), setup.rules.clone(), chosen)?;
    Ok(Live::new(replay, Error::failed, move |results| {
        Ok(Finished { results, shifts })
    }))
}

pub(super) fn replay(
    setup: &Setup,
    requests: Stream,
    mut rules: vm_allocation::Settings,
    chosen: Chosen,
) -> Result<Replay, Error> {
    rules.shifting = chosen.shifting;
    let replay = Replay::from_stream(&setup.hosts, requests, chosen.policy, &rules);
    replay.map_err(|error| match error {
        vm_allocation::Error::CapBelowIdle { .. } => Error::setting(
            "energy.power_cap",
            format!("{error}; raise it, or set empty_hosts=off"),
        ),
        vm_allocation::Error::Host(_) => Error::setting("hosts", error),
        _ => Error::failed(error),
    })
}
