//! The values that a policy is built from.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::str::FromStr;

use sim_core::Streams;

use super::PolicyError;

/// What the user gave a policy, as `NAME:KEY=VALUE` or under `[parameters.NAME]`.
///
/// A parameter that the policy does not ask for is reported to the user as unknown.
#[derive(Debug)]
pub struct Parameters {
    pub(super) given: BTreeMap<String, String>,
    pub(super) asked: RefCell<BTreeSet<String>>,
    pub(super) streams: Streams,
}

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
}
