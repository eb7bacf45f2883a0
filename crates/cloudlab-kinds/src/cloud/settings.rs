//! The keys of a `cloud` scenario.

use std::path::PathBuf;

use cloud_types::{Span, Watts};
use cloudlab_core::Policies;
use failure_model::Cause;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use whole_cloud::{JobDemand, LeaseDemand};

use crate::parts::energy::Accounting;
use crate::parts::fleet::{FleetKey, HostGroup};
use crate::parts::outages::SystemName;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Settings {
    /// The variants to compare. Each is `full`, `plain`, `plain-LAYER`, `no-MECHANISM`, or a lease admission or
    /// preemption policy, host ranking, queue order or balancing policy that replaces the usual
    /// one. Join several with `+`. By default `full`, and each layer plain in turn.
    pub(super) policies: Option<Policies>,
    /// Compares `full` with each mechanism removed in turn, in place of `policies`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) ablate: bool,
    /// Whether each job belongs to one lease, waits in its queue and runs only on its VMs. By
    /// default all leased VMs serve one queue.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) jobs_belong_to_leases: bool,
    /// What a lease gets back for the time that an outage stopped its VMs, as a multiple of the price
    /// of that time, and at most all that it paid. By default nothing.
    pub(super) downtime_refund: Option<f64>,
    /// The time simulated. By default 3 d, or as long as the files' leases and jobs need.
    pub(super) duration: Option<Span>,
    /// The number of hosts, shared among the classes in proportion to their counts.
    pub(super) hosts: Option<u32>,
    /// The backups of each VM. They take slots, so fewer VMs are on offer.
    pub(super) backups: u32,
    /// An LWF file of leases, in place of `leases`. Its site is not used.
    pub(super) workload: Option<PathBuf>,
    /// A job log, in place of `jobs`: SWF, the output of `sacct --parsable2`, or a CSV job list.
    pub(super) trace: Option<PathBuf>,
    /// Outages to replay, in any layout that `failures` reads.
    pub(super) failure_log: Option<PathBuf>,
    /// Which system to read, from a failure log of several.
    pub(super) system: Option<SystemName>,
    /// The random leases.
    pub(super) leases: LeaseDemand,
    /// The random jobs.
    pub(super) jobs: JobDemand,
    /// How classes are priced and ranked for economy leases.
    pub(super) offers: Offers,
    /// How hard VMs are packed.
    pub(super) supply: Supply,
    /// How hosts, backups and shared cores behave.
    pub(super) datacenter: Datacenter,
    /// PUE, price and carbon. Here a kilowatt-hour costs 0.15 and emits 300 g by default.
    pub(super) energy: Accounting,
    /// The ways in which hosts fail, beside those in the log. With neither, hosts fail as the
    /// Los Alamos machines did; an empty list means never.
    pub(super) failures: Option<Vec<Cause>>,
    /// The hosts. Each group is a class, whose slots are let as VMs. By default three classes.
    pub(super) fleet: Option<FleetKey>,
    /// An earlier spelling of `fleet`.
    #[schemars(extend("deprecated" = true))]
    pub(super) classes: Option<Vec<HostGroup>>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            policies: None,
            ablate: false,
            jobs_belong_to_leases: false,
            downtime_refund: None,
            duration: None,
            hosts: None,
            backups: 1,
            workload: None,
            trace: None,
            failure_log: None,
            system: None,
            leases: LeaseDemand::default(),
            jobs: JobDemand::default(),
            offers: Offers::default(),
            supply: Supply::default(),
            datacenter: Datacenter::default(),
            energy: Accounting::default(),
            failures: None,
            fleet: None,
            classes: None,
        }
    }
}

/// A class of small VMs that share cores, and two dearer ones: for CPU and for memory.
pub(super) fn usual_classes() -> Vec<HostGroup> {
    let class = |name: &str, server, count, vms_per_host, price| {
        let mut group = HostGroup::of_server(server, count);
        group.name = Some(name.to_owned());
        (group.vms_per_host, group.price) = (Some(vms_per_host), Some(price));
        group
    };
    vec![
        class("small", "dell-2950-iii", 8, 16, 0.04),
        class("compute", "ibm-x3550-m3", 8, 8, 0.06),
        class("memory", "fujitsu-rx1330-m3", 16, 4, 0.07),
    ]
}

/// How hosts, backups and shared cores behave.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "CloudDatacenter")]
pub(super) struct Datacenter {
    /// How long a host stays awake with no VM.
    pub(super) idle_timeout: Span,
    /// How long a host takes to wake. Its VMs are unavailable meanwhile.
    pub(super) wake_time: Span,
    /// What a sleeping host draws.
    pub(super) sleep_power: Watts,
    /// The CPU that a backup uses to keep up, as a share of its primary's.
    pub(super) backup_load: f64,
    /// How long a VM pauses while a backup takes over.
    pub(super) takeover_time: Span,
    /// How long a VM with no backup takes to restart once it has a host.
    pub(super) restart_time: Span,
    /// How much longer all work on a core takes for each busy VM beyond the first.
    pub(super) interference: f64,
    /// The extra work that a process must do each time that it is moved.
    pub(super) move_cost: Span,
    /// The processes that the queue may start for each virtual core.
    pub(super) processes_per_core: u32,
}

impl Default for Datacenter {
    fn default() -> Self {
        let hosts = datacenter_sim::Settings::default();
        Self {
            idle_timeout: hosts.idle_timeout,
            wake_time: hosts.wake_time,
            sleep_power: hosts.sleep_power,
            backup_load: hosts.backup_load,
            takeover_time: hosts.takeover_time,
            restart_time: hosts.restart_time,
            interference: 0.1,
            move_cost: Span::ZERO,
            processes_per_core: 1,
        }
    }
}

/// How classes are priced and ranked for economy leases.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "CloudOffers")]
pub(super) struct Offers {
    /// The weight of price in TOPSIS, when a lease's own weights add up to 1.
    pub(super) price_weight: f64,
    /// A class that drew a share `s` of the last 100 requests costs `1 + surge * s` times its price.
    pub(super) surge: f64,
}

/// How hard the hybrid solver packs VMs.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "CloudSupply")]
pub(super) struct Supply {
    /// Steps for each VM that is placed. With 0 the placement is greedy.
    pub(super) steps_per_vm: u16,
    /// The time between repackings.
    pub(super) repack_interval: Span,
    /// The most VMs that one repacking moves. With 0 there is no repacking.
    pub(super) max_migrations: usize,
}

impl Default for Supply {
    fn default() -> Self {
        Self {
            steps_per_vm: fr_supply::Settings::DEFAULT_STEPS_PER_VM,
            repack_interval: whole_cloud::Layers::DEFAULT_REPACK_INTERVAL,
            max_migrations: fr_supply::Settings::DEFAULT_MAX_MIGRATIONS,
        }
    }
}
