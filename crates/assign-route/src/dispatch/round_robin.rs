use std::collections::BTreeSet;

use cloud_types::VmId;
use sim_core::Stream;

use crate::{Dispatcher, VmView};

/// Chooses each VM in turn, by id, and never moves a job.
#[derive(Debug, Clone, Default)]
pub struct RoundRobin {
    vms: BTreeSet<VmId>,
    next: VmId,
}

impl Dispatcher for RoundRobin {
    fn for_tenant(&self) -> Option<Box<dyn Dispatcher>> {
        Some(Box::new(Self::default()))
    }

    fn update(&mut self, vm: VmId, view: Option<VmView>) {
        match view {
            Some(_) => self.vms.insert(vm),
            None => self.vms.remove(&vm),
        };
    }

    fn choose(&mut self, _random: &mut Stream) -> Option<VmId> {
        let vm = *self.vms.range(self.next..).next().or(self.vms.first())?;
        self.next = VmId(vm.0.wrapping_add(1));
        Some(vm)
    }
}
