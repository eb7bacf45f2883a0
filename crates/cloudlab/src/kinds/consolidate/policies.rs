//! Detectors, selectors, host choices and whole controllers by name.

use cloud_types::Span;
use datacenter_sim::choice::{FirstFit, HostChoice, PowerAwareBestFit, WorstFit};
use datacenter_sim::cloudsim::{PlainRegression, Policy};
use datacenter_sim::detector::{
    Detector, InterquartileRange, LocalRegression, MedianAbsoluteDeviation, Threshold,
};
use datacenter_sim::selector::{
    MaximumCorrelation, MinimumMigrationTime, MinimumUtilisation, RandomSelection, Selector,
};
use datacenter_sim::{Consolidator, Controller, StaticPlacement};
use itertools::Itertools;

use crate::{Choice, Error, Registry, Role};

const USED_BY: &[&str] = &["consolidate", "supply"];

impl Role for dyn Controller {
    const NAME: &str = "controller";
    const USED_BY: &[&str] = USED_BY;
}

impl Role for dyn Detector {
    const NAME: &str = "overload detector";
    const USED_BY: &[&str] = USED_BY;
}

impl Role for dyn Selector {
    const NAME: &str = "VM selector";
    const USED_BY: &[&str] = USED_BY;
}

impl Role for dyn HostChoice {
    const NAME: &str = "host choice";
    const USED_BY: &[&str] = USED_BY;
}

/// Under the `cloudsim` rules, this stands in for the detector of the same name.
impl Role for PlainRegression {
    const NAME: &str = "overload detector under the cloudsim rules";
    const USED_BY: &[&str] = &["consolidate"];
}

pub(super) fn register(registry: &mut Registry) {
    let about = "First fit, no migration, every host always at peak power";
    registry.register::<dyn Controller>("npa", about, |_| Ok(Box::new(StaticPlacement::npa())));
    let about = "First fit, no migration; power follows load and empty hosts sleep";
    registry.register::<dyn Controller>("dvfs", about, |_| Ok(Box::new(StaticPlacement::dvfs())));

    register_detectors(registry);

    let about = "The VM with the least memory, which moves soonest";
    registry.register::<dyn Selector>("mmt", about, |_| Ok(Box::new(MinimumMigrationTime)));
    let about = "The VM that uses the least share of its CPU";
    registry.register::<dyn Selector>("mu", about, |_| Ok(Box::new(MinimumUtilisation)));
    let about = "The VM whose load is most correlated with the others'";
    registry.register::<dyn Selector>("mc", about, |_| Ok(Box::new(MaximumCorrelation)));
    registry.register::<dyn Selector>("rs", "A VM at random", |given| {
        Ok(Box::new(RandomSelection::new(given.streams().seed())))
    });

    let about = "Power-aware best fit: the host whose draw rises least (the default)";
    registry.register::<dyn HostChoice>("pabfd", about, |_| Ok(Box::new(PowerAwareBestFit)));
    let about = "First fit: the lowest-numbered host";
    registry.register::<dyn HostChoice>("ff", about, |_| Ok(Box::new(FirstFit)));
    let about = "Worst fit: the least loaded host in use";
    registry.register::<dyn HostChoice>("wf", about, |_| Ok(Box::new(WorstFit)));
}

fn register_detectors(registry: &mut Registry) {
    registry.register::<dyn Detector>("thr", "Load over a threshold (0.8)", |given| {
        Ok(Box::new(Threshold::new(given.get("threshold", 0.8)?)?))
    });
    let about = "Load over 1 less safety (1.5) times its interquartile range";
    registry.register::<dyn Detector>("iqr", about, |given| {
        Ok(Box::new(InterquartileRange::new(
            given.get("safety", 1.5)?,
        )?))
    });
    let about = "Load over 1 less safety (2.5) times its median absolute deviation";
    registry.register::<dyn Detector>("mad", about, |given| {
        Ok(Box::new(MedianAbsoluteDeviation::new(
            given.get("safety", 2.5)?,
        )?))
    });
    let about = "The Loess trend of the load, times safety (1.2), reaches 1";
    registry.register::<dyn Detector>("lr", about, |given| {
        Ok(Box::new(LocalRegression::new(given.get("safety", 1.2)?)?))
    });
    let about = "As lr, with safety (1.2), and robust to spikes";
    registry.register::<dyn Detector>("lrr", about, |given| {
        Ok(Box::new(
            LocalRegression::new(given.get("safety", 1.2)?)?.robust(),
        ))
    });
    for name in ["lr", "lrr"] {
        let about = "An unweighted trend, times safety (1.2), reaches 1";
        registry.register::<PlainRegression>(name, about, |given| {
            Ok(Box::new(PlainRegression::new(given.get("safety", 1.2)?)?))
        });
    }
}

/// The controller that `choice` names. A consolidator decides once every `tick`.
pub(crate) fn controller(choice: &Choice, tick: Span) -> Result<Box<dyn Controller>, Error> {
    if choice.has::<dyn Controller>(choice.name()) {
        return choice.build(choice.name());
    }
    let (detector, selector, host_choice) = parts(choice)?;
    let consolidator = Consolidator::new(choice.build(detector)?, choice.build(selector)?)
        .with_host_choice(choice.build(host_choice.unwrap_or("pabfd"))?)
        .with_interval(tick);
    Ok(Box::new(consolidator))
}

/// The policy that `choice` names under the `cloudsim` rules.
pub(super) fn cloudsim(choice: &Choice) -> Result<Policy, Error> {
    let physical_only = || choice.error("the cloudsim rules cannot change how hosts are chosen");
    match choice.name() {
        "npa" => return Ok(Policy::Npa),
        "dvfs" => return Ok(Policy::Dvfs),
        name if choice.has::<dyn Controller>(name) => return Err(physical_only()),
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
    Ok(Policy::Consolidate(detector, choice.build(selector)?))
}

/// Every name that [`controller`] takes, but for those that end in a host choice.
pub(crate) fn names(choice: &Choice) -> Vec<String> {
    let selectors = choice.names::<dyn Selector>().collect_vec();
    let pairs = (choice.names::<dyn Detector>().cartesian_product(selectors))
        .map(|(detector, selector)| format!("{detector}-{selector}"));
    let controllers = choice.names::<dyn Controller>().map(str::to_owned);
    controllers.chain(pairs).collect()
}

/// Splits DETECTOR-SELECTOR or DETECTOR-SELECTOR-CHOICE.
fn parts<'a>(choice: &'a Choice) -> Result<(&'a str, &'a str, Option<&'a str>), Error> {
    let split = || {
        let (detector, rest) = split_first::<dyn Detector>(choice, choice.name())?;
        let (selector, rest) = split_first::<dyn Selector>(choice, rest?)?;
        Some((detector, selector, rest))
    };
    split().ok_or_else(|| choice.unknown(names(choice).iter().map(String::as_str)))
}

/// The longest name of the role `P` that starts `text`, and what follows its hyphen. A user's own
/// names may have hyphens in them.
fn split_first<'a, P: Role + ?Sized>(
    choice: &Choice,
    text: &'a str,
) -> Option<(&'a str, Option<&'a str>)> {
    let cuts = text.rmatch_indices('-');
    let splits = cuts.map(|(at, _)| (&text[..at], Some(&text[at + 1..])));
    let mut splits = [(text, None)].into_iter().chain(splits);
    splits.find(|(name, _)| choice.has::<P>(name))
}
