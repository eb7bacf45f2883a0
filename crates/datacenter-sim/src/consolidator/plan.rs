//! The hosts as they will be once every migration, begun or only considered, has ended.

use std::ops::Range;

use cloud_types::{HostId, Time, VmId};
use sim_core::Threads;

use super::candidate::Candidate;
use super::front::{Amounts, Front, REFUSALS};
use super::planned::{Before, Counting, Link, Planned};
use super::rooms::Rooms;
use super::tree::Taken;
use crate::Datacenter;
use crate::datacenter::Pool;
use crate::detector::{Detector, samples_read};
use crate::pieces::HostPiece;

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
    pub(super) counting: Counting,
}

#[derive(Debug)]
pub(super) struct Family {
    pub(super) pool: Pool,
    pub(super) link: Link,
    /// The most virtual cores that one of its hosts may promise.
    pub(super) core_limit: u64,
    /// Its open hosts, by group.
    pub(super) rooms: Rooms<{ EMPTY + 1 }>,
    /// The front of each group, unless it has to be worked out again.
    pub(super) fronts: [Option<Front>; EMPTY + 1],
}

/// A VM counted on a host, and how to take it off again.
#[derive(Debug)]
pub(super) struct Booking {
    pub(super) vm: VmId,
    pub(super) host: HostId,
    before: Before,
}

impl Plan {
    /// A plan whose hosts `detector` will be asked about.
    pub(super) fn for_detector(detector: &dyn Detector) -> Self {
        let mut plan = Self::default();
        plan.counting.depth = samples_read(detector);
        plan
    }

    /// A plan that counts even a new VM at its present demand.
    pub(super) fn by_present_demand() -> Self {
        let mut plan = Self::default();
        plan.counting.measured_at = Some(Time::MAX);
        plan
    }

    /// Catches up with the hosts that have changed.
    pub(super) fn sync(&mut self, datacenter: &mut Datacenter) {
        self.index_hosts(datacenter);
        for host in datacenter.take_changed_hosts() {
            self.reload(datacenter, host);
        }
    }

    /// From now, counts each placed VM at its present demand. Every host in use is then out of date
    /// until it is [measured](Self::measure).
    pub(super) fn start_tick(&mut self, datacenter: &mut Datacenter) {
        let (interval, loads) = (datacenter.interval(), datacenter.revision_of_loads());
        let before = self.counting.measured_in.replace((interval, loads));
        self.counting.is_next_sample = before == Some((interval - 1, loads));
        self.counting.measured_at = Some(datacenter.now());
        self.index_hosts(datacenter);
        for host in datacenter.take_changed_empty_hosts() {
            self.reload(datacenter, host);
        }
    }

    /// Takes as they are those of some `hosts` that are in use, and gives them. They are in the wrong
    /// groups until each is [regrouped](Self::regroup).
    pub(super) fn measure(
        &mut self,
        datacenter: &Datacenter,
        hosts: Range<usize>,
        threads: &Threads,
    ) -> Vec<HostId> {
        let pieces = HostPiece::some(datacenter.in_use(), &mut self.hosts, hosts);
        let in_use = threads.map(pieces, |mut piece| {
            let mut in_use = piece.list();
            for (id, planned) in piece.in_use() {
                planned.measure(datacenter, &self.counting, id);
                in_use.push(id);
            }
            in_use
        });
        in_use.concat()
    }

    fn index_hosts(&mut self, datacenter: &Datacenter) {
        if !self.hosts.is_empty() {
            return;
        }
        let fleet = datacenter.fleet();
        self.hosts.resize_with(fleet.host_count(), Planned::default);
        for (family, pool) in datacenter.pools().into_iter().enumerate() {
            let spec = fleet.types()[pool.kind].spec();
            for (place, host) in pool.hosts.iter().enumerate() {
                self.hosts[host.index()] = Planned::new(spec.capacity().cpu.0, family, place);
            }
            self.families.push(Family {
                link: Link::new(datacenter, spec.bandwidth),
                core_limit: datacenter.settings().core_limit(spec),
                rooms: Rooms::new(pool.hosts.len()),
                fronts: [None; _],
                pool,
            });
        }
        for host in fleet.ids() {
            self.reload(datacenter, host);
        }
    }

    /// Forgets what was planned for a host, and takes it as it is.
    pub(super) fn reload(&mut self, datacenter: &Datacenter, host: HostId) {
        self.hosts[host.index()].reload(datacenter, &self.counting, host);
        self.regroup(host);
    }

    /// Takes a VM's load off a host, and gives that host no more VMs until it is reloaded.
    pub(super) fn evict(&mut self, datacenter: &Datacenter, vm: VmId, host: HostId) {
        self.hosts[host.index()].evict(datacenter, &self.counting, vm);
        self.regroup(host);
    }

    /// Counts a placed VM on another host as well.
    pub(super) fn book(&mut self, datacenter: &Datacenter, vm: VmId, host: HostId) -> Booking {
        let before = self.hosts[host.index()].push(datacenter, &self.counting, vm);
        self.regroup(host);
        Booking { vm, host, before }
    }

    /// Undoes the latest booking that still stands.
    pub(super) fn unbook(&mut self, datacenter: &Datacenter, booking: &Booking) {
        self.hosts[booking.host.index()].pop(datacenter, booking.before);
        self.regroup(booking.host);
    }

    /// Asks `detector` about a host, with one more VM if given: its id and its demand.
    #[inline]
    pub(super) fn is_overloaded(
        &mut self,
        datacenter: &Datacenter,
        detector: &dyn Detector,
        host: HostId,
        guest: Option<(VmId, f64)>,
    ) -> bool {
        let planned = &mut self.hosts[host.index()];
        let how = (&self.counting, &self.families[planned.family].link);
        planned.is_overloaded(datacenter, how, detector, guest)
    }

    /// As [`Planned::score`].
    #[inline]
    pub(super) fn score(
        &mut self,
        datacenter: &Datacenter,
        detector: &dyn Detector,
        host: HostId,
    ) -> f64 {
        let planned = &mut self.hosts[host.index()];
        let how = (&self.counting, &self.families[planned.family].link);
        planned.score(datacenter, how, detector)
    }

    /// Works out a group's front, and keeps it there.
    pub(super) fn find_front(
        &mut self,
        datacenter: &Datacenter,
        detector: &dyn Detector,
        (family, group): (usize, usize),
    ) -> Front {
        let mut front = Front {
            last_place: usize::MAX,
            score: f64::INFINITY,
            most: Amounts::default(),
        };
        let mut next = 0;
        for count in 1..=REFUSALS {
            let Family { pool, rooms, .. } = &self.families[family];
            let Some(place) = rooms.next_within(group, next, Taken::ANY) else {
                break;
            };
            let host = pool.hosts[place];
            front.score = front.score.min(self.score(datacenter, detector, host));
            front.most = front.most.most(self.hosts[host.index()].taken);
            next = place + 1;
            if count == REFUSALS {
                front.last_place = place;
            }
        }
        *self.families[family].fronts[group].insert(front)
    }

    /// Puts a host in the group for its load.
    #[inline]
    pub(super) fn regroup(&mut self, host: HostId) {
        let planned = &mut self.hosts[host.index()];
        let group = if planned.vms.is_empty() {
            EMPTY
        } else {
            ((planned.load() * BANDS as f64) as usize).min(BANDS - 1)
        };
        let family = &mut self.families[planned.family];
        let before = std::mem::replace(&mut planned.group, group);
        for group in [before, group] {
            family.fronts[group].take_if(|front| planned.place <= front.last_place);
        }
        let is_open = planned.open && planned.taken.cores < family.core_limit;
        let taken = is_open.then(|| planned.taken.rounded());
        family.rooms.set(planned.place, (before, group), taken);
    }
}
