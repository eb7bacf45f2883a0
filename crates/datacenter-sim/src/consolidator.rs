//! The classic controllers: dynamic consolidation, and its baselines that never migrate.

mod baseline;
mod candidate;
mod front;
mod plan;
mod planned;
mod rooms;
mod search;
mod tree;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cloud_types::{Bytes, HostId, Span, VmId};

pub use self::baseline::StaticPlacement;
use self::plan::{Booking, Plan};
use self::search::Search;
use crate::choice::{HostChoice, PowerAwareBestFit};
use crate::detector::Detector;
use crate::pieces::HOSTS_A_PIECE;
use crate::selector::{Resident, Selector};
use crate::{Controller, Datacenter, History, RequestId};

/// A host that is not overloaded: its load as bits, its id and the memory of its largest VM.
type Calm = Reverse<(u64, HostId, Bytes)>;

/// Dynamic consolidation, after Beloglazov and Buyya (2012).
///
/// At each tick it moves VMs off the hosts that its [`Detector`] calls overloaded, in the order
/// of its [`Selector`]. Then it empties what other hosts it can, least loaded first, so that they
/// sleep. Its [`HostChoice`] picks each target among the hosts that would not become overloaded.
///
/// A new VM counts at its full size until the next tick has measured it. If no host has that much
/// to spare, it goes wherever its present demand fits.
#[derive(Debug)]
pub struct Consolidator {
    detector: Box<dyn Detector>,
    selector: Box<dyn Selector>,
    choice: Box<dyn HostChoice>,
    interval: Span,
    plan: Plan,
}

impl Consolidator {
    /// Consolidates every five minutes, by power-aware best fit.
    pub fn new(detector: Box<dyn Detector>, selector: Box<dyn Selector>) -> Self {
        Self {
            plan: Plan::for_detector(&*detector),
            detector,
            selector,
            choice: Box::new(PowerAwareBestFit),
            interval: Span::from_mins(5),
        }
    }

    /// Sets how targets are picked.
    pub fn with_host_choice(self, choice: Box<dyn HostChoice>) -> Self {
        Self { choice, ..self }
    }

    /// Sets the time between ticks.
    pub fn with_interval(self, interval: Span) -> Self {
        Self { interval, ..self }
    }

    fn is_overloaded(&mut self, datacenter: &Datacenter, host: HostId) -> bool {
        !self.plan.hosts[host.index()].vms.is_empty()
            && (self.plan).is_overloaded(datacenter, &*self.detector, host, None)
    }

    /// Gives the hosts that are overloaded, and the others in use.
    fn examine(&mut self, datacenter: &mut Datacenter) -> (Vec<HostId>, Vec<Calm>) {
        self.plan.start_tick(datacenter);
        let (threads, count) = (datacenter.threads(), datacenter.hosts().len());
        let (mut overloaded, mut calm) = (Vec::new(), Vec::new());
        // One thread asks the detector about each piece while that is still in its cache.
        let size = if threads.has_spare() {
            count
        } else {
            HOSTS_A_PIECE
        };
        for first in (0..count).step_by(size) {
            for host in self
                .plan
                .measure(datacenter, first..count.min(first + size), &threads)
            {
                self.plan.regroup(host);
                if self.is_overloaded(datacenter, host) {
                    overloaded.push(host);
                } else {
                    let planned = &self.plan.hosts[host.index()];
                    // Loads are never negative, so they sort as their bits do.
                    calm.push(Reverse((
                        planned.load().to_bits(),
                        host,
                        planned.largest_memory,
                    )));
                }
            }
        }
        (overloaded, calm)
    }

    /// Picks VMs to leave an overloaded host, until the detector is content.
    fn evict(&mut self, datacenter: &Datacenter, host: HostId, evicted: &mut Vec<VmId>) {
        let wanted = self.selector.needs_history();
        let history = |vm| {
            if wanted {
                datacenter.history(vm)
            } else {
                History::default()
            }
        };
        let mut residents: Vec<Resident> = (datacenter.host(host).vms().iter())
            .map(|&id| (id, datacenter.vm(id)))
            .filter(|(_, vm)| vm.migrating_to().is_none())
            .map(|(id, vm)| Resident::new(id, *vm.spec(), vm.demand(), history(id)))
            .collect();
        while !residents.is_empty() {
            let position = self.selector.select(&residents);
            if position >= residents.len() {
                break;
            }
            let vm = residents.remove(position).vm;
            self.plan.evict(datacenter, vm, host);
            evicted.push(vm);
            if !self.is_overloaded(datacenter, host) {
                break;
            }
        }
    }

    /// Another host for a placed VM.
    fn find_host(&mut self, datacenter: &Datacenter, vm: VmId, may_wake: bool) -> Option<HostId> {
        let search = Search {
            vm,
            demand: vm_demand(datacenter, vm),
            overcommit: 1.0,
            may_wake,
            choice: &*self.choice,
            detector: Some(&*self.detector),
        };
        self.plan.find_host(datacenter, search)
    }

    /// Finds a placed VM another host, and counts it there.
    fn book(&mut self, datacenter: &Datacenter, vm: VmId, may_wake: bool) -> Option<Booking> {
        let host = self.find_host(datacenter, vm, may_wake)?;
        Some(self.plan.book(datacenter, vm, host))
    }

    /// Empties what hosts it can, least loaded first.
    fn empty_hosts(&mut self, datacenter: &mut Datacenter, mut hosts: Vec<Calm>) {
        // Where memory is the limit, this spares nearly every host a search that must fail.
        let mut room = self.plan.most_free_memory(datacenter);
        hosts.retain(|&Reverse((.., largest))| largest <= room);
        let Some(least) = hosts.iter().map(|&Reverse((.., largest))| largest).min() else {
            return;
        };
        let mut hosts = BinaryHeap::from(hosts);
        while least <= room
            && let Some(Reverse((_, host, largest))) = hosts.pop()
        {
            if largest <= room && self.try_to_empty(datacenter, host, room) {
                room = self.plan.most_free_memory(datacenter);
            }
        }
    }

    /// Moves every VM of a host to others that are in use, or moves none. No host has more than
    /// `room` free.
    fn try_to_empty(&mut self, datacenter: &mut Datacenter, host: HostId, room: Bytes) -> bool {
        if datacenter.host(host).is_migrating() || datacenter.stays_on(host) {
            return false;
        }
        let source = datacenter.host(host);
        // With memory short, the largest VM is the likeliest to fail, and the quickest.
        if source.reserved().memory > room
            && let Some(&vm) =
                (source.vms().iter()).max_by_key(|&&vm| datacenter.vm(vm).spec().memory)
            && self.find_host(datacenter, vm, false).is_none()
        {
            return false;
        }
        let mut vms = source.vms().to_vec();
        sort_busiest_first(datacenter, &mut vms);
        let bookings: Vec<Booking> = (vms.iter())
            .map_while(|&vm| self.book(datacenter, vm, false))
            .collect();
        if bookings.len() < vms.len() {
            for booking in bookings.iter().rev() {
                self.plan.unbook(datacenter, booking);
            }
            return false;
        }
        for booking in bookings {
            self.plan.evict(datacenter, booking.vm, host);
            carry_out(datacenter, &booking);
        }
        true
    }
}

impl Controller for Consolidator {
    fn supply(&mut self, datacenter: &mut Datacenter, request: RequestId) {
        for vm in datacenter.unplaced(request) {
            self.plan.sync(datacenter);
            let cautious = Search {
                detector: Some(&*self.detector),
                ..at_full_size(datacenter, vm, &*self.choice)
            };
            let bold = Search {
                demand: vm_demand(datacenter, vm),
                detector: None,
                ..cautious
            };
            let mut searches = [cautious, bold].into_iter();
            if let Some(host) = searches.find_map(|search| self.plan.find_host(datacenter, search))
            {
                datacenter.place(vm, host).expect(PLAN_IS_SOUND);
            }
        }
    }

    fn tick(&mut self, datacenter: &mut Datacenter) {
        let (overloaded, calm) = self.examine(datacenter);
        let mut evicted = Vec::new();
        for &host in &overloaded {
            self.evict(datacenter, host, &mut evicted);
        }
        sort_busiest_first(datacenter, &mut evicted);
        for vm in evicted {
            if let Some(booking) = self.book(datacenter, vm, true) {
                carry_out(datacenter, &booking);
            }
        }

        self.empty_hosts(datacenter, calm);
        // An evicted VM that found no target is still where it was.
        for host in overloaded {
            self.plan.reload(datacenter, host);
        }
    }

    fn tick_interval(&self) -> Option<Span> {
        Some(self.interval)
    }
}

const PLAN_IS_SOUND: &str = "the plan counts all that the data centre does";

fn carry_out(datacenter: &mut Datacenter, booking: &Booking) {
    (datacenter.migrate(booking.vm, booking.host)).expect(PLAN_IS_SOUND);
}

fn at_full_size<'a>(datacenter: &Datacenter, vm: VmId, choice: &'a dyn HostChoice) -> Search<'a> {
    Search {
        vm,
        demand: datacenter.vm(vm).spec().demand().cpu.0,
        overcommit: 1.0,
        may_wake: true,
        choice,
        detector: None,
    }
}

fn vm_demand(datacenter: &Datacenter, vm: VmId) -> f64 {
    datacenter.demand(vm).0
}

fn sort_busiest_first(datacenter: &Datacenter, vms: &mut [VmId]) {
    // Demands are never negative, so they sort as their bits do.
    vms.sort_by_cached_key(|&vm| Reverse(vm_demand(datacenter, vm).abs().to_bits()));
}
