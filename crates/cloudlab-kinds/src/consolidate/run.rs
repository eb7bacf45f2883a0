//! One policy's run, under either set of rules.

use std::sync::Arc;

use cloud_types::Time;
use cloudlab_core::{Choice, Context, Error, Live, Policies};
use datacenter_sim::cloudsim::{self, PlainRegression};
use datacenter_sim::detector::Detector;
use datacenter_sim::{Episode, Fleet, Replay, Results, StaticPlacement};

use super::prepare::Setup;
use super::settings::Rules;
use crate::parts::learning::{self, Player, Shape};
use crate::parts::policies::consolidation::{
    self, AnyController, TODAY, is_today, parts, whole_controllers,
};

pub(super) const SHAPE: Shape = Shape {
    kind: "consolidate",
    features: Episode::FEATURES,
    costs: Episode::COSTS,
    unit: "sampling intervals",
    teacher: "thr-mmt",
    length: 72,
    reward: &[("energy_kwh", 1.0), ("denied", 1.0)],
};

pub(super) enum Policy {
    Physical(AnyController),
    Cloudsim(cloudsim::Policy),
}

pub(super) struct Finished {
    pub(super) results: Results,
    /// Whether the policy ticks, and so could have packed tighter with more memory.
    pub(super) consolidates: bool,
}

impl Finished {
    /// What the VMs that still wait at the end lack, and how to give it to them.
    pub(super) fn remedy(&self) -> Option<String> {
        let shortage = self.results.shortage?;
        // A policy that consolidates counts the CPU in use, not the VMs' full sizes.
        let cpu = shortage.cpu && !(self.consolidates && (shortage.memory || shortage.disk));
        let short = [
            (cpu, "CPU"),
            (shortage.memory, "memory"),
            (shortage.disk, "disk"),
        ];
        let short = Vec::from_iter(
            short
                .into_iter()
                .filter_map(|(is, name)| is.then_some(name)),
        );
        Some(match short[..] {
            [] => {
                "no one host has all that they need, or the policy left them: add hosts".to_owned()
            }
            ["CPU"] => "CPU is short: add hosts or cores, or allow more vCPUs a core with \
                        datacenter.cpu_overcommit (--cpu-overcommit)"
                .to_owned(),
            [one] => format!("{one} is short: add hosts, or raise datacenter.{one}_overcommit"),
            _ => format!("{} are short: add hosts", short.join(" and ")),
        })
    }
}

pub(super) fn policies(
    setup: &Setup,
    context: &Context,
) -> Result<Vec<(String, Player<Policy>)>, Error> {
    let labels = Policies::of(&labels(setup));
    learning::build_each(context, &labels, &SHAPE, |choice| {
        build(choice, setup, context)
    })
}

pub(super) fn build(choice: &Choice, setup: &Setup, context: &Context) -> Result<Policy, Error> {
    let settings = &setup.settings;
    let tick = settings.tick_interval.unwrap_or(settings.sample_interval);
    match settings.rules {
        _ if choice.name() == TODAY && !whole_controllers(choice).any(is_today) => {
            let cause = "this needs today's placement, under the physical rules: give an inventory, \
                         or monitoring data with a `host` column and a fleet of those hosts";
            setup.start.as_ref().ok_or_else(|| choice.error(cause))?;
            Ok(Policy::Physical(choice.build::<StaticPlacement>(TODAY)?))
        }
        Rules::Physical => {
            consolidation::build(choice, context, &setup.fleet, tick).map(Policy::Physical)
        }
        Rules::Cloudsim => cloudsim_policy(choice).map(Policy::Cloudsim),
    }
}

/// The policies to run. From today's placement, `today` is run even if it is not to be shown.
fn labels(setup: &Setup) -> Vec<&str> {
    let mut labels = Vec::from_iter(setup.settings.policies.labels());
    if setup.start.is_some() && !labels.iter().copied().any(is_today) {
        labels.insert(0, TODAY);
        labels.extend(setup.settings.has_default_policies().then_some("forecast"));
    }
    labels
}

/// The policy that `choice` names under the `cloudsim` rules.
fn cloudsim_policy(choice: &Choice) -> Result<cloudsim::Policy, Error> {
    let physical_only = || choice.error("the cloudsim rules cannot change how hosts are chosen");
    match choice.name() {
        "npa" => return Ok(cloudsim::Policy::Npa),
        "dvfs" => return Ok(cloudsim::Policy::Dvfs),
        name if whole_controllers(choice).any(|whole| whole == name) => return Err(physical_only()),
        _ => {}
    }
    let (detector, selector, None | Some("pabfd")) = parts(choice)? else {
        return Err(physical_only());
    };
    let detector: Box<dyn Detector> = if choice.has::<PlainRegression>(detector) {
        choice.build::<PlainRegression>(detector)?
    } else {
        choice.build::<dyn Detector>(detector)?
    };
    Ok(cloudsim::Policy::Consolidate(
        detector,
        choice.build(selector)?,
    ))
}

pub(super) fn start(
    setup: &Arc<Setup>,
    label: &str,
    policy: Policy,
) -> Result<Live<Finished>, Error> {
    let (fleet, physics, label) = (&setup.fleet, &setup.physics, label.to_owned());
    let consolidates = matches!(&policy, Policy::Physical(c) if c.tick_interval().is_some());
    let conclude = move |results| {
        let finished = Finished {
            results,
            consolidates,
        };
        check_every_vm_ran(&label, &finished).map(|()| finished)
    };
    Ok(match policy {
        Policy::Physical(controller) => {
            let replay = Replay::new(
                Fleet::clone(fleet),
                physics.clone(),
                controller,
                &setup.workload,
            )
            .map_err(|error| Error::setting("policies", error))?;
            Live::new(
                replay.with_threads(setup.threads.clone()),
                Error::failed,
                conclude,
            )
        }
        Policy::Cloudsim(policy) => {
            let replay = cloudsim::Replay::new(fleet, Arc::clone(&setup.workload), policy, physics)
                .map_err(|error| match error {
                    datacenter_sim::Error::NoRoom(_) => Error::setting("hosts", error),
                    _ => Error::setting("rules", error),
                })?;
            Live::new(replay, Error::failed, conclude)
        }
    })
}

/// Refuses a fleet too small for the VMs that are there from the start, since a policy would then
/// save energy by running less.
pub(super) fn check_every_vm_ran(label: &str, run: &Finished) -> Result<(), Error> {
    let results = &run.results;
    let shut_out = results.tasks.iter().filter(|task| task.started.is_none());
    let throughout = shut_out.filter(|task| task.arrival == Time::ZERO && task.ended.is_none());
    let (count, all) = (throughout.count(), results.tasks.len());
    if count > 0 {
        let remedy = run.remedy().unwrap_or_else(|| "add hosts".to_owned());
        let cause = format!("under {label}, {count} of {all} VMs never found room; {remedy}");
        return Err(Error::setting("hosts", cause));
    }
    Ok(())
}
