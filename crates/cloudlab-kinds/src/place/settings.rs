//! The keys of a `place` scenario.

use std::path::PathBuf;

use cloud_types::Span;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use vm_placement_ga::{Objective, Sample};

use crate::parts::fleet::FleetKey;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Settings {
    /// The hosts and VMs as a table, TOML or JSON, or a `.vbp` or BPPLIB benchmark. Without it, they
    /// are generated.
    pub(super) instance: Option<PathBuf>,
    /// A table of hosts, when `instance` is a table of VMs alone.
    pub(super) host_list: Option<PathBuf>,
    /// Columns of those tables that hold further resources, such as `bandwidth`.
    pub(super) resources: Vec<String>,
    /// What to minimise. By default power, or hosts if the instance gives no power.
    pub(super) objective: Option<Objective>,
    /// How to place the VMs. The greedy methods are always shown beside it.
    pub(super) method: Method,
    /// The work that the search may do, about a million steps a second. By default 2,000,000, or
    /// as many as `time_limit` allows.
    pub(super) steps: Option<u64>,
    /// Stops the search by the clock, so that results may differ from run to run.
    pub(super) time_limit: Option<Span>,
    /// Whether a child may have two parents. Turn it off to see what it adds.
    pub(super) crossover: bool,
    /// Whether linear relaxations found the hybrid's population and tighten the bound.
    pub(super) relaxations: bool,
    /// The `placement.csv` to repack from, in place of a `host` for each VM of the instance.
    pub(super) current: Option<PathBuf>,
    /// The most VMs that may leave their current host. By default, all.
    pub(super) max_migrations: Option<usize>,
    /// Random hosts and VMs, in place of an instance.
    pub(super) generate: Option<Generate>,
    /// The hosts, when `instance` has VMs alone or they are generated.
    pub(super) fleet: Option<FleetKey>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(rename = "PlacementMethod")]
pub(super) enum Method {
    /// A genetic algorithm with local search and relaxations, started from the best greedy method.
    Hybrid,
    /// Another name for `hybrid`.
    Genetic,
    /// The textbook genetic algorithm of the reliable-supply paper, with none of those aids.
    PlainGenetic,
    /// First fit decreasing.
    FirstFit,
    /// First fit decreasing, with the most efficient hosts first.
    FirstFitEfficient,
    /// Best fit decreasing.
    BestFit,
    /// Power-aware best fit decreasing.
    LeastCost,
}

impl Method {
    pub(super) fn is_hybrid(self) -> bool {
        matches!(self, Self::Hybrid | Self::Genetic)
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            instance: None,
            host_list: None,
            resources: Vec::new(),
            objective: None,
            method: Method::Genetic,
            steps: None,
            time_limit: None,
            crossover: true,
            relaxations: true,
            current: None,
            max_migrations: None,
            generate: None,
            fleet: None,
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "GeneratedPlacement")]
pub(super) struct Generate {
    /// The kind of problem.
    pub(super) sample: Sample,
    /// The number of VMs. The hosts follow from it.
    pub(super) vms: usize,
}

impl Default for Generate {
    fn default() -> Self {
        Self {
            sample: Sample::Catalogue,
            vms: 200,
        }
    }
}
