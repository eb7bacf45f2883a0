//! The priority queue under [`EventQueue`](crate::EventQueue).
//!
//! A binary heap misses the cache at every level once it is large. Here only the soonest few
//! entries are sorted. The rest lie unsorted on rungs, each covering a range of time, and a rung is
//! halved at its median only when its turn comes. That is amortised O(log n) too, but all of it is
//! sequential access.

use std::cmp::Ordering;

/// The most entries that are sorted at once.
const SORTED: usize = 24;

#[derive(Clone, Debug)]
pub(crate) struct Entry<T, E> {
    pub(crate) time: T,
    /// Rises with every entry pushed.
    pub(crate) sequence: u64,
    pub(crate) event: E,
}

fn latest_first<T: Ord, E>(a: &Entry<T, E>, b: &Entry<T, E>) -> Ordering {
    b.time.cmp(&a.time).then(b.sequence.cmp(&a.sequence))
}

#[derive(Clone, Debug)]
pub(crate) struct Ladder<T, E> {
    /// The soonest entries, latest first. Empty only if the whole ladder is.
    front: Vec<Entry<T, E>>,
    /// Latest first. Every entry of a rung comes after all those of the next.
    rungs: Vec<Vec<Entry<T, E>>>,
    /// The earliest time on each rung.
    floors: Vec<T>,
    /// Emptied rungs, kept for their memory.
    spare: Vec<Vec<Entry<T, E>>>,
}

impl<T: Ord + Copy, E> Ladder<T, E> {
    pub(crate) fn new() -> Self {
        Self {
            front: Vec::new(),
            rungs: Vec::new(),
            floors: Vec::new(),
            spare: Vec::new(),
        }
    }

    #[inline]
    pub(crate) fn peek(&self) -> Option<&Entry<T, E>> {
        self.front.last()
    }

    /// The newest entry follows all others of its time, so times alone decide where it goes.
    #[inline]
    pub(crate) fn push(&mut self, entry: Entry<T, E>) {
        let rung = self.floors.partition_point(|floor| *floor > entry.time);
        if let Some(rung) = self.rungs.get_mut(rung) {
            rung.push(entry);
            return;
        }
        let place = self.front.partition_point(|other| other.time > entry.time);
        self.front.insert(place, entry);
        if self.front.len() > 2 * SORTED {
            self.halve_front();
        }
    }

    #[inline]
    pub(crate) fn pop(&mut self) -> Option<Entry<T, E>> {
        let entry = self.front.pop();
        if self.front.is_empty() {
            self.refill_front();
        }
        entry
    }

    fn refill_front(&mut self) {
        let Some(rung) = self.rungs.pop() else {
            return;
        };
        self.floors.pop();
        self.spare.push(std::mem::replace(&mut self.front, rung));
        while self.front.len() > SORTED {
            let median = self.front.len() / 2;
            self.front.select_nth_unstable_by(median, latest_first);
            self.halve_front();
        }
        self.front.sort_unstable_by(latest_first);
    }

    /// Makes a rung of the later half of the front, which must be partitioned at its median.
    fn halve_front(&mut self) {
        let median = self.front.len() / 2;
        let mut sooner = self.spare.pop().unwrap_or_default();
        sooner.extend(self.front.drain(median + 1..));
        self.floors.push(self.front[median].time);
        self.rungs.push(std::mem::replace(&mut self.front, sooner));
    }
}
