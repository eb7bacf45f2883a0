//! Leases with deadlines. Each always holds bookings for all its work, so that it cannot be late.

use std::collections::BTreeSet;

use cloud_types::{HostId, Span, Time};

use super::booking::{Booking, Phase};
use super::entry::Entry;
use super::search::WindowSearch;
use super::{Calendar, Slot};
use crate::LeaseKind;

/// A lease whose deadline is within this many durations of its earliest start may preempt.
const TIGHT_SLACK: f64 = 2.0;

/// A lease whose future bookings were lifted to make room.
struct Lifted {
    slot: Slot,
    bookings: Vec<Booking>,
}

impl Lifted {
    fn hosts(&self) -> impl Iterator<Item = &HostId> {
        self.bookings
            .iter()
            .flat_map(|booking| booking.hosts.iter())
    }
}

impl Calendar {
    /// Whether the lease has a deadline and is not tied to hosts that its image is sent to.
    pub(super) fn is_movable_deadline(&self, entry: &Entry) -> bool {
        entry.kind().has_deadline() && self.image_of(entry).is_none()
    }

    fn deadline(&self, slot: Slot) -> Time {
        self.entries[slot].lease().deadline.unwrap_or(Time::MAX)
    }

    /// Books a newcomer no sooner than `ready`: by force if it is tight, or else in the first gap,
    /// or else by rearranging the other deadline leases.
    pub(super) fn book_deadline(&mut self, slot: Slot, ready: Time) -> Option<()> {
        let (entry, deadline) = (&self.entries[slot], self.deadline(slot));
        let lease = entry.lease();
        let start = ready.max(lease.not_before());
        if start + lease.duration + entry.shape.shutdown > deadline {
            return None;
        }
        let tight = (deadline - lease.not_before()) / lease.duration <= TIGHT_SLACK;
        if tight && lease.kind() == LeaseKind::Deadline && self.book_exactly(slot, start).is_some()
        {
            return Some(());
        }
        self.book_between(slot, start, deadline)
            .or_else(|| self.attempt(|calendar| calendar.rearrange(slot, start)))
    }

    /// Books the rest of the lease in one piece, as soon after `first` as possible.
    pub(super) fn book_between(&mut self, slot: Slot, first: Time, deadline: Time) -> Option<()> {
        let entry = &self.entries[slot];
        let free = entry
            .bookings
            .last()
            .map_or(self.now, |booking| booking.end);
        let first = first.max(free).max(entry.lease().not_before());
        let mut booking = WindowSearch::new(self, entry).between(first, deadline)?;
        // The paper's kind must not use up the future bookings that the queue relies on.
        booking.ahead &= entry.kind() == LeaseKind::Deadline;
        self.append(slot, [booking]);
        Some(())
    }

    /// Lifts the bookings from `start` on and makes them again with the newcomer's, the tightest
    /// first. Those that come after the newcomer go back where they were if nothing disturbed them.
    fn rearrange(&mut self, newcomer: Slot, start: Time) -> Option<()> {
        let mut leases = Vec::new();
        for slot in self.deadlines.values().copied().collect::<Vec<_>>() {
            let entry = &self.entries[slot];
            let unbegun =
                |booking: &Booking| booking.phase == Phase::Waiting && booking.to >= start;
            if self.is_movable_deadline(entry)
                && let Some(first) = entry.bookings.iter().position(unbegun)
            {
                leases.push(Lifted {
                    slot,
                    bookings: self.lift(slot, first),
                });
            }
        }
        let slack =
            |slot| (self.deadline(slot) - start) / self.entries[slot].remaining_at(self.now);
        leases.sort_by(|a, b| slack(a.slot).total_cmp(&slack(b.slot)));
        let looser =
            leases.split_off(leases.partition_point(|lease| slack(lease.slot) <= slack(newcomer)));

        let mut disturbed = BTreeSet::new();
        let mut disturbed_until = start;
        for slot in leases.iter().map(|lease| lease.slot).chain([newcomer]) {
            let booking = self.book_again(slot, start)?;
            disturbed.extend(booking.hosts.iter());
            disturbed_until = disturbed_until.max(booking.to);
        }
        spread(&mut disturbed, &looser);
        let (mut moved, untouched): (Vec<_>, Vec<_>) = looser
            .into_iter()
            .partition(|lease| lease.hosts().any(|host| disturbed.contains(host)));
        moved.extend(
            untouched
                .into_iter()
                .filter(|lease| !self.put_back(lease.slot, &lease.bookings)),
        );

        let mut rest = moved.as_slice();
        while rest
            .iter()
            .any(|lease| lease.bookings[0].from <= disturbed_until)
        {
            disturbed_until = disturbed_until.max(self.book_again(rest[0].slot, start)?.to);
            rest = &rest[1..];
        }
        let stranded: Vec<_> = rest
            .iter()
            .filter(|lease| !self.put_back(lease.slot, &lease.bookings))
            .collect();
        stranded
            .into_iter()
            .try_for_each(|lease| self.book_again(lease.slot, start).map(drop))
    }

    fn book_again(&mut self, slot: Slot, first: Time) -> Option<&Booking> {
        self.book_between(slot, first, self.deadline(slot))?;
        self.entries[slot].bookings.last()
    }

    /// Moves Haizea's deadline leases into the `unused` time that so many VMs gave up by ending
    /// early, the tightest first.
    pub(super) fn fill_unused_time(&mut self, vms: usize, unused: Span) {
        let until = self.now + unused;
        let fits = |&slot: &Slot| {
            let entry = &self.entries[slot];
            let (lease, booking) = (entry.lease(), &entry.bookings[0]);
            let whole = entry.bookings.len() == 1 && entry.parked.is_none();
            let delayed = booking.from > self.now && booking.from != lease.not_before();
            let small = entry.shape.count <= vms
                && lease.duration <= unused.min(until - lease.not_before());
            lease.kind() == LeaseKind::Deadline
                && self.is_movable_deadline(entry)
                && whole
                && delayed
                && small
        };
        let mut candidates: Vec<_> = self.delayed.values().copied().filter(fits).collect();
        let slack =
            |slot: Slot| (self.deadline(slot) - self.now) / self.entries[slot].lease().duration;
        candidates.sort_by(|&a, &b| slack(a).total_cmp(&slack(b)));
        let mut left = unused * vms as i64;
        for slot in candidates {
            let entry = &self.entries[slot];
            let size = entry.lease().duration * entry.shape.count as i64;
            let deadline = self.deadline(slot).min(until + entry.shape.shutdown);
            if size <= left && self.move_last_booking(slot, deadline) {
                left -= size;
            }
        }
        self.commit();
    }

    /// Moves the paper's deadline leases forward, the most urgent first, now that room has come free.
    pub(super) fn advance_queued_deadlines(&mut self) {
        let mut slots: Vec<_> = self.delayed.values().copied().collect();
        slots.retain(|&slot| self.entries[slot].kind() == LeaseKind::BestEffortDeadline);
        slots.sort_by_key(|&slot| self.deadline(slot));
        for slot in slots {
            let entry = &self.entries[slot];
            if let Some(last) = entry.bookings.last()
                && last.begin > self.now
                && self.is_movable_deadline(entry)
            {
                self.move_last_booking(slot, last.end - Span::from_micros(1));
            }
        }
        self.commit();
    }

    /// Books the lease's last piece as soon as possible, if it then ends by `end`.
    fn move_last_booking(&mut self, slot: Slot, end: Time) -> bool {
        let last = self.entries[slot].bookings.len() - 1;
        let moved = self.attempt(|calendar| {
            calendar.lift(slot, last);
            calendar.book_between(slot, calendar.now, end)
        });
        moved.is_some()
    }
}

/// Adds to `disturbed` all the hosts of each lease that has one there, until nothing changes.
fn spread(disturbed: &mut BTreeSet<HostId>, leases: &[Lifted]) {
    loop {
        let before = disturbed.len();
        for lease in leases {
            if lease.hosts().any(|host| disturbed.contains(host)) {
                disturbed.extend(lease.hosts());
            }
        }
        if disturbed.len() == before {
            return;
        }
    }
}
