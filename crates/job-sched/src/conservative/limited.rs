//! Conservative backfilling to a depth: only the first so many jobs reserve, or start.

use std::num::NonZeroUsize;

use cloud_types::Time;

use super::exact::Conservative;
use crate::entry::{Entry, Place};
use crate::machine::Machine;
use crate::planner::Planner;
use crate::queue::Queue;

#[derive(Debug)]
pub(crate) struct Limited<Q> {
    depth: usize,
    /// After a decision, the first `depth` jobs.
    front: Conservative,
    rest: Q,
    /// A buffer for the jobs that move up into `front`, in order.
    joining: Vec<Entry>,
}

impl<Q: Queue> Limited<Q> {
    pub(crate) fn new(rest: Q, capacity: u32, depth: NonZeroUsize) -> Self {
        Self {
            depth: depth.get(),
            front: Conservative::new(capacity),
            rest,
            joining: Vec::new(),
        }
    }

    /// The job as `front` has it, whose place may be newer than the scheduler's.
    fn in_front(&self, entry: &Entry) -> Option<Entry> {
        let mut jobs = self.front.jobs().iter();
        jobs.find(|job| job.ticket == entry.ticket).copied()
    }

    /// Chooses the jobs that move up, and sends back those that they displace.
    fn move_up(&mut self) {
        self.joining.clear();
        while let Some(next) = self.rest.first() {
            let front = self.front.jobs();
            if front.len() + self.joining.len() >= self.depth {
                if front.back().is_none_or(|last| last.place < next.place) {
                    break;
                }
                let displaced = self.front.pop();
                displaced.into_iter().for_each(|job| self.rest.insert(job));
            }
            self.rest.remove(&next);
            self.joining.push(next);
        }
    }
}

impl<Q: Queue> Planner for Limited<Q> {
    fn queue(&self) -> Box<dyn Iterator<Item = Entry> + '_> {
        Box::new(self.front.queue().chain(self.rest.iter()))
    }

    fn remove(&mut self, entry: &Entry) {
        match self.in_front(entry) {
            Some(job) => self.front.remove(&job),
            None => self.rest.remove(entry),
        }
    }

    fn remove_beyond(&mut self, width: u32) -> Vec<Entry> {
        let mut wide = self.front.remove_beyond(width);
        wide.extend(self.rest.remove_beyond(width));
        wide
    }

    fn reorder(&mut self, moves: &[(Entry, Place)], now: Time) {
        self.rest.advance(now);
        let mut front = Vec::from_iter(self.front.jobs().iter().map(|&job| (job, job.place)));
        let mut positions = Vec::new();
        if !moves.is_empty() {
            positions.extend(front.iter().map(|(job, _)| job.ticket).zip(0..));
            positions.sort_unstable();
        }
        for &(entry, place) in moves {
            match positions.binary_search_by_key(&entry.ticket, |&(ticket, _)| ticket) {
                Ok(at) => front[positions[at].1].1 = place,
                Err(_) => {
                    self.rest.remove(&entry);
                    self.rest.insert(Entry { place, ..entry });
                }
            }
        }
        for (job, place) in &mut front {
            let moved = Entry {
                place: *place,
                ..*job
            };
            *place = self.rest.place(&moved);
        }
        front.retain(|(job, place)| job.place != *place);
        if !front.is_empty() {
            self.front.reorder(&front, now);
        }
    }

    fn decide(&mut self, machine: &mut Machine, arrivals: &[Entry]) {
        arrivals.iter().for_each(|&job| self.rest.insert(job));
        self.move_up();
        self.front.decide(machine, &self.joining);
        while self.front.jobs().len() < self.depth && !self.rest.is_empty() {
            self.move_up();
            self.front.extend(machine, &self.joining);
        }
    }

    fn next_decision(&self) -> Option<Time> {
        self.front.next_decision()
    }

    fn reservation(&self, entry: &Entry, machine: &Machine) -> Option<Time> {
        self.front.reservation(&self.in_front(entry)?, machine)
    }
}
