//! Which leases are considered at all.

use cloud_types::Time;

use crate::{Capacity, Lease, LeaseKind};

/// Decides whether the calendar should try to serve a lease.
pub trait Admission: Send {
    /// Called once for each lease, on arrival. An admitted lease may still find no room.
    fn admit(&mut self, lease: &Lease, load: &Load) -> bool;
}

/// How busy the site is.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Load {
    /// The calendar's time.
    pub now: Time,
    /// The number of leases in the queue.
    pub queued: usize,
    /// What the hosts that are up have together.
    pub capacity: Capacity,
    /// How much of that no lease holds now.
    pub free: Capacity,
}

impl Load {
    /// The share of the CPU that is held now, from 0 to 1; 1 if every host is down.
    pub fn cpu_share(&self) -> f64 {
        1.0 - self.free.cpu() as f64 / self.capacity.cpu().max(1) as f64
    }
}

/// Admits every lease: Haizea's `accept-all`.
#[derive(Clone, Copy, Debug, Default)]
pub struct AcceptAll;

impl Admission for AcceptAll {
    fn admit(&mut self, _: &Lease, _: &Load) -> bool {
        true
    }
}

/// Refuses advance reservations: Haizea's `no-ARs`.
#[derive(Clone, Copy, Debug, Default)]
pub struct NoReservations;

impl Admission for NoReservations {
    fn admit(&mut self, lease: &Lease, _: &Load) -> bool {
        lease.kind() != LeaseKind::Reservation
    }
}

/// Refuses best-effort leases while this many are queued.
#[derive(Clone, Copy, Debug)]
pub struct QueueLimit(pub usize);

impl Admission for QueueLimit {
    fn admit(&mut self, lease: &Lease, load: &Load) -> bool {
        lease.kind() != LeaseKind::BestEffort || load.queued < self.0
    }
}
