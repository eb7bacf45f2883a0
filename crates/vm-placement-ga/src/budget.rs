//! When to stop searching.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// Work is counted in ticks, each about one comparison of two amounts.
const TICKS_PER_STEP: u64 = 500;
/// How much work is done between two looks at the clock.
const TICKS_PER_CLOCK_READING: u64 = 200_000;
/// How much work is done between two reports of progress.
const TICKS_PER_REPORT: u64 = 20_000 * TICKS_PER_STEP;

/// A flag that ends a search from outside. Two are equal if they are the same flag.
#[derive(Debug, Clone)]
pub(crate) struct StopFlag(pub Arc<AtomicBool>);

impl PartialEq for StopFlag {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for StopFlag {}

/// Counts work, reports it, and says when the search has had its share.
pub(crate) struct Budget<'p> {
    ticks: u64,
    limit: u64,
    /// When the search began, and how long it may last.
    clock: Option<(Instant, Duration)>,
    next_reading: u64,
    stop: Option<StopFlag>,
    progress: Option<&'p mut dyn FnMut(f64)>,
    next_report: u64,
}

impl<'p> Budget<'p> {
    /// Reads the clock only if there is a time limit.
    pub(crate) fn new(steps: u64, time_limit: Option<Duration>) -> Self {
        Self {
            ticks: 0,
            limit: steps.saturating_mul(TICKS_PER_STEP),
            clock: time_limit.map(|limit| (Instant::now(), limit)),
            next_reading: 0,
            stop: None,
            progress: None,
            next_report: 0,
        }
    }

    pub(crate) fn with_stop_flag(self, stop: Option<StopFlag>) -> Self {
        Self { stop, ..self }
    }

    /// Has `progress` told now and then of the share that is spent.
    pub(crate) fn with_progress(self, progress: &'p mut dyn FnMut(f64)) -> Self {
        let progress = Some(progress);
        Self { progress, ..self }
    }

    /// Whether the stop flag is set. Unlike a limit, it also ends work that is half done.
    pub(crate) fn is_stopped(&self) -> bool {
        (self.stop.as_ref()).is_some_and(|flag| flag.0.load(Ordering::Relaxed))
    }

    pub(crate) fn spend(&mut self, ticks: usize) {
        self.ticks += ticks as u64;
        if self.ticks >= self.next_report {
            self.report();
        }
    }

    /// Reports now, as work that is not counted must do for itself. Nothing is said once all is spent.
    #[cold]
    pub(crate) fn report(&mut self) {
        self.next_report = self.ticks + TICKS_PER_REPORT;
        let share = self.share_spent();
        if let Some(progress) = self.progress.as_mut().filter(|_| share < 1.0) {
            progress(share);
        }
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
    fn share_spent(&self) -> f64 {
        let time = (self.clock).map_or(0.0, |(start, limit)| {
            start.elapsed().div_duration_f64(limit)
        });
        (self.ticks as f64 / self.limit as f64).max(time).min(1.0)
    }

    pub(crate) fn is_spent(&mut self) -> bool {
        if self.ticks >= self.next_reading {
            self.next_reading = self.ticks + TICKS_PER_CLOCK_READING;
            if self.is_late() || self.is_stopped() {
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
