//! What a node has.

use std::sync::Arc;

use crate::amount::{Amount, WHOLE_GPU};
use crate::request::Request;

/// A machine, as it is when empty.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Node {
    /// Thousandths of a core.
    pub cpu_milli: u64,
    /// Memory, in MiB.
    pub memory_mib: u64,
    /// How many NUMA nodes share the cores and memory evenly, from 1 to 64.
    pub numa_nodes: u32,
    /// The model of each GPU, at most 64 of them. A model's name may be empty.
    pub gpus: Vec<Arc<str>>,
}

impl Node {
    /// One NUMA node of so many thousandths of a core and MiB, and no GPU.
    pub const fn new(cpu_milli: u64, memory_mib: u64) -> Self {
        Self {
            cpu_milli,
            memory_mib,
            numa_nodes: 1,
            gpus: Vec::new(),
        }
    }

    /// Divides the cores and memory among `count` NUMA nodes.
    #[must_use]
    pub fn with_numa_nodes(mut self, count: u32) -> Self {
        self.numa_nodes = count;
        self
    }

    /// Adds `count` GPUs of one model.
    #[must_use]
    pub fn with_gpus(mut self, count: usize, model: &str) -> Self {
        self.gpus
            .extend(std::iter::repeat_n(Arc::from(model), count));
        self
    }

    /// All that it has.
    #[inline]
    pub fn capacity(&self) -> Amount {
        let gpu_milli = self.gpus.len() as u64 * u64::from(WHOLE_GPU);
        Amount::new(self.cpu_milli, self.memory_mib, gpu_milli)
    }

    /// The cores and memory of one of its NUMA nodes.
    #[inline]
    pub fn numa_capacity(&self, numa_node: u32) -> Amount {
        self.capacity().part(numa_node, self.numa_nodes.max(1))
    }

    /// How many of its NUMA nodes the request is spread over, if it can fit at all.
    #[inline]
    pub(crate) fn spread(&self, request: &Request) -> Option<u32> {
        let asked = request.numa_nodes.clamp(1, self.numa_nodes);
        let largest = request.amount().part(0, asked);
        let fits_each =
            |part, whole| u128::from(part) * u128::from(self.numa_nodes) <= u128::from(whole);
        match fits_each(largest.cpu_milli, self.cpu_milli)
            && fits_each(largest.memory_mib, self.memory_mib)
        {
            true => Some(asked),
            false => self.least_spread(request.amount(), asked),
        }
    }

    fn least_spread(&self, amount: Amount, from: u32) -> Option<u32> {
        (from..=self.numa_nodes).find(|&count| {
            (0..count).all(|at| self.numa_capacity(at).covers(amount.part(at, count)))
        })
    }
}
