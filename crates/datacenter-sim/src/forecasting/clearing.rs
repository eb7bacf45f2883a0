//! Moving every VM off one host, if that saves more than it costs.

use cloud_types::{HostId, VmId};

use super::need::Need;
use super::plan::{PLAN_IS_SOUND, Plan};
use super::search::{Offer, TRIES};
use crate::Datacenter;

/// What the moves that empty a host can cost, as a share of its idle power. It is under 1, so that a
/// host with very many small VMs can go too.
const MOST_MOVES_PRICE: f64 = 0.7;
/// The number of moves that cost half of that.
const HALF_PRICE_MOVES: f64 = 20.0;

impl Plan {
    /// A host's VMs, largest first, unless one of them cannot be moved now.
    pub(super) fn movable_vms(
        &self,
        datacenter: &Datacenter,
        host: HostId,
        held: Option<usize>,
    ) -> Option<Vec<(VmId, Need)>> {
        let vms = datacenter.host(host).vms();
        if self.hosts[host.index()].is_migrating || vms.iter().any(|&vm| datacenter.is_pinned(vm)) {
            return None;
        }
        let with_need = |&vm: &VmId| (vm, self.forecasts.observed_need(datacenter, vm));
        let mut vms = Vec::from_iter(vms.iter().map(with_need));
        vms.sort_by(|a, b| b.1.size(held).total_cmp(&a.1.size(held)));
        Some(vms)
    }

    /// True only if [`try_to_empty`](Self::try_to_empty) would fail.
    pub(super) fn is_stuck(
        &self,
        datacenter: &Datacenter,
        host: HostId,
        vms: &[(VmId, Need)],
    ) -> bool {
        let budget = self.budget(host, vms);
        (vms.first()).is_some_and(|vm| self.offer_within(datacenter, vm, budget).is_none())
            && self.replacement(datacenter, host, vms, budget).is_none()
    }

    /// Moves all of a host's `vms`, or none.
    pub(super) fn try_to_empty(
        &mut self,
        datacenter: &mut Datacenter,
        host: HostId,
        vms: &[(VmId, Need)],
    ) -> bool {
        let budget = self.budget(host, vms);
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

    /// What emptying a host would save, less the price of the moves.
    fn budget(&self, host: HostId, vms: &[(VmId, Need)]) -> f64 {
        let moves = vms.len() as f64;
        let price = MOST_MOVES_PRICE * self.family(host).idle * moves / (moves + HALF_PRICE_MOVES);
        self.hosts[host.index()].cost - price
    }

    fn offer_within(
        &self,
        datacenter: &Datacenter,
        (vm, need): &(VmId, Need),
        budget: f64,
    ) -> Option<Offer> {
        (self.offer_in_use(datacenter, *vm, need, TRIES)).filter(|offer| offer.cost < budget)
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
            let Some(offer) = self.offer_within(datacenter, &(vm, need), budget) else {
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
        let target = self.replacement(datacenter, host, vms, budget)?;
        for &(vm, need) in vms {
            if !self.admits(datacenter, vm, target) {
                self.reload(datacenter, target);
                return None;
            }
            self.book(vm, need, target);
        }
        Some(vec![target; vms.len()])
    }

    /// The cheapest empty host with room for all the VMs, that admits the first.
    fn replacement(
        &self,
        datacenter: &Datacenter,
        host: HostId,
        vms: &[(VmId, Need)],
        budget: f64,
    ) -> Option<HostId> {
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
        Some(target)
    }

    fn unbook(&mut self, datacenter: &Datacenter, mut hosts: Vec<HostId>) {
        hosts.sort_unstable();
        hosts.dedup();
        for host in hosts {
            self.reload(datacenter, host);
        }
    }
}
