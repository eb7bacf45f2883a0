//! Fragmentation gradient descent.

use super::{Offer, Policy};
use crate::mix::{GpuClasses, Mix};

/// Fragmentation gradient descent (Weng et al., USENIX ATC 2023): the place where the GPU that a
/// typical request could not use grows least.
///
/// As in its authors' simulator, it is told the whole workload's mix beforehand, ignores memory,
/// and cuts each score to a whole number from 0 to 100.
#[derive(Clone, Debug)]
pub struct Fgd(GpuClasses);

impl Fgd {
    /// For a workload of this mix.
    pub fn new(mix: &Mix) -> Self {
        Self(GpuClasses::new(mix))
    }
}

impl Policy for Fgd {
    fn score(&self, offer: &Offer<'_>) -> f64 {
        let (host, mut left) = (offer.host, [0; 64]);
        let free = host.free_by_gpu();
        (left.iter_mut().zip(offer.left_by_gpu())).for_each(|(left, free)| *left = free);
        let unusable = |cpu_milli, free| self.0.unusable(host.pool, host.host, cpu_milli, free);
        let before = unusable(host.free().cpu_milli, free);
        let after = unusable(offer.left().cpu_milli, &left[..free.len()]);
        let fall = (before as f64 - after as f64) / self.0.weight() as f64;
        (100.0 * (1.0 / (1.0 + libm::exp(-fall / 1e3)))).trunc()
    }

    fn tie_break(&self, offer: &Offer<'_>) -> f64 {
        -(offer.slot.gpus().next().unwrap_or(0) as f64)
    }
}
