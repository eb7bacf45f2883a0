//! The waiting jobs, kept so that no decision goes through a long queue.

mod contest;
mod growing;
mod index;
mod list;
mod room;
mod tree;

use std::fmt::Debug;

use cloud_types::Time;

use crate::entry::{Entry, Place};
use crate::machine::Machine;
pub(crate) use contest::Prefer;
pub(crate) use growing::Growing;
pub(crate) use list::List;
pub(crate) use room::Room;

/// Jobs in the order of their places.
pub(crate) trait Queue: Debug + Send {
    fn is_empty(&self) -> bool;

    /// The jobs, head first.
    fn iter(&self) -> Box<dyn Iterator<Item = Entry> + '_>;

    /// As [`iter`](Self::iter), but a queue that stores its entries lends them, which is quicker.
    fn visit(&self, visit: &mut dyn FnMut(&Entry)) {
        self.iter().for_each(|entry| visit(&entry));
    }

    /// The head, for a caller that cannot wait for [`first`](Self::first) to save its work.
    fn peek(&self) -> Option<Entry> {
        self.iter().next()
    }

    fn first(&mut self) -> Option<Entry>;

    fn last(&mut self) -> Option<Entry>;

    fn insert(&mut self, entry: Entry);

    fn remove(&mut self, entry: &Entry);

    /// Takes out the head, if it needs no more than `width` processors.
    fn pop_within(&mut self, width: u32) -> Option<Entry>;

    /// Takes out the jobs that need more than `width` processors, head first.
    fn remove_beyond(&mut self, width: u32) -> Vec<Entry>;

    /// Starts the job that is preferred among those that fit `room`, for as long as any does.
    fn backfill(&mut self, room: &mut Room, prefer: Prefer, machine: &mut Machine);

    /// Brings the places up to `now`, if they follow from the time.
    fn advance(&mut self, _now: Time) {}

    /// The place that a job has by now.
    fn place(&self, entry: &Entry) -> Place {
        entry.place
    }
}
