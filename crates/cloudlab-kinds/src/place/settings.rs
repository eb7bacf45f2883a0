//! The keys of a `place` scenario.

use std::path::PathBuf;

use capacity_plan::Objective;
use cloud_types::Span;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use vm_placement_ga::Sample;

use crate::parts::energy::Accounting;
use crate::parts::fleet::FleetKey;
use crate::parts::inventory::InventoryKeys;
use crate::parts::planning::PlanKeys;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Settings {
    /// An export of RVTools, Proxmox or Kubernetes; hosts and VMs as a table, TOML or JSON; or a `.vbp`
    /// or BPPLIB benchmark. Without it, they are generated.
    pub(super) instance: Option<PathBuf>,
    /// A table of hosts, when `instance` is a table of VMs alone.
    pub(super) host_list: Option<PathBuf>,
    /// Columns of those tables that hold further resources, such as `bandwidth`.
    pub(super) resources: Vec<String>,
    /// What to minimise. By default moves for a drain or a growth, and otherwise power, or hosts if
    /// the instance gives no power.
    pub(super) objective: Option<Objective>,
    /// How to place the VMs. The greedy methods are always shown beside it.
    pub(super) method: Method,
    /// The work that the search may do, about a million steps a second. By default 2,000,000 for a
    /// plain packing, or as many as `time_limit` allows.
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
    /// The vCPUs that a host may give out for each core. By default 1, or, for an export that runs
    /// more, the whole number that covers today's hosts and one failure.
    pub(super) cpu_overcommit: Option<f64>,
    /// How many times its memory a host may give out. By default 1.
    pub(super) memory_overcommit: Option<f64>,
    /// The share of each host that stays free, also after a failure. By default 0.
    pub(super) headroom: Option<f64>,
    /// How many hosts of each cluster may fail at once. By default 0.
    pub(super) spare: Option<usize>,
    /// Other numbers of spares for some clusters, each as `CLUSTER=N`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) cluster_spares: Vec<String>,
    /// Whether each cluster keeps the spares that its HA settings in RVTools' vCluster ask for.
    pub(super) spare_from_ha: Option<bool>,
    /// Whether a cluster that cannot keep its spares keeps as many as it can. By default it is refused.
    pub(super) spare_where_possible: Option<bool>,
    /// Hosts to empty and take out of service. In these lists of names, `*` matches any text.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) drain: Vec<String>,
    /// Hosts that are out of service already.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) maintenance: Vec<String>,
    /// VMs that never move.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) pin: Vec<String>,
    /// Anti-affinity groups, each as names of VMs with commas between.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) apart: Vec<String>,
    /// Affinity groups, likewise.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) together: Vec<String>,
    /// Asks how many more VMs of this size fit, such as `4,16GiB`.
    pub(super) grow_vm: Option<String>,
    /// Asks how many more hosts it takes to run this share more VMs, such as 0.3.
    pub(super) grow_by: Option<f64>,
    /// The hosts to add: like the host of this name, or of this size. By default, the commonest.
    pub(super) new_host: Option<String>,
    /// The VMs' measured CPU use, to pack by and to take watts from.
    pub(super) usage: Option<PathBuf>,
    /// The percentile of each VM's use to pack by. By default 95.
    pub(super) percentile: Option<f64>,
    /// What a year's energy comes to.
    pub(super) energy: Option<Accounting>,
    /// How the instance is taken. Its `file` and `host_list` may stand for those above.
    pub(super) inventory: Option<InventoryKeys>,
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

impl Settings {
    /// The `inventory` table, with the files that the keys at the top name.
    pub(super) fn inventory_keys(&self) -> InventoryKeys {
        InventoryKeys {
            file: self.instance.clone(),
            host_list: self.host_list.clone(),
            ..self.inventory.clone().unwrap_or_default()
        }
    }

    /// The keys that ask for more than a packing.
    pub(super) fn plan_keys(&self) -> PlanKeys {
        PlanKeys {
            cpu_overcommit: self.cpu_overcommit,
            memory_overcommit: self.memory_overcommit,
            headroom: self.headroom,
            spare: self.spare,
            cluster_spares: self.cluster_spares.clone(),
            spare_from_ha: self.spare_from_ha.unwrap_or_default(),
            spare_where_possible: self.spare_where_possible.unwrap_or_default(),
            drain: self.drain.clone(),
            maintenance: self.maintenance.clone(),
            pin: self.pin.clone(),
            apart: self.apart.clone(),
            together: self.together.clone(),
            grow_vm: self.grow_vm.clone(),
            grow_by: self.grow_by,
            new_host: self.new_host.clone(),
            usage: self.usage.clone(),
            percentile: self.percentile,
            energy: self.energy.clone(),
        }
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
            cpu_overcommit: None,
            memory_overcommit: None,
            headroom: None,
            spare: None,
            cluster_spares: Vec::new(),
            spare_from_ha: None,
            spare_where_possible: None,
            drain: Vec::new(),
            maintenance: Vec::new(),
            pin: Vec::new(),
            apart: Vec::new(),
            together: Vec::new(),
            grow_vm: None,
            grow_by: None,
            new_host: None,
            usage: None,
            percentile: None,
            energy: None,
            inventory: None,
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
