//! Looking for a host: a few from each band of headroom, or the type that is best to wake.

use cloud_types::{HostId, VmId};

use super::family::Family;
use super::need::Need;
use super::plan::Plan;
use crate::Datacenter;

/// The hosts of a band that are tried.
pub(super) const TRIES: usize = 8;
/// The same under a site's rules, which the bands know nothing of.
const TRIES_UNDER_RULES: usize = 128;
/// The most of those with room that are priced.
const PRICED: usize = 3;
/// What all of a host's room counts as in a tie, as a share of its peak power.
const SPARE_PRICE: f64 = 0.001;
/// The share of the fleet's VMs that a woken host's type is chosen for, besides those that wait.
const LATER: f64 = 0.1;
/// A new VM pays this many times its share of waking a host, which may never be filled.
const WAKE_CAUTION: f64 = 3.0;

/// A host for a VM, and how much the cost would rise.
#[derive(Clone, Copy, Debug)]
pub(super) struct Offer {
    pub(super) host: HostId,
    pub(super) cost: f64,
}

/// The cheaper of two offers, or the first of equals.
pub(super) fn cheaper(a: Option<Offer>, b: Option<Offer>) -> Option<Offer> {
    (a.into_iter().chain(b)).min_by(|a, b| a.cost.total_cmp(&b.cost))
}

impl Plan {
    /// The host in use whose cost rises least, among the first `tries` of each band.
    pub(super) fn offer_in_use(
        &self,
        datacenter: &Datacenter,
        vm: VmId,
        need: &Need,
        tries: usize,
    ) -> Option<Offer> {
        let is_new = datacenter.vm(vm).host().is_none();
        let has_rules = datacenter.settings().constraints.is_some();
        let tries = tries.max(if has_rules { TRIES_UNDER_RULES } else { 0 });
        let (mut best, mut least) = (None, f64::INFINITY);
        for family in self.families_for(datacenter, vm) {
            let limit = family.limits(is_new)[self.scarce];
            let Some(most) = limit.checked_sub(need.held[self.scarce]) else {
                continue;
            };
            for band in family.in_use(most) {
                let with_room = band.take(tries).filter_map(|host| {
                    let after = self.hosts[host.index()].need + *need;
                    (family.holds(&after, is_new) && self.admits(datacenter, vm, host))
                        .then_some((host, after))
                });
                for (host, after) in with_room.take(PRICED) {
                    let cost = family.cost(&after) - self.hosts[host.index()].cost;
                    // Among near equals the fuller host wins, so that the other can be emptied.
                    let spare = 1.0 - family.hosts_for(&after, is_new).min(1.0);
                    let rank = cost + SPARE_PRICE * family.peak * spare;
                    if rank < least {
                        (best, least) = (Some(Offer { host, cost }), rank);
                    }
                }
            }
        }
        best
    }

    /// An empty host of the type that would serve most cheaply the VMs still `to_come`, this one among
    /// them. Its idle power is shared among those that will fill it.
    pub(super) fn offer_empty(
        &self,
        datacenter: &Datacenter,
        vm: VmId,
        need: &Need,
        to_come: &Need,
    ) -> Option<Offer> {
        let is_new = datacenter.vm(vm).host().is_none();
        let watts_for_all = |family: &Family| {
            let hosts =
                family.hosts_for(to_come, is_new) + LATER * family.hosts_for(&self.all, is_new);
            let (hosts, cpu) = (hosts.max(1.0), to_come.mean() + LATER * self.all.mean());
            hosts * family.power(cpu / hosts)
        };
        let (_, family, host) = (self.families_for(datacenter, vm))
            .filter(|family| family.holds(need, is_new))
            .filter_map(|family| {
                let host = family
                    .empty()
                    .find(|&host| self.admits(datacenter, vm, host))?;
                Some((watts_for_all(family), family, host))
            })
            .min_by(|a, b| a.0.total_cmp(&b.0))?;
        let part = (need.mean() / to_come.mean()).max(1.0 / to_come.vms as f64);
        let share = (WAKE_CAUTION * part * family.hosts_for(to_come, is_new).max(1.0)).min(1.0);
        let cost = family.cost(need) - family.idle * (1.0 - share);
        Some(Offer { host, cost })
    }

    /// Whether `vm` may join a host that has room for it.
    #[inline]
    pub(super) fn admits(&self, datacenter: &Datacenter, vm: VmId, host: HostId) -> bool {
        datacenter.vm(vm).host() != Some(host)
            && !datacenter.holds_other_copy(vm, host)
            && datacenter.rules_allow(vm, host, &self.hosts[host.index()].booked)
    }

    /// The families of its cluster whose hosts are large enough for `vm`.
    pub(super) fn families_for(
        &self,
        datacenter: &Datacenter,
        vm: VmId,
    ) -> impl Iterator<Item = &Family> {
        let (spec, cluster) = (*datacenter.vm(vm).spec(), datacenter.cluster_of(vm));
        self.families.iter().filter(move |family| {
            cluster.is_none_or(|cluster| cluster == family.cluster) && family.spec.can_hold(&spec)
        })
    }
}
