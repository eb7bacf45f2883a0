//! When to stop searching.

use std::time::{Duration, Instant};

/// Work is counted in ticks, each about one comparison of two amounts.
const TICKS_PER_STEP: u64 = 500;
/// How much work is done between two looks at the clock.
const TICKS_PER_CLOCK_READING: u64 = 200_000;

/// Counts work, and says when the search has had its share.
#[derive(Debug)]
pub(crate) struct Budget {
    ticks: u64,
    limit: u64,
    /// When the search began, and how long it may last.
    clock: Option<(Instant, Duration)>,
    next_reading: u64,
}

impl Budget {
    /// Reads the clock only if there is a time limit.
    pub(crate) fn new(steps: u64, time_limit: Option<Duration>) -> Self {
        Self {
            ticks: 0,
            limit: steps.saturating_mul(TICKS_PER_STEP),
            clock: time_limit.map(|limit| (Instant::now(), limit)),
            next_reading: 0,
        }
    }

    pub(crate) fn spend(&mut self, ticks: usize) {
        self.ticks += ticks as u64;
    }

    pub(crate) fn steps(&self) -> u64 {
        self.ticks / TICKS_PER_STEP
    }

    /// Whether there is a time limit and it has passed.
    pub(crate) fn is_late(&self) -> bool {
        self.clock
            .is_some_and(|(start, limit)| start.elapsed() >= limit)
    }

    /// The share of the steps or of the time that is gone, whichever is larger.
    pub(crate) fn share_spent(&self) -> f64 {
        let time = (self.clock).map_or(0.0, |(start, limit)| {
            start.elapsed().div_duration_f64(limit)
        });
        (self.ticks as f64 / self.limit as f64).max(time).min(1.0)
    }

    pub(crate) fn is_spent(&mut self) -> bool {
        if self.ticks >= self.next_reading {
            self.next_reading = self.ticks + TICKS_PER_CLOCK_READING;
            if self.is_late() {
                self.limit = 0;
            }
        }
        self.ticks >= self.limit
    }

    /// Whether a part of the search that was to end at step `end` must stop.
    pub(crate) fn is_past(&mut self, end: u64) -> bool {
        self.steps() >= end || self.is_spent()
    }
}
