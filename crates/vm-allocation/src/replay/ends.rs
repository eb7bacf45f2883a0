//! When the running requests stop.

use cloud_types::Time;
use rustc_hash::FxHashMap;
use sim_core::EventQueue;

/// A shorter queue is quick enough without grouping.
const LONG: usize = 512;

/// Keys by time, and then in the order that they were added.
///
/// Traces count in seconds or in minutes, so on a large site many requests stop together. Those
/// wait behind one event, and the cost of an event follows the instants rather than the requests.
#[derive(Debug)]
pub(super) struct Ends {
    events: EventQueue<Time, usize>,
    /// The keys that come after the last event of an instant.
    followers: FxHashMap<Time, Vec<usize>>,
    len: usize,
}

impl Ends {
    pub(super) fn starting_at(now: Time) -> Self {
        Self {
            events: EventQueue::starting_at(now),
            followers: FxHashMap::default(),
            len: 0,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub(super) fn next_time(&self) -> Option<Time> {
        self.events.next_time()
    }

    #[inline]
    pub(super) fn add(&mut self, time: Time, key: usize) {
        self.len += 1;
        if let Some(followers) = self.followers.get_mut(&time) {
            return followers.push(key);
        }
        self.events.schedule(time, key);
        if self.events.len() > LONG {
            self.followers.insert(time, Vec::new());
        }
    }

    /// Moves the keys of the next instant to the end of `keys`.
    #[inline]
    pub(super) fn take_next(&mut self, keys: &mut Vec<usize>) {
        let (before, Some(time)) = (keys.len(), self.next_time()) else {
            return;
        };
        while let Some((_, key)) = self.events.pop_until(time) {
            keys.push(key);
        }
        if !self.followers.is_empty() {
            keys.extend(self.followers.remove(&time).unwrap_or_default());
        }
        self.len -= keys.len() - before;
    }
}

#[cfg(test)]
mod tests {
    use sim_core::Streams;

    use super::*;

    #[test]
    fn keys_come_as_from_a_sorted_list_while_it_grows_and_shrinks() {
        let mut random = Streams::new(1).stream("ends", 0);
        let (mut ends, mut list, mut now) = (Ends::starting_at(Time::ZERO), Vec::new(), 0);
        for round in 0..4_000 {
            for at in 0..[6, 0, 0, 1][round / 500 % 4] {
                let (time, key) = (now + 1 + random.below(900) as i64, 6 * round + at);
                ends.add(Time::from_secs(time), key);
                list.push((time, key));
            }
            now = list.iter().map(|end| end.0).min().unwrap_or(now);
            let due = Vec::from_iter(list.extract_if(.., |end| end.0 == now).map(|end| end.1));
            let mut keys = Vec::new();
            ends.take_next(&mut keys);
            assert_eq!((keys, ends.len()), (due, list.len()));
        }
    }
}
