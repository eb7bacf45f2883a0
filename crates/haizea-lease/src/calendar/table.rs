//! The room on every host over time.

use std::collections::BTreeSet;

use cloud_types::{HostId, Time};

use super::Slot;
use super::booking::Part;
use super::timeline::{Claim, Direction, Timeline};
use crate::{Activity, Capacity, NodeType, Placement, Site};

/// A timeline for each lane, and one for their sum.
///
/// A lane is a host or, when capacity is pooled, the first host of a class standing for all of it.
#[derive(Debug)]
pub(super) struct Table {
    pub site: Site,
    pub pooled: bool,
    lanes: Vec<HostId>,
    /// The lanes of each node type.
    typed_lanes: Vec<Vec<HostId>>,
    /// By host. Those of hosts that are not lanes stay empty.
    timelines: Vec<Timeline>,
    total: Timeline,
    down: BTreeSet<HostId>,
    /// What the hosts that are up have together.
    capacity: Capacity,
}

impl Table {
    pub(super) fn new(site: Site, placement: Placement) -> Self {
        let pooled = placement == Placement::Pooled;
        let mut timelines = vec![Timeline::new(Capacity::ZERO); site.host_count()];
        let mut lanes = Vec::new();
        for (number, class) in site.classes().iter().enumerate() {
            let hosts_in_lane = if pooled { class.hosts } else { 1 };
            for host in site.hosts_of(number).step_by(hosts_in_lane as usize) {
                timelines[host].resize(class.capacity.times(hosts_in_lane));
                lanes.push(HostId::from_index(host));
            }
        }
        let capacity = site.total();
        let total = Timeline::new(capacity);
        let mut table = Self {
            site,
            pooled,
            lanes,
            typed_lanes: Vec::new(),
            timelines,
            total,
            down: BTreeSet::new(),
            capacity,
        };
        let lanes_of = |node_type: &NodeType| {
            let classes = node_type.classes.iter();
            classes
                .flat_map(|&class| table.lanes(Some(class)))
                .copied()
                .collect()
        };
        table.typed_lanes = table.site.node_types().iter().map(lanes_of).collect();
        table
    }

    /// The lanes of the class that a lease is held to, or else of its node type, or else all.
    pub(super) fn lanes_for(&self, class: Option<usize>, node_type: Option<usize>) -> &[HostId] {
        match (class, node_type) {
            (None, Some(position)) => self.typed_lanes.get(position).map_or(&[], Vec::as_slice),
            _ => self.lanes(class),
        }
    }

    /// The lanes of one class, or of all.
    pub(super) fn lanes(&self, class: Option<usize>) -> &[HostId] {
        match class {
            None => &self.lanes,
            Some(class) if self.pooled => &self.lanes[class..=class],
            Some(class) => &self.lanes[self.site.hosts_of(class)],
        }
    }

    pub(super) fn lane_of(&self, host: HostId) -> HostId {
        if self.pooled {
            self.lanes[self.class_of(host)]
        } else {
            host
        }
    }

    /// What one host has, whatever is booked on it.
    pub(super) fn size_of(&self, host: HostId) -> &Capacity {
        &self.site.classes()[self.class_of(host)].capacity
    }

    fn class_of(&self, host: HostId) -> usize {
        self.site.class_of(host).expect("a host of this site")
    }

    #[inline]
    pub(super) fn timeline(&self, lane: HostId) -> &Timeline {
        &self.timelines[lane.index()]
    }

    pub(super) fn capacity(&self) -> Capacity {
        self.capacity
    }

    pub(super) fn free(&self, time: Time) -> &Capacity {
        &self.total.from(time)[0].free
    }

    /// A time in `from..to` at which the whole site lacks `need`, so that no mapping can find it.
    pub(super) fn surely_blocked(&self, need: &Capacity, from: Time, to: Time) -> Option<Time> {
        // What a host that is down owes to future bookings would count against the others.
        self.down
            .is_empty()
            .then(|| self.total.blocked(need, from, to))?
    }

    /// Whether `part` could be taken.
    pub(super) fn has_room(&self, part: &Part, now: Time) -> bool {
        let from = part.from.max(now);
        let free = |(lane, load): &_| self.timeline(*lane).blocked(load, from, part.to).is_none();
        from >= part.to || part.loads.iter().all(free)
    }

    pub(super) fn apply(&mut self, slot: Slot, part: &Part, direction: Direction, now: Time) {
        let mark = mark(slot, part.activity);
        let mut claim = Claim {
            from: part.from,
            to: part.to,
            amount: Capacity::ZERO,
            mark,
        };
        if part.to <= now {
            return;
        }
        for &(lane, amount) in &part.loads {
            self.timelines[lane.index()].apply(&Claim { amount, ..claim }, direction, now);
            claim.amount += amount;
        }
        self.total.apply(&claim, direction, now);
    }

    /// Takes a host's capacity away or gives it back. Returns whether that was a change.
    pub(super) fn set_up(&mut self, host: HostId, up: bool) -> bool {
        let changed = if up {
            self.down.remove(&host)
        } else {
            self.down.insert(host)
        };
        if changed {
            let size = *self.size_of(host);
            let change = if up { size } else { Capacity::ZERO - size };
            let lane = self.lane_of(host);
            self.timelines[lane.index()].resize(change);
            self.total.resize(change);
            self.capacity += change;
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
        let mut lanes = self.down.iter().map(|&host| self.lane_of(host));
        lanes.find(|&lane| !Capacity::ZERO.fits_in(&self.timeline(lane).from(time)[0].free))
    }
}

/// A number for a lease and an activity, scattered so that different sets have different sums.
fn mark(slot: Slot, activity: Activity) -> u64 {
    const ODD: u64 = 0x9E37_79B9_7F4A_7C15;
    let scatter = |x: u64| (x ^ (x >> 32)).wrapping_mul(ODD);
    (0..3).fold(8 * (slot as u64 + 1) + activity as u64, |x, _| scatter(x))
}
