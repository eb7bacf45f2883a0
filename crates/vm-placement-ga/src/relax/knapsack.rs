//! The most valuable ways to fill one host, by depth-first search over sets of bits.

use crate::budget::Budget;
use crate::model::fits;

/// The most items in one search.
pub(super) const MAX_ITEMS: usize = 640;
/// Free room is rounded to this many levels to look up what may still fit.
const LEVELS: usize = 128;
/// How many fillings are kept for each first item.
const KEPT: usize = 2;
/// Deeper searches are cut off, which bounds the recursion.
const MAX_DEPTH: usize = 64;

/// Something that may go in the host, up to `copies` times.
#[derive(Debug)]
pub(super) struct Item<'a> {
    pub class: usize,
    pub size: &'a [i64],
    pub value: f64,
    pub copies: usize,
}

/// What a search found.
#[derive(Debug)]
pub(super) struct Fillings {
    /// For each item, the best fillings that start with it and pass the threshold, as classes.
    pub found: Vec<Vec<usize>>,
    /// What no filling is worth more than, if the search was not cut short.
    pub ceiling: Option<f64>,
}

/// Searches fillings of `room` worth more than `threshold`, visiting at most `effort` for each
/// first item. Every item must fit alone.
pub(super) fn fill(
    room: &[i64],
    items: Vec<Item>,
    threshold: f64,
    effort: usize,
    budget: &mut Budget,
) -> Fillings {
    let mut search = Search::new(room, items);
    let (mut found, mut ceiling, mut complete) = (Vec::new(), threshold, true);
    let whole = room.iter().filter(|&&room| room > 0).count() as f64;
    let node_ticks = 10 + room.len() * (4 + search.words);
    budget.spend(search.fitting.len() + 60 * search.items.len());
    for first in 0..search.items.len() {
        if search.density[first] * whole <= threshold {
            break;
        }
        (search.to_beat, search.visits_left) = (threshold, effort);
        search.take(first, 0.0, whole);
        complete &= search.visits_left > 0;
        for (value, filling) in search.best.drain(..) {
            ceiling = ceiling.max(value);
            found.push(filling);
        }
        budget.spend((effort - search.visits_left) * node_ticks);
        if budget.is_spent() {
            return Fillings {
                found,
                ceiling: None,
            };
        }
    }
    Fillings {
        found,
        ceiling: complete.then_some(ceiling),
    }
}

struct Search<'a> {
    /// By falling density: value over volume, where volume sums the shares of the host's room.
    items: Vec<Item<'a>>,
    volume: Vec<f64>,
    density: Vec<f64>,
    words: usize,
    /// For each resource and level of free room, the set of items at or under that level.
    fitting: Vec<u64>,
    levels_per_unit: Vec<f64>,
    free: Vec<i64>,
    taken: Vec<usize>,
    /// The best fillings from the present first item, by falling value.
    best: Vec<(f64, Vec<usize>)>,
    to_beat: f64,
    visits_left: usize,
}

impl<'a> Search<'a> {
    fn new(room: &[i64], mut items: Vec<Item<'a>>) -> Self {
        let volume = |item: &Item| -> f64 {
            let shares = item
                .size
                .iter()
                .zip(room)
                .map(|(&size, &room)| size as f64 / room.max(1) as f64);
            shares.sum()
        };
        let density = |item: &Item| item.value / volume(item).max(f64::MIN_POSITIVE);
        items.sort_by_cached_key(|item| std::cmp::Reverse(density(item).to_bits()));
        let words = items.len().div_ceil(64);
        let levels_per_unit: Vec<f64> = room
            .iter()
            .map(|&room| (LEVELS - 1) as f64 / room.max(1) as f64)
            .collect();
        let mut fitting = vec![0; room.len() * LEVELS * words];
        for (resource, per_unit) in levels_per_unit.iter().enumerate() {
            let table = &mut fitting[resource * LEVELS * words..][..LEVELS * words];
            for (index, item) in items.iter().enumerate() {
                let level = (item.size[resource] as f64 * per_unit) as usize;
                table[level * words + index / 64] |= 1 << (index % 64);
            }
            (words..table.len()).for_each(|word| table[word] |= table[word - words]);
        }
        Self {
            volume: items.iter().map(volume).collect(),
            density: items.iter().map(density).collect(),
            items,
            words,
            fitting,
            levels_per_unit,
            free: room.to_vec(),
            taken: Vec::new(),
            best: Vec::new(),
            to_beat: 0.0,
            visits_left: 0,
        }
    }

    /// Adds an item to a filling worth `value` with `space` left, and tries every way to go on.
    fn take(&mut self, item: usize, value: f64, space: f64) {
        let size = self.items[item].size;
        let (value, space) = (value + self.items[item].value, space - self.volume[item]);
        self.visits_left -= 1;
        self.taken.push(item);
        self.items[item].copies -= 1;
        self.free
            .iter_mut()
            .zip(size)
            .for_each(|(free, size)| *free -= size);
        if self.taken.len() == MAX_DEPTH {
            self.visits_left = 0;
        }
        let visits_left = self.visits_left;
        self.extend(
            item + usize::from(self.items[item].copies == 0),
            value,
            space.max(1e-12),
        );
        // A filling that was extended is worth less than its extension.
        if value > self.to_beat && self.visits_left == visits_left {
            self.keep(value);
        }
        self.free
            .iter_mut()
            .zip(size)
            .for_each(|(free, size)| *free += size);
        self.items[item].copies += 1;
        self.taken.pop();
    }

    fn keep(&mut self, value: f64) {
        let filling = self
            .taken
            .iter()
            .map(|&item| self.items[item].class)
            .collect();
        self.best.insert(
            self.best.partition_point(|best| best.0 >= value),
            (value, filling),
        );
        self.best.truncate(KEPT);
        if let Some(last) = self.best.get(KEPT - 1) {
            self.to_beat = last.0;
        }
    }

    fn extend(&mut self, from: usize, value: f64, space: f64) {
        if from == self.items.len() || value + self.density[from] * space <= self.to_beat {
            return;
        }
        let mut candidates = [u64::MAX; MAX_ITEMS.div_ceil(64)];
        let candidates = &mut candidates[..self.words];
        for (resource, (&free, per_unit)) in self.free.iter().zip(&self.levels_per_unit).enumerate()
        {
            let level = (free as f64 * per_unit) as i32 as usize;
            let set = &self.fitting[(resource * LEVELS + level) * self.words..];
            candidates
                .iter_mut()
                .zip(set)
                .for_each(|(word, set)| *word &= set);
        }
        candidates[from / 64] &= u64::MAX << (from % 64);
        for (word, &bits) in candidates.iter().enumerate().skip(from / 64) {
            let mut bits = bits;
            while bits != 0 {
                let item = word * 64 + bits.trailing_zeros() as usize;
                bits &= bits - 1;
                if self.visits_left == 0 || value + self.density[item] * space <= self.to_beat {
                    return;
                }
                if fits(self.items[item].size, &self.free) {
                    self.take(item, value, space);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::Random;

    #[test]
    fn agrees_with_trying_every_subset() {
        let random = &mut Random::seed_from_u64(1);
        for _ in 0..200 {
            let room = [1000, 37];
            let sizes: Vec<[i64; 2]> = (0..5)
                .map(|_| [random.random_range(0..600), random.random_range(0..20)])
                .collect();
            let values: Vec<f64> = (0..5).map(|_| random.random_range(0.1..1.0)).collect();
            // Bits i and i + 5 are the two copies of class i.
            let worth = |subset: u32| {
                let chosen = || {
                    (0..10)
                        .filter(move |bit| subset >> bit & 1 == 1)
                        .map(|bit| bit % 5)
                };
                let fits = (0..2).all(|d| chosen().map(|i| sizes[i][d]).sum::<i64>() <= room[d]);
                if fits {
                    chosen().map(|i| values[i]).sum()
                } else {
                    0.0
                }
            };
            let best = (0..1024).map(worth).fold(0.0, f64::max);

            let items = (0..5).map(|i| Item {
                class: i,
                size: &sizes[i],
                value: values[i],
                copies: 2,
            });
            let fillings = fill(
                &room,
                items.collect(),
                0.0,
                10_000,
                &mut Budget::new(10_000, None),
            );
            assert!((fillings.ceiling.unwrap() - best).abs() < 1e-9);
        }
    }
}
