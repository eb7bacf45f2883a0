//! How full the hosts are, now and over time.

use cloud_types::Span;
use node_pool::{Amount, Grant, Pool, WHOLE_GPU};

use super::results::Summary;
use super::waste::{Waste, Wasted};
use crate::allocator::Allocator;
use crate::host::Host;
use crate::mix::Mix;

/// How full the hosts are, now and over time.
#[derive(Debug)]
pub(super) struct Occupancy {
    capacity: Amount,
    pub(super) allocated: Amount,
    /// How many requests each host holds.
    guests: Vec<u32>,
    pub(super) hosts_used: usize,
    cpu_milli_of_hosts_used: u64,
    waste: Option<Waste>,
    /// Each level times the seconds for which it held.
    areas: Levels,
    peak_allocated: Amount,
    peak_hosts_used: usize,
}

/// Levels, added up with a weight each.
#[derive(Clone, Copy, Debug, Default)]
struct Levels {
    weight: f64,
    /// Cores, memory and GPUs.
    allocated: [f64; 3],
    free: [f64; 3],
    hosts_used: f64,
    cpu_milli_of_hosts_used: f64,
    wasted: Wasted,
}

fn numbers(amount: Amount) -> [f64; 3] {
    [amount.cpu_milli, amount.memory_mib, amount.gpu_milli].map(|amount| amount as f64)
}

fn ratio(part: f64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| part / whole)
}

impl Occupancy {
    pub(super) fn new(allocator: &Allocator, mix: Option<&Mix>) -> Self {
        let pool = allocator.pool();
        Self {
            capacity: pool.nodes().map(|node| node.capacity()).sum(),
            allocated: Amount::default(),
            guests: vec![0; pool.len()],
            hosts_used: 0,
            cpu_milli_of_hosts_used: 0,
            waste: mix.map(|mix| Waste::new(mix, allocator)),
            areas: Levels::default(),
            peak_allocated: Amount::default(),
            peak_hosts_used: 0,
        }
    }

    pub(super) fn add(&mut self, pool: &Pool, grant: Grant) {
        self.allocated += grant.amount();
        self.guests[grant.node()] += 1;
        if self.guests[grant.node()] == 1 {
            self.hosts_used += 1;
            self.cpu_milli_of_hosts_used += pool.node(grant.node()).cpu_milli;
        }
    }

    pub(super) fn remove(&mut self, pool: &Pool, grant: Grant) {
        self.allocated -= grant.amount();
        self.guests[grant.node()] -= 1;
        if self.guests[grant.node()] == 0 {
            self.hosts_used -= 1;
            self.cpu_milli_of_hosts_used -= pool.node(grant.node()).cpu_milli;
        }
    }

    /// Counts the present state towards the peaks.
    pub(super) fn note_peaks(&mut self) {
        self.peak_allocated = self.peak_allocated.max(self.allocated);
        self.peak_hosts_used = self.peak_hosts_used.max(self.hosts_used);
    }

    /// Counts the present state as having held for `span`.
    pub(super) fn hold(&mut self, allocator: &Allocator, span: Span) {
        self.note_peaks();
        self.areas = self.added_to(self.areas, allocator, span.as_secs_f64());
    }

    pub(super) fn gpu_fragmentation(&mut self, allocator: &Allocator) -> Option<f64> {
        let free = (self.capacity - self.allocated).gpu_milli as f64;
        ratio(self.waste.as_mut()?.now(allocator).gpu_milli, free)
    }

    fn added_to(&mut self, mut sums: Levels, allocator: &Allocator, weight: f64) -> Levels {
        let (allocated, free) = (
            numbers(self.allocated),
            numbers(self.capacity - self.allocated),
        );
        sums.weight += weight;
        for resource in 0..3 {
            sums.allocated[resource] += weight * allocated[resource];
            sums.free[resource] += weight * free[resource];
        }
        sums.hosts_used += weight * self.hosts_used as f64;
        sums.cpu_milli_of_hosts_used += weight * self.cpu_milli_of_hosts_used as f64;
        if let Some(waste) = &mut self.waste {
            let wasted = waste.now(allocator);
            sums.wasted.cpu_milli += weight * wasted.cpu_milli;
            sums.wasted.gpu_milli += weight * wasted.gpu_milli;
            sums.wasted.stranded_gpu_milli += weight * wasted.stranded_gpu_milli;
        }
        sums
    }

    pub(super) fn summarise(&mut self, allocator: &Allocator, summary: &mut Summary) {
        let sums = match self.areas.weight > 0.0 {
            true => self.areas,
            false => self.added_to(Levels::default(), allocator, 1.0),
        };
        let share = |of: usize| ratio(sums.allocated[of], sums.allocated[of] + sums.free[of]);
        summary.capacity = self.capacity;
        summary.allocated = self.allocated;
        summary.peak_allocated = self.peak_allocated.max(self.allocated);
        summary.gpu_allocation = ratio(numbers(self.allocated)[2], numbers(self.capacity)[2]);
        summary.mean_cpu_allocation = share(0);
        let is_limited = self.capacity.memory_mib < Host::UNLIMITED_MEMORY_MIB;
        summary.mean_memory_allocation = share(1).filter(|_| is_limited);
        summary.mean_gpu_allocation = share(2);
        summary.mean_hosts_used = sums.hosts_used / sums.weight;
        summary.peak_hosts_used = self.peak_hosts_used.max(self.hosts_used);
        summary.packing_density = ratio(sums.allocated[0], sums.cpu_milli_of_hosts_used);
        if self.waste.is_some() {
            let stranded = sums.wasted.stranded_gpu_milli / sums.weight / f64::from(WHOLE_GPU);
            summary.cpu_fragmentation = ratio(sums.wasted.cpu_milli, sums.free[0]);
            summary.gpu_fragmentation = ratio(sums.wasted.gpu_milli, sums.free[2]);
            summary.stranded_gpus = (self.capacity.gpu_milli > 0).then_some(stranded);
        }
    }
}
