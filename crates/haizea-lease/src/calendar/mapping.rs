//! Giving each VM a host for a window of time.

use std::collections::BTreeMap;
use std::sync::Arc;

use cloud_types::{HostId, Time};

use super::Calendar;
use super::entry::Entry;
use super::timeline::{Step, blocked};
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
    pub loads: Vec<(HostId, Capacity)>,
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

impl Calendar {
    /// Maps the lease onto some of `lanes`, taking them in the order that the policy gives.
    pub(super) fn map(&self, entry: &Entry, lanes: &[HostId], window: Window) -> Option<Mapping> {
        let (shape, until) = (&entry.shape, window.needed_until());
        if self
            .table
            .surely_blocked(&shape.total, window.start, until)
            .is_some()
        {
            return None;
        }
        let mut usable = Vec::new();
        let mut free = Capacity::ZERO;
        for &lane in lanes {
            let steps = self.table.timeline(lane).from(window.start);
            if blocked(steps, &shape.least, until).is_none() {
                free += steps[0].free;
                usable.push((lane, steps));
            }
        }
        if !shape.total.fits_in(&free) {
            return None;
        }
        self.fill(entry, &self.best_first(entry, usable, window.start), window)
    }

    /// Every lane that the lease may use, in the order that the policy gives at `start`.
    pub(super) fn lane_order(&self, entry: &Entry, start: Time) -> Vec<HostId> {
        let lanes = self
            .table
            .lanes_for(entry.shape.class, entry.lease().node_type)
            .iter();
        let lanes = lanes.map(|&lane| (lane, self.table.timeline(lane).from(start)));
        self.best_first(entry, lanes.collect(), start)
    }

    fn best_first(&self, entry: &Entry, lanes: Vec<(HostId, &[Step])>, start: Time) -> Vec<HostId> {
        let score = |(id, steps): (HostId, &[Step])| {
            let steady_for = steps.get(1).map(|next| next.from - start);
            let host = HostView {
                id,
                leases: steps[0].leases,
                free: &steps[0].free,
                steady_for,
            };
            (self.policies.host_selection.score(entry.lease(), &host), id)
        };
        let mut scored: Vec<_> = lanes.into_iter().map(score).collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        scored.into_iter().map(|(_, lane)| lane).collect()
    }

    /// Lets each lane in turn take VMs, the largest first, until one does not fit.
    pub(super) fn fill(&self, entry: &Entry, order: &[HostId], window: Window) -> Option<Mapping> {
        let shape = &entry.shape;
        let Window { start, mut end, .. } = window;
        let mut vms = shape.largest_first().peekable();
        let mut hosts = vec![HostId(0); shape.count];
        let mut loads = Vec::new();
        for &lane in order {
            let timeline = self.table.timeline(lane);
            let room = timeline.room(start, window.needed_until());
            // However large a pool is, each VM must fit one of its hosts.
            let largest = if self.table.pooled {
                self.table.size_of(lane)
            } else {
                &room
            };
            let mut load = Capacity::ZERO;
            while let Some(&(vm, need)) = vms.peek()
                && let need = self.takes(entry, need, lane)
                && (load + need).fits_in(&room)
                && need.fits_in(largest)
            {
                vms.next();
                hosts[vm] = lane;
                load += need;
            }
            if !load.is_zero() {
                if window.loose {
                    end = timeline.blocked(&load, start, end).unwrap_or(end);
                }
                loads.push((lane, load));
            }
            if vms.peek().is_none() {
                return Some(Mapping {
                    hosts: hosts.into(),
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
            loads: loads.into_iter().collect(),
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
