//! From an estate and its rules to its clusters.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{Cluster, Item, Node, add};
use crate::{Estate, HostState, Mobility, Rules};

/// The most that a size may be as a whole number, so that no sum overflows.
const MAX_WHOLE: f64 = 1e13;

/// The hosts and VMs of one cluster, in the order of their names, so that the order of rows does
/// not steer a search.
pub(crate) struct Members<'a> {
    pub name: &'a str,
    pub hosts: Vec<usize>,
    pub vms: Vec<usize>,
}

/// What a [`Cluster`] is built for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum View {
    /// As things are: each item is on one host, and the hosts that are on are usable.
    Today,
    /// As they should be: affinity groups are whole, and drained hosts are not usable.
    Goal,
}

impl<'a> Members<'a> {
    pub(crate) fn of(estate: &'a Estate) -> Vec<Self> {
        let mut hosts = (0..estate.hosts.len())
            .sorted_by_key(|&host| &estate.hosts[host].name)
            .into_group_map_by(|&host| estate.hosts[host].cluster.as_str());
        let mut vms = (0..estate.vms.len())
            .sorted_by_key(|&vm| &estate.vms[vm].name)
            .into_group_map_by(|&vm| estate.cluster_of(&estate.vms[vm]));
        let members = |name| Self {
            name,
            hosts: hosts.remove(name).unwrap_or_default(),
            vms: vms.remove(name).unwrap_or_default(),
        };
        estate.clusters().into_iter().map(members).collect()
    }
}

impl<'a> Cluster<'a> {
    pub(crate) fn new(
        estate: &'a Estate,
        rules: &Rules,
        members: &Members<'a>,
        view: View,
    ) -> Self {
        let builder = Builder {
            estate,
            rules,
            members,
            local: (members.hosts.iter().copied()).zip(0..).collect(),
            scale: (0..estate.resources.len())
                .map(|resource| scale(estate, rules, members, resource))
                .collect(),
        };
        let names = members.vms.iter().map(|&vm| &estate.vms[vm].anti_affinity);
        let groups = names.flatten().map(String::as_str).sorted().dedup();
        let groups = groups.collect_vec();
        let mut masks = BTreeMap::new();
        let items = (builder.companions(view).into_iter())
            .map(|vms| builder.item(vms, &groups, &mut masks))
            .collect_vec();
        let mean = |resource: usize| {
            let total: f64 = items.iter().map(|item| item.size[resource] as f64).sum();
            total / items.len() as f64
        };
        let unit = (0..estate.resources.len()).map(mean);
        let mut cluster = Self {
            estate,
            name: members.name,
            spare: rules.spare_of(members.name),
            nodes: builder.nodes(view),
            unit: unit.map(|m| if m > 0.0 { 1.0 / m } else { 0.0 }).collect(),
            items,
            groups,
            masks: (masks.into_iter().sorted_by_key(|&(_, id)| id))
                .map(|(mask, _)| mask)
                .collect(),
            scale: builder.scale,
        };
        cluster.sort_into_classes();
        cluster
    }

    fn sort_into_classes(&mut self) {
        let mut items = std::mem::take(&mut self.items);
        let key = |item: &Item| {
            let is_held = item.homes.iter().any(|&home| self.nodes[home].is_cordoned);
            (
                std::cmp::Reverse((self.volume(&item.size).to_bits(), item.size.clone())),
                (item.groups.clone(), item.mask, item.pinned_to),
                (is_held.then(|| item.homes.clone()), item.cpu_use.to_bits()),
            )
        };
        items.sort_by_cached_key(key);
        for index in 1..items.len() {
            let is_new = key(&items[index]) != key(&items[index - 1]);
            items[index].class = items[index - 1].class + usize::from(is_new);
        }
        self.items = items;
    }
}

/// The power of ten that makes a resource's sizes whole, or zero if it is unlimited.
fn scale(estate: &Estate, rules: &Rules, members: &Members, resource: usize) -> f64 {
    let limits = (members.hosts.iter()).map(|&host| rules.limit(&estate.hosts[host], resource));
    let demands = (members.vms.iter()).map(|&vm| estate.vms[vm].demand[resource]);
    let largest = limits.chain(demands).fold(0.0, f64::max);
    let mut scale = if largest.is_finite() { 1e6 } else { 0.0 };
    while largest * scale > MAX_WHOLE {
        scale /= 10.0;
    }
    scale
}

struct Builder<'a> {
    estate: &'a Estate,
    rules: &'a Rules,
    members: &'a Members<'a>,
    /// The position in the cluster of each of its hosts.
    local: BTreeMap<usize, usize>,
    scale: Vec<f64>,
}

impl Builder<'_> {
    /// VMs round down and hosts up, so that a host that is exactly full is never overfull.
    fn size(&self, vm: usize) -> Vec<i64> {
        let sizes = self.estate.vms[vm].demand.iter().zip(&self.scale);
        (sizes.map(|(size, scale)| (size * scale + 1e-3).floor() as i64)).collect()
    }

    fn nodes(&self, view: View) -> Vec<Node> {
        let node = |&index: &usize| {
            let host = &self.estate.hosts[index];
            let limit = |(resource, scale)| match self.rules.limit(host, resource) {
                f64::INFINITY => 0,
                limit => f64::ceil(limit * scale - 1e-3) as i64,
            };
            Node {
                host: index,
                capacity: self.scale.iter().enumerate().map(limit).collect(),
                is_usable: match view {
                    View::Today => host.is_on(),
                    View::Goal => {
                        host.state != HostState::Maintenance && !self.rules.drain.contains(&index)
                    }
                },
                is_cordoned: host.state == HostState::Cordoned,
                is_on_today: host.is_on(),
                stays_on: host.stays_on,
                idle_w: host.idle_w,
                watts_per_cpu: host.watts_per_cpu(),
                full_use: host.capacity[0],
            }
        };
        let mut nodes = self.members.hosts.iter().map(node).collect_vec();
        for &index in &self.members.vms {
            let vm = &self.estate.vms[index];
            if let (true, Some(host)) = (vm.is_daemon(), vm.host) {
                let node = &mut nodes[self.local[&host]];
                add(&mut node.capacity, &self.size(index), -1);
                let used = self.rules.cpu_use(vm).min(node.full_use);
                node.idle_w += node.watts_per_cpu * used;
                node.full_use -= used;
            }
        }
        for node in &mut nodes {
            node.is_usable &= node.capacity.iter().all(|&room| room >= 0);
            node.stays_on &= node.is_usable;
        }
        nodes
    }

    /// The VMs of each item: those that affinity groups join, directly or through others.
    fn companions(&self, view: View) -> Vec<Vec<usize>> {
        let vms = &self.estate.vms;
        let is_item =
            |&vm: &usize| !vms[vm].is_daemon() && (view == View::Goal || vms[vm].host.is_some());
        let keys = |vm: usize| {
            let host = vms[vm].host.filter(|_| view == View::Today);
            vms[vm].affinity.iter().map(move |group| (group, host))
        };
        let all = self.members.vms.iter().copied().filter(is_item);
        let mut unvisited = (all.clone())
            .flat_map(|vm| keys(vm).map(move |key| (key, vm)))
            .into_group_map();
        let mut seen = rustc_hash::FxHashSet::default();
        let mut items = Vec::new();
        for first in all {
            if !seen.insert(first) {
                continue;
            }
            let (mut item, mut next) = (vec![first], 0);
            while let Some(&vm) = item.get(next) {
                let others = keys(vm).filter_map(|key| unvisited.remove(&key)).flatten();
                item.extend(others.filter(|&other| seen.insert(other)));
                next += 1;
            }
            items.push(item);
        }
        items
    }

    fn item(
        &self,
        vms: Vec<usize>,
        names: &[&str],
        masks: &mut BTreeMap<Vec<bool>, usize>,
    ) -> Item {
        let members = || vms.iter().map(|&vm| &self.estate.vms[vm]);
        let mut size = vec![0; self.scale.len()];
        vms.iter().for_each(|&vm| add(&mut size, &self.size(vm), 1));
        let groups = (members().flat_map(|vm| &vm.anti_affinity))
            .filter_map(|group| names.binary_search(&group.as_str()).ok());
        let mask = (members().filter_map(|vm| vm.allowed_hosts.as_deref()))
            .map(|hosts| self.mask(hosts))
            .reduce(|a, b| a.iter().zip(b).map(|(&a, b)| a && b).collect())
            .filter(|mask| mask.contains(&false))
            .map(|mask| {
                let next = masks.len();
                *masks.entry(mask).or_insert(next)
            });
        let homes = members().filter_map(|vm| Some(self.local[&vm.host?]));
        let by_share = (homes.sorted().dedup_with_count())
            .sorted_by_key(|&(count, _)| std::cmp::Reverse(count))
            .flat_map(|(count, home)| std::iter::repeat_n(home, count));
        let pinned = members().find(|vm| vm.mobility == Mobility::Pinned);
        Item {
            homes: by_share.collect(),
            size,
            groups: groups.map(|group| group as u32).sorted().dedup().collect(),
            mask,
            pinned_to: pinned.and_then(|vm| Some(self.local[&vm.host?])),
            cpu_use: members().map(|vm| self.rules.cpu_use(vm)).sum(),
            class: 0,
            vms,
        }
    }

    fn mask(&self, allowed: &[usize]) -> Vec<bool> {
        let mut mask = vec![false; self.local.len()];
        for host in allowed.iter().filter_map(|host| self.local.get(host)) {
            mask[*host] = true;
        }
        mask
    }
}
