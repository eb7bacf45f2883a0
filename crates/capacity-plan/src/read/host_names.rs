//! Finding the host that a VM names.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;

use vm_placement_ga::read::folded;

use super::error::ReadError;
use super::options::HostAlias;
use super::rows::HostRow;

/// The positions of the hosts that run, by name.
pub(super) struct HostNames {
    whole: BTreeMap<String, usize>,
    /// Without their domains. One that several share has no position.
    short: BTreeMap<String, Option<usize>>,
}

impl HostNames {
    /// Refuses two hosts of one name.
    pub(super) fn new(hosts: &[HostRow]) -> Result<Self, ReadError> {
        let (mut whole, mut short) = (BTreeMap::new(), BTreeMap::new());
        for (position, HostRow { entry, .. }) in hosts.iter().enumerate() {
            if entry.name.is_empty() || !entry.runs() {
                continue;
            }
            let name = folded(&entry.name);
            (short.entry(without_domain(&name).to_owned()))
                .and_modify(|shared| *shared = None)
                .or_insert(Some(position));
            if let Some(first) = whole.insert(name, position) {
                return Err(entry.error(format!(
                    "the hosts {} and {entry} have one name; remove or rename one",
                    hosts[first].entry
                )));
            }
        }
        Ok(Self { whole, short })
    }

    /// The host of this name in any letter case, with or without a domain, or under an alias.
    pub(super) fn find(&self, name: &str, aliases: &[HostAlias]) -> Option<usize> {
        let name = folded(name);
        let renamed = aliases.iter().filter_map(|alias| alias.apply(&name));
        let mut names = std::iter::once(name.clone()).chain(renamed);
        names.find_map(|name| self.find_folded(&name))
    }

    /// Two different domains are two hosts.
    fn find_folded(&self, name: &str) -> Option<usize> {
        let in_short = match without_domain(name) {
            stem if stem == name => self.short.get(stem).copied().flatten(),
            stem => self.whole.get(stem).copied(),
        };
        self.whole.get(name).copied().or(in_short)
    }

    /// The alias that adds or drops a prefix and so finds the most of the `unknown` names, with
    /// their number.
    pub(super) fn suggest_alias(&self, unknown: &[&str]) -> Option<(String, usize)> {
        const TRIED: usize = 20;
        let names: BTreeSet<String> = unknown.iter().map(|name| folded(name)).collect();
        let mut candidates = BTreeSet::new();
        for name in names.iter().map(|name| without_domain(name)) {
            for host in self.short.keys() {
                candidates.extend(name.strip_suffix(host).map(|extra| format!("{extra}*=*")));
                candidates.extend(host.strip_suffix(name).map(|extra| format!("*={extra}*")));
            }
            if candidates.len() >= TRIED {
                break;
            }
        }
        let found = |text: String| {
            let alias = [text.parse().ok()?];
            let found = unknown.iter().filter_map(|name| self.find(name, &alias));
            Some((text, found.count())).filter(|(_, count)| *count > 0)
        };
        let counted = candidates.into_iter().take(TRIED).filter_map(found);
        counted.max_by_key(|(_, count)| *count)
    }
}

fn without_domain(name: &str) -> &str {
    match name.split_once('.') {
        Some((stem, _)) if name.parse::<IpAddr>().is_err() => stem,
        _ => name,
    }
}
