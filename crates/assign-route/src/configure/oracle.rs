use crate::{Advert, Configurator, CoreId, Cores};

/// Offers one VM on each core, so that the dispatcher in effect sees the cores themselves and
/// causes no interference. It is a yardstick: the other VMs go unused.
#[derive(Debug, Clone, Copy, Default)]
pub struct Oracle;

impl Configurator for Oracle {
    fn review(&mut self, changed: &[CoreId], cores: &Cores, adverts: &mut Vec<Advert>) {
        for &core in changed {
            for (position, &vm) in cores.vms_on(core).iter().enumerate() {
                adverts.push(Advert::new(
                    vm,
                    if position == 0 {
                        cores.speed(core)
                    } else {
                        0.0
                    },
                ));
            }
        }
    }
}
