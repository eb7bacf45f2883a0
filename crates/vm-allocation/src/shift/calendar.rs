//! The room and the power that are booked, now and in the future.

use std::collections::BTreeMap;
use std::ops::Range;

use cloud_types::{Time, Watts};
use node_pool::{Pool, Slot};

use crate::request::Size;

/// The most choices of NUMA nodes and GPUs that are tried on one host.
const MAX_SLOTS: usize = 8;

/// Times in order, which do not touch.
pub(super) type Times = Vec<Range<Time>>;

/// One period for which a request has room on a host.
#[derive(Clone, Debug)]
pub(super) struct Stay {
    pub(super) number: u64,
    pub(super) times: Range<Time>,
    pub(super) slot: Slot,
    pub(super) size: Size,
}

#[derive(Debug)]
pub(super) struct Calendar {
    /// The hosts, which are empty between calls.
    pool: Pool,
    stays: Vec<Vec<Stay>>,
}

impl Calendar {
    pub(super) fn new(pool: Pool) -> Self {
        let stays = vec![Vec::new(); pool.len()];
        Self { pool, stays }
    }

    pub(super) fn hosts(&self) -> usize {
        self.stays.len()
    }

    pub(super) fn stays(&self, host: usize) -> &[Stay] {
        &self.stays[host]
    }

    pub(super) fn add(&mut self, stay: Stay) {
        self.stays[stay.slot.node()].push(stay);
    }

    pub(super) fn remove(&mut self, host: usize, number: u64) {
        self.stays[host].retain(|stay| stay.number != number);
    }

    /// Some slots of the host, `preferred` first, each with the times of `window` at which it has
    /// room beside the stays that `count`.
    pub(super) fn openings(
        &mut self,
        host: usize,
        size: &Size,
        preferred: Option<Slot>,
        window: &Range<Time>,
        counts: impl Fn(&Stay) -> bool,
    ) -> Vec<(Slot, Times)> {
        let Some(first) = self.pool.slot(host, size) else {
            return Vec::new();
        };
        let mut slots = vec![
            preferred
                .filter(|slot| slot.node() == host)
                .unwrap_or(first),
        ];
        if size.gpus > 0 || self.pool.node(host).numa_nodes > 1 {
            self.sweep(host, window, &counts, |pool, _| {
                for slot in pool.slots(host, size) {
                    if slots.len() < MAX_SLOTS && !slots.contains(&slot) {
                        slots.push(slot);
                    }
                }
            });
        }
        let mut openings = Vec::from_iter(slots.into_iter().map(|slot| (slot, Times::new())));
        self.sweep(host, window, &counts, |pool, times| {
            for (slot, free) in &mut openings {
                if let Some(grant) = pool.take_slot(*slot, size) {
                    pool.give_back(grant);
                    extend(free, times.clone());
                }
            }
        });
        openings
    }

    /// Shows `visit` the host as it is in each part of `window`, in order.
    fn sweep(
        &mut self,
        host: usize,
        window: &Range<Time>,
        counts: impl Fn(&Stay) -> bool,
        mut visit: impl FnMut(&mut Pool, Range<Time>),
    ) {
        let (stays, mut edges) = (&self.stays[host], Vec::new());
        for (index, stay) in stays.iter().enumerate() {
            if let Some(times) = common(&stay.times, window).filter(|_| counts(stay)) {
                edges.extend([(times.start, true, index), (times.end, false, index)]);
            }
        }
        edges.sort_unstable();
        let (mut grants, mut from) = (vec![None; stays.len()], window.start);
        for (time, starts, index) in edges {
            if from < time {
                visit(&mut self.pool, std::mem::replace(&mut from, time)..time);
            }
            match starts {
                true => grants[index] = self.pool.take_slot(stays[index].slot, &stays[index].size),
                false => self
                    .pool
                    .give_back(grants[index].expect("it was booked to fit")),
            }
        }
        if from < window.end {
            visit(&mut self.pool, from..window.end);
        }
    }
}

/// The power that requests may add to the draw of the empty hosts, and how much of it is booked.
#[derive(Debug)]
pub(super) struct Budget {
    /// In microwatts, as are the changes.
    room: i128,
    changes: BTreeMap<Time, i128>,
}

impl Budget {
    pub(super) fn new(room: Watts) -> Self {
        let (room, changes) = (microwatts(room), BTreeMap::new());
        Self { room, changes }
    }

    /// Books `power`, or gives it back if it is negative.
    pub(super) fn add(&mut self, times: &Range<Time>, power: Watts) {
        for (time, change) in [
            (times.start, microwatts(power)),
            (times.end, -microwatts(power)),
        ] {
            let total = self.changes.entry(time).or_default();
            *total += change;
            if *total == 0 {
                self.changes.remove(&time);
            }
        }
    }

    /// The times of `window` at which `power` is still to be had.
    pub(super) fn free(&self, window: &Range<Time>, power: Watts) -> Times {
        let (mut free, mut from, mut booked) = (Times::new(), window.start, microwatts(power));
        for (&time, &change) in self.changes.range(..window.end).chain([(&window.end, &0)]) {
            if from < time && booked <= self.room {
                extend(&mut free, from..time);
            }
            (from, booked) = (from.max(time), booked + change);
        }
        free
    }
}

fn microwatts(power: Watts) -> i128 {
    i128::from((power.0 * 1e6).round() as i64)
}

pub(super) fn extend(times: &mut Times, next: Range<Time>) {
    match times.last_mut() {
        Some(last) if last.end == next.start => last.end = next.end,
        _ => times.push(next),
    }
}

pub(super) fn common(a: &Range<Time>, b: &Range<Time>) -> Option<Range<Time>> {
    Some(a.start.max(b.start)..a.end.min(b.end)).filter(|times| !times.is_empty())
}

/// The times that are `free` and also `allowed`, if that is given.
pub(super) fn within(free: Times, allowed: Option<&Times>) -> Times {
    let Some(allowed) = allowed else {
        return free;
    };
    let parts = |free| {
        allowed
            .iter()
            .filter_map(move |allowed| common(free, allowed))
    };
    free.iter().flat_map(parts).collect()
}
