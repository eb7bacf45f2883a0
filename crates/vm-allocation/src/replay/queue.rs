//! The requests that wait.

use std::collections::{BTreeMap, VecDeque};

use rustc_hash::FxHashMap;

use crate::request::{Request, Size};

/// A request that has arrived, and has neither finished nor been rejected.
#[derive(Clone, Debug)]
pub(crate) struct Live {
    /// Its place in the order of arrival, from 0.
    pub(crate) number: u64,
    pub(crate) request: Request,
}

/// Requests in the order that they joined. Of each size only the first is ever offered a place,
/// since the others fit only where it does.
#[derive(Debug, Default)]
pub(super) struct Queue {
    by_size: FxHashMap<Size, VecDeque<(u64, Live)>>,
    /// The turn of the first of each size.
    firsts: BTreeMap<u64, Size>,
    turns: u64,
}

impl Queue {
    pub(super) fn is_empty(&self) -> bool {
        self.firsts.is_empty()
    }

    pub(super) fn push(&mut self, live: Live) {
        let alike = self.by_size.entry(live.request.size.clone()).or_default();
        if alike.is_empty() {
            self.firsts.insert(self.turns, live.request.size.clone());
        }
        alike.push_back((self.turns, live));
        self.turns += 1;
    }

    /// The earliest request from the turn `from` on that is the first of its size, with its turn.
    pub(super) fn first_from(&self, from: u64) -> Option<(u64, &Live)> {
        let (_, size) = self.firsts.range(from..).next()?;
        (self.by_size.get(size)?.front()).map(|(turn, live)| (*turn, live))
    }

    /// Takes out a request that [`first_from`](Self::first_from) gave.
    pub(super) fn remove(&mut self, turn: u64) -> Option<Live> {
        let size = self.firsts.remove(&turn)?;
        let alike = self.by_size.get_mut(&size)?;
        let (_, live) = alike.pop_front()?;
        match alike.front() {
            Some((next, _)) => drop(self.firsts.insert(*next, size)),
            None => drop(self.by_size.remove(&size)),
        }
        Some(live)
    }
}
