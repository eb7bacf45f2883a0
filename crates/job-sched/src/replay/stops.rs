//! The clock of a replay, and when its running jobs stop.

use cloud_types::Time;

use crate::sorted::{Keyed, Sorted};

/// Most jobs are short, so a stop is usually among the soonest and takes a few moves to insert.
#[derive(Debug)]
pub(super) struct Stops {
    now: Time,
    pending: Sorted<Stop>,
}

#[derive(Clone, Copy, Debug)]
struct Stop {
    time: Time,
    position: usize,
}

impl Keyed for Stop {
    type Key = Time;

    #[inline]
    fn key(&self) -> Time {
        self.time
    }
}

impl Stops {
    pub(super) fn new() -> Self {
        Self {
            now: Time::ZERO,
            pending: Sorted::new(),
        }
    }

    pub(super) fn now(&self) -> Time {
        self.now
    }

    #[inline]
    pub(super) fn next_time(&self) -> Option<Time> {
        self.pending.first().map(|stop| stop.time)
    }

    /// Stops of one instant come out in the order in which they were scheduled.
    #[inline]
    pub(super) fn schedule(&mut self, time: Time, position: usize) {
        self.pending.insert(Stop { time, position });
    }

    /// Moves the clock to `now`, and gives the position of a job that stops then.
    #[inline]
    pub(super) fn pop_due(&mut self, now: Time) -> Option<usize> {
        self.now = self.now.max(now);
        let stop = self.pending.pop_first_if(|stop| stop.time <= now)?;
        Some(stop.position)
    }
}
