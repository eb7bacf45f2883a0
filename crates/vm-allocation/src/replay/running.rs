//! What is kept of the requests on the hosts: only what it takes to stop them.
//!
//! They stop in no order, so on a large site each one is a cache miss for each line that it fills.
//! Most requests therefore fill one, and the others keep the rest apart.

use std::borrow::Cow;

use node_pool::Grant;

use crate::request::Size;
use crate::slab::Slab;

const NO_REST: u32 = u32::MAX;

/// One period of a request on a host.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub(super) struct Stint {
    pub(super) number: u64,
    pub(super) grant: Grant,
    /// Whether it stops only for a pause.
    pub(super) pauses: bool,
    /// Whether it arrived after the warm-up.
    pub(super) is_measured: bool,
    /// Whether it stops after its deadline.
    pub(super) is_late: bool,
    rest: u32,
}

impl Stint {
    pub(super) fn new(number: u64, grant: Grant) -> Self {
        Self {
            number,
            grant,
            pauses: false,
            is_measured: true,
            is_late: false,
            rest: NO_REST,
        }
    }
}

/// Of a request whose size does not follow from its grant, or whose use the meter follows.
#[derive(Debug)]
struct Rest {
    size: Size,
    metered: Option<usize>,
}

#[derive(Debug, Default)]
pub(super) struct Running {
    stints: Slab<Stint>,
    rests: Slab<Rest>,
}

impl Running {
    /// Gives a key. `metered` is the request's key in the meter's accounts, if it has one.
    #[inline]
    pub(super) fn insert(
        &mut self,
        mut stint: Stint,
        size: &Size,
        metered: Option<usize>,
    ) -> usize {
        if metered.is_some() || *size != size_of(stint.grant) {
            let size = size.clone();
            stint.rest = self.rests.insert(Rest { size, metered }) as u32;
        }
        self.stints.insert(stint)
    }

    #[inline]
    pub(super) fn remove(&mut self, key: usize) {
        self.stints.release(key);
        if self.stints[key].rest != NO_REST {
            self.rests.release(self.stints[key].rest as usize);
        }
    }

    #[inline]
    pub(super) fn stint(&self, key: usize) -> &Stint {
        &self.stints[key]
    }

    /// The size and the key that it was inserted with.
    #[inline]
    pub(super) fn request(&self, stint: &Stint) -> (Cow<'_, Size>, Option<usize>) {
        if stint.rest == NO_REST {
            return (Cow::Owned(size_of(stint.grant)), None);
        }
        let rest = &self.rests[stint.rest as usize];
        (Cow::Borrowed(&rest.size), rest.metered)
    }
}

/// The request that asks for just what was granted, on any model of GPU.
#[inline]
fn size_of(grant: Grant) -> Size {
    let (amount, slot) = (grant.amount(), grant.slot());
    let mut size = Size::new(amount.cpu_milli, amount.memory_mib);
    (size.numa_nodes, size.gpus) = (slot.numa_nodes().count() as u32, slot.gpus().count() as u32);
    size.gpu_milli = amount.gpu_milli.checked_div(size.gpus.into()).unwrap_or(0) as u16;
    size
}
