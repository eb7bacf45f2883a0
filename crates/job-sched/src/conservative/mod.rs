//! Conservative backfilling: every waiting job holds a reservation.
//!
//! A job that joins the back of the queue takes the earliest room that the others leave. One that
//! goes ahead of others does so as if they were not there, and they then reserve again, in order.
//! After an end, one sweep in queue order moves each reservation as early as the rest allow.

mod gaps;
mod profile;

use std::collections::VecDeque;

use cloud_types::Time;

use crate::entry::{Entry, Place};
use crate::machine::Machine;
use crate::planner::Planner;
use gaps::{Gaps, ShapeId};
use profile::{NEVER, Profile, StepId};

#[derive(Debug)]
pub(crate) struct Conservative {
    queue: VecDeque<Entry>,
    /// The reservations of the first so many jobs in `queue`: after a decision, of all of them.
    slots: VecDeque<Slot>,
    plan: Plan,
    /// A buffer for the jobs that start, each with its slot's `decided`.
    due: Vec<(u64, Entry)>,
}

/// A reservation. Compression reads every one of these after every end, so it is kept small.
#[derive(Clone, Copy, Debug)]
struct Slot {
    start: StepId,
    end: StepId,
    width: u32,
    shape: ShapeId,
    /// Counts the reservations made and moved. Jobs due together start in this order.
    decided: u64,
}

/// The machine's future, with the holds and reservations taken out.
#[derive(Debug)]
struct Plan {
    capacity: u32,
    profile: Profile,
    gaps: Gaps,
    decisions: u64,
    /// Whether any room has been given back since the last sweep began.
    loosened: bool,
}

impl Plan {
    fn new(now: Time, capacity: u32) -> Self {
        Self {
            capacity,
            profile: Profile::new(now, capacity),
            gaps: Gaps::default(),
            decisions: 0,
            loosened: false,
        }
    }

    /// A plan of the running jobs alone.
    fn of(machine: &Machine) -> Self {
        let mut plan = Self::new(machine.now, machine.capacity);
        let mut held = i64::from(machine.held());
        let mut step = plan.profile.present();
        for hold in machine.holds() {
            step = plan.profile.add_until(step, hold.until, -held).end;
            plan.profile.pin(step);
            held -= i64::from(hold.width);
        }
        plan
    }

    /// Follows the machine to the present. Returns false if the reservations cannot all be kept.
    fn catch_up(&mut self, machine: &Machine) -> bool {
        if machine.changes.overran || machine.capacity < self.capacity {
            return false;
        }
        if !self.profile.advance(machine.now) {
            return false;
        }
        let present = self.profile.present();
        if machine.capacity > self.capacity {
            let added = machine.capacity - self.capacity;
            self.profile.add_until(present, Time::MAX, added.into());
            self.gaps.forget();
            (self.capacity, self.loosened) = (machine.capacity, true);
        }
        for hold in &machine.changes.released {
            if hold.until > machine.now {
                let freed = self
                    .profile
                    .add_until(present, hold.until, hold.width.into());
                self.gaps.opened(&self.profile, &freed, hold.width);
                self.profile.unpin(freed.end);
                self.loosened = true;
            }
        }
        true
    }

    /// Makes a job's hold if it can start now, as most can, and gives the count of that decision.
    fn hold_now(&mut self, entry: &Entry) -> Option<u64> {
        let present = self.profile.present();
        let until = self.profile[present].time + entry.estimate;
        self.profile.has_room(until, entry.width).then(|| {
            let held = (self.profile).add_until(present, until, -i64::from(entry.width));
            self.profile.pin(held.end);
            self.decisions += 1;
            self.decisions
        })
    }

    fn reserve(&mut self, entry: &Entry) -> Slot {
        let width = entry.width;
        let shape = self.gaps.add(entry.shape());
        let start = self
            .gaps
            .earliest(&self.profile, shape, entry.shape(), NEVER);
        let until = self.profile[start].time + entry.estimate;
        let end = self.profile.add_until(start, until, -i64::from(width)).end;
        self.pin(Slot {
            start,
            end,
            width,
            shape,
            decided: 0,
        })
    }

    /// Gives a reservation back. The caller must make the gaps forget what they knew.
    fn cancel(&mut self, entry: &Entry, slot: &Slot) {
        let until = self.profile[slot.end].time;
        self.profile.add_until(slot.start, until, slot.width.into());
        self.unpin(slot);
        self.gaps.remove(entry.shape());
        self.loosened = true;
    }

    /// Moves a reservation as early as it can go.
    fn bring_forward(&mut self, entry: &Entry, slot: &mut Slot) {
        let profile = &mut self.profile;
        let start = self
            .gaps
            .earliest(profile, slot.shape, entry.shape(), slot.start);
        if start == slot.start {
            return;
        }
        // Where the old and the new reservation overlap, nothing changes.
        let width = i64::from(slot.width);
        let old_start = profile[slot.start].time;
        let until = profile[start].time + entry.estimate;
        let taken = profile.add_until(start, until.min(old_start), -width);
        let freed = profile.add_since(until.max(old_start), slot.end, width);
        let end = if until > old_start {
            freed.start
        } else {
            taken.end
        };
        self.gaps.opened(profile, &freed, slot.width);
        let old = *slot;
        *slot = self.pin(Slot { start, end, ..old });
        self.unpin(&old);
        self.loosened = true;
    }

    fn pin(&mut self, slot: Slot) -> Slot {
        self.profile.pin(slot.start);
        self.profile.pin(slot.end);
        self.profile[slot.start].starts += 1;
        self.decisions += 1;
        Slot {
            decided: self.decisions,
            ..slot
        }
    }

    fn unpin(&mut self, slot: &Slot) {
        self.unpin_start(slot);
        self.profile.unpin(slot.end);
    }

    fn unpin_start(&mut self, slot: &Slot) {
        self.profile[slot.start].starts -= 1;
        self.profile.unpin(slot.start);
    }
}

impl Conservative {
    pub(crate) fn new(capacity: u32) -> Self {
        Self {
            queue: VecDeque::new(),
            slots: VecDeque::new(),
            plan: Plan::new(Time::ZERO, capacity),
            due: Vec::new(),
        }
    }

    fn position(&self, place: Place) -> usize {
        self.queue.partition_point(|entry| entry.place < place)
    }

    /// Cancels the reservations of the jobs from `position` on.
    fn cancel_from(&mut self, position: usize) {
        if position < self.slots.len() {
            let slots = self.slots.drain(position..);
            for (entry, slot) in self.queue.range(position..).zip(slots) {
                self.plan.cancel(entry, &slot);
            }
            self.plan.gaps.forget();
        }
    }

    fn compress(&mut self) {
        let plan = &mut self.plan;
        if !std::mem::take(&mut plan.loosened) {
            return;
        }
        for (position, slot) in self.slots.make_contiguous().iter_mut().enumerate() {
            if (plan.gaps).may_move(&plan.profile, slot.shape, slot.width, slot.start) {
                plan.bring_forward(&self.queue[position], slot);
            }
        }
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
                self.plan.unpin_start(&slot);
                self.plan.gaps.remove(entry.shape());
                self.due.push((slot.decided, entry));
            }
        }
        self.due.sort_unstable_by_key(|&(decided, _)| decided);
        self.due.drain(..).for_each(|(_, job)| machine.start(&job));
    }
}

impl Planner for Conservative {
    fn queue(&self) -> Box<dyn Iterator<Item = &Entry> + '_> {
        Box::new(self.queue.iter())
    }

    fn remove(&mut self, entry: &Entry) {
        let position = self.position(entry.place);
        self.queue.remove(position);
        if let Some(slot) = self.slots.remove(position) {
            self.plan.cancel(entry, &slot);
            self.plan.gaps.forget();
        }
    }

    fn reorder(&mut self, moves: &[(Entry, Place)]) {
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
            self.compress();
        }
        while let Some(&entry) = self.queue.get(self.slots.len()) {
            if let Some(decided) = self.plan.hold_now(&entry) {
                self.queue.remove(self.slots.len());
                self.due.push((decided, entry));
            } else {
                self.slots.push_back(self.plan.reserve(&entry));
            }
        }
        self.start_due(machine);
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
