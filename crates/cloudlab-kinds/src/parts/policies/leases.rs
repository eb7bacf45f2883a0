//! The lease scheduler's policies by name.

use cloudlab_core::PolicyTable;
use haizea_lease::Backfilling;
use haizea_lease::policy::{self, Admission, HostSelection, Preemption, Pricing};

use super::role::{Register, Role};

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

pub(super) fn register(registry: &mut PolicyTable) {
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

fn register_admission(registry: &mut PolicyTable) {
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

fn register_preemption(registry: &mut PolicyTable) {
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

fn register_host_selection(registry: &mut PolicyTable) {
    let about = "Hosts with few leases and no change ahead first";
    registry.register::<dyn HostSelection>("greedy", about, |_| Ok(Box::new(policy::Emptiest)));
    registry.register::<dyn HostSelection>("no-policy", "Hosts by number", |_| {
        Ok(Box::new(policy::InOrder))
    });
    let about = "Hosts with the least free CPU first";
    registry.register::<dyn HostSelection>("fullest", about, |_| Ok(Box::new(policy::Fullest)));
}

fn register_pricing(registry: &mut PolicyTable) {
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
