//! The ends of the bookings, which are where others may begin.

use std::collections::BTreeMap;

use cloud_types::{Span, Time};
use itertools::Itertools;

use super::Slot;
use super::booking::Booking;

const INSTANT: Span = Span::from_micros(1);

#[derive(Debug, Default)]
pub(super) struct Ends {
    /// By time and the booking's serial number.
    ends: BTreeMap<(Time, u64), End>,
    /// No booking has ended in a longer suspension.
    longest_suspension: Span,
}

#[derive(Clone, Copy, Debug)]
struct End {
    slot: Slot,
    /// Searches that begin before this time try it in its turn.
    seen_until: Time,
}

impl Ends {
    pub(super) fn insert(&mut self, slot: Slot, booking: &Booking) {
        let (to, end) = (booking.to, booking.end);
        let seen_until = if booking.suspends { to } else { end };
        self.longest_suspension = self.longest_suspension.max(end - seen_until);
        (self.ends).insert((end, booking.serial), End { slot, seen_until });
    }

    pub(super) fn remove(&mut self, booking: &Booking) {
        self.ends.remove(&(booking.end, booking.serial));
    }

    /// The lease of each booking that ends after `time`.
    pub(super) fn slots_after(&self, time: Time) -> impl Iterator<Item = Slot> {
        let later = self.ends.range((time + INSTANT, 0)..);
        later.map(|(_, end)| end.slot)
    }

    /// Each end in `from..=to`, with the time until which searches see it.
    pub(super) fn within(&self, from: Time, to: Time) -> impl Iterator<Item = (Time, Time)> {
        let later = self.ends.range((from, 0)..);
        let later = later.map(|(&(time, _), end)| (time, end.seen_until));
        later.take_while(move |&(time, _)| time <= to)
    }

    /// The times after `first` and by `latest` that a search from `first` tries in their turn.
    pub(super) fn seen(&self, first: Time, latest: Time) -> impl Iterator<Item = Time> {
        let ends = self.within(first + INSTANT, latest);
        let seen = ends.filter(move |&(_, seen_until)| seen_until > first);
        seen.map(|(time, _)| time).dedup()
    }

    /// The others: the ends of the suspensions that have begun by `first`.
    pub(super) fn overlooked(&self, first: Time, latest: Time) -> impl Iterator<Item = Time> {
        let ends = self.within(first + INSTANT, latest.min(first + self.longest_suspension));
        let unseen = ends.filter(move |&(_, seen_until)| seen_until <= first);
        unseen.map(|(time, _)| time).dedup()
    }
}
