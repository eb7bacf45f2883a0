//! Fragmentation gradient descent.

use super::{HostView, Offer, Policy};
use crate::mix::{GpuClasses, Mix};
use crate::request::Size;

/// Fragmentation gradient descent (Weng et al., USENIX ATC 2023): the place where the GPU that a
/// typical request could not use grows least.
///
/// As in its authors' simulator, it is told the whole workload's mix beforehand, ignores memory,
/// and cuts each score to a whole number from 0 to 100. Where fragmentation would not change, that
/// simulator's rounding error can turn 50 into 49, and so it does here.
#[derive(Clone, Debug)]
pub struct Fgd {
    classes: GpuClasses,
    /// The same classes, commonest first, each with its share.
    shares: Vec<(Size, f64)>,
}

impl Fgd {
    /// For a workload of this mix.
    pub fn new(mix: &Mix) -> Self {
        let typical = mix.by_cores_and_gpus().typical();
        let all = mix.iter().map(|(_, count)| count).sum::<u64>() as f64;
        let kept = typical.iter().map(|class| class.1).sum::<u64>() as f64;
        let share = |(size, count)| (size, (count as f64 / all) / (kept / all));
        Self {
            classes: GpuClasses::new(mix),
            shares: typical.into_iter().map(share).collect(),
        }
    }

    /// The host's fragmentation with so much free, added up in the simulator's order: by class
    /// within each reason for which GPU goes unused, and then by reason.
    fn rounded(&self, host: HostView<'_>, cpu_milli: u64, free: &[u16]) -> f64 {
        let (models, mut by_reason) = (&host.node().gpus, [0.0; 6]);
        let total: f64 = free.iter().copied().map(f64::from).sum();
        for (size, share) in &self.shares {
            let (mut accepted, mut count, mut room) = (0, 0, 0.0);
            for (&free, _) in free.iter().zip(models).filter(|gpu| size.accepts(gpu.1)) {
                accepted += 1;
                if free >= size.gpu_milli {
                    (count, room) = (count + 1, room + f64::from(free));
                }
            }
            let (reason, unused) = match (count >= size.gpus, size.cpu_milli <= cpu_milli) {
                (_, true) if size.gpus == 0 => (3, total),
                (_, false) if size.gpus == 0 => (4, total),
                _ if accepted == 0 => (5, total),
                (false, false) => (0, total),
                (false, true) => (1, total),
                (true, true) => (1, total - room),
                (true, false) => (2, total),
            };
            by_reason[reason] += share * unused;
        }
        by_reason.iter().sum()
    }
}

impl Policy for Fgd {
    fn score(&self, offer: &Offer<'_>) -> f64 {
        let (host, mut left) = (offer.host, [0; 64]);
        let free = host.free_by_gpu();
        (left.iter_mut().zip(offer.left_by_gpu())).for_each(|(left, free)| *left = free);
        let states = [
            (host.free().cpu_milli, free),
            (offer.left().cpu_milli, &left[..free.len()]),
        ];
        let [before, after] =
            states.map(|(cpu, free)| self.classes.unusable(host.pool, host.host, cpu, free));
        let fall = if before == after && before > 0 {
            let [before, after] = states.map(|(cpu, free)| self.rounded(host, cpu, free));
            before - after
        } else {
            (before as f64 - after as f64) / self.classes.weight() as f64
        };
        (100.0 * (1.0 / (1.0 + libm::exp(-fall / 1e3)))).trunc()
    }

    fn tie_break(&self, offer: &Offer<'_>) -> f64 {
        -(offer.slot.gpus().next().unwrap_or(0) as f64)
    }
}
