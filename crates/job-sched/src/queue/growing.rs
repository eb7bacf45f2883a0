//! A queue under an order whose priorities grow as jobs wait.

use cloud_types::Time;

use super::Queue;
use super::contest::Prefer;
use super::room::Room;
use super::tree::Tree;
use crate::entry::{Entry, Place};
use crate::machine::Machine;
use crate::order::Growth;

/// It is never sorted: only the jobs that a decision asks for are found.
#[derive(Debug)]
pub(crate) struct Growing(Tree);

impl Growing {
    pub(crate) fn new(growth: Growth) -> Self {
        Self(Tree::new(growth))
    }
}

impl Queue for Growing {
    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn iter(&self) -> Box<dyn Iterator<Item = Entry> + '_> {
        Box::new(self.0.wider_than(0).into_iter())
    }

    fn peek(&self) -> Option<Entry> {
        self.0.known_first().or_else(|| self.iter().next())
    }

    fn first(&mut self) -> Option<Entry> {
        self.0.best(Prefer::First)
    }

    fn last(&mut self) -> Option<Entry> {
        self.0.best(Prefer::Last)
    }

    fn insert(&mut self, entry: Entry) {
        self.0.insert(entry);
    }

    fn remove(&mut self, entry: &Entry) {
        self.0.remove(entry);
    }

    fn pop_within(&mut self, width: u32) -> Option<Entry> {
        let head = self.first().filter(|head| head.width <= width);
        head.inspect(|head| self.remove(head))
    }

    fn remove_beyond(&mut self, width: u32) -> Vec<Entry> {
        let wide = self.0.wider_than(width);
        wide.iter().for_each(|job| self.remove(job));
        wide
    }

    fn backfill(&mut self, room: &mut Room, prefer: Prefer, machine: &mut Machine) {
        while let Some(job) = self.0.find(room, prefer) {
            self.remove(&job);
            room.start(&job, machine);
        }
    }

    fn advance(&mut self, now: Time) {
        self.0.judge.now = now;
    }

    fn place(&self, entry: &Entry) -> Place {
        self.0.judge.place(entry)
    }
}
