//! What EASY may backfill into.

use cloud_types::{Span, Time};

use crate::entry::Entry;
use crate::machine::Machine;

/// What backfilling may use without delaying the head of the queue.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Room {
    /// Processors that are free now.
    pub(crate) free: u32,
    /// Those of them that the head will leave free when it starts.
    pub(super) extra: u32,
    /// When it starts, and how long that is from now.
    shadow: Time,
    pub(super) time: Span,
}

impl Room {
    #[inline]
    pub(crate) fn beside(head: &Entry, machine: &Machine) -> Self {
        let (shadow, extra) = machine.shadow(head.width);
        Self {
            free: machine.free(),
            extra: extra.min(machine.free()),
            shadow,
            time: shadow - machine.now,
        }
    }

    /// Lets time pass, in which nothing has started or ended.
    #[inline]
    pub(crate) fn advance(&mut self, now: Time) {
        self.time = self.shadow - now;
    }

    #[inline]
    pub(crate) fn fits(&self, job: &Entry) -> bool {
        let is_in_time = job.estimate <= self.time;
        job.width <= std::hint::select_unpredictable(is_in_time, self.free, self.extra)
    }

    /// Starts a job that fits.
    #[inline]
    pub(crate) fn start(&mut self, job: &Entry, machine: &mut Machine) {
        machine.start(job);
        self.free -= job.width;
        if job.estimate > self.time {
            self.extra -= job.width;
        }
        self.extra = self.extra.min(self.free);
    }
}
