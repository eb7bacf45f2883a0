//! When each node first has room for one need, going by time limits.

use cloud_types::Time;

use super::cluster::Cluster;
use super::need::Need;
use super::selection::NOW;
use super::set::NodeSet;

/// How many sets of the earliest nodes are kept, whatever the size of the cluster.
const PREFIXES: usize = 32;

#[derive(Debug, Default)]
pub(crate) struct Timetable {
    /// [`NOW`] for a node that has room already.
    by_node: Vec<Time>,
    by_time: Vec<(Time, usize)>,
    /// The first 0, `stride`, 2 × `stride` and so on of `by_time`.
    prefixes: Vec<NodeSet>,
    stride: usize,
    /// The version of the cluster that it is true of.
    version: Option<usize>,
}

/// The nodes of one timetable that have room by a time which only moves forward.
#[derive(Debug, Default)]
pub(crate) struct Ready {
    pub(crate) nodes: NodeSet,
    count: usize,
}

impl Ready {
    /// Starts again, with any timetable.
    pub(crate) fn reset(&mut self) {
        self.count = 0;
    }
}

impl Timetable {
    pub(super) fn len(&self) -> usize {
        self.by_node.len()
    }

    /// Adds to `ready` the nodes that have room by `time`, and tells whether there were any more.
    #[inline]
    pub(crate) fn advance(&self, ready: &mut Ready, time: Time) -> bool {
        let is_ready = |at: usize| self.by_time.get(at).is_some_and(|entry| entry.0 <= time);
        let (count, first) = (ready.count, ready.count / self.stride);
        let prefixes = (first + 1..).take_while(|&at| is_ready(at * self.stride - 1));
        if let Some(prefix) = prefixes.last().or((count == 0).then_some(0)) {
            ready.nodes.copy(&self.prefixes[prefix]);
            ready.count = prefix * self.stride;
        }
        while is_ready(ready.count) {
            ready.nodes.insert(self.by_time[ready.count].1);
            ready.count += 1;
        }
        ready.count > count
    }

    pub(super) fn update(&mut self, need: &Need, cluster: &Cluster) {
        let ready = |node| cluster.ready(node, need, NOW);
        match self.version.and_then(|seen| cluster.changes_since(seen)) {
            Some(changed) => changed.iter().for_each(|&node| self.set(node, ready(node))),
            None => self.rebuild((0..cluster.len()).map(ready).collect()),
        }
        self.version = Some(cluster.version());
    }

    fn rebuild(&mut self, by_node: Vec<Time>) {
        self.by_time = by_node.iter().copied().zip(0..).collect();
        self.by_time.sort_unstable();
        self.stride = by_node.len().div_ceil(PREFIXES);
        let mut prefix = NodeSet::empty(by_node.len());
        self.prefixes = vec![prefix.clone()];
        for entries in self.by_time.chunks_exact(self.stride) {
            entries.iter().for_each(|entry| prefix.insert(entry.1));
            self.prefixes.push(prefix.clone());
        }
        self.by_node = by_node;
    }

    fn set(&mut self, node: usize, time: Time) {
        let old = std::mem::replace(&mut self.by_node[node], time);
        if old == time {
            return;
        }
        let from = self.by_time.partition_point(|&entry| entry < (old, node));
        let to = self.by_time.partition_point(|&entry| entry < (time, node));
        // The node changes places with one other in each prefix whose edge it crosses.
        if time > old {
            self.by_time.copy_within(from + 1..to, from);
            self.by_time[to - 1] = (time, node);
            for at in from / self.stride + 1..=(to - 1) / self.stride {
                self.prefixes[at].remove(node);
                self.prefixes[at].insert(self.by_time[at * self.stride - 1].1);
            }
        } else {
            self.by_time.copy_within(to..from, to + 1);
            self.by_time[to] = (time, node);
            for at in to / self.stride + 1..=from / self.stride {
                self.prefixes[at].insert(node);
                self.prefixes[at].remove(self.by_time[at * self.stride].1);
            }
        }
    }
}
