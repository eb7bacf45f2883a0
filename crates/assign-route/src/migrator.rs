//! The baseline that the paper argues against: moving whole VMs between cores.

use cloud_types::VmId;

use crate::tournament::Tournament;
use crate::{CoreId, Cores};

/// Picks the least loaded busy VM of a shared core, and sends it to the least loaded core if both
/// then bear less than the first did. Every migration evens the loads, so they come to an end.
#[derive(Debug, Default)]
pub(crate) struct Migrator {
    /// The load of each core that has room for a VM. Ties go to the one with fewest VMs.
    emptiest: Tournament,
    /// The load that each shared core would keep, negated.
    crowded: Tournament,
}

impl Migrator {
    pub(crate) fn review(&mut self, changed: &[CoreId], cores: &Cores) {
        for &core in changed {
            let (load, speed) = (cores.demand_on_core(core), cores.speed(core));
            let vms = cores.vms_on(core).len();
            let has_room = (1..Cores::MAX_VMS_PER_CORE).contains(&vms);
            (self.emptiest).set_ranked(core.index(), has_room.then(|| load / speed), vms as i64);
            let kept = candidate(core, cores).map(|vm| load - cores.demand_on_vm(vm));
            (self.crowded).set(core.index(), kept.map(|kept| -kept / speed));
        }
    }

    pub(crate) fn next(&self, cores: &Cores) -> Option<(VmId, CoreId)> {
        let first = |ranking: &Tournament| ranking.first_if(|_| true).map(CoreId::from_index);
        let (from, to) = (first(&self.crowded)?, first(&self.emptiest)?);
        let vm = candidate(from, cores)?;
        let before = cores.demand_on_core(from) / cores.speed(from);
        let after = (cores.demand_on_core(to) + cores.demand_on_vm(vm)) / cores.speed(to);
        // The margin is for rounding: an even exchange must not look like a gain.
        (after < before * (1.0 - 1e-12)).then_some((vm, to))
    }
}

/// The VM that `core` would give up, if it has more than one that is busy.
fn candidate(core: CoreId, cores: &Cores) -> Option<VmId> {
    let vms = cores.vms_on(core).iter().copied();
    vms.filter(|&vm| cores.busy_vms(core) > 1 && cores.jobs_on_vm(vm) > 0)
        .min_by(|&a, &b| cores.demand_on_vm(a).total_cmp(&cores.demand_on_vm(b)))
}
