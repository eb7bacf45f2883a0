//! The places on the hosts as numbered actions, and each as a row of numbers.

use node_pool::{Amount, Pool, Slot, WHOLE_GPU};

use crate::request::Size;

pub(crate) const FEATURES: [&str; 12] = [
    "fits",
    "host_in_use",
    "host_free_cpu",
    "host_free_memory",
    "host_free_gpus",
    "numa_free_cpu",
    "numa_free_memory",
    "gpu_free",
    "request_cpu",
    "request_memory",
    "request_gpus",
    "request_spread",
];

/// An action for each host, NUMA node and GPU, as if every host had as many as any has.
#[derive(Debug)]
pub(crate) struct Actions {
    numa_nodes: usize,
    gpus: usize,
    /// Turns cores, memory and GPUs into shares of the most that any host has.
    scale: [f32; 3],
    /// For each action, the place that the request in hand would take.
    slots: Vec<Option<Slot>>,
}

impl Actions {
    pub(crate) fn new(pool: &Pool) -> Self {
        let (mut numa_nodes, mut gpus, mut most) = (1, 1, Amount::default());
        for node in pool.nodes() {
            numa_nodes = numa_nodes.max(node.numa_nodes as usize);
            gpus = gpus.max(node.gpus.len());
            most = most.max(node.capacity());
        }
        Self {
            numa_nodes,
            gpus,
            scale: numbers(most).map(|most| 1.0 / most.max(1.0)),
            slots: vec![None; pool.len() * numa_nodes * gpus],
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.slots.len()
    }

    /// A place that takes several NUMA nodes or GPUs goes by the first of each.
    pub(crate) fn number(&self, slot: Slot) -> usize {
        let numa = slot.numa_nodes().next().unwrap_or(0);
        (slot.node() * self.numa_nodes + numa) * self.gpus + slot.gpus().next().unwrap_or(0)
    }

    pub(crate) fn slot(&self, action: usize) -> Option<Slot> {
        *self.slots.get(action)?
    }

    /// Finds every place where a request fits. Returns whether there is one.
    pub(crate) fn offer(&mut self, pool: &Pool, size: &Size) -> bool {
        self.slots.fill(None);
        let mut fits = false;
        for host in 0..pool.len() {
            pool.slots(host, size).for_each(|slot| {
                let action = self.number(slot);
                (self.slots[action], fits) = (Some(slot), true);
            });
        }
        fits
    }

    /// Describes the places for the request that was last offered. Both outputs start as zeros.
    pub(crate) fn describe(&self, pool: &Pool, size: &Size, rows: &mut [f32], mask: &mut [bool]) {
        let shares = |amount| {
            let ([cpu, memory, gpus], scale) = (numbers(amount), self.scale);
            // Unlike `min`, this has no NaN to look out for.
            let share = |amount: f32, scale: f32| (amount * scale).clamp(0.0, 1.0);
            [
                share(cpu, scale[0]),
                share(memory, scale[1]),
                share(gpus, scale[2]),
            ]
        };
        let flag = |is: bool| f32::from(u8::from(is));
        let (rows, asked) = (rows.as_chunks_mut().0, shares(size.amount()));
        for host in 0..pool.len() {
            let in_use = flag(pool.free(host) != pool.node(host).capacity());
            let (free, by_gpu) = (shares(pool.free(host)), pool.free_by_gpu(host));
            for (numa, &part) in pool.free_by_numa(host).iter().enumerate() {
                let (part, first) = (shares(part), (host * self.numa_nodes + numa) * self.gpus);
                for gpu in 0..by_gpu.len().max(1) {
                    let slot = self.slots[first + gpu];
                    mask[first + gpu] = slot.is_some();
                    rows[first + gpu] = [
                        flag(slot.is_some()),
                        in_use,
                        free[0],
                        free[1],
                        free[2],
                        part[0],
                        part[1],
                        f32::from(by_gpu.get(gpu).copied().unwrap_or(0)) / f32::from(WHOLE_GPU),
                        asked[0],
                        asked[1],
                        asked[2],
                        flag(slot.is_some_and(|slot| slot.numa_nodes().nth(1).is_some())),
                    ];
                }
            }
        }
    }
}

fn numbers(amount: Amount) -> [f32; 3] {
    [
        amount.cpu_milli as f32,
        amount.memory_mib as f32,
        amount.gpu_milli as f32,
    ]
}
