//! The machines that requests are placed on.

use std::sync::Arc;

use cloud_types::{Mips, OutOfRange, require};
use node_pool::Node;
use power_model::PowerCurve;

/// A machine that requests are placed on.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Host {
    /// What it is called.
    pub name: String,
    /// What it has, before any overcommit.
    pub node: Node,
    /// The speed of one core.
    pub core_speed: Option<Mips>,
    /// What it draws, apart from its GPUs.
    pub power: Option<Arc<dyn PowerCurve>>,
    /// What each of its GPUs draws.
    pub gpu_power: Option<Arc<dyn PowerCurve>>,
}

impl Host {
    /// The memory of a host whose memory is no limit.
    pub const UNLIMITED_MEMORY_MIB: u64 = 1 << 43;

    /// A host whose speed and power are not known.
    pub fn new(name: impl Into<String>, node: Node) -> Self {
        Self {
            name: name.into(),
            node,
            core_speed: None,
            power: None,
            gpu_power: None,
        }
    }

    /// `count` such hosts, named `host-0` onwards.
    pub fn alike(count: usize, node: &Node) -> Vec<Self> {
        let host = |number| Self::new(format!("host-{number}"), node.clone());
        (0..count).map(host).collect()
    }
}

/// How many times over a host's cores and memory may be allocated. GPUs never are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Overcommit {
    cpu: f64,
    memory: f64,
}

impl Overcommit {
    /// Allocates what a host has, and no more.
    pub const NONE: Self = Self {
        cpu: 1.0,
        memory: 1.0,
    };

    /// The ratios for cores and for memory. One below 1 keeps part of each host back.
    ///
    /// # Errors
    ///
    /// Unless each is above 0 and at most 1,000.
    pub fn new(cpu: f64, memory: f64) -> Result<Self, OutOfRange> {
        for (name, ratio) in [("cpu_overcommit", cpu), ("memory_overcommit", memory)] {
            let holds = ratio > 0.0 && ratio <= 1e3;
            require(holds, name, ratio, "above 0 and at most 1000")?;
        }
        Ok(Self { cpu, memory })
    }

    /// What may be allocated of `node`.
    pub fn apply(self, node: &Node) -> Node {
        let times = |amount: u64, ratio: f64| (amount as f64 * ratio).round() as u64;
        let mut node = node.clone();
        node.cpu_milli = times(node.cpu_milli, self.cpu);
        if node.memory_mib != Host::UNLIMITED_MEMORY_MIB {
            node.memory_mib = times(node.memory_mib, self.memory);
        }
        node
    }
}

impl Default for Overcommit {
    fn default() -> Self {
        Self::NONE
    }
}
