//! The keys of a `supply` scenario.

use std::path::PathBuf;

use cloud_types::Span;
use cloudlab_core::{Error, Policies};
use failure_model::Cause;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::parts::energy::Accounting;
use crate::parts::fleet::FleetKey;
use crate::parts::inventory::InventoryKeys;
use crate::parts::outages::SystemName;
use crate::parts::physics::{Physics, check};
use crate::parts::vm_types::VmType;

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Settings {
    /// The policies to compare: `fr`, `fr-hazard`, `blind`, `fr-forecast`, `random`, or any of
    /// `consolidate`. By default the first three, and without a log `iqr-mmt` and `lr-mmt` too.
    pub(super) policies: Option<Policies>,
    /// Outages to replay, in any layout that `failures` reads.
    pub(super) failure_log: Option<PathBuf>,
    /// Which system to read, from a log of several.
    pub(super) system: Option<SystemName>,
    /// The number of hosts, shared among the fleet's groups in proportion to their counts. By
    /// default the size of the log's fleet, or those counts, or 300.
    pub(super) hosts: Option<u32>,
    /// Cuts the fleet into subnets of this many consecutive hosts. By default the paper's fleet
    /// has subnets of 100.
    pub(super) hosts_per_subnet: Option<usize>,
    /// Cuts the fleet into racks of this many consecutive hosts; with 1 there are none. By default
    /// the racks are the fleet's own, or else those of a failure's `scope`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) hosts_per_rack: Option<usize>,
    /// How many times its CPU a host may promise to VMs at their full size, under `fr`, `fr-hazard`,
    /// `blind` and `random`. A vCPU that is slower than a core counts as that part of one. By default 1.
    /// With an inventory it is vCPUs for each core, with the default of `place`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) cpu_overcommit: Option<f64>,
    /// With an inventory, how many times its memory a host may give out. By default 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) memory_overcommit: Option<f64>,
    /// With an inventory, the most spare hosts to try in each cluster. By default 2.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) spare: Option<usize>,
    /// The number of tasks requested at once. By default 300, unless `load` sets it.
    pub(super) tasks: Option<usize>,
    /// In place of `tasks`, the share of the fleet's scarcest resource to keep requested, backups
    /// included. By default 0.5 with a log.
    pub(super) load: Option<f64>,
    /// Keeps the tasks requested for this long, each followed by another. By default as long as
    /// the log, or 7 days with `load`; otherwise there is one batch, run to its end.
    pub(super) duration: Option<Span>,
    /// How long the hosts have been watched before the first request. Policies know the outages of
    /// that time. By default 30 days with the default failures, and otherwise none.
    pub(super) history: Option<Span>,
    /// The backups of each task.
    pub(super) backups: u32,
    /// How many tasks make one request. By default all of a batch that the fleet can hold, and
    /// otherwise one.
    pub(super) primaries_per_request: Option<usize>,
    /// Makes each task as large as the smallest host. By default true with a log and no
    /// `vm_types`. It changes the defaults of the next three keys.
    pub(super) whole_hosts: Option<bool>,
    /// A task's mean work, as time at full speed. By default 20,000 s, or 120 h for whole hosts.
    pub(super) task_length: Option<Span>,
    /// How lengths vary. By default uniform, or exponential for whole hosts.
    pub(super) task_lengths: Option<Lengths>,
    /// How much of its CPU a task uses. By default random, or full for whole hosts.
    pub(super) cpu_use: Option<CpuUse>,
    /// The time between repackings or consolidations. By default 5 min, or a day for whole hosts.
    pub(super) tick_interval: Option<Span>,
    /// The step of the charts and the `timeline` table, which changes no metric.
    pub(super) report_interval: Option<Span>,
    /// Today's hosts and VMs. The runs are then numbers of spare hosts, and not policies.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) inventory: Option<InventoryKeys>,
    /// Backups, restarts and checkpoints.
    pub(super) recovery: Recovery,
    /// How hard `fr`, `fr-hazard` and `blind` search, and how many VMs `fr-forecast` moves at once.
    pub(super) search: Search,
    /// How hosts and migrations behave.
    pub(super) datacenter: Physics,
    /// PUE, price and carbon.
    pub(super) energy: Accounting,
    /// The ways in which hosts fail, beside those in the log. With neither, hosts fail as the
    /// Los Alamos machines did; an empty list means never.
    pub(super) failures: Option<Vec<Cause>>,
    /// The hosts. By default the paper's two, or with a log its larger one alone.
    pub(super) fleet: Option<FleetKey>,
    /// The sizes of VMs, which tasks take in turn. By default the paper's four.
    pub(super) vm_types: Option<Vec<VmType>>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "TaskLengths")]
pub(super) enum Lengths {
    /// All the same.
    Fixed,
    /// Uniform from zero to twice the mean.
    Uniform,
    /// Exponential.
    Exponential,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum CpuUse {
    /// All of it.
    Full,
    /// Uniform from 0 to 100 %, anew every five minutes.
    Random,
}

/// The effort of the placement solver. A step is about a microsecond's work.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "SupplySearch")]
pub(super) struct Search {
    /// Steps for each VM of a request. With 0 the placement is greedy.
    pub(super) steps_per_vm: u16,
    /// Steps for each running VM in a repacking.
    pub(super) repack_steps_per_vm: u16,
    /// The most VMs that one repacking moves. By default one in 25, and at least 20. With 0 there
    /// is no repacking.
    pub(super) max_migrations: Option<usize>,
}

impl Default for Search {
    fn default() -> Self {
        Self {
            steps_per_vm: fr_supply::Settings::DEFAULT_STEPS_PER_VM,
            repack_steps_per_vm: fr_supply::Settings::DEFAULT_REPACK_STEPS_PER_VM,
            max_migrations: None,
        }
    }
}

/// What backups cost, and how a task recovers from an outage.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Recovery {
    /// The CPU that a backup uses to keep up, as a share of its primary's.
    pub(super) backup_load: f64,
    /// How long a task pauses while a backup takes over.
    pub(super) takeover_time: Span,
    /// How long a task with no backup takes to restart once it has a host.
    pub(super) restart_time: Span,
    /// The work between checkpoints. By default there are none, and a restart is from zero.
    pub(super) checkpoint_interval: Option<Span>,
    /// The time that one checkpoint takes.
    pub(super) checkpoint_cost: Span,
}

impl Default for Recovery {
    fn default() -> Self {
        let settings = datacenter_sim::Settings::default();
        Self {
            backup_load: settings.backup_load,
            takeover_time: settings.takeover_time,
            restart_time: settings.restart_time,
            checkpoint_interval: settings.checkpoint_interval,
            checkpoint_cost: settings.checkpoint_cost,
        }
    }
}

impl Recovery {
    /// Adds these to the simulator's `settings`.
    pub(super) fn apply(
        &self,
        settings: datacenter_sim::Settings,
    ) -> Result<datacenter_sim::Settings, Error> {
        let settings = settings
            .with_backup_load(self.backup_load)
            .with_takeover_time(self.takeover_time)
            .with_restart_time(self.restart_time)
            .with_checkpoint_interval(self.checkpoint_interval)
            .with_checkpoint_cost(self.checkpoint_cost);
        check(settings, "recovery")
    }
}
