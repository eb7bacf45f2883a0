//! Giving each VM a host for a window of time.

use std::collections::BTreeMap;
use std::sync::Arc;

use cloud_types::{HostId, Time};

use super::Calendar;
use super::booking::push_load;
use super::entry::Entry;
use super::lanes::Lanes;
use super::steps::Level;
use super::table::Row;
use crate::policy::HostView;
use crate::{Capacity, Lease, VmGroup};

/// A stretch of time in which a lease wants room.
#[derive(Clone, Copy, Debug)]
pub(super) struct Window {
    pub start: Time,
    pub end: Time,
    /// Whether room at the start will do, the window being cut where the room ends.
    pub loose: bool,
}

/// Hosts for a lease's VMs, with room from `start` to `end`.
#[derive(Debug)]
pub(super) struct Mapping {
    pub hosts: Arc<[HostId]>,
    pub loads: Vec<(Lanes, Capacity)>,
    pub start: Time,
    pub end: Time,
}

impl Window {
    /// The end of the time for which a host must have room.
    fn needed_until(&self) -> Time {
        if self.loose {
            self.start + cloud_types::Span::from_micros(1)
        } else {
            self.end
        }
    }
}

/// The first of `lanes` as a policy sees it at `start`, when it is at `level` until `next`.
#[inline]
pub(super) fn view(lanes: Lanes, level: &Level, next: Option<Time>, start: Time) -> HostView<'_> {
    HostView {
        id: HostId(lanes.first),
        leases: level.leases as u32,
        free: &level.free,
        steady_for: next.map(|next| next - start),
    }
}

/// The VMs of a lease that have no host yet, and the hosts of the others.
struct Unplaced<'a> {
    lease: &'a Lease,
    /// The largest VMs first, each group with the number of its first VM.
    groups: &'a [(usize, VmGroup)],
    /// How many of the first group have a host.
    placed: u32,
    hosts: Vec<HostId>,
}

impl<'a> Unplaced<'a> {
    fn new(entry: &'a Entry) -> Self {
        Self {
            lease: entry.lease(),
            groups: &entry.shape.groups,
            placed: 0,
            hosts: vec![HostId(0); entry.shape.count],
        }
    }

    /// Fills the first of `lanes`, and those after it that would take just the same. Each has
    /// `room`, and hosts of `size`. Returns them and the load on each, unless no VM fits.
    fn place(
        &mut self,
        lanes: Lanes,
        size: &Capacity,
        room: &Capacity,
        largest: &Capacity,
    ) -> Option<(Lanes, Capacity)> {
        let (groups, placed) = (self.groups.len(), self.placed);
        let (mut taken, mut load) = (Lanes::one(HostId(lanes.first)), Capacity::ZERO);
        while let [(first, group), later @ ..] = self.groups
            && let need = self.lease.takes(&group.capacity, size)
            && (load + need).fits_in(room)
            && need.fits_in(largest)
        {
            self.hosts[first + self.placed as usize] = HostId(lanes.first);
            load += need;
            self.placed += 1;
            if self.placed == group.count {
                (self.groups, self.placed) = (later, 0);
            }
        }
        if load.is_zero() {
            return None;
        }
        if self.groups.len() == groups && lanes.count() > 1 {
            // The lane that takes a group's last VM may have room for some of the next group.
            let ((first, group), each) = (&self.groups[0], self.placed - placed);
            let more = ((group.count - self.placed - 1) / each).min(lanes.count() - 1);
            let hosts = self.hosts[first + self.placed as usize..].chunks_mut(each as usize);
            for (hosts, lane) in hosts.zip(taken.end..taken.end + more) {
                hosts.fill(HostId(lane));
            }
            self.placed += more * each;
            taken.end += more;
        }
        Some((taken, load))
    }
}

impl Calendar {
    /// Maps the lease onto some of `lanes`, taking them in the order that the policy gives.
    pub(super) fn map(&self, entry: &Entry, lanes: &[Lanes], window: Window) -> Option<Mapping> {
        let (shape, start, until) = (&entry.shape, window.start, window.needed_until());
        if self
            .table
            .surely_blocked(&shape.total, start, until)
            .is_some()
        {
            return None;
        }
        let mut usable = Vec::new();
        let mut free = Capacity::ZERO;
        for &allowed in lanes {
            for (lanes, row) in self.table.rows(allowed) {
                if row.timeline.blocked(&shape.least, start, until).is_none() {
                    free += row.timeline.free(start).times(lanes.count());
                    usable.push((0.0, lanes, row));
                }
            }
        }
        if !shape.total.fits_in(&free) {
            return None;
        }
        self.fill(entry, self.best_first(entry, usable, start), window)
    }

    /// Every lane that the lease may use, in the order that the policy gives at `start`.
    pub(super) fn lane_order(&self, entry: &Entry, start: Time) -> Vec<Lanes> {
        let allowed = self
            .table
            .lanes_for(entry.shape.class, entry.lease().node_type);
        let rows = allowed.iter().flat_map(|&lanes| self.table.rows(lanes));
        let rows = rows.map(|(lanes, row)| (0.0, lanes, row));
        let order = self.best_first(entry, rows.collect(), start);
        order.map(|(lanes, _)| lanes).collect()
    }

    /// Scores `rows`, which are in order of lane, and gives them from the best to the worst.
    fn best_first<'a>(
        &self,
        entry: &Entry,
        mut rows: Vec<(f64, Lanes, &'a Row)>,
        start: Time,
    ) -> impl Iterator<Item = (Lanes, &'a Row)> + use<'a> {
        let policy = &self.policies.host_selection;
        if !policy.ignores_id() {
            let apart = |(score, lanes, row): (f64, Lanes, &'a Row)| {
                lanes.each().map(move |lane| (score, Lanes::one(lane), row))
            };
            rows = rows.into_iter().flat_map(apart).collect();
        }
        for (score, lanes, row) in &mut rows {
            let (level, next) = row.timeline.at(start);
            *score = policy.score(entry.lease(), &view(*lanes, &level, next, start));
        }
        rows.sort_by(|a, b| b.0.total_cmp(&a.0));
        rows.into_iter().map(|(_, lanes, row)| (lanes, row))
    }

    /// Lets each lane in turn take VMs, the largest first, until one does not fit.
    pub(super) fn fill<'a>(
        &self,
        entry: &Entry,
        order: impl Iterator<Item = (Lanes, &'a Row)>,
        window: Window,
    ) -> Option<Mapping> {
        let Window { start, mut end, .. } = window;
        let mut vms = Unplaced::new(entry);
        let mut loads = Vec::new();
        for (mut lanes, row) in order {
            let room = row.timeline.room(start, window.needed_until());
            let size = self.table.size_in(row);
            // However large a pool is, each VM must fit one of its hosts.
            let largest = if self.table.pooled { size } else { &room };
            while lanes.count() > 0
                && let Some((taken, load)) = vms.place(lanes, size, &room, largest)
            {
                if window.loose {
                    end = row.timeline.blocked(&load, start, end).unwrap_or(end);
                }
                push_load(&mut loads, taken, load);
                lanes.first = taken.end;
            }
            if vms.groups.is_empty() {
                return Some(Mapping {
                    hosts: vms.hosts.into(),
                    loads,
                    start,
                    end,
                });
            }
        }
        None
    }

    /// What a VM takes of `lane`. The host's size is looked up only if it matters.
    #[inline]
    fn takes(&self, entry: &Entry, need: &Capacity, lane: HostId) -> Capacity {
        match entry.lease() {
            lease if lease.exclusive => lease.takes(need, self.table.size_of(lane)),
            _ => *need,
        }
    }

    /// Maps the lease onto exactly `hosts`, if they have room for the whole window.
    pub(super) fn map_onto(
        &self,
        entry: &Entry,
        hosts: &Arc<[HostId]>,
        window: Window,
    ) -> Option<Mapping> {
        let Window { start, end, .. } = window;
        let mut loads: BTreeMap<HostId, Capacity> = BTreeMap::new();
        for (&lane, need) in hosts.iter().zip(entry.lease().each_vm()) {
            *loads.entry(lane).or_default() += self.takes(entry, need, lane);
        }
        let free = |(lane, load): (&HostId, _)| {
            self.table
                .timeline(*lane)
                .blocked(load, start, end)
                .is_none()
        };
        let fits = loads.iter().all(free);
        fits.then(|| Mapping {
            hosts: Arc::clone(hosts),
            loads: (loads.into_iter())
                .map(|(lane, load)| (Lanes::one(lane), load))
                .collect(),
            start,
            end,
        })
    }

    /// Whether the empty site has room for so many identical VMs.
    pub(super) fn could_hold(&self, entry: &Entry) -> bool {
        let (site, lease, shape) = (&self.table.site, entry.lease(), &entry.shape);
        let mut room = 0u64;
        site.classes_for(lease.node_type).any(|class| {
            let class = &site.classes()[class];
            let vm = lease.takes(&shape.least, &class.capacity);
            room += vm.copies_in(&class.capacity) * u64::from(class.hosts);
            room >= shape.count as u64
        })
    }

    /// Packs VMs of several sizes onto the empty site, each on the first host with room.
    pub(super) fn first_fit(&self, entry: &Entry) -> Option<Arc<[HostId]>> {
        let (site, shape) = (&self.table.site, &entry.shape);
        let classes = site.classes_for(entry.lease().node_type);
        let mut untouched = classes
            .flat_map(|class| site.hosts_of(class))
            .map(HostId::from_index);
        let mut rooms: Vec<(HostId, Capacity)> = Vec::new();
        let mut hosts = vec![HostId(0); shape.count];
        for (first, group) in &shape.groups {
            let mut next = 0;
            for place in &mut hosts[*first..first + group.count as usize] {
                *place = loop {
                    if next == rooms.len() {
                        let host = untouched.next()?;
                        rooms.push((host, *self.table.size_of(host)));
                    }
                    let (host, room) = &mut rooms[next];
                    let need = self.takes(entry, &group.capacity, *host);
                    if need.fits_in(room) {
                        *room -= need;
                        break self.table.lane_of(*host);
                    }
                    next += 1;
                };
            }
        }
        Some(hosts.into())
    }
}
