//! What the scheduler asks of a backfilling mode.

use std::fmt::Debug;

use cloud_types::{JobId, Span, Time};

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

/// A job in the queue.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    pub(crate) place: Place,
    pub(crate) id: JobId,
    pub(crate) shape: Shape,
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
    pub(crate) standing: Standing,
    /// Counts submissions.
    pub(crate) serial: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Standing {
    /// It has waited the ageing time since this arrival.
    Aged(Time),
    Ranked(Rank),
}
