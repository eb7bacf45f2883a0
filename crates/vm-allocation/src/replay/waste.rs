//! Free room that typical requests cannot use.

use node_pool::Pool;

use crate::allocator::Allocator;
use crate::mix::{GpuClasses, Mix};
use crate::request::Size;

/// Thousandths of a core or GPU that are free but of no use, expected over the typical requests.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Wasted {
    pub(super) cpu_milli: f64,
    pub(super) gpu_milli: f64,
    pub(super) stranded_gpu_milli: f64,
}

/// Keeps [`Wasted`] up to date, looking only at hosts that change.
#[derive(Debug)]
pub(super) struct Waste {
    typical: Vec<(Size, u64)>,
    /// Each typical GPU request, its GPUs alone, and its weight.
    with_gpus: Vec<(Size, Size, u64)>,
    classes: GpuClasses,
    /// The three sums are whole numbers until they are divided by these.
    weights: [f64; 3],
    by_host: Vec<[u128; 3]>,
    total: [u128; 3],
    changes_seen: u64,
}

impl Waste {
    pub(super) fn new(mix: &Mix, allocator: &Allocator) -> Self {
        let (typical, classes, pool) = (mix.typical(), GpuClasses::new(mix), allocator.pool());
        let with_gpus: Vec<_> = (typical.iter().filter(|(size, _)| size.gpus > 0))
            .map(|(size, weight)| {
                let mut gpus = size.clone();
                (gpus.cpu_milli, gpus.memory_mib) = (0, 0);
                (size.clone(), gpus, *weight)
            })
            .collect();
        let weights = [
            typical.iter().map(|size| size.1).sum(),
            classes.weight(),
            with_gpus.iter().map(|size| size.2).sum(),
        ];
        let mut waste = Self {
            weights: weights.map(|weight| weight.max(1) as f64),
            typical,
            with_gpus,
            classes,
            by_host: vec![[0; 3]; pool.len()],
            total: [0; 3],
            changes_seen: allocator.changes().count(),
        };
        (0..pool.len()).for_each(|host| waste.measure(pool, host));
        waste
    }

    pub(super) fn now(&mut self, allocator: &Allocator) -> Wasted {
        let changes = allocator.changes();
        for host in changes.since(std::mem::replace(&mut self.changes_seen, changes.count())) {
            self.measure(allocator.pool(), host);
        }
        let expected = |sum: usize| self.total[sum] as f64 / self.weights[sum];
        Wasted {
            cpu_milli: expected(0),
            gpu_milli: expected(1),
            stranded_gpu_milli: expected(2),
        }
    }

    fn measure(&mut self, pool: &Pool, host: usize) {
        let (free, mut sums) = (pool.free(host), [0; 3]);
        if free.cpu_milli > 0 {
            let unfit = (self.typical.iter()).filter(|(size, _)| !pool.fits(host, size));
            sums[0] = u128::from(free.cpu_milli) * u128::from(unfit.map(|s| s.1).sum::<u64>());
        }
        if free.gpu_milli > 0 {
            let by_gpu = pool.free_by_gpu(host);
            sums[1] = (self.classes.unusable(pool, host, free.cpu_milli, by_gpu)).into();
            let unfed = (self.with_gpus.iter())
                .filter(|(size, gpus, _)| !pool.fits(host, size) && pool.fits(host, gpus));
            sums[2] = u128::from(free.gpu_milli) * u128::from(unfed.map(|s| s.2).sum::<u64>());
        }
        let before = std::mem::replace(&mut self.by_host[host], sums);
        for (sum, total) in self.total.iter_mut().enumerate() {
            *total = *total + sums[sum] - before[sum];
        }
    }
}
