//! One variant's run: the configuration's scheduler, with the policies that the scenario names.

use std::sync::Arc;

use cloudlab_core::{Choice, Context, Error, Live};
use haizea_lease::formats::{Config, PolicyName};
use haizea_lease::policy::{self, Admission, HostSelection, Preemption, Pricing};
use haizea_lease::{Backfilling, Calendar, Replay, Request, Simulate, StopWhen};

use super::prepare::Setup;
use super::present::{Kept, keep};
use super::settings::Settings;
use crate::parts::policies::Role;

/// About a minute's work.
const SLOW_REBOOKINGS: f64 = 1.5e6;

/// A scheduler, and its share in the requests.
type Variant = (Scheduler, Arc<Vec<Request>>);

pub(super) fn policies(
    setup: &Setup,
    requests: Vec<Request>,
    context: &Context,
) -> Result<Vec<(String, Variant)>, Error> {
    let requests = Arc::new(requests);
    let base = || Scheduler::new(&setup.settings, &setup.config, context);
    let plain = base()?;
    match &setup.settings.policies {
        Some(policies) => context.build_each(policies, |choice| {
            Ok((base()?.varied(choice)?, Arc::clone(&requests)))
        }),
        None => Ok(vec![("lease".to_owned(), (plain, requests))]),
    }
}

pub(super) fn start(
    setup: &Arc<Setup>,
    label: &str,
    (scheduler, requests): Variant,
) -> Result<Live<Kept>, Error> {
    let calendar = Calendar::new(setup.site.clone(), scheduler.settings)
        .map_err(|error| Error::setting("scheduling", error))?
        .with_policies(scheduler.policies);
    let source = (setup.settings.workload.as_ref()).or(setup.settings.config.as_ref());
    let replay =
        Replay::new(calendar, Arc::unwrap_or_clone(requests)).map_err(|error| match source {
            Some(path) => Error::input(path, error),
            None => Error::setting("synthetic", error),
        })?;
    let (setup, label) = (Arc::clone(setup), label.to_owned());
    let conclude = move |replay: Replay| {
        let note = slow_note(&replay);
        let (records, prices) = replay.finish_with_prices();
        Ok(keep(&setup, &label, &records, &prices, note))
    };
    let live = Live::concluding(replay.with_stop(scheduler.stop), Error::failed, conclude);
    Ok(live.with_slow_note(slow_note))
}

/// Names the depth, if the run is heading for so many rebookings that it will take minutes.
fn slow_note(replay: &Replay) -> Option<String> {
    let calendar = replay.calendar();
    let rebookings = calendar.rebookings() as f64;
    // While the queue grows, so does the cost of each early end. The first few foretell little.
    let is_slow = calendar.settings().backfilling == Backfilling::Conservative
        && rebookings >= SLOW_REBOOKINGS / 10.0
        && rebookings >= SLOW_REBOOKINGS * replay.progress()?.powi(2);
    is_slow.then(|| {
        "Conservative backfilling books every waiting lease again whenever one ends early, which \
         takes minutes when thousands wait. Give it a depth, as in \
         `--policy intermediate:reservations=16`."
            .to_owned()
    })
}

/// All that one run is scheduled by.
pub(super) struct Scheduler {
    settings: haizea_lease::Settings,
    policies: policy::Policies,
    stop: StopWhen,
}

impl Scheduler {
    /// The configuration's scheduler, with the scenario's keys in place of its own.
    fn new(scenario: &Settings, config: &Config, context: &Context) -> Result<Self, Error> {
        let keys = &scenario.scheduling;
        let mut settings = keys.apply(config.settings.clone())?;
        settings
            .validate()
            .map_err(|error| Error::setting("scheduling", error))?;
        settings.economy = scenario.economy;
        settings
            .validate()
            .map_err(|error| Error::setting("economy", error))?;
        if let Some(text) = &keys.backfilling {
            settings.backfilling = *named(context, "scheduling.backfilling", text)?;
        }
        let source = Source { scenario, context };
        let mut policies = policy::Policies::default();
        policies.admission = source.build("admission", &keys.admission, &config.admission)?;
        policies.preemption = source.build("preemption", &keys.preemption, &config.preemption)?;
        policies.host_selection = source.build(
            "host_selection",
            &keys.host_selection,
            &config.host_selection,
        )?;
        policies.pricing = source.build("pricing", &keys.pricing, &config.pricing)?;
        Ok(Self {
            settings,
            policies,
            stop: config.stop,
        })
    }

    /// The same, with the policies that one of the `policies` names.
    fn varied(mut self, choice: &Choice) -> Result<Self, Error> {
        let mut decided = Vec::new();
        for name in choice.name().split('+').map(str::trim) {
            let mut backfilling = Box::new(self.settings.backfilling);
            let policies = &mut self.policies;
            let role = (replace(&mut policies.admission, choice, name))
                .or_else(|| replace(&mut policies.preemption, choice, name))
                .or_else(|| replace(&mut policies.host_selection, choice, name))
                .or_else(|| replace(&mut policies.pricing, choice, name))
                .or_else(|| replace(&mut backfilling, choice, name))
                .unwrap_or_else(|| Err(unknown(choice, name)))?;
            if decided.contains(&role) {
                return Err(choice.error(format!("the {role} is named twice")));
            }
            decided.push(role);
            self.settings.backfilling = *backfilling;
        }
        Ok(self)
    }
}

/// Replaces `policy` if `name` is one of its role, which is then returned.
fn replace<P: Role + ?Sized>(
    policy: &mut Box<P>,
    choice: &Choice,
    name: &str,
) -> Option<Result<&'static str, Error>> {
    choice.has::<P>(name).then(|| {
        *policy = choice.build(name)?;
        Ok(P::NAME)
    })
}

fn unknown(choice: &Choice, name: &str) -> Error {
    let names = (choice.names::<dyn Admission>())
        .chain(choice.names::<dyn Preemption>())
        .chain(choice.names::<dyn HostSelection>())
        .chain(choice.names::<dyn Pricing>())
        .chain(choice.names::<Backfilling>());
    Error::setting("policies", cloudlab_core::unknown("policy", name, names))
}

fn named<P: Role + ?Sized>(context: &Context, key: &str, text: &str) -> Result<Box<P>, Error> {
    context.build(key, text, |choice| choice.build(choice.name()))
}

/// Where policies are named: in the scenario, or else in its Haizea configuration.
struct Source<'a> {
    scenario: &'a Settings,
    context: &'a Context<'a>,
}

impl Source<'_> {
    fn build<P: Role + ?Sized>(
        &self,
        key: &str,
        text: &Option<String>,
        configured: &PolicyName,
    ) -> Result<Box<P>, Error> {
        if let Some(text) = text {
            return named(self.context, &format!("scheduling.{key}"), text);
        }
        let key = format!("policy-{}", key.replace('_', "-"));
        named(self.context, &key, &configured.to_string()).map_err(|error| {
            match &self.scenario.config {
                Some(path) => Error::input(path, error),
                None => error,
            }
        })
    }
}
