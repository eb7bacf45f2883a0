//! The whole site over time.

use cloud_types::{Span, Time, Watts};

use crate::{NodeState, NodeUse, Record, Schedule, Site};

/// The whole site from one instant until the next.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Totals {
    /// The instant.
    pub time: Time,
    /// The CPUs of running jobs.
    pub cpus: u64,
    /// Their GPUs.
    pub gpus: u64,
    /// Their memory, in MiB.
    pub memory: u64,
    /// How many jobs are eligible and not running.
    pub waiting: u64,
    /// How many nodes have a running job.
    pub busy_nodes: u64,
    /// How many are down or drained.
    pub down_nodes: u64,
    /// How many are powered down.
    pub off_nodes: u64,
    /// The draw of the nodes that have a [`power`](crate::Node::power). One that is down is off.
    pub power: Watts,
}

impl Schedule {
    /// The totals at each instant at which they change. Before the first, every node is up and idle.
    ///
    /// # Panics
    ///
    /// If the schedule is not of this site.
    pub fn totals(&self, site: &Site) -> Vec<Totals> {
        let mut queue: Vec<(Time, i64)> = self.jobs.iter().filter_map(stay).flatten().collect();
        queue.sort_unstable_by_key(|&(time, change)| (time, -change));
        let (mut queue, mut uses) = (queue.into_iter().peekable(), self.node_use().peekable());

        // Milliwatts, so that the sum does not drift.
        let measures = |used: &NodeUse| {
            let node = &site.nodes[used.node];
            let watts = node.power.as_ref().map_or(0.0, |power| match used.state {
                NodeState::Down | NodeState::PoweredDown => power.off.0,
                _ => power.draw(f64::from(used.cpus) / f64::from(node.cpus), used.gpus),
            });
            [
                used.cpus.into(),
                used.gpus.into(),
                used.memory,
                (used.cpus > 0).into(),
                matches!(used.state, NodeState::Down | NodeState::Drained).into(),
                (used.state == NodeState::PoweredDown).into(),
                (watts * 1e3).round() as u64,
            ]
        };
        let (mut nodes, mut sums) = (vec![[0; 7]; site.nodes.len()], [0_u64; 7]);
        let mut apply = |used: &NodeUse, sums: &mut [u64; 7]| {
            let new = measures(used);
            let old = std::mem::replace(&mut nodes[used.node], new);
            (0..7).for_each(|at| sums[at] = sums[at].wrapping_add(new[at]).wrapping_sub(old[at]));
        };
        for node in 0..site.nodes.len() {
            apply(
                &NodeUse {
                    node,
                    ..NodeUse::default()
                },
                &mut sums,
            );
        }

        let (mut all, mut waiting) = (Vec::new(), 0_u64);
        loop {
            let next = uses.peek().map(|used| used.time).into_iter();
            let Some(time) = next.chain(queue.peek().map(|change| change.0)).min() else {
                return all;
            };
            while let Some(used) = uses.next_if(|used| used.time == time) {
                apply(&used, &mut sums);
            }
            while let Some((_, change)) = queue.next_if(|change| change.0 == time) {
                waiting = waiting.saturating_add_signed(change);
            }
            let [
                cpus,
                gpus,
                memory,
                busy_nodes,
                down_nodes,
                off_nodes,
                milliwatts,
            ] = sums;
            all.push(Totals {
                time,
                cpus,
                gpus,
                memory,
                waiting,
                busy_nodes,
                down_nodes,
                off_nodes,
                power: Watts(milliwatts as f64 / 1e3),
            });
        }
    }
}

/// When a job joined the queue and when it left.
fn stay(record: &Record) -> Option<[(Time, i64); 2]> {
    let waited: Span = record.waits.iter().map(|&(_, span)| span).sum();
    Some([(record.eligible?, 1), (record.eligible? + waited, -1)])
}
