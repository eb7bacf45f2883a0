//! First, best and worst fit.

use node_pool::Fit;

use super::{HostView, Offer, Policy};

/// The earliest host that fits.
#[derive(Clone, Copy, Debug, Default)]
pub struct FirstFit;

/// The host that fits with the least GPU free, then the fewest cores, then the least memory.
#[derive(Clone, Copy, Debug, Default)]
pub struct BestFit;

/// The host that fits with the most GPU free, then the most cores, then the most memory.
#[derive(Clone, Copy, Debug, Default)]
pub struct WorstFit;

/// The cores that are free on the NUMA nodes of the offer.
fn free_cores(offer: &Offer<'_>) -> f64 {
    let free = offer.host.free_by_numa();
    (offer.slot.numa_nodes())
        .map(|numa| free[numa].cpu_milli as f64)
        .sum()
}

impl Policy for FirstFit {
    fn score(&self, offer: &Offer<'_>) -> f64 {
        -(offer.slot.gpus().next().unwrap_or(0) as f64)
    }

    fn rank(&self, host: HostView<'_>) -> Option<u128> {
        Some(Fit::First.key(host.pool, host.host))
    }
}

impl Policy for BestFit {
    fn score(&self, offer: &Offer<'_>) -> f64 {
        -free_cores(offer)
    }

    fn rank(&self, host: HostView<'_>) -> Option<u128> {
        Some(Fit::Best.key(host.pool, host.host))
    }
}

impl Policy for WorstFit {
    fn score(&self, offer: &Offer<'_>) -> f64 {
        free_cores(offer)
    }

    fn tie_break(&self, offer: &Offer<'_>) -> f64 {
        let free = offer.host.free_by_gpu();
        offer.slot.gpus().map(|gpu| f64::from(free[gpu])).sum()
    }

    fn rank(&self, host: HostView<'_>) -> Option<u128> {
        Some(Fit::Worst.key(host.pool, host.host))
    }
}
