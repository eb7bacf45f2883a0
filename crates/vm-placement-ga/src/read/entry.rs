//! One entry of a list of hosts or VMs.

use std::collections::BTreeMap;
use std::fmt::Display;

use cloud_types::{Mips, Watts};
use power_model::{PowerCurve, catalogue};
use serde::Deserialize;

use super::ReadError;
use super::amount::{Amount, Scale};
use super::names::{folded, normal};
use crate::{Host, Problem, Vm};

/// The resources that have keys of their own, in order.
pub(super) const STANDARD: [&str; 3] = ["cpu", "ram", "storage"];

/// One of the two lists of an [`Inventory`](super::Inventory).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum List {
    /// The hosts.
    Hosts,
    /// The VMs.
    Vms,
}

impl List {
    pub(super) fn singular(self) -> &'static str {
        if self == Self::Hosts { "host" } else { "VM" }
    }

    pub(super) fn plural(self) -> &'static str {
        if self == Self::Hosts { "hosts" } else { "VMs" }
    }
}

/// One or more like hosts, or like VMs.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Entry {
    #[serde(skip)]
    pub line: Option<u64>,
    pub name: Option<Label>,
    pub count: Option<usize>,
    pub cpu: Option<Amount>,
    pub ram: Option<Amount>,
    pub storage: Option<Amount>,
    pub resources: BTreeMap<String, Amount>,
    pub core_speed: Option<Mips>,
    pub idle_w: Option<Watts>,
    pub max_w: Option<Watts>,
    pub server: Option<String>,
    pub extra_cost: Option<f64>,
    pub group: Option<Label>,
    pub host: Option<Label>,
    pub cluster: Option<Label>,
    pub affinity: Option<Label>,
    pub pinned: bool,
    pub maintenance: bool,
    /// What it is, if it does not run.
    #[serde(skip)]
    pub left_out: Option<&'static str>,
}

/// A name, which may be written as a whole number.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(untagged, expecting = "expected a name or a whole number")]
pub(super) enum Label {
    Number(i64),
    Text(String),
}

impl Label {
    pub(super) fn text(&self) -> String {
        match self {
            Self::Number(number) => number.to_string(),
            Self::Text(text) => text.clone(),
        }
    }
}

/// An entry, and where it stands.
#[derive(Clone, Copy)]
pub(super) struct Placed<'a> {
    pub list: List,
    pub index: usize,
    pub entry: &'a Entry,
}

impl Entry {
    /// The resources that it gives an amount of.
    pub(super) fn resource_names(&self) -> impl Iterator<Item = &str> {
        let standard = (STANDARD.into_iter()).filter(|name| self.amount(name).is_some());
        standard.chain(self.resources.keys().map(String::as_str))
    }

    pub(super) fn amount(&self, resource: &str) -> Option<&Amount> {
        match resource {
            "cpu" => self.cpu.as_ref(),
            "ram" => self.ram.as_ref(),
            "storage" => self.storage.as_ref(),
            further => self.resources.get(further),
        }
    }
}

impl Placed<'_> {
    pub(super) fn count(&self) -> usize {
        self.entry.count.unwrap_or(1)
    }

    /// The name of each copy, empty where there is none.
    pub(super) fn names(&self) -> Result<impl Iterator<Item = String> + use<>, ReadError> {
        let (name, count) = (self.entry.name.as_ref(), self.count());
        let name = name.map(Label::text).unwrap_or_default();
        if name.len() > 1000 {
            return Err(self.error("the name is over 1,000 bytes long"));
        }
        let is_numbered = count > 1 && !name.is_empty();
        Ok((1..=count).map(move |copy| match is_numbered {
            true => format!("{name}-{copy}"),
            false => name.clone(),
        }))
    }

    pub(super) fn key(&self) -> String {
        format!("{}[{}]", self.list.plural().to_lowercase(), self.index)
    }

    pub(super) fn error(&self, cause: impl Display) -> ReadError {
        ReadError {
            line: self.entry.line,
            key: Some(self.key()),
            cause: cause.to_string(),
        }
    }

    /// Refuses the keys that belong to the other list, and standard resources among the further ones.
    fn refuse<const N: usize>(&self, keys: [(&str, bool); N]) -> Result<(), ReadError> {
        if let Some(name) = STANDARD
            .iter()
            .find(|&&name| self.entry.resources.contains_key(name))
        {
            return Err(self.error(format!(
                "`{name}` is a key of its own, not one of the further `resources`"
            )));
        }
        match keys.iter().find(|(_, is_given)| *is_given) {
            Some((key, _)) => {
                Err(self.error(format!("a {} cannot have `{key}`", self.list.singular())))
            }
            None => Ok(()),
        }
    }

    fn sizes(&self, resources: &[(String, Scale)], round: fn(&Scale, &Amount) -> u64) -> Vec<u64> {
        let size = |(name, scale): &(String, Scale)| {
            self.entry
                .amount(name)
                .map_or(0, |amount| round(scale, amount))
        };
        resources.iter().map(size).collect()
    }

    /// Refuses the keys that belong to the other list.
    pub(super) fn check_keys(&self) -> Result<(), ReadError> {
        let entry = self.entry;
        match self.list {
            List::Hosts => self.refuse([
                ("group", entry.group.is_some()),
                ("host", entry.host.is_some()),
                ("affinity", entry.affinity.is_some()),
                ("pinned", entry.pinned),
            ]),
            List::Vms => self.refuse([
                ("idle_w", entry.idle_w.is_some()),
                ("max_w", entry.max_w.is_some()),
                ("server", entry.server.is_some()),
                ("extra_cost", entry.extra_cost.is_some()),
                ("maintenance", entry.maintenance),
            ]),
        }
    }

    /// The watts when idle and at full load. If it has either, or `is_needed`, it must have both.
    pub(super) fn power(&self, is_needed: bool) -> Result<Option<(Watts, Watts)>, ReadError> {
        let entry = self.entry;
        let server = entry
            .server
            .as_deref()
            .map(catalogue::find)
            .transpose()
            .map_err(|error| self.error(error))?;
        let idle = entry.idle_w.or(server.map(|server| server.curve.idle()));
        let max = entry.max_w.or(server.map(|server| server.curve.peak()));
        match idle.zip(max) {
            None if is_needed || idle.or(max).is_some() => {
                Err(self.error("this host needs both `idle_w` and `max_w`, or a `server`"))
            }
            Some((Watts(idle_w), Watts(max_w)))
                if !(0.0 <= idle_w && idle_w <= max_w && max_w <= Problem::MAX_COST) =>
            {
                Err(self.error(format!(
                    "`idle_w` is {idle_w} and `max_w` is {max_w}; need 0 <= idle <= max <= 1e12"
                )))
            }
            power => Ok(power),
        }
    }

    pub(super) fn host(
        &self,
        resources: &[(String, Scale)],
        has_power: bool,
    ) -> Result<Host, ReadError> {
        let entry = self.entry;
        self.check_keys()?;
        let (Watts(idle_w), Watts(max_w)) = self.power(has_power)?.unwrap_or_default();
        let extra_cost = entry.extra_cost.unwrap_or(0.0);
        if !(0.0..=Problem::MAX_COST).contains(&extra_cost) {
            return Err(self.error(format!("`extra_cost` is {extra_cost}; give 0 to 1e12")));
        }
        Ok(Host::new(self.sizes(resources, Scale::supply))
            .with_power(idle_w, max_w)
            .with_extra_cost(extra_cost)
            .with_core_speed(entry.core_speed.map_or(u64::MAX, speed)))
    }

    pub(super) fn vm(
        &self,
        resources: &[(String, Scale)],
        groups: &mut BTreeMap<String, (String, u64)>,
    ) -> Result<Vm, ReadError> {
        let entry = self.entry;
        self.check_keys()?;
        let vm = Vm::new(self.sizes(resources, Scale::demand))
            .with_core_speed(entry.core_speed.map_or(0, speed));
        let group = entry.group.as_ref().map(|group| normal(&group.text()));
        let Some(group) = group.filter(|group| !group.is_empty()) else {
            return Ok(vm);
        };
        let next = groups.len() as u64;
        match groups.entry(folded(&group)).or_insert((group.clone(), next)) {
            (first, number) if *first == group => Ok(vm.with_group(*number)),
            (first, _) => Err(self.error(format!(
                "the groups `{first:.60}` and `{group:.60}` differ only in letter case or form; spell them alike, or rename one"
            ))),
        }
    }
}

/// A core's speed in thousandths, so that a plain 2.4 and 2.5 still differ.
fn speed(Mips(mips): Mips) -> u64 {
    (mips * 1000.0).round() as u64
}
