//! The policies that FGD was compared with. Scores are whole numbers, as in Kubernetes.

use node_pool::{Amount, WHOLE_GPU};

use super::{Event, HostView, Offer, Policy};
use crate::request::Size;

/// Cores and GPUs as shares of 128 and 8, or of the largest host's where that has more.
fn shares(amount: Amount, host: HostView<'_>) -> [f64; 2] {
    let scale = host.largest().max(Amount::new(128_000, 0, 8_000));
    [
        amount.cpu_milli as f64 / scale.cpu_milli as f64,
        amount.gpu_milli as f64 / scale.gpu_milli as f64,
    ]
}

/// Best fit as FGD's authors define it: the host left with the least cores and GPU, weighed alike.
#[derive(Clone, Copy, Debug, Default)]
pub struct FgdBestFit;

impl Policy for FgdBestFit {
    fn score(&self, offer: &Offer<'_>) -> f64 {
        let [cpu, gpu] = shares(offer.left(), offer.host);
        (100.0 * (1.0 - (0.5 * cpu + 0.5 * gpu))).trunc()
    }
}

/// The host where the dot product of what is free and what is asked, in cores and GPU, is least.
#[derive(Clone, Copy, Debug, Default)]
pub struct DotProduct;

impl Policy for DotProduct {
    fn score(&self, offer: &Offer<'_>) -> f64 {
        let free = shares(offer.host.free(), offer.host);
        let asked = shares(offer.size.amount(), offer.host);
        (100.0 * (1.0 - (free[0] * asked[0] + free[1] * asked[1]) / 2.0)).trunc()
    }
}

/// A GPU that is already shared, else a host whose GPUs are in use, else the host of fewest GPUs.
#[derive(Clone, Copy, Debug, Default)]
pub struct GpuPacking;

impl Policy for GpuPacking {
    fn score(&self, offer: &Offer<'_>) -> f64 {
        let free = offer.host.free_by_gpu();
        match offer.slot.gpus().map(|gpu| free[gpu]).max() {
            None => 0.0,
            Some(_) if free.iter().all(|&free| free == WHOLE_GPU) => 33.0 - free.len() as f64,
            Some(WHOLE_GPU) => 50.0 - f64::from(offer.size.gpus),
            Some(free) => f64::from(100 - free / 100),
        }
    }
}

/// Keeps together the requests that share a GPU, and those of each number of whole GPUs.
#[derive(Clone, Debug, Default)]
pub struct GpuClustering {
    /// For each host, the kind of each request there that uses a GPU.
    kinds: Vec<Vec<u32>>,
}

/// Its number of whole GPUs, which is 0 if it shares.
fn kind(size: &Size) -> Option<u32> {
    (size.gpus > 0).then(|| if size.shares_gpus() { 0 } else { size.gpus })
}

impl Policy for GpuClustering {
    fn score(&self, offer: &Offer<'_>) -> f64 {
        let Some(own) = kind(offer.size) else {
            return 0.0;
        };
        let here = (self.kinds.get(offer.host.index())).map_or(&[][..], Vec::as_slice);
        let company = match here.iter().filter(|&&kind| kind == own).count() {
            _ if here.is_empty() => 25,
            0 => 0,
            alike if alike == here.len() => 75,
            _ => 50,
        };
        let most = offer.host.largest().gpu_milli.max(8_000);
        (company + 25 * (most - offer.host.free().gpu_milli) / most) as f64
    }

    fn observe(&mut self, event: Event<'_>) -> bool {
        match event {
            Event::Placed(host, size) => {
                if self.kinds.len() <= host {
                    self.kinds.resize(host + 1, Vec::new());
                }
                self.kinds[host].extend(kind(size));
            }
            Event::Left(host, size) => {
                let Some(here) = self.kinds.get_mut(host) else {
                    return false;
                };
                if let Some(at) = here.iter().position(|&other| Some(other) == kind(size)) {
                    here.swap_remove(at);
                }
            }
            Event::Arrived(_) | Event::Clock(..) => {}
        }
        false
    }
}
