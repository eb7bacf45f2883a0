//! Items on hosts, with each host's load kept up to date.

use rustc_hash::FxHashMap;

use crate::cluster::{Cluster, NOWHERE, add};

/// A placement that may be partial, and may break rules.
#[derive(Debug, Clone)]
pub(crate) struct Packing<'a> {
    pub cluster: &'a Cluster<'a>,
    pub host_of: Vec<usize>,
    /// The items on each host, in order, so that like ones are adjacent.
    pub residents: Vec<Vec<usize>>,
    loads: Vec<i64>,
    /// How many members each group has on each host.
    members: FxHashMap<(u32, u32), u32>,
}

impl<'a> Packing<'a> {
    pub(crate) fn new(cluster: &'a Cluster<'a>, host_of: &[usize]) -> Self {
        let mut packing = Self {
            cluster,
            host_of: vec![NOWHERE; host_of.len()],
            residents: vec![Vec::new(); cluster.nodes.len()],
            loads: vec![0; cluster.nodes.len() * cluster.dims()],
            members: FxHashMap::default(),
        };
        for (item, &host) in host_of.iter().enumerate() {
            packing.put(item, host);
        }
        packing
    }

    /// Puts an item on `host`, or [`NOWHERE`], taking it from where it was.
    pub(crate) fn put(&mut self, item: usize, host: usize) {
        let from = std::mem::replace(&mut self.host_of[item], host);
        if from != NOWHERE {
            self.residents[from].retain(|&other| other != item);
            self.count(item, from, -1);
        }
        if host != NOWHERE {
            let position = self.residents[host].partition_point(|&other| other < item);
            self.residents[host].insert(position, item);
            self.count(item, host, 1);
        }
    }

    fn count(&mut self, item: usize, host: usize, times: i32) {
        let (item, dims) = (&self.cluster.items[item], self.cluster.dims());
        let load = &mut self.loads[host * dims..][..dims];
        add(load, &item.size, times.into());
        for &group in &item.groups {
            let count = self.members.entry((group, host as u32)).or_default();
            *count = count.wrapping_add_signed(times);
            if *count == 0 {
                self.members.remove(&(group, host as u32));
            }
        }
    }

    pub(crate) fn load(&self, host: usize) -> &[i64] {
        let dims = self.cluster.dims();
        &self.loads[host * dims..][..dims]
    }

    /// What a host has free, which is negative if it is overfull.
    pub(crate) fn room(&self, host: usize) -> impl Iterator<Item = i64> {
        let capacity = &self.cluster.nodes[host].capacity;
        capacity.iter().zip(self.load(host)).map(|(c, l)| c - l)
    }

    /// How many others on `host` an item must be kept apart from.
    pub(crate) fn rivals(&self, item: usize, host: usize) -> usize {
        let groups = &self.cluster.items[item].groups;
        if groups.is_empty() {
            return 0;
        }
        let members = |&group| self.members.get(&(group, host as u32)).copied();
        let own = groups.len() * usize::from(self.host_of[item] == host);
        groups.iter().filter_map(members).sum::<u32>() as usize - own
    }

    /// Whether `host` has room for an item that is elsewhere, and none of its rivals.
    pub(crate) fn has_room(&self, item: usize, host: usize) -> bool {
        let size = &self.cluster.items[item].size;
        self.room(host).zip(size).all(|(room, &size)| size <= room) && self.rivals(item, host) == 0
    }

    /// The items on any of `hosts`, from the largest down.
    pub(crate) fn items_on(&self, hosts: &[usize]) -> Vec<usize> {
        let lists = hosts.iter().flat_map(|&host| &self.residents[host]);
        let mut items: Vec<usize> = lists.copied().collect();
        items.sort_unstable();
        items
    }

    /// The VMs that are not where they are today.
    pub(crate) fn migrations(&self) -> usize {
        let items = self.cluster.items.iter().zip(&self.host_of);
        items.map(|(item, &host)| item.migrations(host)).sum()
    }
}
