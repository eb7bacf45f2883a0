//! The four decisions that can be replaced, each with its built-in policies.

mod admission;
mod hosts;
mod preemption;
mod pricing;

use std::fmt;

pub use admission::{AcceptAll, Admission, Load, NoReservations, QueueLimit};
pub use hosts::{Emptiest, Fullest, HostSelection, HostView, InOrder};
pub use preemption::{ByDeadline, ByPriority, Holder, NoPreemption, Preemption, ReservationsFirst};
pub use pricing::{AdaptiveRate, ConstantRate, Free, MaximumRate, Pricing, RandomRate};

/// One policy for each decision.
///
/// The default is Haizea's: [`AcceptAll`], [`NoPreemption`], [`Emptiest`] and [`Free`].
#[non_exhaustive]
pub struct Policies {
    /// Which leases are considered at all.
    pub admission: Box<dyn Admission>,
    /// Which leases make way for which.
    pub preemption: Box<dyn Preemption>,
    /// Which hosts are tried first.
    pub host_selection: Box<dyn HostSelection>,
    /// What a lease costs, unless it is an economy lease.
    pub pricing: Box<dyn Pricing>,
}

impl Policies {
    /// Sets the admission policy.
    pub fn with_admission(self, policy: impl Admission + 'static) -> Self {
        Self {
            admission: Box::new(policy),
            ..self
        }
    }

    /// Sets the preemption policy.
    pub fn with_preemption(self, policy: impl Preemption + 'static) -> Self {
        Self {
            preemption: Box::new(policy),
            ..self
        }
    }

    /// Sets the host selection policy.
    pub fn with_host_selection(self, policy: impl HostSelection + 'static) -> Self {
        Self {
            host_selection: Box::new(policy),
            ..self
        }
    }

    /// Sets the pricing policy.
    pub fn with_pricing(self, policy: impl Pricing + 'static) -> Self {
        Self {
            pricing: Box::new(policy),
            ..self
        }
    }
}

impl Default for Policies {
    fn default() -> Self {
        Self {
            admission: Box::new(AcceptAll),
            preemption: Box::new(NoPreemption),
            host_selection: Box::new(Emptiest),
            pricing: Box::new(Free),
        }
    }
}

impl fmt::Debug for Policies {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Policies").finish_non_exhaustive()
    }
}
