//! What a replay gives.

use cloud_types::{Span, Time};

use crate::{Never, NodeState, Reason, Share};

/// What became of every job and node.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Schedule {
    /// One record for each job, in the workload's order.
    pub jobs: Vec<Record>,
    /// Runs that a node's failure cut short before the job was queued again, each with its job.
    pub lost_runs: Vec<(usize, Run)>,
    /// Each change of a node's state, in order of time. Nodes begin [`Up`](NodeState::Up).
    pub states: Vec<(Time, usize, NodeState)>,
    /// How many passes the main loop made. Those in which nothing could have changed are not made.
    pub main_passes: u64,
    /// The same for backfill.
    pub backfill_passes: u64,
}

/// What became of one job.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Record {
    /// When it first joined the queue, past its begin time, dependencies and throttle.
    pub eligible: Option<Time>,
    /// Its last run, or why it had none.
    pub run: Result<Run, Never>,
    /// How long it waited for each reason. For a job that ran, they add up to its [`wait`](Self::wait).
    pub waits: Vec<(Reason, Span)>,
}

impl Record {
    /// The time from becoming eligible to starting, if it ran.
    pub fn wait(&self) -> Option<Span> {
        Some(self.run.as_ref().ok()?.start - self.eligible?)
    }
}

/// One stay of a job on its nodes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Run {
    /// When it began to run, with all its nodes up.
    pub start: Time,
    /// When it gave them back.
    pub end: Time,
    /// How it ended.
    pub ending: Ending,
    /// The position of its partition in [`Site::partitions`](crate::Site::partitions).
    pub partition: usize,
    /// What it held of each node, in the order of their names.
    pub shares: Vec<Share>,
    /// Whether backfill started it, and not the main loop.
    pub backfilled: bool,
}

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Ending {
    /// It ran for its whole run time.
    Finished,
    /// It was killed at its time limit, or at the end of its reservation.
    TimedOut,
    /// One of its nodes went down.
    NodeFailed,
}

/// A node's state and load from one instant on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct NodeUse {
    /// The instant.
    pub time: Time,
    /// The node's position in [`Site::nodes`](crate::Site::nodes).
    pub node: usize,
    /// Its state.
    pub state: NodeState,
    /// The CPUs of its running jobs.
    pub cpus: u32,
    /// Their GPUs.
    pub gpus: u32,
    /// Their memory, in MiB.
    pub memory: u64,
}

impl Schedule {
    /// Every run with its job's position, lost ones included.
    pub fn runs(&self) -> impl Iterator<Item = (usize, &Run)> {
        let last = self.jobs.iter().enumerate();
        last.filter_map(|(job, record)| Some((job, record.run.as_ref().ok()?)))
            .chain(self.lost_runs.iter().map(|(job, run)| (*job, run)))
    }

    /// Each change of a node's state or load, in order of time. Nodes begin up and empty. Of several
    /// entries for one node at one instant, the last holds.
    pub fn node_use(&self) -> impl Iterator<Item = NodeUse> {
        enum Change<'a> {
            Leave(&'a [Share]),
            State(usize, NodeState),
            Enter(&'a [Share]),
        }
        let lasting = || self.runs().filter(|(_, run)| run.start < run.end);
        let states = self.states.iter();
        let mut changes: Vec<_> = lasting()
            .map(|(_, run)| (run.end, Change::Leave(&run.shares)))
            .chain(states.map(|&(time, node, state)| (time, Change::State(node, state))))
            .chain(lasting().map(|(_, run)| (run.start, Change::Enter(&run.shares))))
            .collect();
        changes.sort_by_key(|&(time, _)| time);

        let mut nodes: Vec<NodeUse> = Vec::new();
        changes.into_iter().flat_map(move |(time, change)| {
            let mut update = |node: usize, apply: &dyn Fn(&mut NodeUse)| {
                nodes.resize(nodes.len().max(node + 1), NodeUse::default());
                let used = &mut nodes[node];
                (used.time, used.node) = (time, node);
                apply(used);
                *used
            };
            match change {
                Change::State(node, state) => vec![update(node, &|used| used.state = state)],
                Change::Enter(shares) => (shares.iter())
                    .map(|share| update(share.node, &|used| used.add(share)))
                    .collect(),
                Change::Leave(shares) => (shares.iter())
                    .map(|share| update(share.node, &|used| used.remove(share)))
                    .collect(),
            }
        })
    }
}

impl NodeUse {
    fn add(&mut self, share: &Share) {
        self.cpus += share.cpus;
        self.gpus += share.gpus;
        self.memory += share.memory;
    }

    fn remove(&mut self, share: &Share) {
        self.cpus -= share.cpus;
        self.gpus -= share.gpus;
        self.memory -= share.memory;
    }
}
