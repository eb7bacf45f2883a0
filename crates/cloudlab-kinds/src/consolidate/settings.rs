//! The keys of a `consolidate` scenario.

use std::path::PathBuf;

use cloud_types::Span;
use cloudlab_core::Policies;
use datacenter_sim::workload::PLANETLAB_VM_TYPES;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::parts::energy::Accounting;
use crate::parts::fleet::FleetKey;
use crate::parts::inventory::InventoryKeys;
use crate::parts::physics::Physics;
use crate::parts::vm_types::VmType;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Settings {
    /// A folder or file of PlanetLab traces, Bitbrains traces or monitoring data, or an inventory.
    /// With neither this nor `inventory`, a workload is generated.
    pub(super) traces: Option<PathBuf>,
    /// The policies to compare: `forecast`, a baseline such as `dvfs` or `today`, or DETECTOR-SELECTOR
    /// such as `lr-mmt`, perhaps followed by a host choice as in `lr-mmt-ff`. From today's placement,
    /// the default list gains `today` and `forecast`.
    pub(super) policies: Policies,
    /// The rules of the simulation.
    pub(super) rules: Rules,
    /// The number of hosts, shared among the fleet's groups in proportion to their counts. By
    /// default those counts; with no fleet, 800 or as many as the VMs need, or 3 for every 4 generated VMs.
    pub(super) hosts: Option<usize>,
    /// Cuts the fleet into subnets of this many consecutive hosts.
    pub(super) hosts_per_subnet: Option<usize>,
    /// The time between the samples of a trace. Samples that have times are averaged over it.
    pub(super) sample_interval: Span,
    /// The time between a policy's decisions. By default the sample interval.
    pub(super) tick_interval: Option<Span>,
    /// The step of the charts and the `timeline` table, which changes no metric.
    pub(super) report_interval: Option<Span>,
    /// The workload, if there are no traces.
    pub(super) generate: Generate,
    /// How hosts and migrations behave under the `physical` rules.
    pub(super) datacenter: Physics,
    /// PUE, price and carbon.
    pub(super) energy: Accounting,
    /// The hosts. By default HP ProLiant ML110 G4 and G5 in equal numbers, or a larger server if
    /// the VMs need one.
    pub(super) fleet: Option<FleetKey>,
    /// The sizes of VMs, given in equal consecutive blocks to PlanetLab's and generated traces, and
    /// in turn to others. What a trace says of its own size overrides them.
    pub(super) vm_types: Vec<VmType>,
    /// Today's hosts, VMs and rules. Every policy starts from its placement, and `traces` gives the load.
    pub(super) inventory: Option<InventoryKeys>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum Rules {
    /// Memory is enforced, an idle VM stays alive and every second is charged.
    Physical,
    /// CloudSim 4.0's numbers, faults included.
    Cloudsim,
}

impl Settings {
    pub(super) fn has_default_policies(&self) -> bool {
        self.policies == Self::default().policies
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            traces: None,
            policies: Policies::of(&["npa", "dvfs", "thr-mmt", "iqr-mmt", "lr-mmt"]),
            rules: Rules::Physical,
            hosts: None,
            hosts_per_subnet: None,
            sample_interval: Span::from_mins(5),
            tick_interval: None,
            report_interval: None,
            generate: Generate::default(),
            datacenter: Physics::default(),
            energy: Accounting::default(),
            fleet: None,
            vm_types: PLANETLAB_VM_TYPES.map(VmType::from).into(),
            inventory: None,
        }
    }
}

/// A synthetic workload, drawn from the seed.
#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "GeneratedTraces")]
pub(super) struct Generate {
    /// The number of VMs alive at any time.
    pub(super) vms: usize,
    /// The shape of their loads.
    pub(super) pattern: LoadPattern,
    /// The time covered, also by an inventory with no traces.
    pub(super) duration: Span,
    /// Makes each VM leave after an exponential time with this mean, and a new one arrive.
    pub(super) mean_lifetime: Option<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum LoadPattern {
    /// A daily wave with noise and bursts, about 17 % on average.
    Daily,
    /// Each sample uniform on 0 to 100 %, as in CloudSim's random workload.
    Uniform,
}

impl Default for Generate {
    fn default() -> Self {
        Self {
            vms: 400,
            pattern: LoadPattern::Daily,
            duration: Span::from_days(1),
            mean_lifetime: None,
        }
    }
}
