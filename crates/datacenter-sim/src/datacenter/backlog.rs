//! The CPU that tasks ask for while they are not running.

use cloud_types::Time;

use super::Vm;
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
    /// Counts what `vm` asks for from `now`, if it is the primary of a task that is not running.
    #[inline]
    pub(super) fn update(&mut self, now: Time, vm: &mut Vm) {
        let is_stalled = vm.served.is_none() && vm.live && !vm.backup;
        let demand = if is_stalled {
            (vm.demand.0 * UNITS) as i64
        } else {
            0
        };
        if demand != vm.backlog {
            (self.totals, self.since) = (self.totals_at(now), now);
            self.demand += i128::from(demand) - i128::from(vm.backlog);
            self.vms += i64::from(demand > 0) - i64::from(vm.backlog > 0);
            vm.backlog = demand;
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
