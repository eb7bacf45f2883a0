//! What the scheduler asks of a backfilling mode.

use std::fmt::Debug;

use cloud_types::Time;

use crate::entry::{Entry, Place};
use crate::machine::Machine;

/// Keeps the queue, and chooses the jobs that start.
pub(crate) trait Planner: Debug + Send {
    /// The queue, head first.
    fn queue(&self) -> Box<dyn Iterator<Item = Entry> + '_>;

    /// As [`queue`](Self::queue), for a caller that goes through all of it at every decision.
    fn visit_queue(&self, visit: &mut dyn FnMut(&Entry)) {
        self.queue().for_each(|entry| visit(&entry));
    }

    /// Takes a job out of the queue.
    fn remove(&mut self, entry: &Entry);

    /// Takes out the jobs that need more than `width` processors, head first.
    fn remove_beyond(&mut self, width: u32) -> Vec<Entry>;

    /// Gives jobs in the queue new places, and brings those that grow up to `now`.
    fn reorder(&mut self, moves: &[(Entry, Place)], now: Time);

    /// Queues `arrivals` and starts jobs on `machine`.
    fn decide(&mut self, machine: &mut Machine, arrivals: &[Entry]);

    /// When a job may be due to start even if nothing else happens.
    fn next_decision(&self) -> Option<Time> {
        None
    }

    /// A count of the work so far, if each decision may go through the whole queue.
    fn work_on_whole_queue(&self) -> u64 {
        0
    }

    /// The start that has been promised to a job in the queue.
    fn reservation(&self, entry: &Entry, machine: &Machine) -> Option<Time>;
}
