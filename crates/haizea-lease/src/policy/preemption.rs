//! Which leases make way for which.

use cloud_types::{Span, Time};

use crate::{Lease, LeaseKind};

/// Orders the leases that stand in a newcomer's way.
///
/// It is asked when a reservation, an immediate lease or a tight deadline lease finds no room.
/// Whatever it answers, the calendar keeps its promises: it moves no reservation or immediate
/// lease, interrupts no lease that is not preemptible, and makes no lease miss its deadline.
pub trait Preemption: Send {
    /// `None` protects `holder` from `newcomer`, which needs the room at `start`. Otherwise the
    /// lowest rank gives way first, and the lowest id among equals.
    fn rank(&self, newcomer: &Lease, holder: &Holder<'_>, start: Time) -> Option<f64>;
}

/// A lease with a booking in the newcomer's window.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Holder<'a> {
    /// The lease.
    pub lease: &'a Lease,
    /// When it arrived.
    pub arrival: Time,
    /// The running time that it would still need if it made way.
    pub remaining: Span,
    /// The estimated time to suspend and resume it; zero if it would start again instead.
    pub overhead: Span,
}

/// No lease makes way: Haizea's `no-preemption`.
#[derive(Clone, Copy, Debug, Default)]
pub struct NoPreemption;

impl Preemption for NoPreemption {
    fn rank(&self, _: &Lease, _: &Holder<'_>, _: Time) -> Option<f64> {
        None
    }
}

/// Reservations preempt best-effort leases that are less than a week old, the oldest first:
/// Haizea's `ar-preempts-everything` and `ar-preempts-be`.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReservationsFirst;

impl Preemption for ReservationsFirst {
    fn rank(&self, newcomer: &Lease, holder: &Holder<'_>, start: Time) -> Option<f64> {
        let age = start - holder.arrival;
        let yields = newcomer.kind() == LeaseKind::Reservation
            && holder.lease.kind().is_best_effort()
            && age < Span::from_days(7);
        yields.then(|| -age.as_secs_f64())
    }
}

/// Deadline leases make way if they have time to, those with the least to spare first:
/// Haizea's `deadline`.
#[derive(Clone, Copy, Debug, Default)]
pub struct ByDeadline;

impl Preemption for ByDeadline {
    fn rank(&self, newcomer: &Lease, holder: &Holder<'_>, start: Time) -> Option<f64> {
        let left = holder.lease.deadline? - (start + newcomer.duration + holder.overhead);
        let yields = newcomer.kind() != LeaseKind::Immediate && holder.remaining < left;
        yields.then(|| left / holder.remaining)
    }
}

/// The paper's policy: reservations and immediate leases both preempt best-effort leases.
///
/// Those without a deadline go first, and the youngest first, so that old leases get to end.
#[derive(Clone, Copy, Debug, Default)]
pub struct ByPriority;

impl Preemption for ByPriority {
    fn rank(&self, newcomer: &Lease, holder: &Holder<'_>, start: Time) -> Option<f64> {
        if !matches!(
            newcomer.kind(),
            LeaseKind::Reservation | LeaseKind::Immediate
        ) {
            return None;
        }
        let age = (start - holder.arrival).as_secs_f64();
        match holder.lease.kind() {
            LeaseKind::BestEffort => Some(-1.0 / (1.0 + age)),
            LeaseKind::BestEffortDeadline => Some(age),
            _ => None,
        }
    }
}
