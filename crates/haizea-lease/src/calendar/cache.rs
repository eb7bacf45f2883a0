//! The images that hosts keep for later leases.

use std::collections::{BTreeMap, BTreeSet};

use cloud_types::{HostId, Time};

use super::Slot;
use crate::Image;

#[derive(Debug, Default)]
pub(super) struct Caches {
    hosts: BTreeMap<HostId, Vec<Cached>>,
    /// The hosts on which each lease uses a cached image.
    pins: BTreeMap<Slot, Vec<HostId>>,
}

#[derive(Debug)]
struct Cached {
    image: Image,
    /// The latest time for which a lease has wanted it.
    wanted_until: Time,
    /// It is not evicted while a lease uses it.
    users: BTreeSet<Slot>,
}

impl Caches {
    /// The hosts that have the image and have been asked to keep it until `time`, in ascending order.
    pub(super) fn hosts_with(&self, name: &str, time: Time) -> Vec<HostId> {
        let serves = |cached: &Cached| cached.image.name == name && cached.wanted_until >= time;
        let hosts = self
            .hosts
            .iter()
            .filter(|(_, cache)| cache.iter().any(serves));
        hosts.map(|(&host, _)| host).collect()
    }

    /// Keeps `image` on `host` if evicting unused images, the stalest first, makes room for it.
    pub(super) fn store(&mut self, host: HostId, image: &Image, limit_mb: u64) {
        let cache = self.hosts.entry(host).or_default();
        let size = |cached: &Cached| cached.image.size_mb;
        let in_use: u64 = cache
            .iter()
            .filter(|cached| !cached.users.is_empty())
            .map(size)
            .sum();
        if cache.iter().any(|cached| cached.image.name == image.name)
            || in_use + image.size_mb > limit_mb
        {
            return;
        }
        while cache.iter().map(size).sum::<u64>() + image.size_mb > limit_mb
            && let Some(stalest) = (0..cache.len())
                .filter(|&index| cache[index].users.is_empty())
                .min_by_key(|&index| cache[index].wanted_until)
        {
            cache.remove(stalest);
        }
        cache.push(Cached {
            image: image.clone(),
            wanted_until: Time::ZERO,
            users: BTreeSet::new(),
        });
    }

    /// Notes that the lease uses the image on `host`, if it is cached there.
    pub(super) fn pin(&mut self, host: HostId, name: &str, slot: Slot, until: Time) {
        let mut cache = self.hosts.get_mut(&host).into_iter().flatten();
        if let Some(cached) = cache.find(|cached| cached.image.name == name) {
            cached.wanted_until = cached.wanted_until.max(until);
            cached.users.insert(slot);
            self.pins.entry(slot).or_default().push(host);
        }
    }

    pub(super) fn unpin(&mut self, slot: Slot) {
        for host in self.pins.remove(&slot).unwrap_or_default() {
            for cached in self.hosts.get_mut(&host).into_iter().flatten() {
                cached.users.remove(&slot);
            }
        }
    }
}
