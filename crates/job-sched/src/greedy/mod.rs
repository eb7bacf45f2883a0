//! The modes that reserve for the head of the queue at most: no backfilling, EASY and EASY-SJBF.

mod room;

use std::borrow::Borrow;

use cloud_types::{Span, Time};

use crate::entry::{Entry, Place};
use crate::machine::Machine;
use crate::planner::Planner;
use crate::sorted::{Keyed, Sorted};
use room::{Room, Smallest};

#[derive(Debug)]
pub(crate) struct Greedy {
    queue: Sorted<Entry, Smallest>,
    backfills: bool,
    /// The same jobs again, if the shortest are tried first.
    shortest: Option<Sorted<ByEstimate, Smallest>>,
    /// What the last pass left, which no job in the queue fits.
    room: Option<Room>,
    /// A buffer for the jobs that one pass backfills.
    chosen: Vec<Entry>,
}

impl Keyed for Entry {
    type Key = Place;

    #[inline]
    fn key(&self) -> Place {
        self.place
    }
}

#[derive(Clone, Copy, Debug)]
struct ByEstimate(Entry);

impl Keyed for ByEstimate {
    type Key = (Span, u64);

    #[inline]
    fn key(&self) -> (Span, u64) {
        (self.0.estimate, self.0.place.serial)
    }
}

impl Borrow<Entry> for ByEstimate {
    fn borrow(&self) -> &Entry {
        &self.0
    }
}

impl Greedy {
    pub(crate) fn strict() -> Self {
        Self {
            queue: Sorted::new(),
            backfills: false,
            shortest: None,
            room: None,
            chosen: Vec::new(),
        }
    }

    pub(crate) fn easy() -> Self {
        Self {
            backfills: true,
            ..Self::strict()
        }
    }

    pub(crate) fn easy_shortest_first() -> Self {
        Self {
            shortest: Some(Sorted::new()),
            ..Self::easy()
        }
    }

    fn insert(&mut self, entry: Entry) {
        self.queue.insert(entry);
        if let Some(shortest) = &mut self.shortest {
            shortest.insert(ByEstimate(entry));
        }
    }

    /// Whether queueing these in turn puts any of them ahead of another job.
    fn overtake(&self, arrivals: &[Entry]) -> bool {
        let (last, first) = (self.queue.last(), arrivals.first());
        last.zip(first).is_some_and(|(a, b)| a.place > b.place)
            || !arrivals.is_sorted_by_key(|entry| entry.place)
    }

    /// Starts or queues a job that overtakes nobody.
    fn join_back(&mut self, entry: &Entry, machine: &mut Machine) {
        let free = machine.free();
        if self.backfills && entry.width > free {
            // It causes no pass, even if a hold has just run out. Published results rest on this.
            self.insert(*entry);
        } else if self.queue.first().is_none() && entry.width <= free {
            machine.start(entry);
        } else if let Some(room) = self.room.as_mut().filter(|room| room.free == free) {
            // Nothing has changed since the last pass, so only the newcomer can fit.
            if room.take(entry, machine.now) {
                machine.start(entry);
            } else {
                self.insert(*entry);
            }
        } else {
            self.insert(*entry);
            self.pass(machine);
        }
    }

    fn pass(&mut self, machine: &mut Machine) {
        self.room = None;
        while let Some(head) = self.queue.pop_first_if(|head| head.width <= machine.free()) {
            if let Some(shortest) = &mut self.shortest {
                shortest.remove(&ByEstimate(head).key());
            }
            machine.start(&head);
        }
        if self.backfills
            && machine.free() > 0
            && let Some(head) = self.queue.first()
        {
            let room = self.room.insert(Room::beside(head, machine));
            match &mut self.shortest {
                None => room.fill(&mut self.queue, machine.now, &mut self.chosen),
                Some(shortest) => {
                    room.fill(shortest, machine.now, &mut self.chosen);
                    for job in &self.chosen {
                        self.queue.remove(&job.place);
                    }
                }
            }
            self.chosen.iter().for_each(|job| machine.start(job));
            self.chosen.clear();
        }
    }
}

impl Planner for Greedy {
    fn queue(&self) -> Box<dyn Iterator<Item = &Entry> + '_> {
        Box::new(self.queue.iter())
    }

    fn remove(&mut self, entry: &Entry) {
        self.room = None;
        self.queue.remove(&entry.place);
        if let Some(shortest) = &mut self.shortest {
            shortest.remove(&ByEstimate(*entry).key());
        }
    }

    fn reorder(&mut self, moves: &[(Entry, Place)]) {
        for &(entry, place) in moves {
            self.remove(&entry);
            self.insert(Entry { place, ..entry });
        }
    }

    fn decide(&mut self, machine: &mut Machine, arrivals: &[Entry]) {
        let changes = &machine.changes;
        if changes.replan || changes.overran || arrivals.is_empty() || self.overtake(arrivals) {
            arrivals.iter().for_each(|&entry| self.insert(entry));
            self.pass(machine);
        } else {
            for entry in arrivals {
                self.join_back(entry, machine);
            }
        }
    }

    fn reservation(&self, entry: &Entry, machine: &Machine) -> Option<Time> {
        let is_head = self.queue.first()?.ticket == entry.ticket;
        (self.backfills && is_head).then(|| machine.shadow(entry.width).0)
    }
}
