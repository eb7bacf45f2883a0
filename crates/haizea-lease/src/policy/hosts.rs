//! Which hosts are tried first.

use cloud_types::{HostId, Span};

use crate::{Capacity, Lease};

/// Orders the hosts for a lease. Each takes VMs for as long as they fit.
pub trait HostSelection: Send {
    /// The highest score is tried first, and the lowest host number among equals.
    fn score(&self, lease: &Lease, host: &HostView<'_>) -> f64;
}

/// A host as it will be when the lease would start.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct HostView<'a> {
    /// Which host.
    pub id: HostId,
    /// The number of leases on it.
    pub leases: u32,
    /// What they leave free.
    pub free: &'a Capacity,
    /// How long it stays so; `None` if no change is booked.
    pub steady_for: Option<Span>,
}

/// Prefers hosts with few leases and no change ahead: Haizea's `greedy`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Emptiest;

impl HostSelection for Emptiest {
    fn score(&self, lease: &Lease, host: &HostView<'_>) -> f64 {
        const CROWD: u32 = 4;
        let emptiness = f64::from(CROWD.saturating_sub(host.leases)) / f64::from(CROWD);
        let steadiness = match host.steady_for {
            Some(span) if span < lease.duration => span / lease.duration,
            _ => 1.0,
        };
        // The constant term changes no order, except through rounding, which Haizea's ties follow.
        0.5 * emptiness + 0.25 + 0.25 * steadiness
    }
}

/// Tries hosts by number: Haizea's `no-policy`.
#[derive(Clone, Copy, Debug, Default)]
pub struct InOrder;

impl HostSelection for InOrder {
    fn score(&self, _: &Lease, _: &HostView<'_>) -> f64 {
        0.0
    }
}

/// Prefers hosts with the least free CPU, which keeps others whole for large VMs.
#[derive(Clone, Copy, Debug, Default)]
pub struct Fullest;

impl HostSelection for Fullest {
    fn score(&self, _: &Lease, host: &HostView<'_>) -> f64 {
        -(host.free.cpu() as f64)
    }
}
