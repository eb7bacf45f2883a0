//! Policies that keep a host's NUMA nodes even, so that a VM that needs both still fits.

use node_pool::Amount;

use super::{HostView, Offer, Policy};

/// The baseline of SPANE (arXiv 2504.14946). A request for one NUMA node goes to the host whose
/// NUMA nodes differ most in room, and there to the roomiest that fits. Others go by first fit.
///
/// A NUMA node's room is the lesser of the shares of its cores and its memory that are free.
#[derive(Clone, Copy, Debug, Default)]
pub struct BalanceFit;

/// The host that fits with the least room on all its NUMA nodes together, and there the roomiest
/// NUMA node that fits.
///
/// Room is the lesser of the free cores and the free memory, each as a share of the largest host's.
#[derive(Clone, Copy, Debug, Default)]
pub struct BalancedFit;

fn share_free(host: HostView<'_>, numa: usize) -> f64 {
    let (free, all) = (
        host.free_by_numa()[numa],
        host.node().numa_capacity(numa as u32),
    );
    let share = |free: u64, all: u64| free as f64 / all.max(1) as f64;
    share(free.cpu_milli, all.cpu_milli).min(share(free.memory_mib, all.memory_mib))
}

impl Policy for BalanceFit {
    fn score(&self, offer: &Offer<'_>) -> f64 {
        if offer.slot.numa_nodes().count() > 1 {
            return 0.0;
        }
        let rooms = (0..offer.host.free_by_numa().len()).map(|numa| share_free(offer.host, numa));
        let (least, most) = rooms.fold((1.0, 0.0), |(least, most), room| {
            (room.min(least), room.max(most))
        });
        most - least
    }

    fn tie_break(&self, offer: &Offer<'_>) -> f64 {
        (offer.slot.numa_nodes())
            .map(|numa| share_free(offer.host, numa))
            .sum()
    }
}

/// In whole numbers, so that equal rooms tie.
fn room(free: Amount, largest: Amount) -> u128 {
    let times = |a: u64, b: u64| u128::from(a) * u128::from(b.max(1));
    times(free.cpu_milli, largest.memory_mib).min(times(free.memory_mib, largest.cpu_milli))
}

impl Policy for BalancedFit {
    fn score(&self, offer: &Offer<'_>) -> f64 {
        let (free, largest) = (offer.host.free_by_numa(), offer.host.largest());
        (offer.slot.numa_nodes())
            .map(|numa| room(free[numa], largest) as f64)
            .sum()
    }

    fn rank(&self, host: HostView<'_>) -> Option<u128> {
        let rooms = host.free_by_numa().iter();
        Some(rooms.map(|&free| room(free, host.largest())).sum())
    }
}
