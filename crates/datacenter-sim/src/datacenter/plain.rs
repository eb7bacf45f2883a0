//! New samples on plain hosts, as nearly all are: only their draw and their use of CPU change.

use cloud_types::{HostId, Mips, Watts};
use sim_core::Threads;

use super::coverage::Coverage;
use super::hosts::HostStatus;
use super::rates::{Rates, UNITS};
use super::{Datacenter, Host};
use crate::pieces::HostPiece;
use crate::{Fleet, PowerMode};

/// Demand within this share of capacity is an exact fit that rounding has spoilt.
pub(super) const ROUNDING: f64 = 1e-12;

/// What follows from the load in a plain host's part of the accounts.
pub(super) struct Part {
    power: i64,
    cpu_use: i64,
    cpu_asked: i64,
    served: u64,
}

impl Part {
    #[inline]
    pub(super) fn of(host: &Host) -> Self {
        let units = |rate: f64| (rate * UNITS) as i64;
        Self {
            power: units(host.power.0),
            cpu_use: units(host.load().min(1.0)),
            cpu_asked: units(host.demand.0),
            served: Coverage::served(host.demand.0.min(host.spec.capacity().cpu.0)),
        }
    }

    #[inline]
    pub(super) fn write_to(self, HostStatus { rates, covered, .. }: &mut HostStatus) {
        (rates.power, rates.cpu_use) = (self.power, self.cpu_use);
        (rates.cpu_asked, covered[0]) = (self.cpu_asked, self.served);
    }
}

/// What new samples have changed on some hosts.
#[derive(Default)]
struct Resampled {
    /// In the fleet's rates, if any of them is plain.
    rates: Option<Rates<i128>>,
    /// In the CPU served, if that of any has changed.
    served: Option<i128>,
    /// Those in use that are not plain, or are so no longer.
    others: Vec<HostId>,
}

impl Datacenter {
    /// Does as [`share_cpu`](Self::share_cpu) for every host in use, when only loads have changed.
    pub(super) fn share_all(&mut self, threads: &Threads) {
        let pieces = threads.map(HostPiece::all(&self.in_use, &mut self.hosts), |piece| {
            resample(piece, &self.demands, &self.fleet, self.power_mode)
        });
        for piece in pieces {
            if let Some(change) = piece.rates {
                self.accounts.add(self.now, &change);
            }
            if let Some((coverage, change)) = self.coverage.as_mut().zip(piece.served) {
                coverage.add_served(self.now, change);
            }
            (piece.others.into_iter()).for_each(|host| self.share_cpu(host));
        }
        self.changes.are_samples_new = true;
    }
}

fn resample(
    mut piece: HostPiece<Host>,
    demands: &[Mips],
    fleet: &Fleet,
    mode: PowerMode,
) -> Resampled {
    // VMs lie far apart. In a loop that does nothing else, many are fetched at once.
    let mut vms = piece.list();
    piece
        .in_use()
        .for_each(|(_, host)| host.vms.iter().for_each(|&vm| vms.push(vm)));
    let mut demands = Vec::from_iter(vms.iter().map(|vm| demands[vm.index()])).into_iter();

    let mut others = Vec::new();
    let (mut rates, mut served) = (Rates::default(), 0);
    let (mut is_any_plain, mut is_served_changed) = (false, false);
    for (id, host) in piece.in_use() {
        let capacity = host.spec.capacity().cpu;
        let demand = (demands.by_ref().take(host.vms.len())).fold(Mips::ZERO, |sum, vm| sum + vm);
        if !host.is_plain || demand > capacity * (1.0 + ROUNDING) {
            others.push(id);
            continue;
        }
        let (old, utilisation) = (Part::of(host), (demand / capacity).min(1.0));
        (host.demand, host.power) = (demand, power_when_on(fleet, mode, id, utilisation));
        let new = Part::of(host);
        rates.power += i128::from(new.power - old.power);
        rates.cpu_use += i128::from(new.cpu_use - old.cpu_use);
        rates.cpu_asked += i128::from(new.cpu_asked - old.cpu_asked);
        served += i128::from(new.served) - i128::from(old.served);
        is_any_plain = true;
        is_served_changed |= new.served != old.served;
    }
    Resampled {
        rates: is_any_plain.then_some(rates),
        served: is_served_changed.then_some(served),
        others,
    }
}

#[inline]
pub(super) fn power_when_on(
    fleet: &Fleet,
    mode: PowerMode,
    host: HostId,
    utilisation: f64,
) -> Watts {
    match mode {
        PowerMode::AlwaysPeak => fleet.curve(host).peak(),
        _ => fleet.curve(host).power(utilisation),
    }
}
