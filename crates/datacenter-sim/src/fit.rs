//! Best and worst fit, with no migration.

use std::collections::BTreeSet;

use cloud_types::{HostId, VmId};

use crate::datacenter::Pool;
use crate::{Controller, Datacenter, RequestId};

/// Without a [`cpu_overcommit`](crate::Settings::cpu_overcommit), CPU is counted in these parts of a MIPS.
const PARTS: f64 = 1e6;

/// A host's free CPU and free memory, and its id.
type Key = (u64, u64, HostId);

/// Puts each VM on the host in use that has least, or most, CPU left to promise, and never moves it.
///
/// CPU is counted as [`StaticPlacement`](crate::StaticPlacement), which is first fit, counts it. Among
/// equals the host with least free memory wins, and then the lowest number. The lowest-numbered empty
/// host is woken only if none in use has room.
#[derive(Debug)]
pub struct StaticFit {
    best: bool,
    /// Each pool, with its hosts in use and its empty ones.
    pools: Vec<(Pool, BTreeSet<Key>, BTreeSet<HostId>)>,
    /// Each host's pool, and its key there.
    hosts: Vec<(usize, Key)>,
}

impl StaticFit {
    /// Best fit: the host with least CPU left.
    pub fn best() -> Self {
        Self {
            best: true,
            pools: Vec::new(),
            hosts: Vec::new(),
        }
    }

    /// Worst fit: the host with most CPU left.
    pub fn worst() -> Self {
        Self {
            best: false,
            ..Self::best()
        }
    }

    fn sync(&mut self, datacenter: &mut Datacenter) {
        let mut changed = datacenter.take_changed_hosts();
        if self.hosts.is_empty() {
            changed = datacenter.fleet().ids().collect();
            self.hosts = changed.iter().map(|&host| (0, (0, 0, host))).collect();
            for (index, pool) in datacenter.pools().into_iter().enumerate() {
                (pool.hosts.iter()).for_each(|host| self.hosts[host.index()].0 = index);
                self.pools.push((pool, BTreeSet::new(), BTreeSet::new()));
            }
        }
        for id in changed {
            let (pool, key) = &mut self.hosts[id.index()];
            let ((_, used, empty), host) = (&mut self.pools[*pool], datacenter.host(id));
            used.remove(key);
            empty.remove(&id);
            *key = key_of(datacenter, id);
            if !host.is_empty() {
                used.insert(*key);
            } else if !host.is_down() {
                empty.insert(id);
            }
        }
    }

    fn choose(&self, datacenter: &Datacenter, vm: VmId) -> Option<HostId> {
        let (spec, cluster) = (datacenter.vm(vm).spec(), datacenter.cluster_of(vm));
        let pools = self.pools.iter().filter(|(pool, ..)| {
            cluster.is_none_or(|cluster| cluster == pool.cluster)
                && datacenter.fleet().types()[pool.kind].spec().can_hold(spec)
        });
        let rank = |&(cpu, memory, host): &Key| (if self.best { cpu } else { !cpu }, memory, host);
        let used = (pools.clone()).filter_map(|(_, used, _)| self.first_in(used, datacenter, vm));
        used.min_by_key(rank).map(|(.., host)| host).or_else(|| {
            let takes = |host: &&HostId| datacenter.check_place(vm, **host).is_ok();
            let empty = pools.filter_map(|(.., empty)| empty.iter().find(takes));
            empty.min().copied()
        })
    }

    /// Goes through the amounts of free CPU that hosts have, skipping the hosts short of memory.
    fn first_in(&self, used: &BTreeSet<Key>, datacenter: &Datacenter, vm: VmId) -> Option<Key> {
        let spec = datacenter.vm(vm).spec();
        let mut least = match datacenter.settings().cpu_overcommit {
            Some(_) => spec.cores.into(),
            None => (spec.demand().cpu.0 * PARTS) as u64,
        };
        let mut most = u64::MAX;
        let last = |cpu| (cpu, u64::MAX, HostId(u32::MAX));
        while least <= most {
            let mut left = used.range((least, 0, HostId(0))..=last(most));
            let &(cpu, ..) = if self.best {
                left.next()
            } else {
                left.next_back()
            }?;
            let mut equals = used.range((cpu, spec.memory.0, HostId(0))..=last(cpu));
            if let Some(key) = equals.find(|key| datacenter.check_place(vm, key.2).is_ok()) {
                return Some(*key);
            } else if self.best {
                least = cpu.checked_add(1)?;
            } else {
                most = cpu.checked_sub(1)?;
            }
        }
        None
    }
}

fn key_of(datacenter: &Datacenter, id: HostId) -> Key {
    let (host, settings) = (datacenter.host(id), datacenter.settings());
    let cpu = match settings.cpu_overcommit {
        Some(_) => (settings.core_limit(host.spec())).saturating_sub(host.reserved_cores()),
        None => ((host.spec().capacity().cpu - host.reserved().cpu).0 * PARTS).round() as u64,
    };
    let limit = settings
        .memory_overcommit
        .placement_limit(host.spec().memory);
    (cpu, limit.0.saturating_sub(host.reserved().memory.0), id)
}

impl Controller for StaticFit {
    fn supply(&mut self, datacenter: &mut Datacenter, request: RequestId) {
        for vm in datacenter.unplaced(request) {
            self.sync(datacenter);
            if let Some(host) = self.choose(datacenter, vm) {
                datacenter.place(vm, host).expect("it was checked");
            }
        }
    }
}
