//! Giving each VM a host for a window of time.

use std::collections::BTreeMap;
use std::iter::repeat_n;
use std::sync::Arc;

use cloud_types::{HostId, Time};

use super::Calendar;
use super::booking::push_load;
use super::entry::Entry;
use super::lanes::Lanes;
use super::steps::Level;
use super::table::Row;
use super::unplaced::Unplaced;
use crate::Capacity;
use crate::policy::HostView;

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

type Scored<'a> = (f64, Lanes, &'a Row);

/// From the highest score to the lowest, and among equals in the order given.
fn best_first(mut scored: Vec<Scored<'_>>) -> impl Iterator<Item = (Lanes, &Row)> {
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().map(|(_, lanes, row)| (lanes, row))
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
        let (mut usable, mut cpu) = (Vec::with_capacity(16), 0);
        for &allowed in lanes {
            for (lanes, row) in self.table.rows(allowed) {
                if row.timeline.blocked(&shape.least, start, until).is_none() {
                    cpu += self.score(entry, lanes, row, start, &mut usable);
                }
            }
        }
        (shape.total.cpu() <= cpu).then(|| self.fill(entry, best_first(usable), window))?
    }

    /// Every lane that the lease may use, in the order that the policy gives at `start`.
    pub(super) fn lane_order(&self, entry: &Entry, start: Time) -> Vec<Lanes> {
        let allowed = self.table.lanes_for(entry.class, entry.lease().node_type);
        let mut scored = Vec::new();
        for (lanes, row) in allowed.iter().flat_map(|&lanes| self.table.rows(lanes)) {
            self.score(entry, lanes, row, start, &mut scored);
        }
        best_first(scored).map(|(lanes, _)| lanes).collect()
    }

    /// Adds `lanes` of `row` to those that are scored, and returns their free CPU at `start`.
    #[inline(always)]
    fn score<'a>(
        &self,
        entry: &Entry,
        lanes: Lanes,
        row: &'a Row,
        start: Time,
        scored: &mut Vec<Scored<'a>>,
    ) -> u64 {
        let (policy, (level, next)) = (&self.policies.host_selection, row.timeline.at(start));
        let score = |lanes: Lanes| {
            let host = view(lanes, &level, next, start);
            (policy.score(entry.lease(), &host), lanes, row)
        };
        if lanes.count() == 1 || policy.ignores_id() {
            scored.push(score(lanes));
        } else {
            scored.extend(lanes.each().map(Lanes::one).map(score));
        }
        level.free.cpu() * u64::from(lanes.count())
    }

    /// Lets each lane in turn take VMs, the largest first, until one does not fit.
    pub(super) fn fill<'a>(
        &self,
        entry: &Entry,
        order: impl Iterator<Item = (Lanes, &'a Row)>,
        window: Window,
    ) -> Option<Mapping> {
        let Window { start, mut end, .. } = window;
        let mut hosts: Arc<[HostId]> = repeat_n(HostId(0), entry.shape.count).collect();
        let mut vms = Unplaced::new(entry, Arc::get_mut(&mut hosts)?);
        let mut loads = Vec::new();
        for (mut lanes, row) in order {
            let room = row.timeline.room(start, window.needed_until());
            let size = self.table.size_in(row);
            while lanes.count() > 0
                && let Some((taken, load)) = vms.place(lanes, size, &room)
            {
                if window.loose {
                    end = row.timeline.blocked(&load, start, end).unwrap_or(end);
                }
                push_load(&mut loads, taken, load);
                lanes.first = taken.end;
            }
            if vms.is_empty() {
                return Some(Mapping {
                    hosts,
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
