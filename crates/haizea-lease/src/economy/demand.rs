//! The paper's proposal: classes in order of falling demand, found by binary search.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::Found;
use crate::{Capacity, HostClass};

/// A capacity's place in the order. Its number tells equal demands apart, so that the search stays
/// binary when they are all equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key {
    demand: Reverse<u64>,
    /// The first class with this capacity.
    number: usize,
}

impl Key {
    fn raised(self) -> Self {
        Self {
            demand: Reverse(self.demand.0 + 1),
            ..self
        }
    }
}

/// The value that the market attaches to a request. It is only looked up, never iterated.
#[derive(Clone, Debug)]
pub(super) struct Demand(HashMap<Capacity, Key>);

impl Demand {
    pub(super) fn new(classes: &[HostClass]) -> Self {
        let mut keys = HashMap::with_capacity(classes.len());
        for (number, class) in classes.iter().enumerate() {
            let demand = Reverse(u64::from(class.demand));
            let key = keys.entry(class.capacity).or_insert(Key { demand, number });
            key.demand = key.demand.min(demand);
        }
        Self(keys)
    }

    pub(super) fn get(&self, capacity: &Capacity) -> Option<u64> {
        self.0.get(capacity).map(|key| key.demand.0)
    }

    /// Adds one to the demand, and returns the key as it was.
    pub(super) fn raise(&mut self, capacity: &Capacity) -> Option<Key> {
        let key = self.0.get_mut(capacity)?;
        Some(std::mem::replace(key, key.raised()))
    }
}

/// The sorted list, cut into pages so that a change of demand moves a page and not the whole list.
#[derive(Clone, Debug)]
pub(super) struct ByDemand {
    /// None is empty.
    pages: Vec<Vec<Row>>,
}

#[derive(Clone, Debug)]
struct Row {
    key: Key,
    classes: Box<[usize]>,
}

const PAGE: usize = if cfg!(test) { 2 } else { 128 };

impl ByDemand {
    pub(super) fn new(classes: &[HostClass], demand: &Demand) -> Self {
        let keys = classes.iter().map(|class| demand.0[&class.capacity]);
        let mut sorted: Vec<(Key, usize)> = keys.zip(0..).collect();
        sorted.sort_unstable();
        let rows: Vec<_> = (sorted.chunk_by(|a, b| a.0 == b.0))
            .map(|same| Row {
                key: same[0].0,
                classes: same.iter().map(|row| row.1).collect(),
            })
            .collect();
        Self {
            pages: rows.chunks(PAGE).map(<[Row]>::to_vec).collect(),
        }
    }

    pub(super) fn find(&self, demand: &Demand, capacity: &Capacity) -> Found {
        // Looking the demand up counts as one.
        let mut comparisons = 1;
        let classes = demand.0.get(capacity).map_or_else(Vec::new, |&key| {
            let (page, row) = self.locate(key, &mut comparisons);
            self.pages[page][row].classes.to_vec()
        });
        Found {
            classes,
            comparisons,
        }
    }

    /// Moves the row that had the key `old` to its new place, and returns the comparisons made.
    pub(super) fn promote(&mut self, old: Key) -> u64 {
        let mut comparisons = 0;
        let (from_page, from_row) = self.locate(old, &mut comparisons);
        let (to_page, to_row) = self.locate(old.raised(), &mut comparisons);
        // The new place is never after the old, so the removal does not shift it.
        let mut row = self.pages[from_page].remove(from_row);
        row.key = old.raised();
        self.pages[to_page].insert(to_row, row);
        if self.pages[from_page].is_empty() {
            self.pages.remove(from_page);
        }
        if self.pages[to_page].len() >= 2 * PAGE {
            let rest = self.pages[to_page].split_off(PAGE);
            self.pages.insert(to_page + 1, rest);
        }
        comparisons
    }

    /// The page and row of the first key that is not before `key`. There must be one.
    fn locate(&self, key: Key, comparisons: &mut u64) -> (usize, usize) {
        let mut before = |row: &Row| {
            *comparisons += 1;
            row.key < key
        };
        let page = self
            .pages
            .partition_point(|page| page.last().is_some_and(&mut before));
        (page, self.pages[page].partition_point(before))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_list_stays_in_order_of_falling_demand() {
        let capacity = |number: u64| Capacity::new(1 + number, 1);
        let classes: Vec<_> = (0..23)
            .map(|number| HostClass::new(1, capacity(number)))
            .collect();
        let mut demand = Demand::new(&classes);
        let mut order = ByDemand::new(&classes, &demand);
        for request in 0..500 {
            let wanted = request * request % 23;
            order.promote(demand.raise(&capacity(wanted)).unwrap());

            let mut sorted: Vec<_> = demand.0.values().copied().collect();
            sorted.sort();
            assert!(order.pages.iter().flatten().map(|row| row.key).eq(sorted));
            assert_eq!(
                order.find(&demand, &capacity(wanted)).classes,
                [wanted as usize]
            );
        }
    }
}
