//! The room on every host over time.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use cloud_types::{HostId, Span, Time};

use super::Slot;
use super::booking::Part;
use super::lanes::Lanes;
use super::timeline::{Direction, Timeline};
use crate::{Activity, Capacity, HostClass, NodeType, Placement, Site};

/// A timeline for each lane, and one for their sum.
///
/// Neighbours in a class share a timeline for as long as they are booked alike, so the cost of a
/// booking follows the number of leases on the site and not that of its hosts.
#[derive(Debug)]
pub(super) struct Table {
    pub site: Site,
    pub pooled: bool,
    /// In order of lane.
    rows: Vec<Row>,
    /// A range with every lane in it.
    all: Lanes,
    class_lanes: Vec<Lanes>,
    /// The lanes of each node type.
    typed_lanes: Vec<Vec<Lanes>>,
    total: Timeline,
    down: BTreeSet<HostId>,
    /// The lanes that have hosts down, and how many.
    reduced: BTreeMap<HostId, u32>,
    /// What the hosts that are up have together.
    capacity: Capacity,
}

/// Lanes of one class, and the timeline of each of them.
#[derive(Debug)]
pub(super) struct Row {
    lanes: Lanes,
    class: usize,
    pub timeline: Timeline,
}

impl Table {
    pub(super) fn new(site: Site, placement: Placement) -> Self {
        let pooled = placement == Placement::Pooled;
        let row = |(class, hosts): (usize, &HostClass)| {
            let first = site.hosts_of(class).start as u32;
            let hosts_in_lane = if pooled { hosts.hosts } else { 1 };
            let end = first + hosts.hosts / hosts_in_lane;
            Row {
                lanes: Lanes { first, end },
                class,
                timeline: Timeline::new(hosts.capacity.times(hosts_in_lane)),
            }
        };
        let rows: Vec<_> = site.classes().iter().enumerate().map(row).collect();
        let lanes_of = |node_type: &NodeType| {
            let classes = node_type.classes.iter();
            classes.map(|&class| rows[class].lanes).collect()
        };
        let (capacity, end) = (site.total(), site.host_count() as u32);
        Self {
            all: Lanes { first: 0, end },
            class_lanes: rows.iter().map(|row| row.lanes).collect(),
            typed_lanes: site.node_types().iter().map(lanes_of).collect(),
            site,
            pooled,
            rows,
            total: Timeline::new(capacity),
            down: BTreeSet::new(),
            reduced: BTreeMap::new(),
            capacity,
        }
    }

    /// The lanes of the class that a lease is held to, or else of its node type, or else all.
    pub(super) fn lanes_for(&self, class: Option<usize>, node_type: Option<usize>) -> &[Lanes] {
        match (class, node_type) {
            (Some(class), _) => &self.class_lanes[class..=class],
            (None, Some(position)) => self.typed_lanes.get(position).map_or(&[], Vec::as_slice),
            (None, None) => std::slice::from_ref(&self.all),
        }
    }

    pub(super) fn lane_count(&self) -> usize {
        if self.pooled {
            self.class_lanes.len()
        } else {
            self.site.host_count()
        }
    }

    pub(super) fn lane_of(&self, host: HostId) -> HostId {
        if self.pooled {
            HostId(self.class_lanes[self.class_of(host)].first)
        } else {
            host
        }
    }

    /// What one host has, whatever is booked on it.
    pub(super) fn size_of(&self, host: HostId) -> &Capacity {
        &self.site.classes()[self.class_of(host)].capacity
    }

    /// The same for each host of `row`.
    #[inline]
    pub(super) fn size_in(&self, row: &Row) -> &Capacity {
        &self.site.classes()[row.class].capacity
    }

    fn class_of(&self, host: HostId) -> usize {
        self.site.class_of(host).expect("a host of this site")
    }

    /// The rows that have any of `lanes`, in order, each with those that it has.
    #[inline]
    pub(super) fn rows(&self, lanes: Lanes) -> impl Iterator<Item = (Lanes, &Row)> {
        let rows = self.rows[self.index(lanes.first)..].iter();
        rows.take_while(move |row| row.lanes.first < lanes.end)
            .map(move |row| (row.lanes.within(lanes), row))
    }

    #[inline]
    pub(super) fn timeline(&self, lane: HostId) -> &Timeline {
        &self.rows[self.index(lane.0)].timeline
    }

    pub(super) fn capacity(&self) -> Capacity {
        self.capacity
    }

    #[inline]
    pub(super) fn free(&self, time: Time) -> Capacity {
        self.total.free(time)
    }

    /// A time in `from..to` at which the whole site lacks `need`, so that no mapping can find it.
    #[inline]
    pub(super) fn surely_blocked(&self, need: &Capacity, from: Time, to: Time) -> Option<Time> {
        // What a host that is down owes to future bookings would count against the others.
        self.down
            .is_empty()
            .then(|| self.total.blocked(need, from, to))?
    }

    /// The stretch for which it goes on lacking it, from the first such time in `window` and
    /// followed as far as `horizon`. It is empty if there is no such time.
    pub(super) fn shortage(
        &self,
        need: &Capacity,
        window: Range<Time>,
        horizon: Time,
    ) -> Range<Time> {
        match self.surely_blocked(need, window.start, window.end) {
            Some(from) => {
                let limit = horizon.max(from) + Span::from_micros(1);
                from..self.total.clear(need, from, limit).unwrap_or(limit)
            }
            None => window.start..window.start,
        }
    }

    /// Whether `part` could be taken.
    pub(super) fn has_room(&self, part: &Part, now: Time) -> bool {
        let from = part.from.max(now);
        let free = |&(lanes, ref load): &_| {
            let mut rows = self.rows(lanes);
            rows.all(|(_, row)| row.timeline.blocked(load, from, part.to).is_none())
        };
        from >= part.to || part.loads.iter().all(free)
    }

    pub(super) fn apply(&mut self, slot: Slot, part: &Part, direction: Direction, now: Time) {
        if !part.overlaps(now, Time::MAX) {
            return;
        }
        let (mark, mut sum) = (mark(slot, part.activity), Capacity::ZERO);
        for (lanes, amount) in &part.loads {
            let change = direction.change(*amount, mark);
            self.edit(*lanes, now, |timeline| {
                timeline.add(&change, part.from, part.to, now);
            });
            sum += amount.times(lanes.count());
        }
        let change = direction.change(sum, mark);
        self.total.add(&change, part.from, part.to, now);
    }

    /// Takes a host's capacity away or gives it back. Returns whether that was a change.
    pub(super) fn set_up(&mut self, host: HostId, up: bool, now: Time) -> bool {
        let changed = if up {
            self.down.remove(&host)
        } else {
            self.down.insert(host)
        };
        if changed {
            let (size, lane) = (*self.size_of(host), self.lane_of(host));
            let change = if up { size } else { Capacity::ZERO - size };
            self.edit(Lanes::one(lane), now, |timeline| timeline.resize(change));
            self.total.resize(change);
            self.capacity += change;
            let down = self.reduced.entry(lane).or_default();
            *down = if up { *down - 1 } else { *down + 1 };
            if *down == 0 {
                self.reduced.remove(&lane);
            }
        }
        changed
    }

    /// Whether more is booked on `lane` at some time in `from..to` than it has.
    pub(super) fn is_overbooked(&self, lane: HostId, from: Time, to: Time) -> bool {
        from < to
            && self
                .timeline(lane)
                .blocked(&Capacity::ZERO, from, to)
                .is_some()
    }

    /// A lane that has more booked on it at `time` than it has, since a host went down.
    pub(super) fn overbooked_lane(&self, time: Time) -> Option<HostId> {
        let mut lanes = self.reduced.keys().copied();
        lanes.find(|&lane| !Capacity::ZERO.fits_in(&self.timeline(lane).free(time)))
    }

    /// The first row that has `lane` or a later one.
    #[inline]
    fn index(&self, lane: u32) -> usize {
        self.rows.partition_point(|row| row.lanes.end <= lane)
    }

    /// Changes the timelines of `lanes`, and joins the rows that then agree.
    fn edit(&mut self, lanes: Lanes, now: Time, change: impl Fn(&mut Timeline)) {
        let mut index = self.index(lanes.first);
        if self.rows[index].lanes.first < lanes.first {
            self.split(index, lanes.first, now);
            index += 1;
        }
        while let Some(row) = self.rows.get(index)
            && row.lanes.first < lanes.end
        {
            if row.lanes.end > lanes.end {
                self.split(index, lanes.end, now);
            }
            change(&mut self.rows[index].timeline);
            index += usize::from(!self.join(index, now));
        }
        self.join(index, now);
    }

    /// Gives a row's lanes from `first` on a row of their own.
    fn split(&mut self, index: usize, first: u32, now: Time) {
        let row = &mut self.rows[index];
        let end = std::mem::replace(&mut row.lanes.end, first);
        let rest = Row {
            lanes: Lanes { first, end },
            class: row.class,
            timeline: row.timeline.copy_from(now),
        };
        self.rows.insert(index + 1, rest);
    }

    /// Makes the row at `index` part of the one before, if there are both and they agree.
    #[inline]
    fn join(&mut self, index: usize, now: Time) -> bool {
        let Some([.., before, row]) = self.rows.get_mut(..=index) else {
            return false;
        };
        let agree = before.class == row.class && before.timeline.agrees_with(&row.timeline, now);
        if agree {
            before.lanes.end = row.lanes.end;
            self.rows.remove(index);
        }
        agree
    }
}

/// A number for a lease and an activity, scattered so that different sets have different sums.
fn mark(slot: Slot, activity: Activity) -> u64 {
    const ODD: u64 = 0x9E37_79B9_7F4A_7C15;
    let scatter = |x: u64| (x ^ (x >> 32)).wrapping_mul(ODD);
    (0..3).fold(8 * (slot as u64 + 1) + activity as u64, |x, _| scatter(x))
}

#[cfg(test)]
mod tests {
    use sim_core::Streams;

    use super::*;

    #[test]
    fn shared_rows_agree_with_a_timeline_for_each_host() {
        let size = Capacity::new(100, 0);
        let site = Site::new([HostClass::new(9, size), HostClass::new(7, size)]).unwrap();
        let mut table = Table::new(site, Placement::Hosts);
        let mut naive: Vec<_> = (0..16).map(|_| Timeline::new(size)).collect();
        let (mut parts, mut shared) = (Vec::<(Slot, Part)>::new(), 0);
        let mut random = Streams::new(1).stream("parts", 0);
        for round in 0..1000 {
            let now = Time::from_secs(round as i64);
            let ((slot, part), direction) = if !parts.is_empty() && random.chance(0.4) {
                (parts.pop().unwrap(), Direction::Return)
            } else {
                let from = now + Span::from_secs(random.below(6) as i64);
                let first = random.below(16) as u32;
                let end = (first + 1 + random.below(9) as u32).min(16);
                let part = Part {
                    activity: Activity::Run,
                    from,
                    to: from + Span::from_secs(random.below(9) as i64),
                    loads: vec![(Lanes { first, end }, Capacity::new(1, 0))],
                };
                parts.push((round, part.clone()));
                ((round, part), Direction::Take)
            };
            table.apply(slot, &part, direction, now);
            let (lanes, amount) = part.loads[0];
            let change = direction.change(amount, mark(slot, part.activity));
            for host in lanes.each() {
                naive[host.index()].add(&change, part.from, part.to, now);
            }
            let time = now + Span::from_secs(random.below(9) as i64);
            for (lanes, row) in table.rows(table.all) {
                for host in lanes.each() {
                    assert_eq!(row.timeline.at(time), naive[host.index()].at(time));
                    assert_eq!(table.site.class_of(host), Some(row.class));
                }
            }
            let free = naive.iter().map(|timeline| timeline.free(time).cpu());
            assert_eq!(table.free(time).cpu(), free.sum::<u64>());
            shared += usize::from(table.rows.len() <= 8);
        }
        assert!(shared > 100, "{shared}");
    }
}
