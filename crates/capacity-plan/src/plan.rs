//! What the planner gives.

/// Where the VMs end, which hosts stay on, and the moves that lead there.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Plan {
    /// The host of each VM at the end. Only a daemon whose host goes off has none.
    pub placement: Vec<Option<usize>>,
    /// Whether each host is on at the end. An empty host is off, unless it is a standby or
    /// [stays on](crate::Host::stays_on).
    pub is_on: Vec<bool>,
    /// The moves, in an order in which each has room. Hosts are switched on before the first. After
    /// the last, new VMs start and hosts go off.
    pub moves: Vec<Move>,
    /// For each VM of a cluster with spares, where it restarts if its own host alone fails.
    pub restarts: Vec<Option<usize>>,
    /// The figures of each cluster.
    pub clusters: Vec<ClusterPlan>,
}

/// One VM going from one host to another.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Move {
    /// Its place in the order, from 1. VMs that must share a host move in one step.
    pub step: usize,
    /// The VM.
    pub vm: usize,
    /// The host that it leaves.
    pub from: usize,
    /// The host that it goes to.
    pub to: usize,
    /// Whether it only makes way, and moves again later.
    pub is_temporary: bool,
}

/// The figures of a plan for one cluster.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ClusterPlan {
    /// The cluster.
    pub name: String,
    /// The hosts that are on at the end, standbys included.
    pub hosts_on: usize,
    /// The VMs that end elsewhere.
    pub migrations: usize,
    /// What was minimised: watts, hosts or migrations.
    pub cost: f64,
    /// No plan that satisfies the rules costs less. It takes no account of a limit on migrations.
    pub lower_bound: f64,
}

impl Plan {
    /// The hosts that are on at the end, standbys included.
    pub fn hosts_on(&self) -> usize {
        self.clusters.iter().map(|cluster| cluster.hosts_on).sum()
    }

    /// The VMs that end elsewhere.
    pub fn migrations(&self) -> usize {
        self.clusters.iter().map(|cluster| cluster.migrations).sum()
    }

    /// What was minimised: watts, hosts or migrations.
    pub fn cost(&self) -> f64 {
        self.clusters.iter().map(|cluster| cluster.cost).sum()
    }

    /// No plan that satisfies the rules costs less.
    pub fn lower_bound(&self) -> f64 {
        (self.clusters.iter().map(|cluster| cluster.lower_bound)).sum()
    }
}
