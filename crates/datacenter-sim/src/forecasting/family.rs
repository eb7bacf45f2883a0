//! Like hosts: what one of them costs, and which of them have room.

use std::collections::BTreeSet;
use std::sync::Arc;

use cloud_types::{HostId, HostSpec, Mips};
use power_model::PowerCurve;

use super::band::{Band, Change};
use super::need::{Held, Need};
use crate::Datacenter;
use crate::bound::limits;
use crate::datacenter::Pool;

/// The price of risk, in hosts' peak power, for a chance of 1 times a deviation of a whole host. It
/// leaves a full host of any size with much the same chance of overload, of a few per cent.
const RISK_PRICE: f64 = 8.0;
/// Hosts in use are sorted by their headroom into this many bands.
const BANDS: usize = 24;
/// The load, with two standard deviations on top, at which the last band ends.
const LAST_BAND: f64 = 1.2;
/// About how much of its CPU a full host uses.
const FULL_LOAD: f64 = 0.75;

/// The hosts of one type in one cluster.
#[derive(Debug)]
pub(super) struct Family {
    pub(super) spec: HostSpec,
    pub(super) cluster: usize,
    pub(super) capacity: f64,
    /// What one draws with no load, over what it draws asleep.
    pub(super) idle: f64,
    pub(super) peak: f64,
    curve: Arc<dyn PowerCurve>,
    sleep: f64,
    /// In watts for each MIPS.
    risk_price: f64,
    placement_limits: Held,
    migration_limits: Held,
    bands: [Band; BANDS],
    /// Those still awake first.
    empty: BTreeSet<(bool, HostId)>,
}

/// Where a host is filed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Slot {
    /// Nowhere, since it may be given no VM.
    #[default]
    Closed,
    Empty {
        asleep: bool,
    },
    InUse {
        band: usize,
        held: u64,
    },
}

impl Family {
    pub(super) fn new(datacenter: &Datacenter, pool: &Pool, safety: f64) -> Self {
        let (kind, settings) = (
            &datacenter.fleet().types()[pool.kind],
            datacenter.settings(),
        );
        let (spec, curve, sleep) = (*kind.spec(), kind.curve(), settings.sleep_power.0);
        // A host that draws nothing must still have a price for its risk.
        let peak = curve.peak().0.max(1.0);
        Self {
            spec,
            cluster: pool.cluster,
            capacity: spec.capacity().cpu.0,
            idle: curve.idle().0 - sleep,
            peak,
            curve: Arc::clone(curve),
            sleep,
            risk_price: safety * RISK_PRICE * peak / spec.capacity().cpu.0,
            placement_limits: [
                settings.memory_overcommit.placement_limit(spec.memory).0,
                settings.disk_overcommit.placement_limit(spec.disk).0,
                settings.core_limit(&spec),
            ],
            migration_limits: limits(&spec, settings),
            bands: Default::default(),
            empty: BTreeSet::new(),
        }
    }

    /// What a host draws to serve `cpu` MIPS, over what it draws asleep.
    #[inline]
    pub(super) fn power(&self, cpu: f64) -> f64 {
        self.curve.power((cpu / self.capacity).clamp(0.0, 1.0)).0 - self.sleep
    }

    /// The watts that a host with `need` is expected to add, and the price of its risk.
    #[inline]
    pub(super) fn cost(&self, need: &Need) -> f64 {
        let risk = need.forecast.risk(Mips(self.capacity));
        // Past a chance of a half the risk levels off, but the CPU denied does not.
        let short =
            risk * need.forecast.deviation().0 + 0.5 * (need.mean() - self.capacity).max(0.0);
        self.power(need.mean()) + self.risk_price * short
    }

    /// The most that a host may hold once it is given a VM that is new, or migrates.
    #[inline]
    pub(super) fn limits(&self, is_new: bool) -> &Held {
        if is_new {
            &self.placement_limits
        } else {
            &self.migration_limits
        }
    }

    /// Whether a host could meet `need` now.
    #[inline]
    pub(super) fn holds(&self, need: &Need, is_new: bool) -> bool {
        let mut amounts = need.held.iter().zip(self.limits(is_new));
        need.demand <= self.capacity && amounts.all(|(held, limit)| held <= limit)
    }

    /// How many hosts `need` fills, by the resource that needs most.
    #[inline]
    pub(super) fn hosts_for(&self, need: &Need, is_new: bool) -> f64 {
        (need.held.iter().zip(self.limits(is_new)))
            .map(|(&held, &limit)| held as f64 / limit.max(1) as f64)
            .fold(need.mean() / (FULL_LOAD * self.capacity), f64::max)
    }

    pub(super) fn slot_in_use(&self, need: &Need, scarce: usize) -> Slot {
        let load = (need.mean() + 2.0 * need.forecast.deviation().0) / self.capacity;
        Slot::InUse {
            band: ((load / LAST_BAND * BANDS as f64) as usize).min(BANDS - 1),
            held: need.held[scarce],
        }
    }

    pub(super) fn refile(&mut self, host: HostId, from: Slot, to: Slot) {
        for (slot, joins) in [(from, false), (to, true)] {
            if let Some((band, change)) = self.file(host, slot, joins) {
                self.bands[band].apply(&[change]);
            }
        }
    }

    /// As [`refile`](Self::refile), but only notes the `changes` to each band.
    pub(super) fn refile_later(
        &mut self,
        host: HostId,
        (from, to): (Slot, Slot),
        changes: &mut [Vec<Change>; BANDS],
    ) {
        for (slot, joins) in [(from, false), (to, true)] {
            if let Some((band, change)) = self.file(host, slot, joins) {
                changes[band].push(change);
            }
        }
    }

    /// Has a host join or leave a slot. If that is in a band, only gives the band and its change.
    #[inline]
    fn file(&mut self, host: HostId, slot: Slot, joins: bool) -> Option<(usize, Change)> {
        match slot {
            Slot::Closed => false,
            Slot::Empty { asleep } if joins => self.empty.insert((asleep, host)),
            Slot::Empty { asleep } => self.empty.remove(&(asleep, host)),
            Slot::InUse { band, held } => return Some((band, Change { host, held, joins })),
        };
        None
    }

    pub(super) fn bands_mut(&mut self) -> impl Iterator<Item = &mut Band> {
        self.bands.iter_mut()
    }

    /// For each band, its hosts that hold at most `most` of the scarcest resource, fullest first.
    #[inline]
    pub(super) fn in_use(&self, most: u64) -> impl Iterator<Item = impl Iterator<Item = HostId>> {
        self.bands.iter().filter_map(move |band| band.within(most))
    }

    pub(super) fn empty(&self) -> impl Iterator<Item = HostId> {
        self.empty.iter().map(|&(_, host)| host)
    }
}
