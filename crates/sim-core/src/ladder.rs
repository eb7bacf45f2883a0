//! The priority queue under [`EventQueue`](crate::EventQueue).
//!
//! A binary heap misses the cache at every level once it is large. Here only the soonest few
//! entries are sorted. The rest lie unsorted on rungs, each covering a range of time, and a rung is
//! roughly halved only when its turn comes. That is amortised O(log n) too, but all of it is
//! sequential access.

use std::cmp::Ordering;

/// The most entries that are sorted at once.
const SORTED: usize = 20;
/// Up to this length, going over a rung again costs less than finding its median.
const SHORT_RUNG: usize = 1024;

#[derive(Clone, Debug)]
pub(crate) struct Entry<T, E> {
    pub(crate) time: T,
    /// Rises with every entry pushed.
    pub(crate) sequence: u64,
    pub(crate) event: E,
}

impl<T: Ord, E> Entry<T, E> {
    /// Without short circuits, since a branch here would be mispredicted half of the time.
    #[inline]
    fn follows(&self, time: &T, sequence: u64) -> bool {
        (self.time >= *time) & ((self.time > *time) | (self.sequence > sequence))
    }
}

#[inline]
fn latest_first<T: Ord, E>(a: &Entry<T, E>, b: &Entry<T, E>) -> Ordering {
    if a.follows(&b.time, b.sequence) {
        Ordering::Less
    } else if a.sequence == b.sequence {
        Ordering::Equal
    } else {
        Ordering::Greater
    }
}

/// Puts the later entries first and the sooner ones last, and gives the place of the one between.
fn partition<T: Ord + Copy, E>(entries: &mut [Entry<T, E>]) -> usize {
    let (middle, last) = (entries.len() / 2, entries.len() - 1);
    let mut sample = [0, middle, last];
    sample.sort_unstable_by(|&a, &b| latest_first(&entries[a], &entries[b]));
    entries.swap(sample[1], last);
    let (time, sequence) = (entries[last].time, entries[last].sequence);
    let mut later = 0;
    for at in 0..last {
        let follows = entries[at].follows(&time, sequence);
        entries.swap(later, at);
        later += usize::from(follows);
    }
    entries.swap(later, last);
    // Too few set aside would make the halving quadratic, so the true median is found instead.
    if later < last / 16 {
        entries.select_nth_unstable_by(middle, latest_first);
        return middle;
    }
    later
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
            self.split_front(SORTED);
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
        if self.front.len() > SHORT_RUNG {
            self.shorten_front();
        }
        while self.front.len() > SORTED {
            let pivot = partition(&mut self.front);
            self.split_front(pivot);
        }
        self.front.sort_unstable_by(latest_first);
    }

    /// Halves a long front. A pivot among its soonest entries would leave nearly all of them to be
    /// gone over again a few events later, so the true median is found instead.
    #[cold]
    fn shorten_front(&mut self) {
        while self.front.len() > SHORT_RUNG {
            let (mut pivot, length) = (partition(&mut self.front), self.front.len());
            if length - pivot < length / 16 {
                pivot = length / 2;
                self.front.select_nth_unstable_by(pivot, latest_first);
            }
            self.split_front(pivot);
        }
    }

    /// Makes a rung of the front's entries up to `pivot`, around which it must be partitioned.
    fn split_front(&mut self, pivot: usize) {
        let mut sooner = self.spare.pop().unwrap_or_default();
        sooner.extend(self.front.drain(pivot + 1..));
        self.floors.push(self.front[pivot].time);
        self.rungs.push(std::mem::replace(&mut self.front, sooner));
    }
}
