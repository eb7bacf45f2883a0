//! Moving VMs off a host that is overloaded.

use cloud_types::{HostId, Span, VmId};

use super::need::Need;
use super::plan::{PLAN_IS_SOUND, Plan};
use super::search::{Offer, TRIES, cheaper};
use crate::Datacenter;

/// The price of a move, in hosts' peak power.
const MOVE_PRICE: f64 = 0.05;
/// The same for denying a whole host's CPU for a whole sample.
const DENIAL_PRICE: f64 = 40.0;

impl Plan {
    /// Moves VMs until the host has the CPU that those which stay ask for, or none can go.
    pub(super) fn relieve(&mut self, datacenter: &mut Datacenter, host: HostId) {
        while self.excess(host) > 0.0
            && let Some((vm, offer)) = self.best_move(datacenter, host)
        {
            datacenter.migrate(vm, offer.host).expect(PLAN_IS_SOUND);
            self.sync(datacenter);
        }
    }

    fn excess(&self, host: HostId) -> f64 {
        self.hosts[host.index()].excess(self.family(host))
    }

    /// The VM and its target, chosen together, with all that the move costs.
    fn best_move(&mut self, datacenter: &Datacenter, host: HostId) -> Option<(VmId, Offer)> {
        let mut moves = Vec::new();
        for &vm in datacenter.host(host).vms() {
            let need = self.forecasts.need_of(datacenter, vm);
            let is_free = datacenter.vm(vm).migrating_to().is_none() && !datacenter.is_pinned(vm);
            if is_free && need.demand > 0.0 {
                moves.push((self.cost_of_leaving(datacenter, host, vm, &need), vm, need));
            }
        }
        moves.sort_by(|a, b| a.0.total_cmp(&b.0));
        let wake_time = datacenter.settings().wake_time;
        let waking = self.cost_of_denying(datacenter, host, self.excess(host), wake_time);
        let mut best: Option<(VmId, Offer)> = None;
        for (leaving, vm, need) in moves {
            // No target's cost falls, so the later VMs cannot do better.
            if best.is_some_and(|(_, best)| best.cost <= leaving) {
                break;
            }
            let empty = (self.offer_empty(datacenter, vm, &need, &need)).map(|offer| Offer {
                cost: offer.cost + waking,
                ..offer
            });
            let in_use = self.offer_in_use(datacenter, vm, &need, TRIES);
            if let Some(offer) = cheaper(in_use, empty) {
                let cost = leaving + offer.cost;
                if best.is_none_or(|(_, best)| cost < best.cost) {
                    best = Some((vm, Offer { cost, ..offer }));
                }
            }
        }
        best
    }

    /// The change in the source's cost, the CPU denied during the copy, and the further moves that
    /// would still be needed.
    fn cost_of_leaving(&self, datacenter: &Datacenter, host: HostId, vm: VmId, need: &Need) -> f64 {
        let (planned, family) = (&self.hosts[host.index()], self.family(host));
        let left = (self.excess(host) - need.demand).max(0.0);
        let further = if left > 0.0 {
            1.0 + left / need.demand
        } else {
            0.0
        };
        let overhead = datacenter.settings().migration_overhead * need.demand;
        let (denied, copy) = (
            self.excess(host) + overhead + left * further,
            datacenter.copy_time(vm, host, host),
        );
        family.cost(&(planned.need - *need)) - planned.cost
            + MOVE_PRICE * family.peak * (1.0 + further)
            + self.cost_of_denying(datacenter, host, denied, copy)
    }

    /// The watts that denying `cpu` MIPS for `time` counts as. An overload may end with its sample.
    fn cost_of_denying(&self, datacenter: &Datacenter, host: HostId, cpu: f64, time: Span) -> f64 {
        let (family, samples) = (
            self.family(host),
            time / datacenter.settings().sample_interval,
        );
        self.safety * DENIAL_PRICE * family.peak * cpu / family.capacity * samples.min(1.0)
    }
}
