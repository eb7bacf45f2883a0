//! What is asked of one node.

use std::sync::Arc;

use crate::amount::{Amount, WHOLE_GPU};

/// What is asked of one node.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Request {
    /// Thousandths of a core.
    pub cpu_milli: u64,
    /// Memory, in MiB.
    pub memory_mib: u64,
    /// How many NUMA nodes it is spread over evenly. On a node that has fewer it takes them all,
    /// and where a part would be larger than a NUMA node it takes as many more as it needs.
    pub numa_nodes: u32,
    /// How many GPUs.
    pub gpus: u32,
    /// Thousandths of each of those GPUs: [`WHOLE_GPU`] unless it shares them.
    pub gpu_milli: u16,
    models: Option<Arc<[Box<str>]>>,
}

impl Request {
    /// So many thousandths of a core and MiB, on one NUMA node, and no GPU.
    pub const fn new(cpu_milli: u64, memory_mib: u64) -> Self {
        Self {
            cpu_milli,
            memory_mib,
            numa_nodes: 1,
            gpus: 0,
            gpu_milli: 0,
            models: None,
        }
    }

    /// Spreads it evenly over `count` NUMA nodes.
    #[must_use]
    pub fn with_numa_nodes(mut self, count: u32) -> Self {
        self.numa_nodes = count;
        self
    }

    /// Asks for `count` whole GPUs.
    #[must_use]
    pub fn with_gpus(mut self, count: u32) -> Self {
        self.gpus = count;
        self.gpu_milli = if count == 0 { 0 } else { WHOLE_GPU };
        self
    }

    /// Asks for so many thousandths of one GPU.
    #[must_use]
    pub fn with_gpu_share(mut self, milli: u16) -> Self {
        self.gpus = u32::from(milli > 0);
        self.gpu_milli = milli;
        self
    }

    /// Accepts only GPUs of these models, named exactly. With none, it accepts any.
    #[must_use]
    pub fn with_models(mut self, models: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let models: Vec<Box<str>> = (models.into_iter())
            .map(|model| model.as_ref().into())
            .collect();
        self.models = (!models.is_empty()).then(|| models.into());
        self
    }

    /// The models that it accepts, or none if it accepts any.
    #[inline]
    pub fn models(&self) -> &[Box<str>] {
        self.models.as_deref().unwrap_or_default()
    }

    /// Whether it accepts a GPU of this model.
    #[inline]
    pub fn accepts(&self, model: &str) -> bool {
        (self.models.as_ref()).is_none_or(|models| models.iter().any(|own| **own == *model))
    }

    /// Whether it takes only part of each of its GPUs.
    #[inline]
    pub fn shares_gpus(&self) -> bool {
        self.gpus > 0 && self.gpu_milli < WHOLE_GPU
    }

    /// All that it takes.
    #[inline]
    pub fn amount(&self) -> Amount {
        let gpu_milli = u64::from(self.gpus) * u64::from(self.gpu_milli);
        Amount::new(self.cpu_milli, self.memory_mib, gpu_milli)
    }
}
