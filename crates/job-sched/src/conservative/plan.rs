//! The machine's future under conservative backfilling, and the reservations in it.

use cloud_types::{Span, Time};

use super::gaps::{Gaps, LaneId};
use super::profile::{NEVER, Profile, StepId};
use crate::entry::Entry;
use crate::machine::Machine;

/// A reservation. Compression reads every one of these after every end, so it is kept small.
#[derive(Clone, Copy, Debug)]
pub(super) struct Slot {
    pub(super) start: StepId,
    end: StepId,
    width: u32,
    lane: LaneId,
    estimate: Span,
    /// Counts the reservations made and moved. Jobs due together start in this order.
    pub(super) decided: u64,
}

/// The machine's future, with the holds and reservations taken out.
#[derive(Debug)]
pub(super) struct Plan {
    capacity: u32,
    pub(super) profile: Profile,
    gaps: Gaps,
    decisions: u64,
    /// Whether any room has been given back since the last sweep began.
    loosened: bool,
}

impl Plan {
    pub(super) fn new(now: Time, capacity: u32) -> Self {
        Self {
            capacity,
            profile: Profile::new(now, capacity),
            gaps: Gaps::default(),
            decisions: 0,
            loosened: false,
        }
    }

    /// A plan of the running jobs alone.
    pub(super) fn of(machine: &Machine) -> Self {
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
    pub(super) fn catch_up(&mut self, machine: &Machine) -> bool {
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
                self.gaps.opened(&self.profile, &freed, hold.width.into());
                self.profile.unpin(freed.end);
                self.loosened = true;
            }
        }
        true
    }

    /// Makes a job's hold if it can start now, as most can, and gives the count of that decision.
    pub(super) fn hold_now(&mut self, entry: &Entry) -> Option<u64> {
        let present = self.profile.present();
        let until = self.profile[present].time + entry.estimate;
        self.profile.has_room(until, entry.width).then(|| {
            let held = (self.profile).add_until(present, until, -i64::from(entry.width));
            self.profile.pin(held.end);
            self.decisions += 1;
            self.decisions
        })
    }

    pub(super) fn reserve(&mut self, entry: &Entry) -> Slot {
        let width = entry.width;
        let lane = self.gaps.add(width.into(), entry.estimate);
        let shape = (width.into(), entry.estimate);
        let start = self.gaps.earliest(&self.profile, lane, shape, NEVER);
        let until = self.profile[start].time + entry.estimate;
        let end = self.profile.add_until(start, until, -i64::from(width)).end;
        self.pin(Slot {
            start,
            end,
            width,
            lane,
            estimate: entry.estimate,
            decided: 0,
        })
    }

    /// Gives reservations back.
    pub(super) fn cancel(&mut self, slots: impl IntoIterator<Item = Slot>) {
        for slot in slots {
            let until = self.profile[slot.end].time;
            self.profile.add_until(slot.start, until, slot.width.into());
            self.unpin(&slot);
            self.gaps.remove(slot.lane, slot.estimate);
        }
        self.gaps.forget();
        self.loosened = true;
    }

    /// Makes a reservation that has come into its job's hold.
    pub(super) fn begin(&mut self, slot: &Slot) {
        self.unpin_start(slot);
        self.gaps.remove(slot.lane, slot.estimate);
    }

    /// Moves each reservation in turn as early as it can go. Returns how many it looked at.
    #[inline(never)]
    pub(super) fn compress(&mut self, slots: &mut [Slot]) -> usize {
        if !std::mem::take(&mut self.loosened) {
            return 0;
        }
        let mut rest = &mut *slots;
        while let Some(position) = rest.iter().position(|slot| self.may_move(slot)) {
            self.bring_forward(&mut rest[position]);
            rest = &mut rest[position + 1..];
        }
        slots.len()
    }

    #[inline]
    fn may_move(&self, slot: &Slot) -> bool {
        let before = &self.profile[self.profile[slot.start].previous];
        (before.free >= slot.width.into())
            | (self.gaps.bounds(slot.lane).at_least(slot.estimate) < before.time)
    }

    #[inline]
    fn bring_forward(&mut self, slot: &mut Slot) {
        let (profile, width) = (&mut self.profile, i64::from(slot.width));
        // Room that reaches the reservation continues into its own, so any length of it will do.
        let mut start = profile.start_of_room(slot.start, width);
        let before = profile[profile[start].previous].time;
        let bounds = self.gaps.bounds(slot.lane);
        if bounds.at_least(slot.estimate) < before
            && bounds.first_allowing(slot.estimate).1.after < before
        {
            start = (self.gaps).earliest(profile, slot.lane, (width, slot.estimate), start);
        }
        if start == slot.start {
            return;
        }
        // Where the old and the new reservation overlap, nothing changes.
        let old_start = profile[slot.start].time;
        let until = profile[start].time + slot.estimate;
        let taken = profile.add_until(start, until.min(old_start), -width);
        let freed = profile.add_since(until.max(old_start), slot.end, width);
        let end = if until > old_start {
            freed.start
        } else {
            taken.end
        };
        self.gaps.opened(profile, &freed, width);
        let old = *slot;
        *slot = self.pin(Slot { start, end, ..old });
        self.unpin(&old);
        self.loosened = true;
    }

    #[inline(always)]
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

    #[inline(always)]
    fn unpin(&mut self, slot: &Slot) {
        self.unpin_start(slot);
        self.profile.unpin(slot.end);
    }

    #[inline(always)]
    fn unpin_start(&mut self, slot: &Slot) {
        self.profile[slot.start].starts -= 1;
        self.profile.unpin(slot.start);
    }
}
