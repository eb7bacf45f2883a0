//! The lease scheduler's policies, by name.

use haizea_lease::formats::{Config, PolicyName};
use haizea_lease::policy::{self, Admission, HostSelection, Preemption, Pricing};
use haizea_lease::{Backfilling, StopWhen};

use super::Settings;
use crate::registry::Choice;
use crate::{Context, Error, Registry, Role};

impl Role for dyn Admission {
    const NAME: &str = "lease admission policy";
    const USED_BY: &[&str] = &["lease", "cloud"];
}

impl Role for dyn Preemption {
    const NAME: &str = "lease preemption policy";
    const USED_BY: &[&str] = &["lease", "cloud"];
}

impl Role for dyn HostSelection {
    const NAME: &str = "lease host selection policy";
    const USED_BY: &[&str] = &["lease"];
}

impl Role for dyn Pricing {
    const NAME: &str = "lease pricing policy";
    const USED_BY: &[&str] = &["lease"];
}

impl Role for Backfilling {
    const NAME: &str = "lease backfilling mode";
    const USED_BY: &[&str] = &["lease"];
}

/// All that one run is scheduled by.
pub(super) struct Scheduler {
    pub(super) settings: haizea_lease::Settings,
    pub(super) policies: policy::Policies,
    pub(super) stop: StopWhen,
}

impl Scheduler {
    /// The configuration's scheduler, with the scenario's keys in place of its own.
    pub(super) fn new(
        scenario: &Settings,
        config: &Config,
        context: &Context,
    ) -> Result<Self, Error> {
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
    pub(super) fn varied(mut self, choice: &Choice) -> Result<Self, Error> {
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
    Error::setting("policies", crate::error::unknown("policy", name, names))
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

pub(super) fn register(registry: &mut Registry) {
    register_admission(registry);
    register_preemption(registry);
    register_host_selection(registry);
    register_pricing(registry);
    let modes = [
        (
            "off",
            "No queued lease is booked ahead, and none overtakes another",
            Backfilling::Off,
        ),
        (
            "aggressive",
            "One queued lease is booked ahead",
            Backfilling::Aggressive,
        ),
        (
            "conservative",
            "Every queued lease is booked ahead",
            Backfilling::Conservative,
        ),
    ];
    for (name, about, mode) in modes {
        registry.register::<Backfilling>(name, about, move |_| Ok(Box::new(mode)));
    }
    let about = "Some queued leases are booked ahead (reservations = 2)";
    registry.register::<Backfilling>("intermediate", about, |parameters| {
        Ok(Box::new(Backfilling::Intermediate(
            parameters.get("reservations", 2)?,
        )))
    });
}

fn register_admission(registry: &mut Registry) {
    registry.register::<dyn Admission>("accept-all", "Considers every lease", |_| {
        Ok(Box::new(policy::AcceptAll))
    });
    registry.register::<dyn Admission>("no-ars", "Refuses advance reservations", |_| {
        Ok(Box::new(policy::NoReservations))
    });
    let about = "Refuses best-effort leases while the queue is full (length = 10)";
    registry.register::<dyn Admission>("queue-limit", about, |parameters| {
        Ok(Box::new(policy::QueueLimit(parameters.get("length", 10)?)))
    });
}

fn register_preemption(registry: &mut Registry) {
    registry.register::<dyn Preemption>("no-preemption", "No lease makes way", |_| {
        Ok(Box::new(policy::NoPreemption))
    });
    for name in ["ar-preempts-everything", "ar-preempts-be"] {
        let about = "Haizea's: reservations preempt best-effort leases, the oldest first";
        registry
            .register::<dyn Preemption>(name, about, |_| Ok(Box::new(policy::ReservationsFirst)));
    }
    let about = "Haizea's: deadline leases make way if they have time to";
    registry.register::<dyn Preemption>("deadline", about, |_| Ok(Box::new(policy::ByDeadline)));
    let about = "The paper's: reservations and immediate leases preempt best-effort leases";
    registry.register::<dyn Preemption>("by-priority", about, |_| Ok(Box::new(policy::ByPriority)));
}

fn register_host_selection(registry: &mut Registry) {
    let about = "Hosts with few leases and no change ahead first";
    registry.register::<dyn HostSelection>("greedy", about, |_| Ok(Box::new(policy::Emptiest)));
    registry.register::<dyn HostSelection>("no-policy", "Hosts by number", |_| {
        Ok(Box::new(policy::InOrder))
    });
    let about = "Hosts with the least free CPU first";
    registry.register::<dyn HostSelection>("fullest", about, |_| Ok(Box::new(policy::Fullest)));
}

fn register_pricing(registry: &mut Registry) {
    registry.register::<dyn Pricing>("free", "Charges nothing", |_| Ok(Box::new(policy::Free)));
    registry.register::<dyn Pricing>(
        "constant",
        "One rate for a VM-hour (rate = 0.1)",
        |parameters| {
            Ok(Box::new(policy::ConstantRate::new(
                parameters.get("rate", 0.1)?,
            )?))
        },
    );
    let about = "The most that each user would pay";
    registry.register::<dyn Pricing>("maximum", about, |_| Ok(Box::new(policy::MaximumRate)));
    let about = "A rate drawn for each lease (min-rate = 0, max-rate = 1, seed = the scenario's)";
    registry.register::<dyn Pricing>("random", about, |parameters| {
        let (least, most) = (
            parameters.get("min-rate", 0.0)?,
            parameters.get("max-rate", 1.0)?,
        );
        let streams = parameters
            .optional("seed")?
            .map_or(parameters.streams(), sim_core::Streams::new);
        Ok(Box::new(policy::RandomRate::new(least, most, streams)?))
    });
    let about = "The median of the users' limits, guessed from their answers (rate = 0.1 at first)";
    registry.register::<dyn Pricing>("adaptive", about, |parameters| {
        Ok(Box::new(policy::AdaptiveRate::new(
            parameters.get("rate", 0.1)?,
        )?))
    });
}
