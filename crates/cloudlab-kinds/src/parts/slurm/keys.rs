//! What a scenario says of a site.

use std::num::NonZeroU32;
use std::path::PathBuf;

use cloud_types::{Job, Span, Watts};
use cloudlab_core::{Error, Policies};
use job_sched::LogReader;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use slurm_model::read::Version;

use super::what_if::WhatIf;
use crate::parts::energy::Accounting;
use crate::parts::job_deadlines::DeadlineKeys;

pub(crate) struct Keys {
    pub(crate) source: Source,
    pub(crate) policies: Option<Policies>,
    /// With none, the example site.
    pub(crate) folders: Option<Folders>,
    pub(crate) release: Option<Release>,
    pub(crate) seeds: Option<NonZeroU32>,
    /// What applies to every run.
    pub(crate) what_if: WhatIf,
    pub(crate) recorded_outages: bool,
    pub(crate) power: Option<String>,
    pub(crate) node_power: Vec<NodePowerKeys>,
    pub(crate) energy: Option<Accounting>,
    pub(crate) horizon: Option<Span>,
    pub(crate) deadlines: DeadlineKeys,
}

pub(crate) enum Source {
    Log(PathBuf, LogReader),
    /// Jobs that are yet to be given shapes, and the load that they are to offer.
    Random(Vec<Job>, f64),
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a folder, or a list of folders")]
pub(crate) enum Folders {
    One(PathBuf),
    Several(Vec<PathBuf>),
}

impl Folders {
    pub(super) fn paths(&self) -> &[PathBuf] {
        match self {
            Self::One(path) => std::slice::from_ref(path),
            Self::Several(paths) => paths,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a release of Slurm, such as 23.11")]
pub(crate) enum Release {
    Text(String),
    Number(f64),
}

impl Release {
    pub(super) fn version(&self) -> Result<Version, Error> {
        let parsed = match self {
            Self::Text(text) => text.parse(),
            Self::Number(number) => format!("{number:.2}").parse(),
        };
        parsed.map_err(|cause| Error::setting("slurm_version", cause))
    }
}

/// What some nodes draw.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "NodePower")]
pub(crate) struct NodePowerKeys {
    /// A partition, or a host list such as `gpu[1-4]`. By default every node.
    pub(super) nodes: Option<String>,
    /// Their power curve. By default the one that they have so far.
    pub(super) power: Option<String>,
    /// What each GPU that a job holds adds.
    pub(super) gpu: Option<Watts>,
    /// What each draws when powered down. By default nothing.
    pub(super) off: Option<Watts>,
}
