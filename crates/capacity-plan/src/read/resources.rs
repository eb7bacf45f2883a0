//! The resources that are planned for, and their units.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use itertools::Itertools;
use vm_placement_ga::read::{Quantity, check_unlimited};

use super::error::ReadError;
use super::options::Size;
use super::rows::{Entry, MIB};

/// The resources that every host and VM must give, if any does.
pub(super) const STANDARD: [&str; 3] = ["cpu", "ram", "storage"];

/// One of an estate's resources.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Resource {
    /// `cpu`, `ram`, `storage`, or the name of a further one.
    pub name: String,
    /// `MiB` for a size, nothing for a count or a plain number, and otherwise as it was written.
    pub unit: String,
}

impl Display for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.unit.as_str() {
            "" => f.write_str(&self.name),
            unit => write!(f, "{} ({unit})", self.name),
        }
    }
}

impl Resource {
    /// The processor, memory, and every other resource that a VM asks for and a host gives.
    pub(super) fn all(
        hosts: &[&Entry],
        vms: &[&Entry],
        unread_host_columns: &[String],
        notes: &mut Vec<String>,
    ) -> Result<Vec<Self>, ReadError> {
        let names = |entries: &[&Entry]| -> BTreeSet<String> {
            let names = entries.iter().flat_map(|entry| entry.amounts.keys());
            names.unique().cloned().collect()
        };
        let (given, asked) = (names(hosts), names(vms));
        for name in asked.difference(&given).filter(|name| *name != "cpu") {
            check_unlimited(name, unread_host_columns)
                .map_err(|error| hosts[0].file_error(error))?;
            notes.push(format!("No host gives `{name}`, so it is unlimited."));
        }
        let further = (asked.intersection(&given).map(String::as_str))
            .filter(|name| !STANDARD[..2].contains(name))
            .collect_vec();
        // Memory is second whenever anything follows it, since overcommit goes by position.
        let memory = (given.contains("ram") || !further.is_empty()).then_some("ram");
        let resource = |name: &str| {
            if STANDARD.contains(&name)
                && (name == "cpu" || given.contains(name))
                && let Some(host) = hosts.iter().find(|host| !host.amounts.contains_key(name))
            {
                return Err(host.error(format!("this host has no `{name}`")));
            }
            let vms = if given.contains(name) { vms } else { &[] };
            Self::measured_by(name, hosts.iter().chain(vms).copied())
        };
        let names = std::iter::once("cpu").chain(memory).chain(further);
        names.map(resource).collect()
    }

    /// Refuses an entry that measures it in another unit than the first.
    fn measured_by<'a>(
        name: &str,
        entries: impl Iterator<Item = &'a Entry>,
    ) -> Result<Self, ReadError> {
        let mut first = None;
        for entry in entries.filter(|entry| entry.amount(name) > 0.0) {
            let own = in_estate(&entry.amounts[name]).1;
            let first = *first.get_or_insert(own);
            if own != first {
                let (own, first) = (measure(own), measure(first));
                let cause = format!("`{name}` is {own} here, but {first} where it is first given");
                return Err(entry.error(cause));
            }
        }
        Ok(Self {
            name: name.to_owned(),
            unit: first.unwrap_or_default().to_owned(),
        })
    }

    /// What an entry has or needs of it.
    pub(super) fn of(&self, entry: &Entry) -> f64 {
        (entry.amounts.get(&self.name)).map_or(0.0, |amount| in_estate(amount).0)
    }
}

impl Size {
    /// Its amount of each of an estate's `resources`, or `None` where it gives none.
    ///
    /// # Errors
    ///
    /// If it has another resource, or another unit.
    pub fn amounts(&self, resources: &[Resource]) -> Result<Vec<Option<f64>>, ReadError> {
        let mut amounts = vec![None; resources.len()];
        for (name, amount) in &self.0 {
            let Some(at) = resources.iter().position(|known| known.name == *name) else {
                let known = resources.iter().map(|known| &known.name).join(", ");
                let cause = format!("the inventory has no `{name:.60}`, only {known}");
                return Err(ReadError::new(cause));
            };
            let (value, unit) = in_estate(amount);
            if value > 0.0 && unit != resources[at].unit {
                let (own, wanted) = (measure(unit), measure(&resources[at].unit));
                let cause = format!("`{name}` is {own} here, but {wanted} in the inventory");
                return Err(ReadError::new(cause));
            }
            amounts[at] = Some(value);
        }
        Ok(amounts)
    }
}

fn in_estate(amount: &Quantity) -> (f64, &str) {
    match amount.unit.as_str() {
        "B" => (amount.value / MIB, "MiB"),
        unit => (amount.value, unit),
    }
}

fn measure(unit: &str) -> String {
    match unit {
        "" => "a plain number".to_owned(),
        "MiB" => "a size with a unit".to_owned(),
        unit => format!("in {unit:.40}"),
    }
}
