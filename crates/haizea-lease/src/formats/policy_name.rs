//! A policy as a configuration names it.

use std::fmt;

/// A policy as a configuration names it, in lower case. It displays as `random:min-rate=1:max-rate=2`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PolicyName {
    /// Its name.
    pub name: String,
    /// Its parameters.
    pub parameters: Vec<(&'static str, f64)>,
}

impl fmt::Display for PolicyName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        self.parameters
            .iter()
            .try_for_each(|(key, value)| write!(f, ":{key}={value}"))
    }
}
