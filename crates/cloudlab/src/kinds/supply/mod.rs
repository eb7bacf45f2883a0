//! The `supply` experiment: tasks with backups on hosts that fail.

pub(crate) mod policies;
pub(crate) mod recovery;
mod results;
mod setup;
mod stage;

use std::path::PathBuf;

use cloud_types::Span;
use failure_model::Cause;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::policies::Search;
use self::recovery::Recovery;
use self::stage::Stage;
use super::consolidate::energy::Accounting;
use super::consolidate::fleet::{HostGroup, VmType};
use super::consolidate::physics::Physics;
use super::failures::{Source, SystemName};
use crate::{Context, Error, Experiment, Findings, Policies, Registry};

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Settings {
    /// The policies to compare: `fr`, `fr-hazard`, `blind`, or any of `consolidate`. By default
    /// those three, and without a log `iqr-mmt` and `lr-mmt` too.
    policies: Option<Policies>,
    /// Outages to replay: a CSV of node, down and up, the Los Alamos CSV or the InfiniteHBD JSON.
    failure_log: Option<PathBuf>,
    /// Which system to read, from a log of several.
    system: Option<SystemName>,
    /// The number of hosts, shared among the fleet's groups in proportion to their counts. By
    /// default the size of the log's fleet, or those counts, or 300.
    hosts: Option<u32>,
    /// Cuts the fleet into subnets of this many consecutive hosts. By default the paper's fleet
    /// has subnets of 100.
    hosts_per_subnet: Option<usize>,
    /// The number of tasks requested at once. By default 300, unless `load` sets it.
    tasks: Option<usize>,
    /// In place of `tasks`, the share of the fleet's scarcest resource to keep requested, backups
    /// included. By default 0.5 with a log.
    load: Option<f64>,
    /// Keeps the tasks requested for this long, each followed by another. By default as long as
    /// the log, or 7 days with `load`; otherwise there is one batch, run to its end.
    duration: Option<Span>,
    /// How long the hosts have been watched before the first request. Policies know the outages of
    /// that time. By default 30 days with the default failures, and otherwise none.
    history: Option<Span>,
    /// The backups of each task.
    backups: u32,
    /// How many tasks make one request. By default all of a batch that the fleet can hold, and
    /// otherwise one.
    primaries_per_request: Option<usize>,
    /// Makes each task as large as the smallest host. By default true with a log and no
    /// `vm_types`. It changes the defaults of the next three keys.
    whole_hosts: Option<bool>,
    /// A task's mean work, as time at full speed. By default 20,000 s, or 120 h for whole hosts.
    task_length: Option<Span>,
    /// How lengths vary. By default uniform, or exponential for whole hosts.
    task_lengths: Option<Lengths>,
    /// How much of its CPU a task uses. By default random, or full for whole hosts.
    cpu_use: Option<CpuUse>,
    /// The time between repackings or consolidations. By default 5 min, or a day for whole hosts.
    tick_interval: Option<Span>,
    /// The step of the charts and the `timeline` table, which changes no metric.
    report_interval: Option<Span>,
    /// Backups, restarts and checkpoints.
    recovery: Recovery,
    /// How hard `fr`, `fr-hazard` and `blind` search.
    search: Search,
    /// How hosts and migrations behave.
    datacenter: Physics,
    /// PUE, price and carbon.
    energy: Accounting,
    /// The ways in which hosts fail, beside those in the log. With neither, hosts fail as the
    /// Los Alamos machines did; an empty list means never.
    failures: Option<Vec<Cause>>,
    /// The groups of like hosts. By default the paper's two, or with a log its larger one alone.
    fleet: Option<Vec<HostGroup>>,
    /// The sizes of VMs, which tasks take in turn. By default the paper's four.
    vm_types: Option<Vec<VmType>>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "TaskLengths")]
enum Lengths {
    /// All the same.
    Fixed,
    /// Uniform from zero to twice the mean.
    Uniform,
    /// Exponential.
    Exponential,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum CpuUse {
    /// All of it.
    Full,
    /// Uniform from 0 to 100 %, anew every five minutes.
    Random,
}

impl Experiment for Settings {
    const NAME: &str = "supply";
    const ABOUT: &str = "Availability and energy of VM supply policies when hosts fail";
    const TEMPLATE: &str = include_str!("template.toml");
    const PATHS: &[&str] = &["failure_log", "energy.price_file", "energy.carbon_file"];

    fn register(registry: &mut Registry) {
        policies::register(registry);
    }

    fn run(&self, context: &Context) -> Result<Findings, Error> {
        let log = Source::read(context, self.failure_log.as_deref(), self.system.as_ref())?;
        let stage = Stage::new(self, context, log.as_ref())?;
        let usual = Policies::of(match log {
            Some(_) => &["fr", "fr-hazard", "blind"],
            None => &["fr", "fr-hazard", "blind", "iqr-mmt", "lr-mmt"],
        });
        let runs = context.each_policy(
            self.policies.as_ref().unwrap_or(&usual),
            |choice| policies::controller(choice, context, &stage, &self.search),
            |label, controller| stage.simulate(context, label, controller),
        )?;
        let mut findings = results::of(&stage, runs, context.wants_detail());
        if let Some(log) = &log {
            findings.summary += &format!(", replaying {}", log.name());
            findings.notes.extend(stage.notes_on(log, self));
        }
        Ok(findings)
    }
}
