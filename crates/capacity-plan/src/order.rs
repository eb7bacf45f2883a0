//! An order of moves in which every step has room.
//!
//! A move can be blocked only by items that have yet to leave its target. So those leave first,
//! and where they wait for each other in a ring, one steps aside to a third host.

use itertools::Itertools;
use rand::SeedableRng;
use rand::seq::SliceRandom;

use crate::Random;
use crate::budget::Budget;
use crate::cluster::{Cluster, add};
use crate::packing::Packing;

/// The orders that are tried when the first needs a temporary move.
const TRIES: u64 = 24;
/// How often one item may step aside.
const MAX_DETOURS: u8 = 2;

/// An item of today's view, and the host that it moves to.
pub(crate) type Step = (usize, usize);

/// The shortest order found that takes each item of `today` to its host in `targets`. An item may
/// wait on a host where `may_wait` lets it.
pub(crate) fn order(
    today: &Cluster,
    targets: &[usize],
    may_wait: &[bool],
    budget: Budget,
) -> Option<Vec<Step>> {
    let start = Ordering::new(today, targets, may_wait);
    budget.spend(today.items.len() * 2);
    let mut best: Option<Vec<Step>> = None;
    for attempt in 0..TRIES {
        let mut ordering = start.clone();
        let mut random = Random::seed_from_u64(attempt);
        if attempt > 0 {
            ordering.pending.shuffle(&mut random);
            ordering.waiting_rooms.shuffle(&mut random);
        }
        let steps = ordering.finish(attempt % 2 == 1, budget);
        budget.spend(200 + today.items.len() / 4);
        best = best.into_iter().chain(steps).min_by_key(Vec::len);
        let is_direct = best.as_ref().map(Vec::len) == Some(start.pending.len());
        if is_direct || (attempt > 0 && budget.is_spent()) {
            break;
        }
    }
    best
}

#[derive(Clone)]
struct Ordering<'a> {
    packing: Packing<'a>,
    targets: &'a [usize],
    waiting_rooms: Vec<usize>,
    /// The items that are not on their target.
    pending: Vec<usize>,
    /// How many of those each host awaits, and their size.
    awaited: Vec<usize>,
    inbound: Vec<Vec<i64>>,
    detours: Vec<u8>,
    steps: Vec<Step>,
}

impl<'a> Ordering<'a> {
    fn new(today: &'a Cluster<'a>, targets: &'a [usize], may_wait: &[bool]) -> Self {
        let hosts = today.nodes.len();
        let mut ordering = Self {
            packing: Packing::new(today, &today.homes()),
            targets,
            waiting_rooms: may_wait.iter().positions(|&may| may).collect(),
            pending: Vec::new(),
            awaited: vec![0; hosts],
            inbound: vec![vec![0; today.dims()]; hosts],
            detours: vec![0; targets.len()],
            steps: Vec::new(),
        };
        for item in (0..targets.len()).filter(|&item| today.items[item].home() != targets[item]) {
            ordering.expect(item);
        }
        ordering
    }

    /// With `empty_first`, moves that unblock nothing go before any detour. That frees their
    /// sources for waiting on, but fills their targets.
    fn finish(mut self, empty_first: bool, budget: Budget) -> Option<Vec<Step>> {
        while self.pending.iter().any(|&item| self.unblocks(item)) {
            budget.spend(self.pending.len());
            let has_moved = self.run(|o, item| o.unblocks(item) && o.takes_all(o.targets[item]))
                || self.run(Self::unblocks)
                || (empty_first && self.run(|_, _| true))
                || self.step_aside(true, budget)
                || self.run(|_, _| true)
                || self.step_aside(false, budget);
            if !has_moved || budget.is_abandoned() {
                return None;
            }
        }
        // The rest go host by host, so that each is empty as soon as can be.
        self.pending.sort_by_key(|&item| self.packing.host_of[item]);
        self.run(|_, _| true);
        self.pending.is_empty().then_some(self.steps)
    }

    /// Whether others wait to move to the host that this item is on.
    fn unblocks(&self, item: usize) -> bool {
        self.awaited[self.packing.host_of[item]] > 0
    }

    /// Whether a host has room now for all that it awaits.
    fn takes_all(&self, host: usize) -> bool {
        let mut rooms = self.packing.room(host).zip(&self.inbound[host]);
        rooms.all(|(room, &inbound)| inbound <= room)
    }

    /// Makes each wanted move that has room, and says whether there was any.
    fn run(&mut self, is_wanted: impl Fn(&Self, usize) -> bool) -> bool {
        let before = self.steps.len();
        for item in std::mem::take(&mut self.pending) {
            let target = self.targets[item];
            if is_wanted(self, item) && self.packing.has_room(item, target) {
                self.tally(item, -1);
                self.step(item, target);
            } else {
                self.pending.push(item);
            }
        }
        self.steps.len() > before
    }

    /// Moves an item off a host that others wait for. With `only_useful`, that must let one of
    /// them in. Otherwise it may be any item there, even one that must then come back.
    fn step_aside(&mut self, only_useful: bool, budget: Budget) -> bool {
        let arrivals = (self.pending.iter().copied()).into_group_map_by(|&item| self.targets[item]);
        let blocked = self.pending.iter().map(|&item| self.targets[item]).unique();
        let residents = blocked.flat_map(|host| self.packing.residents[host].iter().rev());
        let (leaving, staying): (Vec<usize>, Vec<usize>) =
            residents.partition(|&&item| self.packing.host_of[item] != self.targets[item]);
        let useful = |items: &[usize]| {
            let lets_in = |&item: &usize| {
                let mut arrivals = arrivals[&self.packing.host_of[item]].iter();
                arrivals.any(|&other| self.makes_room(item, other))
            };
            items.iter().copied().filter(lets_in).collect_vec()
        };
        let candidates = match only_useful {
            true => useful(&leaving),
            false => [
                leaving.into_iter().rev().collect(),
                useful(&staying),
                staying,
            ]
            .concat(),
        };
        let detour = candidates.into_iter().find_map(|item| {
            budget.spend(self.waiting_rooms.len() / 2);
            Some((item, self.waiting_room(item)?))
        });
        let Some((item, host)) = detour else {
            return false;
        };
        if self.packing.host_of[item] == self.targets[item] {
            self.expect(item);
        }
        self.detours[item] += 1;
        self.step(item, host);
        true
    }

    /// Whether `other` would have room on the host of `item` once that has left.
    fn makes_room(&self, item: usize, other: usize) -> bool {
        let host = self.packing.host_of[item];
        let items = &self.packing.cluster.items;
        let sizes = items[item].size.iter().zip(&items[other].size);
        let mut rooms = self.packing.room(host).zip(sizes);
        rooms.all(|(room, (freed, &size))| size <= room + freed)
            && self.packing.rivals(other, host) == items[item].clashes(&items[other])
    }

    /// A host with room for the item, if possible one where it is in nobody's way.
    fn waiting_room(&self, item: usize) -> Option<usize> {
        let cluster = self.packing.cluster;
        let it = &cluster.items[item];
        let host = self.packing.host_of[item];
        let could_not_return = host == self.targets[item] && cluster.nodes[host].is_cordoned;
        if self.detours[item] >= MAX_DETOURS || it.pinned_to.is_some() || could_not_return {
            return None;
        }
        let takes = |&other: &usize| {
            other != host
                && other != self.targets[item]
                && it.mask.is_none_or(|mask| cluster.masks[mask][other])
                && self.packing.has_room(item, other)
        };
        let hosts = self.waiting_rooms.iter().copied().filter(takes);
        hosts.min_by_key(|&other| self.awaited[other] > 0)
    }

    fn expect(&mut self, item: usize) {
        self.pending.push(item);
        self.tally(item, 1);
    }

    fn tally(&mut self, item: usize, times: isize) {
        let target = self.targets[item];
        self.awaited[target] = self.awaited[target].wrapping_add_signed(times);
        let size = &self.packing.cluster.items[item].size;
        add(&mut self.inbound[target], size, times as i64);
    }

    fn step(&mut self, item: usize, host: usize) {
        self.packing.put(item, host);
        self.steps.push((item, host));
    }
}
