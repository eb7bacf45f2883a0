//! The keys of an `allocate` scenario.

use std::path::PathBuf;

use cloud_types::{Bytes, Span};
use cloudlab_core::Policies;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use vm_allocation::Synthetic;

use crate::parts::allocation::hosts::HostKeys;
use crate::parts::energy::Accounting;
use crate::parts::fleet::FleetKey;
use crate::parts::shifting::EmptyHosts;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Settings {
    /// A trace of Azure, Huawei or Alibaba, a table of requests, or an OpenDC workload's folder.
    /// Without it, a workload is generated.
    pub(super) requests: Option<PathBuf>,
    /// The fragments of an OpenDC workload, if they are not beside its tasks.
    pub(super) fragments: Option<PathBuf>,
    /// The trace whose sizes `fgd` and the measures of fragmentation take as typical. By default the
    /// requests themselves.
    pub(super) typical_requests: Option<PathBuf>,
    /// The hosts, as Alibaba's node list or a table.
    pub(super) host_list: Option<PathBuf>,
    /// The hosts, as an OpenDC topology. Keys under `energy` override its carbon trace, battery and
    /// most power.
    pub(super) topology: Option<PathBuf>,
    /// The number of like hosts, or of the fleet's. By default a tenth more than a trace's peak demand
    /// needs, or 40 for a generated workload.
    pub(super) hosts: Option<usize>,
    /// The policies to compare, each perhaps followed by `+shift` or `+delay`. By default those that
    /// suit the hosts.
    pub(super) policies: Option<Policies>,
    /// What becomes of a request that finds no room. By default it is rejected, but with OpenDC's
    /// files it waits.
    pub(super) when_full: Option<WhenFull>,
    /// How many times over a host's cores may be allocated.
    pub(super) cpu_overcommit: f64,
    /// How many times over its memory may be.
    pub(super) memory_overcommit: f64,
    /// Spreads each request of more memory than this over two NUMA nodes. By default 10 GiB in
    /// Huawei's traces.
    pub(super) split_above: Option<Bytes>,
    /// Gives each request that has no deadline one that lets it wait this long.
    pub(super) slack: Option<Span>,
    /// Whether requests may be paused, whatever they say themselves.
    pub(super) interruptible: Option<bool>,
    /// What a host draws while it holds no request.
    pub(super) empty_hosts: EmptyHosts,
    /// The time up to which every policy's energy is counted. By default, until the last run ends.
    pub(super) horizon: Option<Span>,
    /// One of the like hosts.
    pub(super) host: HostKeys,
    /// The workload, if there are no requests.
    pub(super) generate: Generate,
    /// PUE, price, carbon, a battery and a power cap.
    pub(super) energy: Accounting,
    /// The hosts, as other kinds describe them.
    pub(super) fleet: Option<FleetKey>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            requests: None,
            fragments: None,
            typical_requests: None,
            host_list: None,
            topology: None,
            hosts: None,
            policies: None,
            when_full: None,
            cpu_overcommit: 1.0,
            memory_overcommit: 1.0,
            split_above: None,
            slack: None,
            interruptible: None,
            empty_hosts: EmptyHosts::Idle,
            horizon: None,
            host: HostKeys::default(),
            generate: Generate::default(),
            energy: Accounting::default(),
            fleet: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum WhenFull {
    /// It is rejected.
    Reject,
    /// It waits, and requests start in order of arrival.
    Wait,
    /// It waits, and later requests that fit start before it.
    Overtake,
}

/// A synthetic workload, drawn from the seed.
#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "GeneratedRequests")]
pub(super) struct Generate {
    /// How many requests.
    requests: u64,
    /// The mean cores or GPUs asked for, whichever is the greater share of the hosts'.
    load: f64,
    /// The mean of their log-normal lifetimes.
    mean_lifetime: Span,
    /// The share of requests that have a deadline.
    deadline_share: f64,
    /// How long one of those could wait and still meet it.
    slack: Span,
    /// The share of those that can be interrupted.
    interruptible_share: f64,
}

impl Default for Generate {
    fn default() -> Self {
        let usual = Synthetic::default();
        Self {
            requests: usual.requests,
            load: usual.load,
            mean_lifetime: usual.mean_lifetime,
            deadline_share: usual.deadline_share,
            slack: usual.slack,
            interruptible_share: usual.interruptible_share,
        }
    }
}

impl Generate {
    pub(super) fn to_synthetic(&self) -> Synthetic {
        let mut how = Synthetic::default();
        (how.requests, how.load, how.mean_lifetime) =
            (self.requests, self.load, self.mean_lifetime);
        (how.deadline_share, how.slack) = (self.deadline_share, self.slack);
        how.interruptible_share = self.interruptible_share;
        how
    }
}
