//! Whether the items of failed hosts can restart on the others, with nothing else moving.

use itertools::Itertools;

use crate::budget::Budget;
use crate::cluster::{add, fits};
use crate::measure::Measure;
use crate::packing::Packing;

/// The most items that are tried in every arrangement, which recurses once for each.
const MAX_EXHAUSTIVE: usize = 1000;

/// What becomes of the items of failed hosts.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Restart {
    /// Each item, and its new host.
    Found(Vec<(usize, usize)>),
    /// No other host has room for this item.
    NoRoomFor(usize),
    /// The other hosts together have too little of this resource free.
    ShortOf(usize),
    /// No arrangement fits.
    NoPacking,
    /// The budget ran out.
    Undecided,
}

/// The free room of the hosts that take restarts, to try one failure after another.
pub(crate) struct Rooms<'a> {
    packing: &'a Packing<'a>,
    /// From the roomiest down, so that a standby is tried first.
    hosts: Vec<usize>,
    free: Vec<i64>,
    /// The items restarted so far, each with a position in `hosts`.
    placed: Vec<(usize, usize)>,
}

impl<'a> Rooms<'a> {
    pub(crate) fn new(packing: &'a Packing<'a>, on: &[usize]) -> Self {
        let cluster = packing.cluster;
        let takes_more = |&host: &usize| {
            !cluster.nodes[host].is_cordoned && packing.room(host).all(|room| room >= 0)
        };
        let mut hosts = on.iter().copied().filter(takes_more).collect_vec();
        hosts.sort_by_cached_key(|&host| {
            let room = packing.room(host).zip(&cluster.unit);
            let room = room.filter(|&(_, &unit)| unit > 0.0);
            let mean_items = room.map(|(room, unit)| room as f64 * unit);
            std::cmp::Reverse(mean_items.fold(f64::INFINITY, f64::min).to_bits())
        });
        Self {
            packing,
            free: hosts.iter().flat_map(|&host| packing.room(host)).collect(),
            hosts,
            placed: Vec::new(),
        }
    }

    /// Tries first fit, then the counts that show a packing impossible, then every arrangement.
    pub(crate) fn restart(&mut self, failed: &[usize], budget: Budget) -> Restart {
        let items = self.packing.items_on(failed);
        let outcome = match self.first_fit(&items, failed, budget) {
            true => self.found(),
            false => {
                self.undo_to(0);
                self.exhaust(&items, failed, budget)
            }
        };
        self.undo_to(0);
        outcome
    }

    fn first_fit(&mut self, items: &[usize], failed: &[usize], budget: Budget) -> bool {
        items.iter().all(|&item| {
            let takes = |&bin: &usize| !failed.contains(&self.hosts[bin]) && self.takes(item, bin);
            let bin = (0..self.hosts.len()).find(takes);
            budget.spend(2 + bin.unwrap_or(self.hosts.len()) / 4);
            bin.inspect(|&bin| self.place(item, bin)).is_some()
        })
    }

    fn exhaust(&mut self, items: &[usize], failed: &[usize], budget: Budget) -> Restart {
        let cluster = self.packing.cluster;
        let others = (0..self.hosts.len()).filter(|&bin| !failed.contains(&self.hosts[bin]));
        let size = |&item: &usize| &cluster.items[item].size;
        for resource in 0..cluster.dims() {
            let free: i64 = others.clone().map(|bin| self.room(bin)[resource]).sum();
            if items.iter().map(|item| size(item)[resource]).sum::<i64>() > free {
                return Restart::ShortOf(resource);
            }
        }
        let mut choices = Vec::new();
        for &item in items {
            let bins = others.clone().filter(|&bin| self.takes(item, bin));
            let bins = bins.collect_vec();
            budget.spend(self.hosts.len() / 4);
            if bins.is_empty() {
                return Restart::NoRoomFor(item);
            }
            choices.push((item, bins));
        }
        let bins = choices.iter().flat_map(|(_, bins)| bins).unique();
        let bins = bins.copied().collect_vec();
        let measures = Measure::all(cluster.dims(), items.iter().map(size));
        let slack = |measure: &Measure| {
            let rooms: i64 = bins.iter().map(|&bin| measure.of(self.room(bin))).sum();
            rooms - items.iter().map(|i| measure.of(size(i))).sum::<i64>()
        };
        let slack = measures.iter().map(slack).collect_vec();
        budget.spend(measures.len() * (bins.len() + items.len()) / 4);
        if slack.iter().any(|&slack| slack < 0) {
            return Restart::NoPacking;
        } else if items.len() > MAX_EXHAUSTIVE {
            return Restart::Undecided;
        }
        let is_plain = |item: usize| {
            cluster.items[item].groups.is_empty() && cluster.items[item].mask.is_none()
        };
        choices.sort_by_key(|(item, bins)| (bins.len(), *item));
        let last_ruled = choices.iter().rposition(|&(item, _)| !is_plain(item));
        let tree = Tree {
            choices,
            measures,
            plain_from: last_ruled.map_or(0, |last| last + 1),
            budget,
        };
        match self.branch(&tree, &slack) {
            Some(true) => self.found(),
            Some(false) => Restart::NoPacking,
            None => Restart::Undecided,
        }
    }

    /// Whether the remaining items fit, unless the budget runs out. `slack` is by how much the
    /// rooms exceed them under each measure.
    fn branch(&mut self, tree: &Tree, slack: &[i64]) -> Option<bool> {
        let depth = self.placed.len();
        let Some((item, bins)) = tree.choices.get(depth) else {
            return Some(true);
        };
        if tree.budget.is_spent() {
            return None;
        }
        let items = &self.packing.cluster.items;
        // Like items go to hosts in rising order.
        let like =
            (self.placed.last()).filter(|&&(last, _)| items[last].class == items[*item].class);
        let first = like.map_or(0, |&(_, bin)| bin);
        let mut tried: Vec<usize> = Vec::new();
        tree.budget.spend(4 + bins.len() / 4);
        for &bin in bins.iter().filter(|&&bin| bin >= first) {
            let is_repeat = || {
                tried
                    .iter()
                    .any(|&other| self.room(other) == self.room(bin))
            };
            if !self.takes(*item, bin) || (depth >= tree.plain_from && is_repeat()) {
                continue;
            }
            tried.push(bin);
            tree.budget.spend(tree.measures.len());
            let before = self.room(bin).to_vec();
            self.place(*item, bin);
            let left = |(measure, slack): (&Measure, &i64)| {
                let taken = measure.of(&before) - measure.of(self.room(bin));
                Some(slack - taken + measure.of(&items[*item].size)).filter(|&left| left >= 0)
            };
            let left: Option<Vec<i64>> = tree.measures.iter().zip(slack).map(left).collect();
            if let Some(left) = left
                && self.branch(tree, &left)?
            {
                return Some(true);
            }
            self.undo_to(depth);
        }
        Some(false)
    }

    fn room(&self, bin: usize) -> &[i64] {
        let dims = self.packing.cluster.dims();
        &self.free[bin * dims..][..dims]
    }

    fn takes(&self, item: usize, bin: usize) -> bool {
        let (cluster, host) = (self.packing.cluster, self.hosts[bin]);
        let it = &cluster.items[item];
        let is_rival =
            |&(other, at): &(usize, usize)| at == bin && it.clashes(&cluster.items[other]) > 0;
        fits(&it.size, self.room(bin))
            && cluster.admits(item, host)
            && (it.groups.is_empty()
                || (self.packing.rivals(item, host) == 0 && !self.placed.iter().any(is_rival)))
    }

    fn place(&mut self, item: usize, bin: usize) {
        self.take_room(item, bin, 1);
        self.placed.push((item, bin));
    }

    fn undo_to(&mut self, depth: usize) {
        for (item, bin) in self.placed.split_off(depth) {
            self.take_room(item, bin, -1);
        }
    }

    fn take_room(&mut self, item: usize, bin: usize, times: i64) {
        let cluster = self.packing.cluster;
        let room = &mut self.free[bin * cluster.dims()..];
        add(room, &cluster.items[item].size, -times);
    }

    fn found(&self) -> Restart {
        let hosts = self
            .placed
            .iter()
            .map(|&(item, bin)| (item, self.hosts[bin]));
        Restart::Found(hosts.collect())
    }
}

/// What stays the same during an exhaustive search.
struct Tree<'a> {
    /// The items in the order that they are placed, each with the rooms that take it alone.
    choices: Vec<(usize, Vec<usize>)>,
    measures: Vec<Measure>,
    /// From this depth on no item is under a rule, so equal rooms are interchangeable.
    plain_from: usize,
    budget: Budget<'a>,
}
