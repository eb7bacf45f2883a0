//! The hosts as they will be when the moves that have been ordered or planned are done.

use std::sync::Arc;

use cloud_types::{Bytes, HostId, HostSpec, SubnetId, VmId, VmSpec};
use datacenter_sim::{Datacenter, Forecast};
use failure_model::Racks;

use super::demands::Demands;
use crate::Supplier;
use crate::spread::crowding;

/// Which of the data centre's limits hold.
#[derive(Debug, Clone, Copy)]
pub(super) enum Purpose {
    Placing,
    Moving,
}

#[derive(Debug, Default)]
pub(super) struct Packing {
    pub(super) bins: Vec<Bin>,
    pub(super) guests: Vec<Guest>,
    /// The working hosts, in the order that breaks ties.
    pub(super) order: Vec<HostId>,
    pub(super) risk: f64,
    racks: Option<Arc<Racks>>,
    /// The guests that have other copies, sorted by task.
    by_task: Vec<(usize, usize)>,
}

/// A host.
#[derive(Debug)]
pub(super) struct Bin {
    pub(super) spec: HostSpec,
    pub(super) class: u32,
    /// A number that it shares with the hosts of the same size and power.
    pub(super) kind: usize,
    pub(super) guests: Vec<usize>,
    pub(super) demand: Forecast,
    pub(super) idle_watts: f64,
    pub(super) watts_per_mips: f64,
    /// Memory, disk and virtual cores.
    limits: [u64; 3],
    /// The limits when placing, and when moving.
    both_limits: [[u64; 3]; 2],
    held: [u64; 3],
}

/// A VM.
#[derive(Debug, Clone, Copy)]
pub(super) struct Guest {
    pub(super) vm: VmId,
    pub(super) spec: VmSpec,
    pub(super) demand: Forecast,
    /// Where it is to be.
    pub(super) host: Option<HostId>,
    /// Where it is, if it is moving or is to move.
    pub(super) leaving: Option<HostId>,
    task: usize,
}

/// How good a host is for a guest; lower is better. It is whether the host is past the risk, its
/// class, whether it is away from home, and a cost as a number that sorts as the float does.
pub(super) type Merit = (bool, u32, bool, i64);

impl Guest {
    fn size(&self) -> [u64; 3] {
        [self.spec.memory.0, self.spec.disk.0, self.spec.cores.into()]
    }
}

impl Bin {
    pub(super) fn risk(&self) -> f64 {
        self.demand.risk(self.spec.capacity().cpu)
    }

    pub(super) fn free_memory(&self) -> Bytes {
        Bytes(self.limits[0].saturating_sub(self.held[0]))
    }

    /// Whether `guest` fits with at most this `risk` of overload. An empty host takes any that it
    /// is large enough for.
    #[inline]
    pub(super) fn fits(&self, guest: &Guest, risk: f64) -> bool {
        let size = guest.size();
        (0..3).all(|at| self.held[at].saturating_add(size[at]) <= self.limits[at])
            && self.spec.can_hold(&guest.spec)
            && (self.guests.is_empty()
                || (self.demand + guest.demand).risk(self.spec.capacity().cpu) <= risk)
    }

    /// The greatest share of a resource that `size` and `demand` would take.
    fn share(&self, size: [u64; 3], demand: Forecast) -> f64 {
        let shares = (0..3).map(|at| size[at] as f64 / self.limits[at].max(1) as f64);
        shares.fold(demand.mean() / self.spec.capacity().cpu, f64::max)
    }

    /// How full its fullest resource is.
    pub(super) fn fill(&self) -> f64 {
        self.share(self.held, self.demand)
    }

    /// What it is expected to draw.
    pub(super) fn watts(&self) -> f64 {
        match self.guests.is_empty() {
            true => 0.0,
            false => self.idle_watts + self.watts_per_mips * self.demand.mean().0,
        }
    }

    /// Its place among the hosts of one tier that `guest` fits; lower is better. Those in use come
    /// first, fullest first. An empty one costs the guest's part of its power once it has filled.
    pub(super) fn preference(&self, guest: &Guest) -> f64 {
        let size = guest.size();
        if self.guests.is_empty() {
            self.idle_watts * self.share(size, guest.demand)
                + self.watts_per_mips * guest.demand.mean().0
        } else {
            let held = [0, 1, 2].map(|at| self.held[at] + size[at]);
            -self.share(held, self.demand + guest.demand)
        }
    }
}

impl Packing {
    /// Reads the hosts and their VMs. A VM that is moving holds its room on both of its hosts.
    pub(super) fn read(
        &mut self,
        datacenter: &Datacenter,
        supplier: &Supplier,
        demands: &Demands,
        classes: &[u32],
        risk: f64,
        purpose: Purpose,
    ) {
        if self.bins.is_empty() {
            let hosts = supplier.hosts().iter().zip(&supplier.kinds);
            self.bins = hosts
                .map(|(host, &kind)| empty_bin(host, kind, datacenter.settings()))
                .collect();
        }
        (self.risk, self.racks) = (risk, supplier.racks.clone());
        self.guests.clear();
        self.by_task.clear();
        self.order.clone_from(&supplier.order);
        self.order.retain(|&host| !datacenter.host(host).is_down());
        for ((bin, host), &class) in self.bins.iter_mut().zip(datacenter.hosts()).zip(classes) {
            let reserved = host.reserved();
            bin.held = [reserved.memory.0, reserved.disk.0, host.reserved_cores()];
            bin.limits = bin.both_limits[purpose as usize];
            (bin.class, bin.demand) = (class, Forecast::default());
            bin.guests.clear();
        }
        for &vm in datacenter.hosts().iter().flat_map(|host| host.vms()) {
            let (index, live) = (self.guests.len(), datacenter.vm(vm));
            let host = live.migrating_to().or(live.host());
            let leaving = live.migrating_to().and(live.host());
            let guest = Guest {
                host,
                leaving,
                ..guest(datacenter, demands, vm)
            };
            if let Some(bin) = host.map(|host| &mut self.bins[host.index()]) {
                bin.guests.push(index);
                bin.demand = bin.demand + guest.demand;
            }
            if datacenter.copies(live.task()).len() > 1 {
                self.by_task.push((guest.task, index));
            }
            self.guests.push(guest);
        }
        self.by_task.sort_unstable();
    }

    /// Adds a VM that has no host, and gives its position.
    pub(super) fn add_guest(
        &mut self,
        datacenter: &Datacenter,
        demands: &Demands,
        vm: VmId,
    ) -> usize {
        let entry = (datacenter.vm(vm).task().0, self.guests.len());
        self.guests.push(guest(datacenter, demands, vm));
        if datacenter.copies(datacenter.vm(vm).task()).len() > 1 {
            let at = self.by_task.partition_point(|&other| other < entry);
            self.by_task.insert(at, entry);
        }
        entry.1
    }

    /// Counts a guest that has no host on `host`.
    pub(super) fn put(&mut self, index: usize, host: HostId) {
        let (guest, bin) = (&mut self.guests[index], &mut self.bins[host.index()]);
        guest.host = Some(host);
        bin.guests.push(index);
        bin.demand = bin.demand + guest.demand;
        bin.held = [0, 1, 2].map(|at| bin.held[at] + guest.size()[at]);
    }

    /// Takes a guest off its host.
    pub(super) fn lift(&mut self, index: usize) {
        let Some(host) = self.guests[index].host.take() else {
            return;
        };
        let (size, bin) = (self.guests[index].size(), &mut self.bins[host.index()]);
        bin.guests.retain(|&other| other != index);
        bin.demand = bin
            .guests
            .iter()
            .map(|&other| self.guests[other].demand)
            .sum();
        bin.held = [0, 1, 2].map(|at| bin.held[at] - size[at]);
    }

    /// The hosts that the other copies of a guest's task are on, or on their way to.
    fn siblings(&self, index: usize) -> impl Iterator<Item = HostId> {
        let task = self.guests[index].task;
        let first = self.by_task.partition_point(|&(other, _)| other < task);
        let copies = self.by_task[first..]
            .iter()
            .take_while(move |copy| copy.0 == task);
        let others = copies
            .filter(move |copy| copy.1 != index)
            .map(|copy| &self.guests[copy.1]);
        others
            .flat_map(|other| [other.host, other.leaving])
            .flatten()
    }

    /// The guests that have other copies.
    pub(super) fn replicated(&self) -> Vec<usize> {
        self.by_task.iter().map(|&(_, guest)| guest).collect()
    }

    /// How many of its task's other copies a guest would share a rack with on `host`. `None` if it
    /// would share the host.
    pub(super) fn crowding(&self, index: usize, host: HostId) -> Option<usize> {
        if self.by_task.is_empty() {
            return Some(0);
        }
        let in_rack = |racks: &Arc<Racks>| crowding(racks, host, self.siblings(index));
        let is_apart = self.siblings(index).all(|other| other != host);
        is_apart.then(|| self.racks.as_ref().map_or(0, in_rack))
    }

    /// The best of `hosts` for a guest: by rack, by whether it is within the risk, by tier, and by
    /// [preference](Bin::preference). None is taken past `most_risk`.
    pub(super) fn best_host(
        &self,
        index: usize,
        hosts: impl Iterator<Item = HostId>,
        home: Option<SubnetId>,
        most_risk: f64,
    ) -> Option<HostId> {
        let guest = &self.guests[index];
        let rank = |host: HostId| {
            let merit = self.merit(guest, host, home, most_risk)?;
            Some(((self.crowding(index, host)?, merit), host))
        };
        let best = hosts.filter_map(rank).min_by_key(|&(rank, _)| rank);
        best.map(|(_, host)| host)
    }

    /// `None` if `guest` does not fit `host` within `most_risk`.
    #[inline]
    pub(super) fn merit(
        &self,
        guest: &Guest,
        host: HostId,
        home: Option<SubnetId>,
        most_risk: f64,
    ) -> Option<Merit> {
        let bin = &self.bins[host.index()];
        if !bin.fits(guest, most_risk) {
            return None;
        }
        let is_risky = most_risk > self.risk && !bin.fits(guest, self.risk);
        let is_away = home.is_some_and(|home| home != bin.spec.subnet);
        // Past the risk, the emptiest host does the least harm.
        let cost = if is_risky {
            bin.fill()
        } else {
            bin.preference(guest)
        };
        let bits = cost.to_bits() as i64;
        let cost = if bits < 0 { bits ^ i64::MAX } else { bits };
        Some((is_risky, bin.class, is_away, cost))
    }
}

fn guest(datacenter: &Datacenter, demands: &Demands, vm: VmId) -> Guest {
    Guest {
        vm,
        spec: *datacenter.vm(vm).spec(),
        demand: demands.of(datacenter, vm),
        host: None,
        leaving: None,
        task: datacenter.vm(vm).task().0,
    }
}

fn empty_bin(host: &crate::Host, kind: usize, settings: &datacenter_sim::Settings) -> Bin {
    Bin {
        spec: host.spec,
        class: 0,
        guests: Vec::new(),
        demand: Forecast::default(),
        idle_watts: host.idle.0,
        watts_per_mips: (host.peak - host.idle).0 / host.spec.capacity().cpu.0,
        kind,
        limits: [0; 3],
        both_limits: [Purpose::Placing, Purpose::Moving]
            .map(|purpose| limits(settings, &host.spec, purpose)),
        held: [0; 3],
    }
}

fn limits(settings: &datacenter_sim::Settings, host: &HostSpec, purpose: Purpose) -> [u64; 3] {
    let limit = match purpose {
        Purpose::Placing => datacenter_sim::Overcommit::placement_limit,
        Purpose::Moving => datacenter_sim::Overcommit::migration_limit,
    };
    [
        limit(settings.memory_overcommit, host.memory).0,
        limit(settings.disk_overcommit, host.disk).0,
        settings.core_limit(host),
    ]
}
