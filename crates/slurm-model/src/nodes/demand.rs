//! A job's shape in one partition, with the defaults filled in.

use super::cluster::Cluster;
use super::need::Need;
use super::set::NodeSet;
use crate::{Memory, Partition, Selection, Shape, Unit};

#[derive(Clone, Debug)]
pub(crate) struct Demand {
    pub(crate) need: Need,
    /// The same as far as its own nodes go. All jobs that fill theirs share one, and so an index.
    pub(crate) indexed_need: Need,
    /// The nodes of its partition that would do if they were empty.
    pub(crate) nodes: NodeSet,
    /// The CPUs that it uses in all.
    pub(crate) cpus: u64,
    /// How many nodes it asked for, which is 1 if it left that open, and the most that it may have.
    pub(crate) min_nodes: usize,
    pub(crate) max_nodes: usize,
    /// How many nodes it takes at the very least.
    pub(crate) fewest_nodes: usize,
    /// Whether any `min_nodes` nodes with room will do.
    pub(crate) is_even: bool,
    /// What every node with room counts for when nodes are compared, if that is not its free CPUs
    /// or is the same on all.
    pub(crate) fixed_offer: Option<u32>,
    /// The lowest and highest weights of its nodes.
    pub(crate) lightest: u32,
    pub(crate) heaviest: u32,
    pub(crate) least_loaded: bool,
    /// Whether it names its nodes.
    pub(crate) is_pinned: bool,
}

impl Demand {
    /// `None` if the cluster has no such GPU.
    pub(crate) fn new(
        shape: &Shape,
        (index, partition): (usize, &Partition),
        members: &NodeSet,
        selection: &Selection,
        cluster: &Cluster,
    ) -> Option<Self> {
        let cpus_per_task = shape.cpus_per_task.max(1);
        let per_node = shape.tasks_per_node.filter(|&tasks| tasks > 0);
        let count = (shape.nodes.filter(|&nodes| nodes > 0))
            .or(per_node.map(|tasks| shape.tasks.div_ceil(tasks).max(1)));
        let tasks = shape.tasks.max(count.unwrap_or(1));
        let least_tasks = match count {
            Some(1) => tasks,
            Some(count) => per_node.map_or(1, |each| each.max(tasks.div_ceil(count))),
            None => 1,
        };
        let gpus = shape.gpus.as_ref().filter(|gpus| gpus.count > 0);
        let model = match gpus.and_then(|gpus| gpus.model.as_ref()) {
            Some(model) => Some(cluster.models.iter().position(|own| own == model)?),
            None => None,
        };
        let whole = shape.exclusive || partition.exclusive || selection.unit == Unit::Node;
        let asked = (shape.memory.or(partition.default_memory)).or(selection.default_memory);
        let need = Need {
            cpus: least_tasks.saturating_mul(cpus_per_task),
            cpus_per_task,
            memory: match selection.memory {
                true => asked.or(Some(Memory::PerNode(0))),
                false => shape.memory,
            },
            gpus: gpus.map_or(0, |gpus| gpus.count),
            model,
            whole,
            partition_cap: partition.max_cpus_per_node.map(|most| (index, most)),
        };

        let mut nodes = allowed(shape, members, cluster);
        let (mut roomiest, mut tightest, mut fills_nodes) = (1, u32::MAX, true);
        nodes.retain(|node| {
            let size = &cluster.sizes[node];
            let offer = need.offer(size, &size.room(), 0);
            fills_nodes &= offer == 0 || whole || need.cpus == size.cpus;
            if offer > 0 {
                (roomiest, tightest) = (roomiest.max(offer), tightest.min(offer));
            }
            offer > 0
        });
        let cpus = u64::from(tasks) * u64::from(cpus_per_task);
        let min_nodes = count.unwrap_or(partition.min_nodes.clamp(1, tasks)) as usize;
        let fewest_nodes = min_nodes.max(cpus.div_ceil(roomiest.into()) as usize);
        let most_nodes = tasks.min(partition.max_nodes.unwrap_or(u32::MAX)) as usize;
        let counts_own_cpus = !whole && (per_node.is_some() || need.gpus > 0 && count == Some(1));
        let need = Need {
            memory: need.memory.filter(|_| selection.memory || whole),
            ..need
        };
        let weights = || nodes.iter().map(|node| cluster.weights[node]);
        Some(Self {
            need,
            indexed_need: if fills_nodes { Need::EMPTY } else { need },
            lightest: weights().min().unwrap_or(0),
            heaviest: weights().max().unwrap_or(0),
            nodes,
            cpus,
            min_nodes,
            max_nodes: count.map_or(most_nodes.max(fewest_nodes), |count| count as usize),
            fewest_nodes,
            is_even: u64::from(need.cpus) * min_nodes as u64 >= cpus,
            fixed_offer: match counts_own_cpus {
                true => Some(need.cpus),
                false => Some(roomiest).filter(|_| fills_nodes && tightest == roomiest),
            },
            least_loaded: selection.least_loaded || partition.least_loaded,
            is_pinned: !shape.only_nodes.is_empty(),
        })
    }
}

/// The members that have the features, and that the job neither excludes nor leaves off its list.
fn allowed(shape: &Shape, members: &NodeSet, cluster: &Cluster) -> NodeSet {
    let named = |names: &[String]| {
        let known = names.iter().filter_map(|name| cluster.find(name));
        NodeSet::of(cluster.len(), known)
    };
    let mut nodes = members.clone();
    nodes.subtract(&named(&shape.excluded_nodes));
    if !shape.only_nodes.is_empty() {
        nodes.keep(&named(&shape.only_nodes));
    }
    if !shape.features.is_empty() {
        nodes.retain(|node| {
            let has = |feature| cluster.nodes[node].features.contains(feature);
            shape.features.iter().any(|all| all.iter().all(has))
        });
    }
    nodes
}
