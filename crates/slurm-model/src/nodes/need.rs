//! What a job needs of one node, and how much of a node that gets it.

use crate::{Memory, Node, Unit};

/// The least that a job needs of each of its nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Need {
    pub(crate) cpus: u32,
    pub(crate) cpus_per_task: u32,
    /// `None` where memory is not shared out.
    pub(crate) memory: Option<Memory>,
    pub(crate) gpus: u32,
    /// The position of the GPUs' model among the cluster's, or `None` for any.
    pub(crate) model: Option<usize>,
    /// Whether it takes the node whole.
    pub(crate) whole: bool,
    /// Its partition, if that has a `MaxCPUsPerNode`, and the value.
    pub(crate) partition_cap: Option<(usize, u32)>,
}

/// A node when empty.
#[derive(Clone, Debug)]
pub(crate) struct Size {
    pub(crate) cpus: u32,
    /// CPUs are given out in multiples of this.
    pub(crate) unit: u32,
    pub(crate) memory: u64,
    /// A bit for each GPU.
    pub(crate) gpus: u64,
    /// The same for each of the cluster's models.
    pub(crate) gpus_by_model: Vec<u64>,
}

/// What is free on a node at some time.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Room {
    pub(crate) cpus: u32,
    pub(crate) memory: u64,
    /// A bit for each GPU.
    pub(crate) gpus: u64,
}

/// A node, and a number of its CPUs.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pick {
    pub(crate) node: usize,
    pub(crate) cpus: u32,
}

impl Room {
    pub(crate) fn take(&mut self, part: &Self) {
        self.cpus -= part.cpus;
        self.memory -= part.memory;
        self.gpus &= !part.gpus;
    }

    pub(crate) fn give(&mut self, part: &Self) {
        self.cpus += part.cpus;
        self.memory += part.memory;
        self.gpus |= part.gpus;
    }
}

impl Size {
    pub(crate) fn new(node: &Node, unit: Unit, models: &[String]) -> Self {
        let (mut gpus, mut gpus_by_model) = (0_u64, vec![0; models.len()]);
        for group in &node.gpus {
            let first = gpus.count_ones();
            let bits: u64 = (first..first + group.count).map(|gpu| 1 << gpu).sum();
            gpus |= bits;
            if let Some(model) =
                (models.iter()).position(|model| Some(model) == group.model.as_ref())
            {
                gpus_by_model[model] |= bits;
            }
        }
        let unit = match unit {
            Unit::Cpu | Unit::Node => 1,
            Unit::Core => node.cpus_per_core,
            Unit::Socket => node.cpus / node.sockets.max(1),
        };
        Self {
            cpus: node.cpus,
            // CPUs that do not divide evenly are given out one by one.
            unit: if node.cpus.is_multiple_of(unit) {
                unit
            } else {
                1
            },
            memory: node.memory,
            gpus,
            gpus_by_model,
        }
    }

    pub(crate) fn room(&self) -> Room {
        Room {
            cpus: self.cpus,
            memory: self.memory,
            gpus: self.gpus,
        }
    }

    /// The CPUs that are allocated to a job that uses `cpus`.
    #[inline]
    pub(crate) fn round_up(&self, cpus: u32) -> u32 {
        match self.unit {
            1 => cpus,
            unit => cpus.div_ceil(unit).saturating_mul(unit).min(self.cpus),
        }
    }
}

impl Need {
    /// An empty node, whatever its size.
    pub(crate) const EMPTY: Self = Self {
        cpus: 1,
        cpus_per_task: 1,
        memory: None,
        gpus: 0,
        model: None,
        whole: true,
        partition_cap: None,
    };

    /// How many CPUs the job could use of this room, or 0 if it does not fit.
    #[inline]
    pub(crate) fn offer(&self, size: &Size, room: &Room, held_by_partition: u32) -> u32 {
        if room.cpus < self.cpus || self.whole && room.cpus < size.cpus {
            return 0;
        }
        if self.gpus > 0 {
            let of_model = (self.model).map_or(size.gpus, |model| size.gpus_by_model[model]);
            if (room.gpus & of_model).count_ones() < self.gpus {
                return 0;
            }
        }
        let mut cpus = room.cpus;
        match self.memory {
            Some(Memory::PerCpu(each)) if each.saturating_mul(cpus.into()) > room.memory => {
                cpus = (room.memory / each) as u32 / size.unit * size.unit;
            }
            Some(Memory::PerCpu(_)) | None => {}
            Some(_) if self.memory(size, cpus) > room.memory => return 0,
            Some(_) => {}
        }
        if let Some((_, most)) = self.partition_cap {
            let left = most.saturating_sub(held_by_partition);
            if self.whole && left < size.cpus {
                return 0;
            }
            cpus = cpus.min(left / size.unit * size.unit);
        }
        if self.cpus_per_task > 1 {
            cpus -= cpus % self.cpus_per_task;
        }
        if cpus < self.cpus { 0 } else { cpus }
    }

    /// The memory that goes with an allocation of `cpus`.
    #[inline]
    pub(crate) fn memory(&self, size: &Size, cpus: u32) -> u64 {
        match self.memory {
            None => 0,
            Some(Memory::PerNode(0)) => size.memory,
            Some(Memory::PerNode(memory)) => memory,
            Some(Memory::PerCpu(each)) => each.saturating_mul(cpus.into()).min(size.memory),
            Some(Memory::PerGpu(each)) => each.saturating_mul(self.gpus.into()),
        }
    }
}
