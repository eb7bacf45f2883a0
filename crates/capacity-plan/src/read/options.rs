//! What a user says of an inventory that does not agree with itself.

use std::collections::BTreeMap;
use std::str::FromStr;

use vm_placement_ga::read::{Quantity, folded};

use super::error::ReadError;

/// How an [`Inventory`](super::Inventory) is imported. By default, what does not agree is refused.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct ImportOptions {
    /// The only clusters to keep. If it is empty, all are.
    pub clusters: Vec<String>,
    /// Whether all hosts count as one cluster.
    pub merge_clusters: bool,
    /// Tried in turn on a VM's host that is not among the hosts.
    pub host_aliases: Vec<HostAlias>,
    /// What becomes of VMs that have no known host.
    pub unplaced: Unplaced,
    /// What becomes of running VMs that have no size.
    pub unsized_vms: UnsizedVms,
}

/// What becomes of VMs that have no known host.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "kebab-case")
)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub enum Unplaced {
    /// One that names an unknown host is refused. One that names none is new, and is given a host.
    #[default]
    Refuse,
    /// Each is given a host in its cluster.
    Place,
    /// They are left out.
    Skip,
}

/// What becomes of running VMs that have no size. It is read from `refuse`, `skip` or a [`Size`].
#[derive(Debug, Clone, PartialEq, Default)]
#[non_exhaustive]
pub enum UnsizedVms {
    /// They are refused.
    #[default]
    Refuse,
    /// They are left out.
    Skip,
    /// They take what they lack from this size.
    Assume(Size),
}

/// The size of a host or VM, read from `4,16GiB` or `cpu=4,ram=16GiB,gpu=1`.
#[derive(Debug, Clone, PartialEq)]
pub struct Size(pub(super) BTreeMap<String, Quantity>);

/// Another name for a host, read from `FROM=TO`. A `*` in `FROM` stands for any text, which a `*`
/// in `TO` repeats.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct HostAlias {
    from: String,
    to: String,
}

impl FromStr for UnsizedVms {
    type Err = ReadError;

    fn from_str(text: &str) -> Result<Self, ReadError> {
        match text.trim() {
            "refuse" => Ok(Self::Refuse),
            "skip" => Ok(Self::Skip),
            size => (size.parse().map(Self::Assume))
                .map_err(|error| ReadError::new(format!("give `skip` or a size; {error}"))),
        }
    }
}

impl FromStr for Size {
    type Err = ReadError;

    fn from_str(text: &str) -> Result<Self, ReadError> {
        let refusal = || {
            ReadError::new(format!(
                "`{text:.60}` is not a size such as `4,16GiB` or `cpu=4,ram=16GiB,gpu=1`"
            ))
        };
        let mut amounts = BTreeMap::new();
        for (position, part) in text.split(',').enumerate() {
            let unnamed = || Some((*["cpu", "ram"].get(position)?, part));
            let (name, amount) = part.split_once('=').or_else(unnamed).ok_or_else(refusal)?;
            let name = match name.trim() {
                "cores" | "vcpus" => "cpu",
                "memory" => "ram",
                "disk" => "storage",
                name => name,
            };
            let amount = amount.parse().map_err(|_| refusal())?;
            if amounts.insert(name.to_owned(), amount).is_some() {
                return Err(refusal());
            }
        }
        Ok(Self(amounts))
    }
}

impl FromStr for HostAlias {
    type Err = ReadError;

    fn from_str(text: &str) -> Result<Self, ReadError> {
        let (from, to) = text.split_once('=').unwrap_or_default();
        let (from, to) = (folded(from), folded(to));
        let [stars_from, stars_to] = [&from, &to].map(|name| name.matches('*').count());
        match !from.is_empty() && !to.is_empty() && stars_from <= 1 && stars_to <= stars_from {
            true => Ok(Self { from, to }),
            false => Err(ReadError::new(format!(
                "`{text:.60}` is not of the form `old=new`, or `old-*=new-*` with one `*`"
            ))),
        }
    }
}

impl HostAlias {
    /// What it makes of a folded `name`, if it applies.
    pub(super) fn apply(&self, name: &str) -> Option<String> {
        let Some((before, after)) = self.from.split_once('*') else {
            return (name == self.from).then(|| self.to.clone());
        };
        let middle = name.strip_prefix(before)?.strip_suffix(after)?;
        Some(self.to.replace('*', middle))
    }
}
