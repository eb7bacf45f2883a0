//! What happens to bookings when their host goes down.
//!
//! Nobody knows when it will be back. So a future booking that cannot be moved is kept, and is
//! broken only if the host is still down when it is needed.

use std::cmp::Reverse;

use cloud_types::{HostId, Span, Time};
use itertools::Itertools;

use super::booking::{Booking, Phase};
use super::{Calendar, Slot};
use crate::{LeaseKind, State, Stop};

/// What a lease has to lose: whether it was promised a time, how far it has come, and its age.
type Stake = (bool, Option<Phase>, Reverse<Slot>);

impl Calendar {
    /// Drops leases from lanes that now hold more than they have. Returns whether there were any.
    pub(super) fn evict_overbooked(&mut self) -> bool {
        let instant = self.now + Span::from_micros(1);
        let mut evicted = false;
        while let Some(lane) = self.table.overbooked_lane(self.now)
            && let Some((.., Reverse(slot))) = self.holders(lane, instant).min()
        {
            self.lose(slot);
            evicted = true;
        }
        evicted
    }

    /// Moves what can be moved of the future bookings that `lane` no longer has room for.
    pub(super) fn move_away_from(&mut self, lane: HostId) {
        if !self.table.is_overbooked(lane, self.now, Time::MAX) {
            return;
        }
        for (.., Reverse(slot)) in self.holders(lane, Time::MAX).sorted_unstable() {
            let entry = &self.entries[slot];
            let at_risk = |booking: &Booking| {
                let mut parts = booking.parts.iter().filter(|part| part.loads_lane(lane));
                booking.phase == Phase::Waiting
                    && parts.any(|part| {
                        self.table
                            .is_overbooked(lane, part.from.max(self.now), part.to)
                    })
            };
            let Some(first) = entry.bookings.iter().position(at_risk) else {
                continue;
            };
            let queues = entry.kind() == LeaseKind::BestEffort;
            self.attempt(|calendar| {
                let lifted = calendar.lift(slot, first);
                if queues {
                    Some(())
                } else {
                    calendar.book_elsewhere(slot, lifted[0].from)
                }
            });
            self.commit();
        }
    }

    /// The leases with room on `lane` between now and `until`.
    fn holders(&self, lane: HostId, until: Time) -> impl Iterator<Item = Stake> {
        self.agenda.iter().filter_map(move |&(_, slot)| {
            let entry = &self.entries[slot];
            let bookings = entry.bookings.iter();
            let mut parts = bookings.flat_map(|booking| booking.parts.iter());
            let holds = parts.any(|part| part.overlaps(self.now, until) && part.loads_lane(lane));
            let promised = entry.kind() != LeaseKind::BestEffort;
            holds.then(|| (promised, entry.phase(), Reverse(slot)))
        })
    }

    /// The lease's VMs are gone, and with them the work of this run. It goes on as best it can.
    pub(super) fn lose(&mut self, slot: Slot) {
        let Some(booking) = self.replace(slot, Vec::new()).into_iter().next() else {
            return;
        };
        if booking.phase == Phase::Stopped && !booking.suspends {
            return self.end(slot, State::Done);
        }
        self.stop_run(slot, Stop::Lost);
        let entry = &mut self.entries[slot];
        if booking.phase == Phase::Stopped
            && let Some(run) = entry.record.runs.last_mut()
        {
            run.stop = Some(Stop::Lost);
        }
        let restart = booking.from.max(self.now);
        match entry.kind() {
            LeaseKind::BestEffort => return self.enqueue(slot),
            // What these were promised is a stretch of time, and only its rest can be made good.
            LeaseKind::Reservation | LeaseKind::Immediate => entry.worked += restart - booking.from,
            LeaseKind::Deadline | LeaseKind::BestEffortDeadline => {}
        }
        match self.book_elsewhere(slot, restart) {
            Some(()) => self.commit(),
            None => self.end(slot, State::Failed),
        }
    }

    /// Books what is left of a lease that never queues: by its deadline, or else at `start`.
    fn book_elsewhere(&mut self, slot: Slot, start: Time) -> Option<()> {
        let entry = &self.entries[slot];
        match entry.lease().deadline {
            // Its image is on the old hosts only.
            _ if self.image_of(entry).is_some() => None,
            Some(deadline) if entry.kind().has_deadline() => {
                self.book_between(slot, self.now, deadline)
            }
            _ => self.book_exactly(slot, start).map(drop),
        }
    }
}
