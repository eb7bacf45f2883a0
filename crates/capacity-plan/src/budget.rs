//! How much work a search may do, and how much it has done.

use std::cell::Cell;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// The trials, each of one item on one host, that make a step of about a microsecond.
pub(crate) const TRIALS_PER_STEP: u64 = 50;
const TRIALS_PER_REPORT: u64 = 20_000 * TRIALS_PER_STEP;

/// Counts the trials of one planning, reports them, and knows when it must end early.
pub(crate) struct Meter<'a> {
    spent: Cell<u64>,
    /// When it began, and how long it may last.
    clock: Option<(Instant, Duration)>,
    stop: Option<&'a Arc<AtomicBool>>,
    progress: &'a dyn Fn(f64),
    phase: Cell<Phase>,
    next_report: Cell<u64>,
    /// Whether the stop flag was set at a report, so that work which is half done is dropped too.
    is_abandoned: Cell<bool>,
}

/// Progress goes `from` one share `to` another while so many `trials` are made after the `first`.
#[derive(Debug, Clone, Copy, Default)]
struct Phase {
    from: f64,
    to: f64,
    first: u64,
    trials: u64,
}

impl<'a> Meter<'a> {
    pub(crate) fn new(
        time_limit: Option<Duration>,
        stop: Option<&'a Arc<AtomicBool>>,
        progress: &'a dyn Fn(f64),
    ) -> Self {
        Self {
            spent: Cell::new(0),
            clock: time_limit.map(|limit| (Instant::now(), limit)),
            stop,
            progress,
            phase: Cell::default(),
            next_report: Cell::new(TRIALS_PER_REPORT),
            is_abandoned: Cell::new(false),
        }
    }

    /// Reports the start of `shares`, and will reach their end after so many more `trials`.
    pub(crate) fn begin_phase(&self, shares: Range<f64>, trials: u64) {
        self.phase.set(Phase {
            from: shares.start,
            to: shares.end,
            first: self.spent.get(),
            trials,
        });
        self.report(self.spent.get());
    }

    pub(crate) fn is_stopped(&self) -> bool {
        self.stop.is_some_and(|flag| flag.load(Ordering::Relaxed))
    }

    fn report(&self, spent: u64) {
        let Phase {
            from,
            to,
            first,
            trials,
        } = self.phase.get();
        let done = ((spent - first) as f64 / trials.max(1) as f64).min(1.0);
        let time = (self.clock).map_or(0.0, |(start, limit)| {
            start.elapsed().div_duration_f64(limit)
        });
        (self.progress)((from + done * (to - from)).min(to).max(time).min(1.0));
    }

    #[cold]
    fn check_in(&self) {
        self.next_report.set(self.spent.get() + TRIALS_PER_REPORT);
        self.is_abandoned.set(self.is_stopped());
        self.report(self.spent.get());
    }
}

/// A part of the work. Spending from it spends from the whole.
#[derive(Clone, Copy)]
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
        if spent.get() >= self.meter.next_report.get() {
            self.meter.check_in();
        }
    }

    /// Reports a `share` of what is left as done, for work that is counted only when it ends.
    pub(crate) fn report_ahead(self, share: f64) {
        (self.meter).report(
            self.meter
                .spent
                .get()
                .saturating_add(self.share(share).left()),
        );
    }

    pub(crate) fn stop_flag(self) -> Option<Arc<AtomicBool>> {
        self.meter.stop.cloned()
    }

    /// Whether even work that no limit ends is to be dropped. Short work is finished all the same.
    pub(crate) fn is_abandoned(self) -> bool {
        self.meter.is_abandoned.get()
    }

    pub(crate) fn left(self) -> u64 {
        self.end.saturating_sub(self.meter.spent.get())
    }

    pub(crate) fn is_spent(self) -> bool {
        self.left() == 0
            || self.meter.is_stopped()
            || (self.meter.clock).is_some_and(|(start, limit)| start.elapsed() >= limit)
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
