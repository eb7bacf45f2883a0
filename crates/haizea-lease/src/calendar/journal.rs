//! Entering and removing bookings, so that an attempt that fails can be undone.

use super::booking::{Booking, Phase};
use super::timeline::Direction;
use super::{Calendar, Slot};
use crate::{LeaseKind, State, Stop};

/// A point in the journal to go back to.
#[derive(Clone, Copy, Debug)]
pub(super) struct Savepoint(usize);

impl Calendar {
    /// Gives the lease these bookings in place of those it had, which are returned.
    pub(super) fn replace(&mut self, slot: Slot, mut new: Vec<Booking>) -> Vec<Booking> {
        let old = std::mem::take(&mut self.entries[slot].bookings);
        let kept = old
            .iter()
            .zip(&new)
            .take_while(|(a, b)| a.serial == b.serial)
            .count();
        for booking in &old[kept..] {
            self.ends.remove(booking);
            self.apply(slot, booking, Direction::Return);
        }
        for booking in &mut new[kept..] {
            if booking.serial == 0 {
                self.serials += 1;
                booking.serial = self.serials;
            }
            self.ends.insert(slot, booking);
            self.apply(slot, booking, Direction::Take);
        }
        self.entries[slot].bookings = new;
        self.reindex(slot);
        old
    }

    fn apply(&mut self, slot: Slot, booking: &Booking, direction: Direction) {
        self.openings.note_booking(booking, direction);
        for part in booking.parts.iter() {
            self.table.apply(slot, part, direction, self.now);
        }
    }

    /// Brings the agenda and the lists of leases up to date with the lease's bookings.
    pub(super) fn reindex(&mut self, slot: Slot) {
        let entry = &mut self.entries[slot];
        let wake = entry.next_wake(self.now);
        if wake != entry.wake {
            if let Some(old) = std::mem::replace(&mut entry.wake, wake) {
                self.agenda.remove(&(old, slot));
            }
            self.agenda.extend(wake.map(|wake| (wake, slot)));
        }
        let listed = entry.lists();
        let lists = [&mut self.ahead, &mut self.deadlines, &mut self.delayed];
        let before = std::mem::replace(&mut entry.listed, listed);
        for (list, change) in lists.into_iter().zip(before.into_iter().zip(listed)) {
            match change {
                (false, true) => list.insert(entry.lease().id, slot),
                (true, false) => list.remove(&entry.lease().id),
                _ => None,
            };
        }
    }

    /// Like [`replace`](Self::replace), but it can be undone until the next commit.
    pub(super) fn amend(&mut self, slot: Slot, new: Vec<Booking>) {
        let old = self.replace(slot, new);
        self.journal.push((slot, old));
    }

    /// Adds bookings after those that the lease has.
    pub(super) fn append(&mut self, slot: Slot, more: impl IntoIterator<Item = Booking>) {
        let bookings = self.entries[slot]
            .bookings
            .iter()
            .cloned()
            .chain(more)
            .collect();
        self.amend(slot, bookings);
    }

    /// Removes the lease's bookings from the `first` on, and returns them.
    pub(super) fn lift(&mut self, slot: Slot, first: usize) -> Vec<Booking> {
        let mut kept = self.entries[slot].bookings.clone();
        let lifted = kept.split_off(first);
        self.amend(slot, kept);
        lifted
    }

    /// Gives back bookings that were lifted, if their room is still free.
    pub(super) fn put_back(&mut self, slot: Slot, lifted: &[Booking]) -> bool {
        let mut parts = lifted.iter().flat_map(|booking| booking.parts.iter());
        let free = parts.all(|part| self.table.has_room(part, self.now));
        if free {
            self.append(slot, lifted.iter().cloned());
        }
        free
    }

    /// Runs `attempt`, and undoes its amendments unless it succeeds.
    pub(super) fn attempt<T>(&mut self, attempt: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let savepoint = self.savepoint();
        let outcome = attempt(self);
        if outcome.is_none() {
            self.roll_back(savepoint);
        }
        outcome
    }

    pub(super) fn savepoint(&self) -> Savepoint {
        Savepoint(self.journal.len())
    }

    pub(super) fn roll_back(&mut self, savepoint: Savepoint) {
        for (slot, old) in self.journal.split_off(savepoint.0).into_iter().rev() {
            self.replace(slot, old);
        }
    }

    /// Makes the amendments final: VMs that lost their booking stop, and their leases queue again.
    pub(super) fn commit(&mut self) {
        for (slot, _) in std::mem::take(&mut self.journal) {
            let entry = &mut self.entries[slot];
            let (state, phase) = (entry.record.state, entry.phase());
            if state == State::Running && phase != Some(Phase::Running) {
                self.stop_run(slot, Stop::Preempted);
            }
            let entry = &mut self.entries[slot];
            match (phase, entry.record.state) {
                (Some(Phase::Running), _) => {
                    if let Some(run) = entry.record.runs.last_mut() {
                        run.to = entry.bookings[0].to;
                    }
                }
                (Some(_), _) => entry.record.state = State::Booked,
                (None, State::Booked) if entry.kind() == LeaseKind::BestEffort => {
                    self.enqueue(slot)
                }
                (None, _) => {}
            }
        }
    }
}
