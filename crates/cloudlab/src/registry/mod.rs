//! Policies by name.

mod choice;
mod parameters;
mod policies;

use std::any::Any;
use std::collections::BTreeMap;
use std::fmt;

pub(crate) use choice::Choice;
pub use parameters::Parameters;
pub(crate) use policies::Policies;

use crate::error::unknown;
use crate::{Error, Kind};

/// A scenario's `[parameters.NAME]` tables.
pub(crate) type SharedParameters = BTreeMap<String, toml::Table>;

/// Why a policy could not be built. Any error converts to it with `?`, and so does text.
pub type PolicyError = Box<dyn std::error::Error + Send + Sync>;

type Factory<P> = Box<dyn Fn(&Parameters) -> Result<Box<P>, PolicyError> + Send + Sync>;

/// A decision that policies can be registered for, such as `dyn OverloadDetector`.
pub trait Role: 'static {
    /// What such a policy is called in messages.
    const NAME: &'static str;
    /// The kinds of experiment that use it.
    const USED_BY: &'static [&'static str];
}

/// The policies that scenarios can name: the built-in ones, and any that you add.
pub struct Registry {
    entries: Vec<Entry>,
}

struct Entry {
    info: PolicyInfo,
    /// A `Factory<P>` for the entry's role `P`.
    factory: Box<dyn Any + Send + Sync>,
}

/// A registered policy.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PolicyInfo {
    /// Its name.
    pub name: String,
    /// What it does, in one line.
    pub about: String,
    /// The decision that it makes.
    pub role: &'static str,
    /// The kinds of experiment that can use it.
    pub used_by: &'static [&'static str],
}

impl Registry {
    /// The built-in policies.
    pub fn new() -> Self {
        let entries = Vec::new();
        let mut registry = Self { entries };
        for kind in Kind::all() {
            (kind.register)(&mut registry);
        }
        registry
    }

    /// Adds a policy for the role `P`, replacing any of that name and role.
    ///
    /// `build` is called afresh for each run. Names are matched in any letter case.
    ///
    /// # Panics
    ///
    /// If `name` is empty or has anything but letters, digits, `-` and `_`.
    pub fn register<P: Role + ?Sized>(
        &mut self,
        name: &str,
        about: &str,
        build: impl Fn(&Parameters) -> Result<Box<P>, PolicyError> + Send + Sync + 'static,
    ) -> &mut Self {
        let allowed = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_');
        assert!(
            !name.is_empty() && name.chars().all(allowed),
            "{name:?} cannot be typed as a policy's name"
        );
        let info = PolicyInfo {
            name: name.to_lowercase(),
            about: about.to_owned(),
            role: P::NAME,
            used_by: P::USED_BY,
        };
        self.entries
            .retain(|old| old.info.name != info.name || !old.factory.is::<Factory<P>>());
        let factory: Factory<P> = Box::new(build);
        let factory = Box::new(factory);
        self.entries.push(Entry { info, factory });
        self
    }

    /// Every policy, in the order registered.
    pub fn policies(&self) -> impl Iterator<Item = &PolicyInfo> {
        self.entries.iter().map(|entry| &entry.info)
    }

    fn of_role<P: Role + ?Sized>(&self) -> impl Iterator<Item = (&str, &Factory<P>)> {
        self.entries
            .iter()
            .filter_map(|entry| Some((entry.info.name.as_str(), entry.factory.downcast_ref()?)))
    }

    /// Parameters may be given for a policy that is not run, but not for one that does not exist.
    pub(crate) fn check_names(&self, parameters: &SharedParameters) -> Result<(), Error> {
        let names = || self.policies().map(|policy| policy.name.as_str());
        match parameters.keys().find(|name| !names().any(|n| n == *name)) {
            None => Ok(()),
            Some(name) => {
                let cause = unknown("policy", name, names());
                Err(Error::setting(format!("parameters.{name}"), cause))
            }
        }
    }
}

impl Default for Registry {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.policies()).finish()
    }
}
