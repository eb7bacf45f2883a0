//! The keys of a `failures` scenario.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::parts::fleet::FleetKey;
use crate::parts::outages::SystemName;

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Settings {
    /// A table of node, down and up; `sacctmgr show events`; or the log of Los Alamos or
    /// InfiniteHBD. Without one, a log is drawn from a model as an example.
    pub(super) log: Option<PathBuf>,
    /// Which system or cluster to read, from a log of several.
    pub(super) system: Option<SystemName>,
    /// The size of the fleet, with the hosts that never failed. It changes availability, not the
    /// fits. By default it is what the log states, or else the number of nodes that it names.
    pub(super) hosts: Option<u32>,
    /// The hosts, which are only counted, unless `hosts` is given.
    pub(super) fleet: Option<FleetKey>,
}
