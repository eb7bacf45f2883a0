//! The keys that every kind has.

use std::collections::BTreeMap;
use std::num::NonZero;

use cloud_types::Span;
use cloudlab_core::{Calendar, Error, SharedParameters};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The version of the scenario format that this release writes.
pub(crate) const FORMAT: u32 = 1;
const DEFAULT_SEED: u64 = 1;

/// The keys that every kind has.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Common {
    /// The version of the scenario format.
    pub(crate) format: u32,
    /// The kind of experiment.
    pub(crate) kind: String,
    /// The seed of every random stream.
    pub(crate) seed: u64,
    /// What local times mean, such as `Europe/Berlin`. By default UTC.
    time_zone: Option<String>,
    /// Where in the input the run starts: a date, or a span from the input's start.
    from: Option<String>,
    /// Where it ends: a date, or a span from the input's start or from a date in `from`.
    to: Option<String>,
    /// The start of the run that is simulated, but left out of the metrics.
    warm_up: Option<Span>,
    /// The most threads to use. No result depends on it, so it is not stored with them.
    #[serde(skip_serializing_if = "always")]
    pub(crate) threads: Option<NonZero<usize>>,
    /// The heading of the column that holds each field, perhaps with a unit. An empty one leaves
    /// the field out.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) columns: BTreeMap<String, String>,
    /// Parameters of policies, by the policy's name. They apply wherever that policy is used.
    #[serde(skip_serializing_if = "SharedParameters::is_empty")]
    #[schemars(with = "serde_json::Map<String, serde_json::Value>")]
    pub(crate) parameters: SharedParameters,
}

fn always<T>(_: &T) -> bool {
    true
}

impl Common {
    pub(crate) const KEYS: &[&str] = &[
        "format",
        "kind",
        "seed",
        "time_zone",
        "from",
        "to",
        "warm_up",
        "threads",
        "columns",
        "parameters",
    ];

    pub(crate) fn calendar(&self) -> Result<Calendar, Error> {
        let (from, to) = (self.from.as_deref(), self.to.as_deref());
        Calendar::new(self.time_zone.as_deref(), from, to, self.warm_up)
    }
}

impl Default for Common {
    fn default() -> Self {
        Self {
            format: FORMAT,
            kind: String::new(),
            seed: DEFAULT_SEED,
            time_zone: None,
            from: None,
            to: None,
            warm_up: None,
            threads: None,
            columns: BTreeMap::new(),
            parameters: SharedParameters::new(),
        }
    }
}
