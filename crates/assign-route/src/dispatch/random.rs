use cloud_types::VmId;
use sim_core::Stream;

use crate::tournament::Tournament;
use crate::{Dispatcher, VmView};

/// Chooses any VM with equal chance, and never moves a job.
#[derive(Debug, Clone, Default)]
pub struct Random {
    /// Every VM has the same key, so that all tie.
    vms: Tournament,
}

impl Dispatcher for Random {
    fn for_tenant(&self) -> Option<Box<dyn Dispatcher>> {
        Some(Box::new(Self::default()))
    }

    fn update(&mut self, vm: VmId, view: Option<VmView>) {
        self.vms.set(vm.index(), view.map(|_| 0.0));
    }

    fn choose(&mut self, random: &mut Stream) -> Option<VmId> {
        self.vms.draw(random).map(VmId::from_index)
    }
}
