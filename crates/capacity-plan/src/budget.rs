//! How much work a search may do.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

/// The trials, each of one item on one host, that make a step of about a microsecond.
pub(crate) const TRIALS_PER_STEP: u64 = 50;

/// Counts the trials of one planning, and knows when it must end early.
#[derive(Debug, Default)]
pub(crate) struct Meter<'a> {
    pub spent: Cell<u64>,
    pub deadline: Option<Instant>,
    pub stop: Option<&'a AtomicBool>,
}

/// A part of the work. Spending from it spends from the whole.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Budget<'a> {
    meter: &'a Meter<'a>,
    end: u64,
}

impl<'a> Budget<'a> {
    pub(crate) fn new(meter: &'a Meter<'a>, trials: u64) -> Self {
        let end = meter.spent.get().saturating_add(trials);
        Self { meter, end }
    }

    pub(crate) fn spend(self, trials: usize) {
        let spent = &self.meter.spent;
        spent.set(spent.get() + trials as u64);
    }

    pub(crate) fn left(self) -> u64 {
        self.end.saturating_sub(self.meter.spent.get())
    }

    pub(crate) fn is_spent(self) -> bool {
        let Meter { deadline, stop, .. } = self.meter;
        self.left() == 0
            || stop.is_some_and(|flag| flag.load(Ordering::Relaxed))
            || deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// A share of what is left.
    pub(crate) fn share(self, share: f64) -> Self {
        self.exactly((self.left() as f64 * share) as u64)
    }

    /// So many trials, whatever is left.
    pub(crate) fn exactly(self, trials: u64) -> Self {
        Self::new(self.meter, trials)
    }
}
