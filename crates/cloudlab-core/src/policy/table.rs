//! The policies that can be named, and how each is built.

use std::any::Any;
use std::fmt;

use crate::{Error, Parameters, PolicyError, SharedParameters, unknown};

type Factory<P> = Box<dyn Fn(&Parameters) -> Result<Box<P>, PolicyError> + Send + Sync>;

/// Policies by their name and their role, which is the type that they are built as.
#[derive(Default)]
pub struct PolicyTable {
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

impl PolicyTable {
    /// Adds a policy of the type `P`, replacing any of that name and role.
    ///
    /// # Panics
    ///
    /// If `name` is empty or has anything but letters, digits, `-` and `_`.
    pub fn insert<P: ?Sized + 'static>(
        &mut self,
        (role, used_by): (&'static str, &'static [&'static str]),
        name: &str,
        about: &str,
        build: impl Fn(&Parameters) -> Result<Box<P>, PolicyError> + Send + Sync + 'static,
    ) {
        let allowed = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_');
        assert!(
            !name.is_empty() && name.chars().all(allowed),
            "{name:?} cannot be typed as a policy's name"
        );
        let info = PolicyInfo {
            name: name.to_lowercase(),
            about: about.to_owned(),
            role,
            used_by,
        };
        self.entries
            .retain(|old| old.info.name != info.name || old.info.role != role);
        let factory: Factory<P> = Box::new(build);
        let factory = Box::new(factory);
        self.entries.push(Entry { info, factory });
    }

    /// Every policy, in the order registered.
    pub fn policies(&self) -> impl Iterator<Item = &PolicyInfo> {
        self.entries.iter().map(|entry| &entry.info)
    }

    pub(super) fn of_role<P: ?Sized + 'static>(
        &self,
    ) -> impl Iterator<Item = (&PolicyInfo, &Factory<P>)> {
        self.entries
            .iter()
            .filter_map(|entry| Some((&entry.info, entry.factory.downcast_ref()?)))
    }

    /// Parameters may be given for a policy that is not run, but not for one that does not exist.
    pub fn check_names(&self, parameters: &SharedParameters) -> Result<(), Error> {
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

impl fmt::Debug for PolicyTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.policies()).finish()
    }
}
