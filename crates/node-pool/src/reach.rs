//! A summary of many nodes that can tell when none of them fits a request.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::amount::{Amount, WHOLE_GPU};
use crate::pool::Pool;
use crate::request::Request;

/// The most that any one of some nodes offers by each of several measures, or the least that a
/// request needs by them. A node that fits has all that is needed, but the reverse need not hold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Reach {
    /// Rounding keeps their order, and every processor compares four floats at once.
    measures: [f32; 8],
    /// A bit for each model of GPU with room, or that would do.
    models: u64,
}

impl Reach {
    /// That of no node.
    pub(crate) const NONE: Self = Self {
        measures: [f32::NEG_INFINITY; 8],
        models: 0,
    };

    /// One may meet another just if the other's negation may meet its own.
    pub(crate) fn negated(mut self) -> Self {
        self.measures = self.measures.map(|measure| -measure);
        self
    }

    #[inline]
    pub(crate) fn join(&mut self, other: &Self) {
        for (own, other) in self.measures.iter_mut().zip(&other.measures) {
            *own = if *own > *other { *own } else { *other };
        }
        self.models |= other.models;
    }

    #[inline]
    pub(crate) fn may_meet(&self, need: &Self) -> bool {
        let pairs = self.measures.iter().zip(&need.measures);
        let has_model = self.models & need.models != 0;
        pairs.fold(has_model, |meets, (own, needed)| meets & (own >= needed))
    }
}

/// The bit of every available node, and of a request that any model of GPU would do for.
const ANY_MODEL: u64 = 1 << 63;

/// Measures the nodes of one pool, and requests to it.
#[derive(Clone, Debug)]
pub(crate) struct Gauge {
    /// The least and the most that a NUMA node has when empty.
    smallest: Amount,
    largest: Amount,
    most_numa_nodes: u32,
    /// Past 63 models, several share a bit.
    models: BTreeMap<Arc<str>, u64>,
}

impl Gauge {
    pub(crate) fn new(pool: &Pool) -> Self {
        let numa = (pool.nodes()).flat_map(|node| {
            [0, node.numa_nodes - 1].map(|numa_node| node.numa_capacity(numa_node))
        });
        let mut models = BTreeMap::new();
        for model in pool.nodes().flat_map(|node| &node.gpus) {
            let bit = 1 << (models.len() % 63);
            models.entry(Arc::clone(model)).or_insert(bit);
        }
        Self {
            smallest: numa.clone().reduce(Amount::min).unwrap_or_default(),
            largest: numa.reduce(Amount::max).unwrap_or_default(),
            most_numa_nodes: pool.nodes().map(|node| node.numa_nodes).max().unwrap_or(1),
            models,
        }
    }

    pub(crate) fn offer(&self, pool: &Pool, node: usize) -> Reach {
        let mut reach = Reach::NONE;
        if !pool.is_available(node) {
            return reach;
        }
        let gpus = pool.free_by_gpu(node);
        let whole = gpus.iter().filter(|&&free| free == WHOLE_GPU).count() as u32;
        let roomiest = gpus.iter().copied().max().unwrap_or(0);
        for &part in pool.free_by_numa(node) {
            reach.join(&self.measure(pool.free(node), part, whole, roomiest));
        }
        reach.models = ANY_MODEL;
        for (model, _) in (pool.node(node).gpus.iter().zip(gpus)).filter(|(_, free)| **free > 0) {
            reach.models |= self.models[model];
        }
        reach
    }

    pub(crate) fn need(&self, request: &Request) -> Reach {
        let amount = request.amount();
        let asked = request.numa_nodes.clamp(1, self.most_numa_nodes);
        let spread = match self.smallest.covers(amount.part(0, asked)) {
            true => asked,
            false => self.most_numa_nodes,
        };
        let whole = match request.shares_gpus() {
            true => 0,
            false => request.gpus,
        };
        let of_one = request.gpu_milli * u16::from(request.gpus > 0);
        let mut need = self.measure(amount, amount.part(0, spread), whole, of_one);
        need.models = match request.models() {
            models if models.is_empty() || amount.gpu_milli == 0 => ANY_MODEL,
            models => (models.iter().filter_map(|model| self.models.get(&**model)))
                .fold(0, |bits, bit| bits | bit),
        };
        need
    }

    /// The last two measures keep a node that is out of cores and one that is out of memory, or of
    /// GPUs, from looking together like one that has both.
    #[inline]
    fn measure(&self, total: Amount, part: Amount, whole_gpus: u32, of_one_gpu: u16) -> Reach {
        let share = |of: u64, whole: u64| (of.saturating_mul(1 << 16)) / whole.max(1);
        let scarcer = share(part.cpu_milli, self.largest.cpu_milli)
            .min(share(part.memory_mib, self.largest.memory_mib));
        let measures = [
            total.cpu_milli,
            total.memory_mib,
            part.cpu_milli,
            part.memory_mib,
            whole_gpus.into(),
            of_one_gpu.into(),
            scarcer,
            scarcer.min(u64::from(of_one_gpu) << 4),
        ];
        Reach {
            measures: measures.map(|measure| measure as f32),
            models: 0,
        }
    }
}
