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

impl Calendar {
    /// Drops leases from lanes that now hold more than they have. Returns whether there were any.
    pub(super) fn evict_overbooked(&mut self) -> bool {
        let instant = self.now + Span::from_micros(1);
        let mut evicted = false;
        while let Some(lane) = self.table.overbooked_lane(self.now)
            && let Some(&slot) = self.holders(lane, instant).first()
        {
            self.lose(slot);
            evicted = true;
        }
        evicted
    }

    /// Moves what can be moved of the future bookings that `lane` no longer has room for.
    pub(super) fn move_away_from(&mut self, lane: HostId) {
        for slot in self.holders(lane, Time::MAX) {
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

    /// The leases with room on `lane` between now and `until`, those with the least to lose first.
    fn holders(&self, lane: HostId, until: Time) -> Vec<Slot> {
        let holds = |&slot: &Slot| {
            let mut parts = self.entries[slot]
                .bookings
                .iter()
                .flat_map(|booking| booking.parts.iter());
            parts.any(|part| part.overlaps(self.now, until) && part.loads_lane(lane))
        };
        let mut slots = self
            .agenda
            .iter()
            .map(|&(_, slot)| slot)
            .filter(holds)
            .collect_vec();
        slots.sort_by_key(|&slot| {
            let entry = &self.entries[slot];
            (
                entry.kind() != LeaseKind::BestEffort,
                entry.phase(),
                Reverse(slot),
            )
        });
        slots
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
