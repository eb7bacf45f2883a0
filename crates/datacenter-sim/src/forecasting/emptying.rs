//! Emptying hosts, so that they sleep.

use std::collections::BTreeMap;

use cloud_types::{HostId, VmId};

use super::need::Need;
use super::plan::{PLAN_IS_SOUND, Plan};
use super::search::TRIES;
use crate::Datacenter;

/// What the moves that empty a host can cost, as a share of its idle power. It is under 1, so that a
/// host with very many small VMs can go too.
const MOST_MOVES_PRICE: f64 = 0.7;
/// The number of moves that cost half of that.
const HALF_PRICE_MOVES: f64 = 20.0;
/// A cluster stops after this many failures at a tick, and one more for each hundred hosts.
const FAILURES: usize = 3;

impl Plan {
    /// Tries, in each cluster, the hosts that do least for their watts.
    pub(super) fn empty_hosts(&mut self, datacenter: &mut Datacenter, in_use: &[HostId]) {
        let held = self
            .is_held_binding(&self.all, false)
            .then_some(self.scarce);
        let mut clusters: BTreeMap<usize, Vec<(u64, HostId)>> = BTreeMap::new();
        for &host in in_use {
            let (planned, family) = (&self.hosts[host.index()], self.family(host));
            if family.idle > 0.0 && !datacenter.stays_on(host) {
                // It is never negative, so it sorts as its bits do.
                let work = size(&planned.need, held) / family.idle;
                (clusters.entry(family.cluster).or_default()).push((work.to_bits(), host));
            }
        }
        for mut hosts in clusters.into_values() {
            hosts.sort_unstable();
            let extra = hosts.len() / 100;
            let tried = self.empty_each(datacenter, &hosts, held, FAILURES + extra);
            // The others take turns, lest a few hosts that can never be emptied stand in their way.
            let others = &hosts[tried..];
            let turn = self.ticks * (1 + extra) % others.len().max(1);
            self.empty_each(datacenter, &others[turn..], held, 1 + extra);
        }
    }

    /// Goes through `hosts` until so many have failed, and returns how many it has passed.
    fn empty_each(
        &mut self,
        datacenter: &mut Datacenter,
        hosts: &[(u64, HostId)],
        held: Option<usize>,
        mut failures: usize,
    ) -> usize {
        for (position, &(_, host)) in hosts.iter().enumerate() {
            if failures == 0 {
                return position;
            }
            let vms = datacenter.host(host).vms();
            if self.hosts[host.index()].is_migrating
                || vms.iter().any(|&vm| datacenter.is_pinned(vm))
            {
                continue;
            }
            let mut vms = Vec::from_iter(vms.iter().map(|&vm| (vm, self.need_of(datacenter, vm))));
            vms.sort_by(|a, b| size(&b.1, held).total_cmp(&size(&a.1, held)));
            failures -= usize::from(!self.try_to_empty(datacenter, host, &vms));
        }
        hosts.len()
    }

    /// Moves all of a host's `vms`, or none.
    fn try_to_empty(
        &mut self,
        datacenter: &mut Datacenter,
        host: HostId,
        vms: &[(VmId, Need)],
    ) -> bool {
        let moves = vms.len() as f64;
        let price = MOST_MOVES_PRICE * self.family(host).idle * moves / (moves + HALF_PRICE_MOVES);
        let budget = self.hosts[host.index()].cost - price;
        let targets = (self.spread(datacenter, vms, budget))
            .or_else(|| self.replace(datacenter, host, vms, budget));
        let Some(targets) = targets else {
            return false;
        };
        for (&(vm, _), target) in vms.iter().zip(targets) {
            datacenter.migrate(vm, target).expect(PLAN_IS_SOUND);
        }
        self.sync(datacenter);
        true
    }

    /// A host in use for each VM, if together their costs rise by less than `budget`.
    fn spread(
        &mut self,
        datacenter: &Datacenter,
        vms: &[(VmId, Need)],
        mut budget: f64,
    ) -> Option<Vec<HostId>> {
        let mut targets = Vec::new();
        for &(vm, need) in vms {
            let offer = self.offer_in_use(datacenter, vm, &need, TRIES);
            let Some(offer) = offer.filter(|offer| offer.cost < budget) else {
                self.unbook(datacenter, targets);
                return None;
            };
            budget -= offer.cost;
            self.book(vm, need, offer.host);
            targets.push(offer.host);
        }
        Some(targets)
    }

    /// One empty host for all the VMs, if it would cost less than `budget`.
    fn replace(
        &mut self,
        datacenter: &Datacenter,
        host: HostId,
        vms: &[(VmId, Need)],
        budget: f64,
    ) -> Option<Vec<HostId>> {
        let (all, &(first, _)) = (self.hosts[host.index()].need, vms.first()?);
        let (_, target) = (self.families_for(datacenter, first))
            .filter(|family| family.holds(&all, false))
            .map(|family| (family.cost(&all), family))
            .filter(|&(cost, family)| {
                cost < budget
                    && vms
                        .iter()
                        .all(|&(vm, _)| family.spec.can_hold(datacenter.vm(vm).spec()))
            })
            .filter_map(|(cost, family)| {
                Some((
                    cost,
                    family
                        .empty()
                        .find(|&host| self.admits(datacenter, first, host))?,
                ))
            })
            .min_by(|a, b| a.0.total_cmp(&b.0))?;
        for &(vm, need) in vms {
            if !self.admits(datacenter, vm, target) {
                self.reload(datacenter, target);
                return None;
            }
            self.book(vm, need, target);
        }
        Some(vec![target; vms.len()])
    }

    fn unbook(&mut self, datacenter: &Datacenter, mut hosts: Vec<HostId>) {
        hosts.sort_unstable();
        hosts.dedup();
        for host in hosts {
            self.reload(datacenter, host);
        }
    }
}

/// How much `need` takes of the resource `held`, or else of the CPU.
fn size(need: &Need, held: Option<usize>) -> f64 {
    held.map_or(need.mean(), |resource| need.held[resource] as f64)
}
