//! The hosts as they will be once every migration, begun or only considered, has ended.

use cloud_types::{Bandwidth, Bytes, HostId, Time, VmId};

use super::candidate::Candidate;
use super::tree::{RoomTree, Taken};
use crate::datacenter::Pool;
use crate::detector::{Detector, HostLoad};
use crate::{Datacenter, History};

/// Hosts in use are grouped by load into this many bands.
pub(super) const BANDS: usize = 20;
/// The group of empty hosts, after the bands.
pub(super) const EMPTY: usize = BANDS;

#[derive(Debug, Default)]
pub(super) struct Plan {
    pub(super) hosts: Vec<Planned>,
    pub(super) families: Vec<Family>,
    /// Room for a search to work in.
    pub(super) candidates: Vec<Candidate>,
    /// The last tick. A VM placed since then counts at its full size: nothing is known of it.
    measured_at: Option<Time>,
}

#[derive(Debug, Default)]
pub(super) struct Planned {
    pub(super) vms: Vec<VmId>,
    /// In MIPS.
    pub(super) demand: f64,
    pub(super) capacity: f64,
    /// Memory and disk count the VMs that are leaving too, since they hold it until they are gone.
    pub(super) memory: Bytes,
    pub(super) disk: Bytes,
    /// The virtual cores that it has promised, likewise, and the most that it may.
    pub(super) cores: u64,
    pub(super) core_limit: u64,
    /// The summed history of its VMs, if `summed`.
    history: History,
    summed: bool,
    pub(super) largest_memory: Bytes,
    /// Whether it may be given VMs.
    open: bool,
    family: usize,
    /// Its position in its family.
    place: usize,
    group: usize,
}

#[derive(Debug)]
pub(super) struct Family {
    pub(super) pool: Pool,
    /// Its open hosts, by group.
    pub(super) groups: Vec<RoomTree>,
}

/// A VM counted on a host, and how to take it off again.
#[derive(Debug)]
pub(super) struct Booking {
    pub(super) vm: VmId,
    pub(super) host: HostId,
    demand_before: f64,
    largest_before: Bytes,
}

impl Plan {
    /// A plan that counts even a new VM at its present demand.
    pub(super) fn by_present_demand() -> Self {
        Self {
            measured_at: Some(Time::MAX),
            ..Self::default()
        }
    }

    /// Catches up with the hosts that have changed.
    pub(super) fn sync(&mut self, datacenter: &mut Datacenter) {
        if self.hosts.is_empty() {
            self.index_hosts(datacenter);
        }
        for host in datacenter.take_changed_hosts() {
            self.reload(datacenter, host);
        }
    }

    /// From now, counts each placed VM at its present demand. Every host in use is then out of
    /// date until it is reloaded.
    pub(super) fn measure(&mut self, datacenter: &mut Datacenter) {
        self.measured_at = Some(datacenter.now());
        if self.hosts.is_empty() {
            self.index_hosts(datacenter);
        }
        for host in datacenter.take_changed_hosts() {
            if datacenter.host(host).is_empty() {
                self.reload(datacenter, host);
            }
        }
    }

    fn index_hosts(&mut self, datacenter: &Datacenter) {
        let fleet = datacenter.fleet();
        self.hosts.resize_with(fleet.host_count(), Planned::default);
        for (family, pool) in datacenter.pools().into_iter().enumerate() {
            let spec = fleet.types()[pool.kind].spec();
            for (place, host) in pool.hosts.iter().enumerate() {
                self.hosts[host.index()] = Planned {
                    capacity: spec.capacity().cpu.0,
                    core_limit: datacenter.settings().core_limit(spec),
                    family,
                    place,
                    ..Planned::default()
                };
            }
            let groups = (0..=EMPTY).map(|_| RoomTree::new(pool.hosts.len()));
            let groups = groups.collect();
            self.families.push(Family { pool, groups });
        }
        for host in fleet.ids() {
            self.reload(datacenter, host);
        }
    }

    /// Forgets what was planned for a host, and takes it as it is.
    pub(super) fn reload(&mut self, datacenter: &Datacenter, id: HostId) {
        let host = datacenter.host(id);
        let staying = |vm: &&VmId| datacenter.vm(**vm).migrating_to().is_none();
        let planned = &mut self.hosts[id.index()];
        planned.vms.clear();
        (planned.vms).extend(host.vms().iter().filter(staying).chain(host.incoming()));
        (planned.memory, planned.disk) = (host.reserved().memory, host.reserved().disk);
        planned.cores = host.reserved_cores();
        (planned.open, planned.summed) = (!host.is_down(), false);
        self.recount(datacenter, id);
    }

    /// The CPU that a placed VM is counted at.
    pub(super) fn demand_of(&self, datacenter: &Datacenter, vm: VmId) -> f64 {
        let vm = datacenter.vm(vm);
        if Some(vm.placed_at()) <= self.measured_at {
            vm.demand().0
        } else {
            vm.spec().demand().cpu.0
        }
    }

    /// Takes a VM's load off a host, and gives that host no more VMs until it is reloaded.
    pub(super) fn evict(&mut self, datacenter: &Datacenter, vm: VmId, host: HostId) {
        let planned = &mut self.hosts[host.index()];
        planned.vms.retain(|&other| other != vm);
        planned.open = false;
        planned.forget_history(datacenter, vm);
        self.recount(datacenter, host);
    }

    /// Counts a placed VM on another host as well.
    pub(super) fn book(&mut self, datacenter: &Datacenter, vm: VmId, host: HostId) -> Booking {
        let (spec, demand) = (datacenter.vm(vm).spec(), self.demand_of(datacenter, vm));
        let planned = &mut self.hosts[host.index()];
        let (demand_before, largest_before) = (planned.demand, planned.largest_memory);
        planned.vms.push(vm);
        planned.demand += demand;
        planned.memory += spec.memory;
        planned.disk += spec.disk;
        planned.cores += u64::from(spec.cores);
        planned.largest_memory = largest_before.max(spec.memory);
        if planned.summed {
            datacenter.add_history(vm, 1.0 / planned.capacity, &mut planned.history);
        }
        self.regroup(host);
        Booking {
            vm,
            host,
            demand_before,
            largest_before,
        }
    }

    /// Undoes the latest booking that still stands.
    pub(super) fn unbook(&mut self, datacenter: &Datacenter, booking: &Booking) {
        let spec = datacenter.vm(booking.vm).spec();
        let planned = &mut self.hosts[booking.host.index()];
        planned.vms.pop();
        planned.demand = booking.demand_before;
        planned.memory -= spec.memory;
        planned.disk -= spec.disk;
        planned.cores -= u64::from(spec.cores);
        planned.largest_memory = booking.largest_before;
        planned.forget_history(datacenter, booking.vm);
        self.regroup(booking.host);
    }

    /// Asks `detector` about a host, with one more VM if given: its id and its demand.
    pub(super) fn is_overloaded(
        &mut self,
        datacenter: &Datacenter,
        detector: &dyn Detector,
        host: HostId,
        guest: Option<(VmId, f64)>,
    ) -> bool {
        let planned = &mut self.hosts[host.index()];
        let load = (planned.demand + guest.map_or(0.0, |(_, demand)| demand)) / planned.capacity;
        if !detector.needs_history() {
            return detector.is_overloaded(&HostLoad::new(load, &[]));
        }
        planned.sum_histories(datacenter);
        let (mut history, mut largest) = (planned.history, planned.largest_memory);
        if let Some((vm, _)) = guest {
            datacenter.add_history(vm, 1.0 / planned.capacity, &mut history);
            largest = largest.max(datacenter.vm(vm).spec().memory);
        }
        let settings = datacenter.settings();
        let link = datacenter.host(host).spec().bandwidth.0 * settings.migration_link_share;
        let samples = Bandwidth(link).time_to_send(largest) / settings.sample_interval;
        let lookahead = if samples > 1.0 { samples.ceil() } else { 1.0 };
        detector.is_overloaded(&HostLoad::new(load, &history).with_lookahead(lookahead))
    }

    fn recount(&mut self, datacenter: &Datacenter, host: HostId) {
        let (mut demand, mut largest) = (0.0, Bytes::ZERO);
        for &vm in &self.hosts[host.index()].vms {
            demand += self.demand_of(datacenter, vm);
            largest = largest.max(datacenter.vm(vm).spec().memory);
        }
        let planned = &mut self.hosts[host.index()];
        (planned.demand, planned.largest_memory) = (demand, largest);
        self.regroup(host);
    }

    /// Puts a host in the group for its load.
    fn regroup(&mut self, host: HostId) {
        let planned = &mut self.hosts[host.index()];
        let group = if planned.vms.is_empty() {
            EMPTY
        } else {
            ((planned.load() * BANDS as f64) as usize).min(BANDS - 1)
        };
        let groups = &mut self.families[planned.family].groups;
        if group != planned.group {
            groups[planned.group].set(planned.place, Taken::ABSENT);
            planned.group = group;
        }
        let taken = Taken {
            memory: planned.memory.0 as f32,
            cpu: planned.demand as f32,
        };
        let is_open = planned.open && planned.cores < planned.core_limit;
        let taken = if is_open { taken } else { Taken::ABSENT };
        groups[group].set(planned.place, taken);
    }
}

impl Planned {
    pub(super) fn load(&self) -> f64 {
        self.demand / self.capacity
    }

    fn sum_histories(&mut self, datacenter: &Datacenter) {
        if !std::mem::replace(&mut self.summed, true) {
            let (mut sum, scale) = (History::default(), 1.0 / self.capacity);
            for &vm in &self.vms {
                datacenter.add_history(vm, scale, &mut sum);
            }
            self.history = sum;
        }
    }

    /// Takes out of the summed history a VM that has just left the list.
    fn forget_history(&mut self, datacenter: &Datacenter, vm: VmId) {
        let is_as_old = |&other: &VmId| datacenter.history_length(other) == self.history.len();
        self.summed = self.summed && self.vms.iter().any(is_as_old);
        if self.summed {
            datacenter.add_history(vm, -1.0 / self.capacity, &mut self.history);
            // Rounding must not leave a load below zero.
            self.history
                .values
                .iter_mut()
                .for_each(|load| *load = load.abs());
        }
    }
}
