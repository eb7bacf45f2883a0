//! Placing where the GPU that is expected to go unused grows least.

use node_pool::{Amount, WHOLE_GPU};

use super::{Event, Offer, Policy};

/// How much a stranded thousandth of a GPU counts, against one that is left over.
const STRANDING: f64 = 0.3;
/// How many more requests a GPU is expected to be offered.
const CHANCES: f64 = 30.0;
const SHARES: usize = WHOLE_GPU as usize + 1;

/// The place where the GPU that is expected to go unused grows least. That has two parts:
///
/// - *Leftover*: what will remain of each GPU, once requests like those seen have filled it.
/// - *Stranding*: free GPU beyond what the host's free cores or memory can feed, at the ratios of
///   the GPU requests seen.
///
/// It learns from the requests that have arrived, afresh each time that their number doubles.
#[derive(Clone, Debug)]
pub struct LeastWaste {
    /// How many requests have asked for each share of a GPU.
    counts: Vec<u64>,
    requests: u64,
    asked: Amount,
    /// For each number of thousandths free on a GPU, how many are expected to stay so.
    leftover: Vec<f64>,
    /// The thousandths of a GPU that a thousandth of a core, and a MiB, can feed.
    feeds: [f64; 2],
}

impl Default for LeastWaste {
    fn default() -> Self {
        Self {
            counts: vec![0; SHARES],
            requests: 0,
            asked: Amount::default(),
            leftover: vec![0.0; SHARES],
            feeds: [f64::INFINITY; 2],
        }
    }
}

impl LeastWaste {
    fn learn(&mut self) {
        let chance = |(share, &count): (usize, &u64)| {
            (count > 0).then(|| (share, CHANCES * count as f64 / self.requests as f64))
        };
        let chances: Vec<_> = self.counts.iter().enumerate().filter_map(chance).collect();
        for free in 0..SHARES {
            let (mut waste, mut weight) = (free as f64, 1.0);
            for &(share, chance) in chances.iter().take_while(|(share, _)| *share <= free) {
                waste += chance * self.leftover[free - share];
                weight += chance;
            }
            self.leftover[free] = waste / weight;
        }
        self.feeds = [self.asked.cpu_milli, self.asked.memory_mib]
            .map(|asked| self.asked.gpu_milli as f64 / asked as f64);
    }

    fn stranded(&self, free: Amount) -> f64 {
        // A resource that nobody asks for feeds any amount: `min` passes over its NaN.
        let fed = (free.gpu_milli as f64)
            .min(free.cpu_milli as f64 * self.feeds[0])
            .min(free.memory_mib as f64 * self.feeds[1]);
        free.gpu_milli as f64 - fed
    }
}

impl Policy for LeastWaste {
    fn score(&self, offer: &Offer<'_>) -> f64 {
        let (free, share) = (offer.host.free_by_gpu(), offer.size.gpu_milli);
        let leftover = |free: u16| self.leftover[usize::from(free)];
        let more_leftover: f64 = (offer.slot.gpus())
            .map(|gpu| leftover(free[gpu] - share) - leftover(free[gpu]))
            .sum();
        let more_stranded = self.stranded(offer.left()) - self.stranded(offer.host.free());
        -(more_leftover + STRANDING * more_stranded)
    }

    fn observe(&mut self, event: Event<'_>) -> bool {
        let Event::Arrived(size) = event else {
            return false;
        };
        if size.gpus == 0 || !(1..=WHOLE_GPU).contains(&size.gpu_milli) {
            return false;
        }
        self.counts[usize::from(size.gpu_milli)] += 1;
        self.requests += 1;
        self.asked += size.amount();
        let has_doubled = self.requests.is_power_of_two();
        if has_doubled {
            self.learn();
        }
        has_doubled
    }
}
