//! The hosts, described once for every kind.

mod group;
mod key;
mod table;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use cloud_types::HostSpec;
use cloudlab_core::{Context, Error, TomlFile, steps};
use datacenter_sim::{Fleet, HostType};
use power_model::PowerCurve;
use serde::Deserialize;

pub(crate) use self::group::HostGroup;
pub(crate) use self::key::FleetKey;
use super::checks::out_of_range;

/// The key is a path if it is not a list of groups.
pub(crate) const PATHS: &[&str] = &["fleet"];

/// Groups of like hosts, and where they were written.
pub(crate) struct Hosts {
    pub(crate) groups: Vec<HostGroup>,
    pub(crate) notes: Vec<String>,
    /// `fleet`, or an earlier spelling.
    key: &'static str,
    is_scaled: bool,
    origin: Origin,
}

enum Origin {
    Scenario,
    Toml(Arc<TomlFile>),
    /// A table, and the line at which each group starts.
    Table(PathBuf, Vec<u64>),
}

/// A TOML file with a fleet. It may be a scenario, whose other keys are passed over.
#[derive(Deserialize)]
struct FleetFile {
    fleet: Vec<HostGroup>,
}

impl FleetKey {
    /// The hosts, read from their file if they are in one.
    pub(crate) fn load(&self, context: &Context) -> Result<Hosts, Error> {
        match self {
            Self::Groups(groups) => Ok(Hosts::new("fleet", groups.clone())),
            Self::File(path) if is_toml(path) => {
                let file = context.read_toml(path)?;
                let hosts = Hosts::new("fleet", file.read::<FleetFile>()?.fleet);
                let origin = Origin::Toml(file);
                Ok(Hosts { origin, ..hosts })
            }
            Self::File(path) => {
                let read = context.read_table(path, "", table::read)?;
                Ok(Hosts {
                    origin: Origin::Table(path.clone(), read.lines.clone()),
                    notes: read.notes.clone(),
                    ..Hosts::new("fleet", read.groups.clone())
                })
            }
        }
    }
}

fn is_toml(path: &Path) -> bool {
    let name = path.to_string_lossy().to_lowercase();
    name.trim_end_matches(".gz").ends_with(".toml")
}

impl Hosts {
    /// The `groups` that a scenario lists under `key`.
    pub(crate) fn new(key: &'static str, groups: Vec<HostGroup>) -> Self {
        Self {
            groups,
            notes: Vec::new(),
            key,
            is_scaled: false,
            origin: Origin::Scenario,
        }
    }

    /// Shares `hosts` hosts, if that is given, among the groups in proportion to their counts.
    /// What does not divide goes to the earlier groups.
    pub(crate) fn scaled(mut self, hosts: Option<usize>) -> Self {
        let whole: u128 = self.groups.iter().map(|group| group.count as u128).sum();
        let Some(hosts) = hosts.filter(|_| whole > 0) else {
            return self;
        };
        let (mut part, mut given) = (0, 0);
        for group in &mut self.groups {
            part += group.count as u128;
            let due = part.saturating_mul(hosts as u128).div_ceil(whole) as usize;
            group.count = due - std::mem::replace(&mut given, due);
        }
        self.is_scaled = true;
        self
    }

    /// Splits each group of a table whose hosts are alike but for their node types.
    pub(crate) fn by_node_type(mut self) -> Self {
        if let Origin::Table(_, lines) = &mut self.origin {
            let split = |(group, line): (HostGroup, u64)| {
                group
                    .split_by_node_type()
                    .into_iter()
                    .map(move |part| (part, line))
            };
            (self.groups, *lines) = self
                .groups
                .into_iter()
                .zip(lines.clone())
                .flat_map(split)
                .unzip();
        }
        self
    }

    /// The number of hosts, which is from 1 to the limit.
    pub(crate) fn count(&self) -> Result<usize, Error> {
        let counts = self.groups.iter().map(|group| group.count);
        match counts.fold(0, usize::saturating_add) {
            count @ 1..=Fleet::MAX_HOSTS => Ok(count),
            count => Err(self.error(format!(
                "there are {count} hosts, but must be 1 to 1,000,000"
            ))),
        }
    }

    /// The cores of all the hosts, for a kind that treats them as one pool.
    pub(crate) fn cores(&self) -> Result<u32, Error> {
        self.count()?;
        let of_group = |group: &HostGroup, key: &str| match group.cores(key)? {
            0 => Err(out_of_range(format!("{key}.cores"), 0, "at least 1")),
            cores => Ok(group.count as u64 * u64::from(cores)),
        };
        let cores: u64 = self.each(of_group)?.iter().sum();
        u32::try_from(cores).map_err(|_| self.error(format!("{cores} cores are too many")))
    }

    /// The size of each group's hosts. A core's speed is 0 if it is not given.
    pub(crate) fn specs(&self) -> Result<Vec<HostSpec>, Error> {
        self.each(HostGroup::spec)
    }

    /// Each group's power curve, if it has one.
    pub(crate) fn curves(
        &self,
        context: &Context,
    ) -> Result<Vec<Option<Arc<dyn PowerCurve>>>, Error> {
        self.each(|group, key| group.curve(context, key))
    }

    /// Each group's size and power curve, none of which may be left out.
    pub(crate) fn types(&self, context: &Context) -> Result<Vec<HostType>, Error> {
        self.each(|group, key| group.host_type(context, key))
    }

    /// The hosts of a data centre, dealt from the groups in turn.
    pub(crate) fn to_fleet(&self, context: &Context) -> Result<Fleet, Error> {
        let counts = self.groups.iter().map(|group| group.count);
        Fleet::new(self.types(context)?.into_iter().zip(counts)).map_err(|error| self.error(error))
    }

    /// The name of each host of [`to_fleet`](Self::to_fleet), unless none has one.
    pub(crate) fn names_in(&self, fleet: &Fleet) -> Option<Vec<String>> {
        if !self.groups.iter().any(HostGroup::is_named) {
            return None;
        }
        Some(self.dealt(fleet, HostGroup::host_names))
    }

    /// The rack of each host of [`to_fleet`](Self::to_fleet), which is empty for one in none.
    pub(crate) fn racks_in(&self, fleet: &Fleet) -> Vec<String> {
        self.dealt(fleet, HostGroup::host_racks)
    }

    /// The same for clusters.
    pub(crate) fn clusters_in(&self, fleet: &Fleet) -> Vec<String> {
        self.dealt(fleet, HostGroup::host_clusters)
    }

    /// What each group gives for its hosts, in the order of the fleet.
    fn dealt<'a, I: Iterator<Item = String>>(
        &'a self,
        fleet: &Fleet,
        of_hosts: impl Fn(&'a HostGroup) -> I,
    ) -> Vec<String> {
        let present = self.groups.iter().filter(|group| group.count > 0);
        let mut texts: Vec<_> = present.map(of_hosts).collect();
        let text = |host| texts[fleet.type_index(host)].next().unwrap_or_default();
        fleet.ids().map(text).collect()
    }

    /// What `make` gives for each group and its key, such as `fleet[2]`.
    pub(crate) fn each<T>(
        &self,
        mut make: impl FnMut(&HostGroup, &str) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        let make = |(index, group)| make(group, &format!("{}[{index}]", self.key));
        let made: Result<_, _> = self.groups.iter().enumerate().map(make).collect();
        made.map_err(|error| self.locate(error))
    }

    /// An error about the hosts as a whole.
    pub(crate) fn error(&self, cause: impl std::fmt::Display) -> Error {
        match self.is_scaled {
            true => Error::setting("hosts", cause),
            false => self.locate(Error::setting(self.key, cause)),
        }
    }

    /// Points an error about a group's key at the file that the group came from.
    fn locate(&self, error: Error) -> Error {
        let (key, cause) = match &error {
            Error::Setting { key, cause, .. } if key.starts_with(self.key) => (key, cause),
            _ => return error,
        };
        match &self.origin {
            Origin::Scenario => error,
            Origin::Toml(file) => file.locate(error),
            Origin::Table(path, lines) => {
                let mut steps = steps(key).skip(1);
                let line = steps
                    .next()
                    .and_then(|group| lines.get(group.parse::<usize>().ok()?));
                let line = line
                    .map(|line| format!("line {line}: "))
                    .unwrap_or_default();
                let column = steps
                    .next()
                    .map(|name| format!("`{name}`: "))
                    .unwrap_or_default();
                Error::input(path, format!("{line}{column}{cause}"))
            }
        }
    }
}
