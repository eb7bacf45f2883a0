use std::fmt;
use std::num::NonZeroUsize;

use cloud_types::Span;

use crate::{ArrivalOrder, QueueOrder};

/// Whether, and how, a job may start before those ahead of it in the queue.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Backfill {
    /// Never: when the head of the queue does not fit, everyone waits.
    #[default]
    None,
    /// If that does not delay the head of the queue. Candidates are tried in queue order.
    Easy,
    /// As [`Easy`](Self::Easy), but the candidates with the shortest estimates are tried first.
    EasySjbf,
    /// If that delays nobody ahead of it. Every waiting job holds a reservation, which moves
    /// later only when another job passes it in the queue. Each end revisits them all, unless there
    /// is a [depth](Policy::with_depth).
    Conservative,
}

/// What becomes of a job that reaches its estimate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Overrun {
    /// It is killed, as in most batch systems. The scheduler hands its processors on at that
    /// instant, without waiting to be told.
    #[default]
    Kill,
    /// It runs on, and keeps its processors until the scheduler is told that it has ended. It is
    /// then expected to run as long again as it has so far, and reservations are made afresh.
    Allow,
}

/// A queue order and the rules that go with it.
///
/// | setting | default |
/// |---|---|
/// | order | [`ArrivalOrder`] |
/// | backfilling | [`Backfill::None`] |
/// | depth | the whole queue |
/// | ageing | none |
/// | overrun | [`Overrun::Kill`] |
pub struct Policy {
    pub(crate) order: Box<dyn QueueOrder>,
    pub(crate) backfill: Backfill,
    pub(crate) depth: Option<NonZeroUsize>,
    pub(crate) ageing: Option<Span>,
    pub(crate) overrun: Overrun,
}

impl Policy {
    /// Serves the queue strictly in this order.
    pub fn new(order: impl QueueOrder + 'static) -> Self {
        Self {
            order: Box::new(order),
            backfill: Backfill::default(),
            depth: None,
            ageing: None,
            overrun: Overrun::default(),
        }
    }

    /// Sets the backfilling mode.
    pub fn with_backfill(self, backfill: Backfill) -> Self {
        Self { backfill, ..self }
    }

    /// Limits [`Backfill::Conservative`] to the first `jobs` of the queue, as Slurm's
    /// `bf_max_job_test` does. Those behind them neither reserve nor start until they move up, which
    /// they do at the instant that another job starts. The other modes have no depth, and ignore it.
    pub fn with_depth(self, jobs: NonZeroUsize) -> Self {
        Self {
            depth: Some(jobs),
            ..self
        }
    }

    /// Replaces the order, and keeps the rest.
    pub fn with_order(self, order: impl QueueOrder + 'static) -> Self {
        let order = Box::new(order);
        Self { order, ..self }
    }

    /// Ends starvation: jobs that have waited this long go to the front of the queue, oldest
    /// first, so that no later arrival passes them again except by backfilling.
    pub fn with_ageing(self, wait: Span) -> Self {
        Self {
            ageing: Some(wait),
            ..self
        }
    }

    /// Sets what becomes of a job that reaches its estimate.
    pub fn with_overrun(self, overrun: Overrun) -> Self {
        Self { overrun, ..self }
    }
}

impl Default for Policy {
    fn default() -> Self {
        Self::new(ArrivalOrder)
    }
}

impl fmt::Debug for Policy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Policy")
            .field("backfill", &self.backfill)
            .field("depth", &self.depth)
            .field("ageing", &self.ageing)
            .field("overrun", &self.overrun)
            .finish_non_exhaustive()
    }
}
