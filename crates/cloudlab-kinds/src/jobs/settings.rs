//! The keys of a `jobs` scenario.

use std::num::NonZeroU32;
use std::path::PathBuf;

use cloud_types::Span;
use cloudlab_core::Policies;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::parts::energy::Accounting;
use crate::parts::fleet::FleetKey;
use crate::parts::shifting::EmptyHosts;
use crate::parts::slurm::{Folders, NodePowerKeys, Release};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Settings {
    /// A job log: SWF, the output of `sacct`, Batsim's jobs or a job list, plain or gzipped.
    /// Without it or `synthetic`, the K-Backfill paper's ten jobs.
    pub(super) trace: Option<PathBuf>,
    /// The policies to compare: a queue order, a mode, or both, as in `k-backfill+easy`. By
    /// default the paper's six on one processor, and arrival order under each mode on more.
    pub(super) policies: Option<Policies>,
    /// The number of processors. By default an SWF log's own, 1 for a job list, and 128 for
    /// synthetic jobs. Wider jobs are dropped, and counted.
    pub(super) procs: Option<NonZeroU32>,
    /// The mode of each policy that names only a queue order: `none`, `easy`, `easy-sjbf` or
    /// `conservative`.
    pub(super) backfill: String,
    /// A job that has waited this long is passed in the queue by no later arrival.
    pub(super) ageing: Option<Span>,
    /// The time slice of `rr`. By default 4 s, doubled as often as a long log needs.
    pub(super) quantum: Option<Span>,
    /// What becomes of a job that reaches its estimate.
    pub(super) overrun: OverrunRule,
    /// The field of the log that gives each job its priority class.
    pub(super) priority_from: ClassSource,
    /// The values of that field, highest class first. All other jobs form one last class.
    pub(super) classes: Vec<ClassName>,
    /// Random jobs in place of a log.
    pub(super) synthetic: Option<SyntheticJobs>,
    /// The hosts, whose cores are pooled, in place of `procs`.
    pub(super) fleet: Option<FleetKey>,
    /// A folder with a Slurm site's `slurm.conf` and listings, or several to compare. The first is
    /// the one that ran the log. The policies are then `slurm`, the default, and `slurm+ORDER`.
    pub(super) site: Option<Folders>,
    /// Takes a small built-in site in place of a folder.
    pub(super) example_site: Option<bool>,
    /// The release of Slurm whose defaults a site has. By default 22.05.
    pub(super) slurm_version: Option<Release>,
    /// How many seeds a site's results are the mean of. By default 1 for one run; for several, 10,
    /// or 4 with over 20,000 jobs.
    pub(super) seeds: Option<NonZeroU32>,
    /// Times when the machine takes no jobs, each as `FROM..TO` in dates or spans. On a site,
    /// `FROM..TO@NODES` takes only those nodes.
    pub(super) maintenance: Option<Vec<String>>,
    /// Adds the outages that the log shows to `maintenance`, each announced a week ahead.
    pub(super) recorded_outages: Option<bool>,
    /// On a site: this many times the jobs, from 1 to 10.
    pub(super) demand: Option<f64>,
    /// On a site: no job may ask for longer. One that needs longer runs as a chain.
    pub(super) time_limit: Option<Span>,
    /// On a site: a node is powered down once it has been idle for this long.
    pub(super) power_down_after: Option<Span>,
    /// On a site: how long a node takes to power up. By default 5 min, or `ResumeTimeout` if the
    /// site saves power already.
    pub(super) resume_time: Option<Span>,
    /// The power curve of each node of a site, of each host of a fleet that has none, or else of each
    /// processor, such as `linear:idle=150 W:peak=450 W`. Its load is the share of CPUs that jobs hold.
    pub(super) power: Option<String>,
    /// On a site: the power of the nodes that differ. A later entry prevails.
    pub(super) node_power: Option<Vec<NodePowerKeys>>,
    /// PUE, price, carbon, a battery, and a power cap that holds jobs back.
    pub(super) energy: Option<Accounting>,
    /// The time up to which every policy's energy is counted. By default, until the last run ends.
    pub(super) horizon: Option<Span>,
    /// What a host of a pool draws while it runs no job. By default its idle power.
    pub(super) empty_hosts: Option<EmptyHosts>,
    /// Gives each job that has no deadline one that lets it wait this long, for policies that end in
    /// `+shift` or `+delay`.
    pub(super) slack: Option<Span>,
    /// Whether jobs may be paused, whatever they say themselves.
    pub(super) interruptible: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum OverrunRule {
    /// It is killed.
    Kill,
    /// It runs on.
    Allow,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a class's name or number")]
pub(super) enum ClassName {
    Name(String),
    Number(i64),
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            trace: None,
            policies: None,
            procs: None,
            backfill: "none".to_owned(),
            ageing: None,
            quantum: None,
            overrun: OverrunRule::Kill,
            priority_from: ClassSource::Priority,
            classes: Vec::new(),
            synthetic: None,
            fleet: None,
            site: None,
            example_site: None,
            slurm_version: None,
            seeds: None,
            maintenance: None,
            recorded_outages: None,
            demand: None,
            time_limit: None,
            power_down_after: None,
            resume_time: None,
            power: None,
            node_power: None,
            energy: None,
            horizon: None,
            empty_hosts: None,
            slack: None,
            interruptible: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum ClassSource {
    /// A job list's `priority` column. In other logs all jobs are of one class.
    Priority,
    /// The queue.
    Queue,
    /// The partition.
    Partition,
    /// Slurm's quality of service.
    Qos,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct SyntheticJobs {
    /// How many jobs arrive, as a Poisson process.
    pub(super) jobs: usize,
    /// The work that they bring, as a share of what the machine can do.
    pub(super) load: f64,
    /// The mean of their exponential run times.
    pub(super) mean_run: Span,
    /// The number of priority classes.
    pub(super) classes: u32,
    /// How often each class arrives, highest first, as in `[1, 4, 4, 1]`. By default, equally often.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) frequencies: Option<Vec<f64>>,
    /// An estimate is the run time multiplied by a uniform factor from 1 to this.
    pub(super) overestimate: f64,
}

impl Default for SyntheticJobs {
    fn default() -> Self {
        Self {
            jobs: 10_000,
            load: 0.8,
            mean_run: Span::from_hours(1),
            classes: 4,
            frequencies: None,
            overestimate: 3.0,
        }
    }
}
