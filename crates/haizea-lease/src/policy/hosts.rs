//! Which hosts are tried first.

use cloud_types::{HostId, Span};

use crate::limits::MAX_SPAN;
use crate::{Capacity, Lease};

/// Orders the hosts for a lease. Each takes VMs for as long as they fit.
pub trait HostSelection: Send {
    /// The highest score is tried first, and the lowest host number among equals.
    fn score(&self, lease: &Lease, host: &HostView<'_>) -> f64;

    /// Whether a score never depends on the host's [`id`](HostView::id). The calendar then scores
    /// one host for all its neighbours that are booked alike, which is faster on a large site.
    fn ignores_id(&self) -> bool {
        false
    }

    /// Whether `host` is sure to be tried before `other` for every lease that lasts `shortest` or
    /// longer. The calendar then need not try each of a long queue on a host that is about to be
    /// taken. `false` is always safe.
    fn always_prefers(&self, _host: &HostView<'_>, _other: &HostView<'_>, _shortest: Span) -> bool {
        false
    }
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

impl Emptiest {
    fn score_for(duration: Span, host: &HostView<'_>) -> f64 {
        const CROWD: u32 = 4;
        let emptiness = f64::from(CROWD.saturating_sub(host.leases)) / f64::from(CROWD);
        let steadiness = match host.steady_for {
            Some(span) if span < duration => span / duration,
            _ => 1.0,
        };
        // The constant term changes no order, except through rounding, which Haizea's ties follow.
        0.5 * emptiness + 0.25 + 0.25 * steadiness
    }
}

impl HostSelection for Emptiest {
    fn score(&self, lease: &Lease, host: &HostView<'_>) -> f64 {
        Self::score_for(lease.duration, host)
    }

    fn ignores_id(&self) -> bool {
        true
    }

    fn always_prefers(&self, host: &HostView<'_>, other: &HostView<'_>, shortest: Span) -> bool {
        const ROUNDING: f64 = 1e-14;
        let steady = |host: &HostView<'_>| host.steady_for.unwrap_or(Span::MAX);
        if host.id < other.id && host.leases <= other.leases && steady(host) >= steady(other) {
            return true;
        }
        // Its lead is least at one end of the durations, or where the other's score begins to fall.
        let durations = [
            shortest,
            steady(other).min(MAX_SPAN).max(shortest),
            MAX_SPAN,
        ];
        durations.into_iter().all(|duration| {
            Self::score_for(duration, host) > Self::score_for(duration, other) + ROUNDING
        })
    }
}

/// Tries hosts by number: Haizea's `no-policy`.
#[derive(Clone, Copy, Debug, Default)]
pub struct InOrder;

impl HostSelection for InOrder {
    fn score(&self, _: &Lease, _: &HostView<'_>) -> f64 {
        0.0
    }

    fn ignores_id(&self) -> bool {
        true
    }

    fn always_prefers(&self, host: &HostView<'_>, other: &HostView<'_>, _: Span) -> bool {
        host.id < other.id
    }
}

/// Prefers hosts with the least free CPU, which keeps others whole for large VMs.
#[derive(Clone, Copy, Debug, Default)]
pub struct Fullest;

impl HostSelection for Fullest {
    fn score(&self, _: &Lease, host: &HostView<'_>) -> f64 {
        -(host.free.cpu() as f64)
    }

    fn ignores_id(&self) -> bool {
        true
    }

    fn always_prefers(&self, host: &HostView<'_>, other: &HostView<'_>, _: Span) -> bool {
        // Compared as the scores are, since a huge pool's amount is rounded.
        (host.free.cpu() as f64, host.id) < (other.free.cpu() as f64, other.id)
    }
}
