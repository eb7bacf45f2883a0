//! Queue orders: which waiting job comes first.

mod arrival;
mod classes;
mod k_backfill;
mod learning_baselines;
mod p_backfill;
mod priority_backfill;
mod shortest;

use cloud_types::Time;

use crate::Request;

pub use arrival::ArrivalOrder;
pub use classes::Classes;
pub use k_backfill::KBackfill;
pub use learning_baselines::{F1, Unicep, Wfp3};
pub use p_backfill::PBackfill;
pub use priority_backfill::PriorityBackfill;
pub use shortest::ShortestFirst;

/// Sorts the queue. Every order runs under every [`Backfill`](crate::Backfill) mode, and with
/// ageing.
///
/// ```
/// use job_sched::cloud_types::Time;
/// use job_sched::{Backfill, Policy, QueueOrder, Rank, Request};
///
/// struct WidestFirst;
///
/// impl QueueOrder for WidestFirst {
///     fn rank(&mut self, job: &Request, _now: Time) -> Rank {
///         Rank::new(0, -f64::from(job.width))
///     }
/// }
///
/// let policy = Policy::new(WidestFirst).with_backfill(Backfill::Easy);
/// ```
pub trait QueueOrder: Send {
    /// The job's place: lower ranks come first, and equal ranks keep their order of arrival.
    fn rank(&mut self, job: &Request, now: Time) -> Rank;

    /// Whether a job's rank can change while it waits. If so, every waiting job is ranked again
    /// at every decision; if not, a job is ranked when it joins the queue.
    fn changes_with_time(&self) -> bool {
        false
    }

    /// Lets a built-in order that changes with time be followed without ranking every job again.
    #[doc(hidden)]
    fn growth(&self) -> Option<Growth> {
        None
    }
}

/// An order that sorts, but for rounding, by each job's wait times a rate, highest first. Both
/// functions look only at a job's arrival, estimate and width.
///
/// No other crate can name it, so it is no part of the API.
#[derive(Clone, Copy, Debug)]
pub struct Growth {
    pub(crate) rank: fn(&Request, Time) -> Rank,
    /// Above zero.
    pub(crate) rate: fn(&Request) -> f64,
}

impl<O: QueueOrder + ?Sized> QueueOrder for Box<O> {
    fn rank(&mut self, job: &Request, now: Time) -> Rank {
        (**self).rank(job, now)
    }

    fn changes_with_time(&self) -> bool {
        (**self).changes_with_time()
    }

    fn growth(&self) -> Option<Growth> {
        (**self).growth()
    }
}

/// A place in the queue: by class, then by score, lowest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    pub(crate) class: u32,
    /// An integer that sorts as the score does.
    pub(crate) score: i64,
}

impl Rank {
    /// A rank in `class`. A NaN score comes last in its class.
    pub const fn new(class: u32, score: f64) -> Self {
        // The bits of floats of one sign sort as their sizes do.
        let size = score.abs().to_bits() as i64;
        let score = match score {
            _ if score.is_nan() => i64::MAX,
            ..0.0 => -size,
            _ => size,
        };
        Self { class, score }
    }
}
