//! The CPU that tasks ask for while they are not running.

use cloud_types::{Mips, Time};

use super::rates::UNITS;

/// Kept apart from the hosts' accounts, so that a VM that only waits cuts none of their sums.
#[derive(Clone, Debug, Default)]
pub(super) struct Backlog {
    /// In [`UNITS`] of a MIPS, and the VMs that ask for them. Both have held from `since`.
    demand: i128,
    vms: i64,
    since: Time,
    totals: Unserved,
}

/// Integrals over time, in seconds.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Unserved {
    pub(super) cpu: f64,
    pub(super) vms: f64,
}

impl Backlog {
    /// Replaces one VM's `part` with what it goes without from `now`.
    #[inline]
    pub(super) fn update(&mut self, now: Time, part: &mut i64, unserved: Mips) {
        let demand = (unserved.0 * UNITS) as i64;
        if demand != *part {
            (self.totals, self.since) = (self.totals_at(now), now);
            self.demand += i128::from(demand) - i128::from(*part);
            self.vms += i64::from(demand > 0) - i64::from(*part > 0);
            *part = demand;
        }
    }

    pub(super) fn totals_at(&self, time: Time) -> Unserved {
        let seconds = (time - self.since).as_secs_f64();
        Unserved {
            cpu: self.totals.cpu + self.demand as f64 / UNITS * seconds,
            vms: self.totals.vms + self.vms as f64 * seconds,
        }
    }
}
