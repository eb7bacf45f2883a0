//! What capacity each VM advertises.

mod oracle;
mod proportional;
mod reconfigure;

use std::fmt::Debug;

use cloud_types::VmId;

pub use self::oracle::Oracle;
pub use self::proportional::Proportional;
pub use self::reconfigure::Reconfigure;
use crate::{CoreId, Cores};

/// Sees the cores, and steers the [`Dispatcher`](crate::Dispatcher) through advertised capacities.
///
/// A VM advertises its core's speed until it is told otherwise. What it advertises has no effect
/// on how fast it really runs.
pub trait Configurator: Debug + Send {
    /// Called whenever the `changed` cores have gained or lost a job or a VM. Pushes any new
    /// capacities, for VMs on those cores or on others, on to `adverts`.
    fn review(&mut self, changed: &[CoreId], cores: &Cores, adverts: &mut Vec<Advert>);
}

/// A capacity for a VM to advertise from now on.
#[doc(alias = "advertisement", alias = "AdvertisedCapacity")]
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Advert {
    pub(crate) vm: VmId,
    pub(crate) capacity: f64,
}

impl Advert {
    /// A whole standard core has the `capacity` 1. It is held between 10⁻⁹ and 10⁹, so 0 or NaN
    /// makes `vm` the last resort.
    pub fn new(vm: VmId, capacity: f64) -> Self {
        let capacity = if capacity > 1e-9 {
            capacity.min(1e9)
        } else {
            1e-9
        };
        Self { vm, capacity }
    }
}
