//! Hosts for new VMs.

use std::cmp::Reverse;

use cloud_types::{Mips, VmId};

use super::need::Need;
use super::plan::{PLAN_IS_SOUND, Plan};
use super::search::{TRIES, cheaper};
use crate::{Datacenter, TaskState, Vm};

impl Plan {
    /// Places VMs that wait together: the interrupted, then the other primaries, then backups. Within
    /// each, those that are hardest to fit go first.
    pub(super) fn place_all(&mut self, datacenter: &mut Datacenter, vms: Vec<VmId>) {
        if self.forecasts.usual_use.is_none() && !vms.is_empty() {
            let each = || vms.iter().map(|&vm| datacenter.vm(vm));
            let sizes: Mips = each().map(|vm| vm.spec().demand().cpu).sum();
            self.forecasts.usual_use = Some(each().map(Vm::demand).sum::<Mips>() / sizes);
        }
        let with_need = |vm| (vm, self.forecasts.need_of(datacenter, vm));
        let mut vms: Vec<(VmId, Need)> = vms.into_iter().map(with_need).collect();
        let mut to_come: Need = vms.iter().map(|&(_, need)| need).sum();
        self.find_scarce(&(self.all + to_come));
        let packs_held = self.is_held_binding(&to_come, true);
        vms.sort_by_cached_key(|&(id, need)| {
            let vm = datacenter.vm(id);
            let is_fresh = datacenter.state(vm.task()) != TaskState::Interrupted;
            let held = if packs_held {
                need.held[self.scarce]
            } else {
                0
            };
            // Speeds are never negative, so they sort as their bits do.
            let size = (
                held,
                vm.spec().core_speed.0.to_bits(),
                need.mean().to_bits(),
            );
            (vm.is_backup(), is_fresh, Reverse(size))
        });
        if packs_held {
            let kind =
                |&(vm, _): &(VmId, Need)| (datacenter.vm(vm).is_backup(), datacenter.vm(vm).spec());
            vms.chunk_by_mut(|a, b| kind(a) == kind(b))
                .for_each(alternate);
        }
        for (vm, need) in vms {
            let in_use = self.offer_in_use(datacenter, vm, &need, TRIES);
            let offer = cheaper(in_use, self.offer_empty(datacenter, vm, &need, &to_come))
                .or_else(|| self.offer_in_use(datacenter, vm, &need, usize::MAX));
            if let Some(offer) = offer {
                (datacenter.place(vm, offer.host)).expect(PLAN_IS_SOUND);
                self.sync(datacenter);
            }
            to_come = to_come - need;
        }
    }
}

/// Takes from each end in turn. Like VMs fill hosts in order, and the busiest must not share one.
fn alternate<T: Copy>(items: &mut [T]) {
    let (sorted, last) = (items.to_vec(), items.len() - 1);
    for (turn, item) in items.iter_mut().enumerate() {
        *item = sorted[if turn % 2 == 0 {
            turn / 2
        } else {
            last - turn / 2
        }];
    }
}
