use crate::{Advert, Configurator, CoreId, Cores};

/// Has each VM advertise the share of its core that it gets, or would get, when it is fully busy.
///
/// The dispatcher then avoids a busy core from the start, so few jobs need to move.
#[derive(Debug, Clone, Copy, Default)]
pub struct Proportional;

impl Configurator for Proportional {
    fn review(&mut self, changed: &[CoreId], cores: &Cores, adverts: &mut Vec<Advert>) {
        for &core in changed {
            for &vm in cores.vms_on(core) {
                adverts.push(Advert::new(vm, cores.speed_on_offer(vm, core)));
            }
        }
    }
}
