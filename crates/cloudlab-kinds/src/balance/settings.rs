//! The keys of a `balance` scenario.

use std::path::PathBuf;

use cloud_types::Span;
use cloudlab_core::{Error, Policies};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::parts::fleet::FleetKey;

/// Spreads jobs over one-core VMs that share physical cores.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Settings {
    /// The policies to compare.
    pub(super) policies: Policies,
    /// A job log (SWF, `sacct` or CSV) to run instead of the paper's workload.
    pub(super) trace: Option<PathBuf>,
    /// The number of physical cores: 50, or with a log the size of its machine.
    pub(super) cores: Option<u32>,
    /// The number of VMs pinned to each core.
    pub(super) vms_per_core: usize,
    /// The work offered, as a share of what the cores can do: 0.9, or with a log its own.
    pub(super) load: Option<f64>,
    /// The number of jobs: enough for 50 processes a VM, or with a log all of them.
    pub(super) jobs: Option<usize>,
    /// The processes in each job of the paper's workload: 1, or 4 if they are synchronised.
    pub(super) width: Option<u32>,
    /// Whom the processes of a job wait for after each round.
    pub(super) synchronisation: Waiting,
    /// The number of rounds in a synchronised job.
    pub(super) rounds: u32,
    /// Whom each process waits for, if `synchronisation` is `peers`: its two neighbours by default.
    pub(super) peers: Option<Peers>,
    /// How much longer all work on a core takes for each busy VM beyond the first.
    pub(super) interference: f64,
    /// The extra work that a process must do each time that it is moved.
    pub(super) move_cost: Span,
    /// The extra work that each process of a VM must do when `migrate` moves the VM. By default,
    /// `move_cost`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) migration_cost: Option<Span>,
    /// Shares of a core, such as `[0.25, 0.5, 1]`. Each job draws one, which is all that each of its
    /// processes can use. By default, a whole core.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) demands: Option<Vec<f64>>,
    /// The hosts, whose cores are pooled, in place of `cores`.
    pub(super) fleet: Option<FleetKey>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            policies: Policies::of(&[
                "least-loaded",
                "unaware",
                "reconfigure",
                "proportional",
                "oracle",
            ]),
            trace: None,
            cores: None,
            vms_per_core: 2,
            load: None,
            jobs: None,
            width: None,
            synchronisation: Waiting::None,
            rounds: 10,
            peers: None,
            interference: 0.1,
            move_cost: Span::ZERO,
            migration_cost: None,
            demands: None,
            fleet: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum Waiting {
    /// Nobody.
    None,
    /// All the others.
    Barrier,
    /// Those that `peers` names.
    Peers,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "expected offsets such as [-1, 1], or a list for each process such as [[1], [0]]"
)]
pub(super) enum Peers {
    /// Offsets from each process, counted round a ring.
    Ring(Vec<i32>),
    /// For each process, the numbers of those that it waits for, from 0.
    Named(Vec<Vec<u32>>),
}

impl Settings {
    /// Blames an error on the key, or the log, that caused it.
    pub(super) fn explain(&self, error: assign_route::Error) -> Error {
        use assign_route::Error::{OutOfRange, TooMany, UnknownPeer};
        match (&error, &self.trace) {
            (OutOfRange { name, range, value }, _) => {
                Error::setting(*name, format!("it must be {range}, but is {value}"))
            }
            (TooMany { name, .. }, _) => Error::setting(*name, error),
            (UnknownPeer { .. }, _) => Error::setting("peers", error),
            (_, Some(path)) => Error::input(path, error),
            (_, None) => Error::setting("load", error),
        }
    }
}
