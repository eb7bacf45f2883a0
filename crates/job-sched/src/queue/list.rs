//! A queue whose jobs keep their places until they are moved.

use super::Queue;
use super::contest::Prefer;
use super::index::Index;
use super::room::Room;
use crate::entry::Entry;
use crate::machine::Machine;
use crate::sorted::{Search, Sorted};

/// A queue is indexed when it is searched at over this length, until it is a quarter as long.
const LONG: usize = 256;

#[derive(Debug)]
pub(crate) struct List {
    jobs: Sorted<Entry>,
    count: usize,
    /// No job is wider than this.
    widest: u32,
    /// The same jobs by width, while they are too many to go through.
    index: Option<Index>,
}

impl List {
    pub(crate) fn new() -> Self {
        Self {
            jobs: Sorted::new(),
            count: 0,
            widest: 0,
            index: None,
        }
    }

    /// Follows the removal of a job from `jobs`.
    #[inline]
    fn forget(&mut self, entry: &Entry) {
        self.count -= 1;
        if let Some(index) = &mut self.index {
            index.remove(entry);
        }
    }

    #[inline(never)]
    fn take_shortest(&mut self, room: &Room) -> Option<Entry> {
        let fitting = self.jobs.iter().filter(|job| room.fits(job));
        let place = fitting.min_by_key(|job| job.length())?.place;
        self.jobs.remove(&place)
    }

    #[inline(never)]
    fn take_indexed(&mut self, room: &Room, prefer: Prefer) -> Option<Entry> {
        let index = self.index.get_or_insert_with(|| {
            let mut index = Index::default();
            self.jobs.iter().for_each(|&job| index.insert(job));
            index
        });
        self.jobs.remove(&index.find(room, prefer)?.place)
    }
}

impl Queue for List {
    #[inline]
    fn is_empty(&self) -> bool {
        self.count == 0
    }

    fn iter(&self) -> Box<dyn Iterator<Item = Entry> + '_> {
        Box::new(self.jobs.iter().copied())
    }

    fn visit(&self, visit: &mut dyn FnMut(&Entry)) {
        self.jobs.iter().for_each(visit);
    }

    #[inline]
    fn first(&mut self) -> Option<Entry> {
        self.jobs.first().copied()
    }

    #[inline]
    fn last(&mut self) -> Option<Entry> {
        self.jobs.last().copied()
    }

    #[inline]
    fn insert(&mut self, entry: Entry) {
        self.jobs.push(entry);
        self.count += 1;
        self.widest = self.widest.max(entry.width);
        if let Some(index) = &mut self.index {
            index.insert(entry);
        }
    }

    fn remove(&mut self, entry: &Entry) {
        if self.jobs.remove(&entry.place).is_some() {
            self.forget(entry);
        }
    }

    #[inline]
    fn pop_within(&mut self, width: u32) -> Option<Entry> {
        let head = self.jobs.pop_first_if(|head| head.width <= width)?;
        self.forget(&head);
        Some(head)
    }

    fn remove_beyond(&mut self, width: u32) -> Vec<Entry> {
        if self.widest <= width {
            return Vec::new();
        }
        let wide = Vec::from_iter(self.iter().filter(|job| job.width > width));
        wide.iter().for_each(|job| self.remove(job));
        self.widest = self.iter().map(|job| job.width).max().unwrap_or(0);
        wide
    }

    #[inline]
    fn backfill(&mut self, room: &mut Room, prefer: Prefer, machine: &mut Machine) {
        if self.index.is_some() && self.count < LONG / 4 {
            self.index = None;
        }
        let is_long = self.count > LONG || self.index.is_some();
        let mut search = Search::default();
        while room.free > 0 {
            let job = match prefer {
                _ if is_long => self.take_indexed(room, prefer),
                Prefer::First => self.jobs.remove_next(&mut search, |job| room.fits(job)),
                _ => self.take_shortest(room),
            };
            let Some(job) = job else { return };
            self.forget(&job);
            room.start(&job, machine);
        }
    }
}
