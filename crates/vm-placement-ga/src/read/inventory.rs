//! Lists of hosts and VMs, which JSON, TOML and tables all spell.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use cloud_types::{Mips, Watts};
use power_model::{PowerCurve, catalogue};
use serde::Deserialize;

use super::amount::{Amount, Scale};
use super::names::{Index, folded, normal};
use super::{Instance, ReadError};
use crate::{Error, Host, Objective, Problem, Vm};

/// The resources that have keys of their own, in order.
pub(super) const STANDARD: [&str; 3] = ["cpu", "ram", "storage"];

/// Reads JSON with the lists `hosts` and `vms` of an [`Inventory`].
///
/// # Errors
///
/// If the text is not JSON of that shape.
pub fn json(text: &str) -> Result<Inventory, ReadError> {
    serde_json::from_str(text).map_err(|error| {
        let (line, column, message) = (error.line(), error.column(), error.to_string());
        let cause = message.trim_end_matches(&format!(" at line {line} column {column}"));
        ReadError::at(line.max(1) as u64, cause)
    })
}

/// Hosts and VMs as a file lists them. Deserialise it from TOML or any other format. It may leave
/// out `hosts`, and take them [from a fleet](Self::with_fleet).
///
/// | Key | In | Meaning |
/// |---|---|---|
/// | `name` | both | With a `count` above 1, the copies are `name-1`, `name-2` and so on. |
/// | `count` | both | How many there are; 1 if left out. |
/// | `cpu`, `ram`, `storage` | both | A plain number or a quantity such as `"4 GiB"`, alike for hosts and VMs. |
/// | `resources` | both | A table of further resources. Those left out are zero. |
/// | `core_speed` | both | A VM needs a host whose cores are at least as fast. |
/// | `idle_w`, `max_w` | hosts | The power when idle and at full load. |
/// | `server` | hosts | A name in `power-model`'s catalogue, to take those two from. |
/// | `extra_cost` | hosts | See [`Host::with_extra_cost`]. |
/// | `group` | VMs | A number or name, in one letter case. VMs with the same one never share a host. |
/// | `host` | VMs | The name of the host that it is on now, in any letter case. |
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Inventory {
    #[serde(default)]
    pub(super) hosts: Vec<Entry>,
    pub(super) vms: Vec<Entry>,
    #[serde(skip)]
    pub(super) unread_columns: Vec<String>,
    #[serde(skip)]
    pub(super) left_out: BTreeMap<&'static str, usize>,
}

/// One of the two lists of an [`Inventory`].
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
}

/// A name, which may be written as a whole number.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(untagged, expecting = "expected a name or a whole number")]
pub(super) enum Label {
    Number(i64),
    Text(String),
}

impl Label {
    fn text(&self) -> String {
        match self {
            Self::Number(number) => number.to_string(),
            Self::Text(text) => text.clone(),
        }
    }
}

/// An entry, and where it stands.
#[derive(Clone, Copy)]
struct Placed<'a> {
    list: List,
    index: usize,
    entry: &'a Entry,
}

impl Inventory {
    /// Adds another's hosts and VMs after its own.
    #[must_use]
    pub fn with(mut self, other: Self) -> Self {
        self.hosts.extend(other.hosts);
        self.vms.extend(other.vms);
        self.unread_columns.extend(other.unread_columns);
        for (reason, count) in other.left_out {
            *self.left_out.entry(reason).or_default() += count;
        }
        self
    }

    /// Reads the quantities of Kubernetes, in each list that has any.
    pub(super) fn settle_units(&mut self) {
        for entries in [&mut self.hosts, &mut self.vms] {
            let amounts = entries
                .iter()
                .flat_map(|entry| STANDARD.map(|name| entry.amount(name)));
            let is_kubernetes = amounts.flatten().any(|amount| amount.is_kubernetes);
            if !is_kubernetes {
                continue;
            }
            for entry in entries {
                entry.cpu.iter_mut().for_each(Amount::settle_as_cpu);
                (entry.ram.iter_mut().chain(&mut entry.storage))
                    .for_each(Amount::settle_as_kubernetes_size);
            }
        }
    }

    /// An error about one of the VMs' entries.
    pub(super) fn vm_error(&self, index: usize, cause: impl Display) -> ReadError {
        let (list, entry) = (List::Vms, &self.vms[index]);
        Placed { list, index, entry }.error(cause)
    }

    /// Makes the problem. Fractions are kept to six places, beyond which hosts round down and VMs up.
    ///
    /// # Errors
    ///
    /// If the entries disagree on their resources or units, one lacks what others give, or a limit
    /// is passed.
    pub fn into_instance(mut self) -> Result<Instance, ReadError> {
        self.settle_units();
        let (host_names, vm_names) = (self.names(List::Hosts)?, self.names(List::Vms)?);
        let resources = self.resources()?;
        let has_power = self
            .hosts
            .iter()
            .any(|host| host.idle_w.or(host.max_w).is_some() || host.server.is_some());
        let (mut hosts, mut vms, mut groups) = (Vec::new(), Vec::new(), BTreeMap::new());
        for host in self.entries(List::Hosts) {
            hosts.extend(std::iter::repeat_n(
                host.host(&resources, has_power)?,
                host.count(),
            ));
        }
        for vm in self.entries(List::Vms) {
            vms.extend(std::iter::repeat_n(
                vm.vm(&resources, &mut groups)?,
                vm.count(),
            ));
        }
        let problem = Problem::new(hosts, vms).map_err(|error| match error {
            Error::DemandTooLarge { resource, .. } => ReadError::new(format!(
                "the VMs' `{}` adds up to more than 2^60",
                resources[resource].0
            )),
            other => ReadError::new(other),
        })?;
        let current = self.current(&host_names)?;
        let (resources, scales) = resources.into_iter().unzip();
        Ok(Instance {
            problem: problem.with_objective(if has_power {
                Objective::Power
            } else {
                Objective::HostCount
            }),
            resources,
            current,
            unread_columns: self.unread_columns,
            left_out: self.left_out,
            scales,
            host_names,
            vm_names,
        })
    }

    fn entries(&self, list: List) -> impl Iterator<Item = Placed<'_>> + Clone {
        let entries = if list == List::Hosts {
            &self.hosts
        } else {
            &self.vms
        };
        entries
            .iter()
            .enumerate()
            .map(move |(index, entry)| Placed { list, index, entry })
    }

    /// The name of each copy of each entry, empty where there is none.
    fn names(&self, list: List) -> Result<Vec<String>, ReadError> {
        let mut names = Vec::new();
        for placed in self.entries(list) {
            if placed.count() > Problem::MAX_COUNT - names.len() {
                return Err(placed.error(format!(
                    "there are more than {} {}",
                    Problem::MAX_COUNT,
                    list.plural()
                )));
            }
            let name = placed
                .entry
                .name
                .as_ref()
                .map(Label::text)
                .unwrap_or_default();
            if name.len() > 1000 {
                return Err(placed.error("the name is over 1,000 bytes long"));
            }
            let is_numbered = placed.count() > 1 && !name.is_empty();
            names.extend((1..=placed.count()).map(|copy| {
                if is_numbered {
                    format!("{name}-{copy}")
                } else {
                    name.clone()
                }
            }));
        }
        if names.is_empty() {
            return Err(ReadError {
                key: Some(list.plural().to_lowercase()),
                ..ReadError::new(format!("there are no {}", list.plural()))
            });
        }
        Ok(names)
    }

    /// The processor, then every other resource that a VM asks for.
    fn resources(&self) -> Result<Vec<(String, Scale)>, ReadError> {
        let all = self.entries(List::Hosts).chain(self.entries(List::Vms));
        let further: BTreeSet<&str> = self
            .vms
            .iter()
            .flat_map(|vm| vm.resources.keys())
            .map(String::as_str)
            .collect();
        let is_asked =
            |name: &&str| *name == "cpu" || self.vms.iter().any(|vm| vm.amount(name).is_some());
        let names: Vec<&str> = STANDARD
            .into_iter()
            .filter(is_asked)
            .chain(further)
            .collect();
        if names.len() > Problem::MAX_RESOURCES {
            return Err(ReadError::new(Error::ResourceCount(names.len())));
        }
        let mut resources = Vec::new();
        for name in names {
            let amounts = all.clone().filter_map(|placed| placed.entry.amount(name));
            // Nothing is nothing in any unit.
            let amounts = amounts.filter(|amount| !amount.is_zero());
            let first = amounts.clone().next();
            for placed in all.clone() {
                match (placed.entry.amount(name), first) {
                    (None, _) if STANDARD.contains(&name) => {
                        return Err(placed
                            .error(format!("this {} has no `{name}`", placed.list.singular())));
                    }
                    (Some(own), Some(first)) if own.unit != first.unit && !own.is_zero() => {
                        let (own, first) = (own.measure(), first.measure());
                        return Err(placed.error(format!(
                            "`{name}` is {own} here, but {first} where it is first given"
                        )));
                    }
                    _ => {}
                }
            }
            resources.push((name.to_owned(), Scale::of(amounts)));
        }
        Ok(resources)
    }

    /// Where each VM is now, where it says.
    fn current(&self, host_names: &[String]) -> Result<Vec<Option<usize>>, ReadError> {
        let named = Index::new(host_names);
        if let Some((first, second)) = named.near_twins() {
            let mut hosts = (self.entries(List::Hosts))
                .flat_map(|host| std::iter::repeat_n(host, host.count()));
            let (first, name) = (&host_names[first], &host_names[second]);
            return Err(hosts.nth(second).expect("each name has an entry").error(format!(
                "the hosts `{first:.60}` and `{name:.60}` differ only in letter case or form; remove or rename one"
            )));
        }
        let mut current = Vec::new();
        for vm in self.entries(List::Vms) {
            let Some(name) = vm.entry.host.as_ref().map(Label::text) else {
                current.extend(std::iter::repeat_n(None, vm.count()));
                continue;
            };
            match named.find(&name) {
                &[host] => current.extend(std::iter::repeat_n(Some(host), vm.count())),
                [_, _, ..] => {
                    return Err(vm.error(format!("more than one host is named `{name:.60}`")));
                }
                [] => return Err(vm.error(format!("no host is named `{name:.60}`"))),
            }
        }
        Ok(current)
    }
}

impl Entry {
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
    fn count(&self) -> usize {
        self.entry.count.unwrap_or(1)
    }

    fn error(&self, cause: impl Display) -> ReadError {
        let key = format!("{}[{}]", self.list.plural().to_lowercase(), self.index);
        ReadError {
            line: self.entry.line,
            key: Some(key),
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

    fn host(&self, resources: &[(String, Scale)], has_power: bool) -> Result<Host, ReadError> {
        let entry = self.entry;
        self.refuse([
            ("group", entry.group.is_some()),
            ("host", entry.host.is_some()),
        ])?;
        let server = entry
            .server
            .as_deref()
            .map(catalogue::find)
            .transpose()
            .map_err(|error| self.error(error))?;
        let idle = entry.idle_w.or(server.map(|server| server.curve.idle()));
        let max = entry.max_w.or(server.map(|server| server.curve.peak()));
        let (Watts(idle_w), Watts(max_w)) = match idle.zip(max) {
            None if has_power => {
                return Err(self.error("this host needs both `idle_w` and `max_w`, or a `server`"));
            }
            power => power.unwrap_or_default(),
        };
        if !(0.0 <= idle_w && idle_w <= max_w && max_w <= Problem::MAX_COST) {
            return Err(self.error(format!(
                "`idle_w` is {idle_w} and `max_w` is {max_w}; need 0 <= idle <= max <= 1e12"
            )));
        }
        let extra_cost = entry.extra_cost.unwrap_or(0.0);
        if !(0.0..=Problem::MAX_COST).contains(&extra_cost) {
            return Err(self.error(format!("`extra_cost` is {extra_cost}; give 0 to 1e12")));
        }
        Ok(Host::new(self.sizes(resources, Scale::supply))
            .with_power(idle_w, max_w)
            .with_extra_cost(extra_cost)
            .with_core_speed(entry.core_speed.map_or(u64::MAX, speed)))
    }

    fn vm(
        &self,
        resources: &[(String, Scale)],
        groups: &mut BTreeMap<String, (String, u64)>,
    ) -> Result<Vm, ReadError> {
        let entry = self.entry;
        self.refuse([
            ("idle_w", entry.idle_w.is_some()),
            ("max_w", entry.max_w.is_some()),
            ("server", entry.server.is_some()),
            ("extra_cost", entry.extra_cost.is_some()),
        ])?;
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
