//! What the scheduler asks of a backfilling mode.

use std::fmt::Debug;

use cloud_types::{Span, Time};

use crate::Rank;
use crate::machine::Machine;

/// Keeps the queue, and chooses the jobs that start.
pub(crate) trait Planner: Debug + Send {
    /// The queue, head first.
    fn queue(&self) -> Box<dyn Iterator<Item = &Entry> + '_>;

    /// Takes a job out of the queue.
    fn remove(&mut self, entry: &Entry);

    /// Gives jobs in the queue new places.
    fn reorder(&mut self, moves: &[(Entry, Place)]);

    /// Queues `arrivals` and starts jobs on `machine`.
    fn decide(&mut self, machine: &mut Machine, arrivals: &[Entry]);

    /// When a job may be due to start even if nothing else happens.
    fn next_decision(&self) -> Option<Time> {
        None
    }

    /// The start that has been promised to a job in the queue.
    fn reservation(&self, entry: &Entry, machine: &Machine) -> Option<Time>;
}

/// Stands for a job while it is in the scheduler. It is small, and finds the job without hashing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Ticket(pub(crate) u32);

/// A job in the queue.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    pub(crate) place: Place,
    pub(crate) ticket: Ticket,
    pub(crate) width: u32,
    pub(crate) estimate: Span,
}

impl Entry {
    #[inline]
    pub(crate) fn shape(&self) -> Shape {
        Shape {
            width: self.width,
            estimate: self.estimate,
        }
    }
}

/// The rectangle that a job takes out of the machine's future.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Shape {
    pub(crate) width: u32,
    pub(crate) estimate: Span,
}

/// What the queue is sorted by. No two jobs have the same place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place {
    /// 0 for jobs that have aged; above that, the classes of the queue order.
    tier: u64,
    score: i64,
    /// Counts submissions.
    pub(crate) serial: u64,
}

impl Place {
    pub(crate) fn aged(submit: Time, serial: u64) -> Self {
        Self {
            tier: 0,
            score: submit.as_micros(),
            serial,
        }
    }

    pub(crate) fn ranked(rank: Rank, serial: u64) -> Self {
        Self {
            tier: 1 + u64::from(rank.class),
            score: rank.score,
            serial,
        }
    }
}
