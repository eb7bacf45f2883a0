//! What EASY may backfill into, and the search for jobs that fit it.

use std::borrow::Borrow;

use cloud_types::{Span, Time};

use crate::entry::{Entry, Shape};
use crate::machine::Machine;
use crate::sorted::{Block, Keyed, Sorted};

/// What backfilling may use without delaying the head of the queue.
#[derive(Clone, Copy, Debug)]
pub(super) struct Room {
    /// Processors that are free now.
    pub(super) free: u32,
    /// Processors that the head will leave free when it starts.
    extra: u32,
    /// When it starts.
    shadow: Time,
}

/// A note on a block of the queue: every job in it is at least as wide and as long as one of
/// these. If none of them fits, the search passes over the block.
pub(super) type Smallest = Option<Box<[Shape]>>;

impl Room {
    pub(super) fn beside(head: &Entry, machine: &Machine) -> Self {
        let (shadow, extra) = machine.shadow(head.width);
        Self {
            free: machine.free(),
            extra,
            shadow,
        }
    }

    /// Takes room for a job, if it fits.
    #[inline]
    pub(super) fn take(&mut self, job: &Entry, now: Time) -> bool {
        let time = self.shadow - now;
        let fits = self.fits(job.shape(), time);
        if fits {
            self.free -= job.width;
            if job.estimate > time {
                self.extra -= job.width;
            }
        }
        fits
    }

    /// Goes through `queue` once, moving each job that fits what is left to `chosen`.
    pub(super) fn fill<T: Keyed + Borrow<Entry>>(
        &mut self,
        queue: &mut Sorted<T, Smallest>,
        now: Time,
        chosen: &mut Vec<Entry>,
    ) {
        let time = self.shadow - now;
        queue.edit_blocks(|Block { items, note }, is_inner| {
            if let Some(smallest) = note
                && !smallest.iter().any(|&shape| self.fits(shape, time))
            {
                return true;
            }
            let before = items.len();
            let mut from = 0;
            while let Some(ahead) = self.first_fit(&items[from..], time) {
                from += ahead;
                let job = *items.remove(from).borrow();
                self.take(&job, now);
                chosen.push(job);
            }
            // The blocks at the two ends change too often for a note to pay.
            *note = (is_inner && items.len() == before).then(|| smallest(items));
            self.free > 0
        });
    }

    #[inline]
    fn first_fit(&self, jobs: &[impl Borrow<Entry>], time: Span) -> Option<usize> {
        if self.free == 0 {
            return None;
        }
        let fits = |job: &Entry| self.fits(job.shape(), time);
        jobs.iter().position(|job| fits(job.borrow()))
    }

    #[inline]
    fn fits(&self, shape: Shape, time: Span) -> bool {
        let widest = if shape.estimate <= time {
            self.free
        } else {
            self.free.min(self.extra)
        };
        shape.width <= widest
    }
}

fn smallest(jobs: &[impl Borrow<Entry>]) -> Box<[Shape]> {
    let covers = |a: Shape, b: Shape| a.width <= b.width && a.estimate <= b.estimate;
    let mut smallest: Vec<Shape> = Vec::new();
    for shape in jobs.iter().map(|job| job.borrow().shape()) {
        if !smallest.iter().any(|&small| covers(small, shape)) {
            smallest.retain(|&small| !covers(shape, small));
            smallest.push(shape);
        }
    }
    smallest.into()
}
