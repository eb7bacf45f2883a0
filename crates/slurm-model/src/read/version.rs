use std::fmt;
use std::str::FromStr;

/// A release of Slurm, such as `23.11`. It decides the defaults. By default it is 22.05.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(u8, u8);

impl Version {
    /// Fair Tree became the default.
    pub(super) const FAIR_TREE: Self = Self(19, 5);
    /// `select/cons_tres` and `priority/multifactor` became the defaults.
    pub(super) const SHARED_NODES: Self = Self(23, 11);
}

impl Default for Version {
    fn default() -> Self {
        Self(22, 5)
    }
}

/// Also takes what `sinfo --version` prints.
impl FromStr for Version {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let last = text.split_whitespace().last().unwrap_or_default();
        let mut numbers = last.split('.').map(|number| number.parse().ok());
        match (numbers.next().flatten(), numbers.next().flatten()) {
            (Some(year @ 14..), Some(month @ 1..=12)) => Ok(Self(year, month)),
            _ => Err(format!(
                "`{text:.40}` is not a release of Slurm, such as 23.11"
            )),
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{:02}", self.0, self.1)
    }
}
