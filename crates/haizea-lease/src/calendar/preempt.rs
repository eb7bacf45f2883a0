//! Booking at an exact time, at other leases' expense if need be.

use cloud_types::{Span, Time};

use super::booking::{Booking, Phase};
use super::entry::Entry;
use super::mapping::Window;
use super::search::WindowSearch;
use super::{Calendar, Slot};
use crate::policy::Holder;
use crate::{LeaseKind, Rules};

impl Calendar {
    /// Books the rest of the lease from `start`, and returns the leases that made way for it.
    pub(super) fn book_exactly(&mut self, slot: Slot, start: Time) -> Option<Vec<Slot>> {
        match WindowSearch::new(self, &self.entries[slot]).at(start) {
            Some(booking) => {
                self.append(slot, [booking]);
                Some(Vec::new())
            }
            None => self.attempt(|calendar| calendar.book_by_preempting(slot, start)),
        }
    }

    /// Adds victims one at a time until the lease can be mapped, with the hosts in their first order.
    pub(super) fn book_by_preempting(&mut self, slot: Slot, start: Time) -> Option<Vec<Slot>> {
        let entry = &self.entries[slot];
        let window = WindowSearch::new(self, entry).window(start);
        let candidates = self.candidates(entry, window);
        if candidates.is_empty() {
            return None;
        }
        let order = self.lane_order(entry, start);
        let mut victims = Vec::new();
        for victim in candidates {
            let before = self.entries[victim].bookings.clone();
            if self
                .attempt(|calendar| calendar.displace(victim, window))
                .is_none()
            {
                continue;
            }
            victims.push((victim, before));
            let entry = &self.entries[slot];
            let order = order.iter().flat_map(|&lanes| self.table.rows(lanes));
            if self
                .table
                .surely_blocked(&entry.shape.total, start, window.end)
                .is_none()
                && let Some(mapping) = self.fill(entry, order, window)
            {
                let booking = self.lay_out(entry, mapping, entry.unbooked())?;
                self.append(slot, [booking]);
                return Some(self.needed(victims));
            }
        }
        None
    }

    /// Gives their bookings back to the victims whose room went unused, and returns the others.
    fn needed(&mut self, victims: Vec<(Slot, Vec<Booking>)>) -> Vec<Slot> {
        let mut needed = Vec::new();
        for (victim, before) in victims.into_iter().rev() {
            let spare = |calendar: &mut Self| {
                calendar.lift(victim, 0);
                calendar.put_back(victim, &before).then_some(())
            };
            if self.settings.rules == Rules::Haizea || self.attempt(spare).is_none() {
                needed.push(victim);
            }
        }
        needed
    }

    /// The leases that hold anything in the window and may make way, the first to go first.
    fn candidates(&self, newcomer: &Entry, window: Window) -> Vec<Slot> {
        let Window { start, end, .. } = window;
        let booked = self.ends.slots_after(start).filter(|&slot| {
            let mut parts = self.entries[slot]
                .bookings
                .iter()
                .flat_map(|booking| booking.parts.iter());
            parts.any(|part| part.overlaps(start, end))
        });
        let receiving = self
            .images
            .parts()
            .filter(|(_, part)| part.overlaps(start, end));
        let holders = booked.chain(receiving.map(|(slot, _)| slot));
        let mut by_id: Vec<_> = holders
            .map(|slot| (self.entries[slot].lease().id, slot))
            .collect();
        by_id.sort_unstable();
        by_id.dedup();
        let rank = |(_, slot): (_, Slot)| {
            let holder = self.holder(&self.entries[slot], start)?;
            Some((
                self.policies
                    .preemption
                    .rank(newcomer.lease(), &holder, start)?,
                slot,
            ))
        };
        let mut ranked: Vec<_> = by_id.into_iter().filter_map(rank).collect();
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        ranked.into_iter().map(|(_, slot)| slot).collect()
    }

    /// The lease as a policy sees it, unless it cannot give up its room from `start` on.
    fn holder<'a>(&self, entry: &'a Entry, start: Time) -> Option<Holder<'a>> {
        let booking = entry.bookings.iter().find(|booking| booking.end > start)?;
        let yields = match booking.phase {
            Phase::Waiting | Phase::Resuming => true,
            Phase::Running => entry.lease().preemptible,
            Phase::Stopped => false,
        };
        let movable = entry.kind() == LeaseKind::BestEffort || self.is_movable_deadline(entry);
        let (lease, shape) = (entry.lease(), &entry.shape);
        let remaining = if shape.suspendable {
            entry.remaining_at(start)
        } else {
            lease.duration
        };
        let overhead = shape.suspend + shape.resume;
        (yields && movable).then_some(Holder {
            lease,
            arrival: entry.record.arrival,
            remaining,
            overhead,
        })
    }

    /// Clears the victim out of the window, by suspension if possible. One with a deadline is
    /// booked again after it, and if that would be too late the attempt fails.
    fn displace(&mut self, victim: Slot, window: Window) -> Option<()> {
        let bookings = &self.entries[victim].bookings;
        let first = bookings
            .iter()
            .position(|booking| booking.end > window.start)?;
        let lifted = self.lift(victim, first);
        let entry = &self.entries[victim];
        let mut notice = window.start - lifted[0].from;
        if entry.kind() == LeaseKind::Deadline {
            notice = notice.min(window.start - self.now);
        }
        if entry.shape.suspendable
            && notice > Span::ZERO
            && notice >= entry.shape.threshold(&self.settings, false)
            && let Some(shorter) = self.cut(entry, &lifted[0], window.start)
        {
            self.append(victim, [shorter]);
        }
        match self.entries[victim].lease().deadline {
            Some(deadline) => self.book_between(victim, window.end, deadline),
            None => Some(()),
        }
    }
}
