use cloud_types::VmId;
use sim_core::Stream;

use crate::tournament::Tournament;
use crate::{Dispatcher, VmView};

/// Chooses the VM with the least demand for its capacity, and never moves a job.
#[derive(Debug, Clone, Default)]
pub struct LeastLoaded {
    loads: Tournament,
}

impl Dispatcher for LeastLoaded {
    fn for_tenant(&self) -> Option<Box<dyn Dispatcher>> {
        Some(Box::new(Self::default()))
    }

    fn update(&mut self, vm: VmId, view: Option<VmView>) {
        self.loads
            .set(vm.index(), view.map(|view| view.demand / view.capacity));
    }

    fn choose(&mut self, random: &mut Stream) -> Option<VmId> {
        self.loads.draw(random).map(VmId::from_index)
    }
}
