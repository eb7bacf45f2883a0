//! The values that a policy is built from.

use std::any::Any;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::panic::UnwindSafe;
use std::str::FromStr;
use std::sync::Arc;

use cloud_types::Span;
use sim_core::Streams;

use crate::signals::Reports;
use crate::{ErrorReporter, MetricReporter, PolicyError};

/// A scenario's `[parameters.NAME]` tables.
pub type SharedParameters = BTreeMap<String, toml::Table>;

/// What the user gave a policy, as `NAME:KEY=VALUE` or under `[parameters.NAME]`.
///
/// A parameter that the policy does not ask for is reported to the user as unknown.
#[derive(Debug)]
pub struct Parameters {
    pub(super) given: BTreeMap<String, String>,
    pub(super) asked: RefCell<BTreeSet<String>>,
    pub(super) streams: Streams,
    pub(super) policy: String,
    pub(super) reports: Reports,
    pub(super) system: Option<System>,
}

/// What a policy will run on, and the time between its decisions.
pub(super) type System = (Arc<dyn Any + Send + Sync>, Span);

/// The system is only ever read.
impl UnwindSafe for Parameters {}

impl Parameters {
    /// The parameter `key`, or `default` if it was not given.
    pub fn get<T: FromStr<Err: Display>>(&self, key: &str, default: T) -> Result<T, PolicyError> {
        Ok(self.optional(key)?.unwrap_or(default))
    }

    /// The parameter `key`, if it was given.
    pub fn optional<T: FromStr<Err: Display>>(&self, key: &str) -> Result<Option<T>, PolicyError> {
        self.asked.borrow_mut().insert(key.to_owned());
        let parse = |text: &String| {
            text.parse()
                .map_err(|error| format!("`{key}` cannot be {text:?}: {error}").into())
        };
        self.given.get(key).map(parse).transpose()
    }

    /// The random streams of the scenario's seed.
    pub fn streams(&self) -> Streams {
        self.streams
    }

    /// What the policy will run on, if that is an `S`. A controller in a scenario is told its
    /// `datacenter_sim::Fleet`.
    pub fn system<S: Any>(&self) -> Option<&S> {
        self.system.as_ref()?.0.downcast_ref()
    }

    /// The scenario's time between a controller's decisions, if the policy is a controller.
    pub fn tick_interval(&self) -> Option<Span> {
        self.system.as_ref().map(|&(_, tick)| tick)
    }

    /// What the policy keeps, if it may have to end its run with an error. The scenario's runs are
    /// then made one at a time.
    pub fn error_reporter(&self) -> ErrorReporter {
        self.reports.in_turn.set();
        ErrorReporter {
            policy: self.policy.clone(),
            reported: Arc::clone(&self.reports.error),
        }
    }

    /// What the policy keeps, if it has metrics of its own. The scenario's runs are then made one
    /// at a time.
    pub fn metric_reporter(&self) -> MetricReporter {
        self.reports.in_turn.set();
        self.reports.metrics.clone()
    }
}
