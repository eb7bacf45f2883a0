//! A reservation for every waiting job.
//!
//! A job that joins the back of the queue takes the earliest room that the others leave. One that
//! goes ahead of others does so as if they were not there, and they then reserve again, in order.
//! After an end, one sweep in queue order moves each reservation as early as the rest allow.

use std::collections::VecDeque;

use cloud_types::Time;

use super::plan::{Plan, Slot};
use super::profile::NEVER;
use crate::entry::{Entry, Place};
use crate::machine::Machine;
use crate::planner::Planner;

/// Making a reservation takes about as long as looking at this many in a sweep.
const WORK_TO_RESERVE: u64 = 8;

#[derive(Debug)]
pub(crate) struct Conservative {
    queue: VecDeque<Entry>,
    /// The reservations of the first so many jobs in `queue`: after a decision, of all of them.
    slots: VecDeque<Slot>,
    plan: Plan,
    /// A buffer for the jobs that start, each with its slot's `decided`.
    due: Vec<(u64, Entry)>,
    work: u64,
}

impl Conservative {
    pub(crate) fn new(capacity: u32) -> Self {
        Self {
            queue: VecDeque::new(),
            slots: VecDeque::new(),
            plan: Plan::new(Time::ZERO, capacity),
            due: Vec::new(),
            work: 0,
        }
    }

    pub(super) fn jobs(&self) -> &VecDeque<Entry> {
        &self.queue
    }

    /// Takes out the last job.
    pub(super) fn pop(&mut self) -> Option<Entry> {
        self.cancel_from(self.queue.len().checked_sub(1)?);
        self.queue.pop_back()
    }

    /// Queues jobs behind all the others, after a decision, and starts those that can.
    pub(super) fn extend(&mut self, machine: &mut Machine, jobs: &[Entry]) {
        self.queue.extend(jobs);
        self.reserve_and_start(machine);
    }

    fn position(&self, place: Place) -> usize {
        match self.queue.back() {
            Some(last) if last.place >= place => {
                self.queue.partition_point(|job| job.place < place)
            }
            _ => self.queue.len(),
        }
    }

    /// Cancels the reservations of the jobs from `position` on.
    fn cancel_from(&mut self, position: usize) {
        if position < self.slots.len() {
            self.plan.cancel(self.slots.drain(position..).rev());
        }
    }

    #[inline]
    fn reserve_and_start(&mut self, machine: &mut Machine) {
        while let Some(&entry) = self.queue.get(self.slots.len()) {
            if let Some(decided) = self.plan.hold_now(&entry) {
                self.queue.remove(self.slots.len());
                self.due.push((decided, entry));
            } else {
                self.slots.push_back(self.plan.reserve(&entry));
                self.work += WORK_TO_RESERVE;
            }
        }
        self.start_due(machine);
    }

    /// Starts the jobs whose reservations have come. Each slot becomes the job's hold.
    fn start_due(&mut self, machine: &mut Machine) {
        let present = self.plan.profile.present();
        let mut position = 0;
        while self.plan.profile[present].starts > 0 {
            let mut later = self.slots.range(position..);
            position += later
                .position(|slot| slot.start == present)
                .expect("a step counts the reservations that start at it");
            if let (Some(entry), Some(slot)) =
                (self.queue.remove(position), self.slots.remove(position))
            {
                self.plan.begin(&slot);
                self.due.push((slot.decided, entry));
            }
        }
        self.due.sort_unstable_by_key(|&(decided, _)| decided);
        self.due.drain(..).for_each(|(_, job)| machine.start(&job));
    }
}

impl Planner for Conservative {
    fn queue(&self) -> Box<dyn Iterator<Item = Entry> + '_> {
        Box::new(self.queue.iter().copied())
    }

    fn remove(&mut self, entry: &Entry) {
        let position = self.position(entry.place);
        self.queue.remove(position);
        if let Some(slot) = self.slots.remove(position) {
            self.plan.cancel([slot]);
        }
    }

    fn remove_beyond(&mut self, width: u32) -> Vec<Entry> {
        let wide = Vec::from_iter(self.queue().filter(|job| job.width > width));
        wide.iter().for_each(|job| self.remove(job));
        wide
    }

    fn reorder(&mut self, moves: &[(Entry, Place)], _now: Time) {
        let mut queue = Vec::from(self.queue.clone());
        for (entry, place) in moves {
            queue[self.position(entry.place)].place = *place;
        }
        queue.sort_by_key(|entry| entry.place);
        let pairs = self.queue.iter().zip(&queue);
        self.cancel_from(
            pairs
                .take_while(|(old, new)| old.ticket == new.ticket)
                .count(),
        );
        self.queue = queue.into();
    }

    fn decide(&mut self, machine: &mut Machine, arrivals: &[Entry]) {
        if !self.plan.catch_up(machine) {
            self.plan = Plan::of(machine);
            self.slots.clear();
        }
        if let Some(first) = arrivals.iter().map(|entry| entry.place).min() {
            let position = self.position(first);
            self.cancel_from(position);
            self.queue.extend(arrivals);
            if position + 1 < self.queue.len() {
                self.queue.make_contiguous()[position..].sort_by_key(|entry| entry.place);
            }
        }
        if machine.changes.replan {
            self.work += self.plan.compress(self.slots.make_contiguous()) as u64;
        }
        self.reserve_and_start(machine);
    }

    fn work_on_whole_queue(&self) -> u64 {
        self.work
    }

    fn next_decision(&self) -> Option<Time> {
        let profile = &self.plan.profile;
        let next = profile[profile.present()].next;
        (!self.queue.is_empty() && next != NEVER).then(|| profile[next].time)
    }

    fn reservation(&self, entry: &Entry, _machine: &Machine) -> Option<Time> {
        let slot = self.slots.get(self.position(entry.place))?;
        Some(self.plan.profile[slot.start].time)
    }
}
