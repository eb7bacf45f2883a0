//! The modes that reserve for the head of the queue at most: no backfilling, EASY and EASY-SJBF.

use cloud_types::Time;

use crate::entry::{Entry, Place};
use crate::machine::Machine;
use crate::planner::Planner;
use crate::queue::{Prefer, Queue, Room};

#[derive(Debug)]
pub(crate) struct Greedy<Q> {
    queue: Q,
    /// Which jobs are backfilled first, if any are.
    backfill: Option<Prefer>,
    /// What the last pass left, which no job in the queue fits.
    room: Option<Room>,
}

impl<Q: Queue> Greedy<Q> {
    pub(crate) fn new(queue: Q, backfill: Option<Prefer>) -> Self {
        Self {
            queue,
            backfill,
            room: None,
        }
    }

    /// Whether queueing these in turn puts any of them ahead of another job.
    fn overtake(&mut self, arrivals: &[Entry]) -> bool {
        let (last, first) = (self.queue.last(), arrivals.first());
        last.zip(first).is_some_and(|(a, b)| a.place > b.place)
            || !arrivals.is_sorted_by_key(|entry| entry.place)
    }

    #[inline(never)]
    fn admit(&mut self, machine: &mut Machine, arrivals: &[Entry], has_changed: bool) {
        if has_changed || self.overtake(arrivals) {
            arrivals.iter().for_each(|&entry| self.queue.insert(entry));
            self.pass(machine);
        } else {
            for entry in arrivals {
                self.join_back(entry, machine);
            }
        }
    }

    /// Starts or queues a job that overtakes nobody.
    fn join_back(&mut self, entry: &Entry, machine: &mut Machine) {
        let free = machine.free();
        if self.backfill.is_some() && entry.width > free {
            // It causes no pass, even if a hold has just run out. Published results rest on this.
            self.queue.insert(*entry);
        } else if self.queue.is_empty() && entry.width <= free {
            machine.start(entry);
        } else if let Some(room) = self.room.as_mut().filter(|room| room.free == free) {
            // Nothing has changed since the last pass, so only the newcomer can fit.
            room.advance(machine.now);
            if room.fits(entry) {
                room.start(entry, machine);
            } else {
                self.queue.insert(*entry);
            }
        } else {
            self.queue.insert(*entry);
            self.pass(machine);
        }
    }

    #[inline(never)]
    fn pass(&mut self, machine: &mut Machine) {
        self.room = None;
        while let Some(head) = self.queue.pop_within(machine.free()) {
            machine.start(&head);
        }
        if let Some(prefer) = self.backfill
            && machine.free() > 0
            && let Some(head) = self.queue.first()
        {
            let mut room = Room::beside(&head, machine);
            self.queue.backfill(&mut room, prefer, machine);
            self.room = Some(room);
        }
    }
}

impl<Q: Queue> Planner for Greedy<Q> {
    fn queue(&self) -> Box<dyn Iterator<Item = Entry> + '_> {
        self.queue.iter()
    }

    fn visit_queue(&self, visit: &mut dyn FnMut(&Entry)) {
        self.queue.visit(visit);
    }

    fn remove(&mut self, entry: &Entry) {
        self.room = None;
        self.queue.remove(entry);
    }

    fn remove_beyond(&mut self, width: u32) -> Vec<Entry> {
        self.room = None;
        self.queue.remove_beyond(width)
    }

    fn reorder(&mut self, moves: &[(Entry, Place)], now: Time) {
        self.room = None;
        self.queue.advance(now);
        for &(entry, place) in moves {
            self.queue.remove(&entry);
            self.queue.insert(Entry { place, ..entry });
        }
    }

    fn decide(&mut self, machine: &mut Machine, arrivals: &[Entry]) {
        let changes = &machine.changes;
        if arrivals.is_empty() {
            if !self.queue.is_empty() {
                self.pass(machine);
            }
        } else {
            self.admit(machine, arrivals, changes.replan || changes.overran);
        }
    }

    fn reservation(&self, entry: &Entry, machine: &Machine) -> Option<Time> {
        let is_head = self.queue.peek()?.ticket == entry.ticket;
        (self.backfill.is_some() && is_head).then(|| machine.shadow(entry.width).0)
    }
}
