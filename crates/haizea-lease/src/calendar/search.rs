//! Looking for the first window that a lease can use.

use std::borrow::Cow;
use std::ops::Bound;

use cloud_types::{HostId, Span, Time};
use itertools::Itertools;

use super::Calendar;
use super::booking::Booking;
use super::entry::Entry;
use super::mapping::{Mapping, Window};
use crate::limits::HORIZON;
use crate::{Migration, Rules};

/// A search for room for the rest of a lease's work. It changes nothing.
pub(super) struct WindowSearch<'a> {
    calendar: &'a Calendar,
    entry: &'a Entry,
    lanes: Cow<'a, [HostId]>,
    work: Span,
    /// The work, with the resumption before it and the shutdown after it.
    length: Span,
    /// The shortest window worth taking, if one that ends in a suspension will do.
    threshold: Option<Span>,
}

impl<'a> WindowSearch<'a> {
    pub(super) fn new(calendar: &'a Calendar, entry: &'a Entry) -> Self {
        let (shape, work) = (&entry.shape, entry.unbooked());
        let previous = entry.resumes_from();
        let lanes = match previous {
            Some(hosts) if calendar.settings.migration == Migration::No => {
                hosts.iter().copied().sorted_unstable().dedup().collect()
            }
            _ => Cow::Borrowed(
                calendar
                    .table
                    .lanes_for(shape.class, entry.lease().node_type),
            ),
        };
        let length =
            work + shape.shutdown + previous.map_or(Span::ZERO, |_| shape.resume_allowance);
        Self {
            calendar,
            entry,
            lanes,
            work,
            length,
            threshold: None,
        }
    }

    /// Accepts a window that ends in a suspension, if the lease can be suspended.
    pub(super) fn or_part(self, resuming: bool) -> Self {
        let shape = &self.entry.shape;
        let threshold = shape.threshold(&self.calendar.settings, resuming);
        Self {
            threshold: shape.suspendable.then_some(threshold),
            ..self
        }
    }

    pub(super) fn window(&self, start: Time) -> Window {
        Window {
            start,
            end: start + self.length,
            loose: self.threshold.is_some(),
        }
    }

    /// A booking that begins at `start`.
    pub(super) fn at(&self, start: Time) -> Option<Booking> {
        self.on(&self.lanes, start)
    }

    /// A booking that begins at `start`, on those of `lanes` that the lease may use.
    pub(super) fn among(&self, lanes: &[HostId], start: Time) -> Option<Booking> {
        let allowed = lanes
            .iter()
            .filter(|lane| self.lanes.binary_search(lane).is_ok());
        self.on(&allowed.copied().collect_vec(), start)
    }

    fn on(&self, lanes: &[HostId], start: Time) -> Option<Booking> {
        let window = self.window(start);
        if window.end > HORIZON {
            return None;
        }
        let mapping = self.calendar.map(self.entry, lanes, window);
        let mapping = mapping.or_else(|| self.known_placement(lanes, window))?;
        if mapping.end < window.end {
            let worthwhile = self.threshold?..=self.length - self.entry.shape.shutdown;
            if !worthwhile.contains(&(mapping.end - start)) {
                return None;
            }
        }
        self.calendar.lay_out(self.entry, mapping, self.work)
    }

    /// The greedy mapping never goes back to a host, so it can fail to place VMs of several sizes
    /// even on an idle site. Without this they would wait for ever.
    fn known_placement(&self, lanes: &[HostId], window: Window) -> Option<Mapping> {
        let (calendar, entry) = (self.calendar, self.entry);
        let fallback = entry.shape.fallback.as_ref()?;
        let idle = calendar
            .ends
            .last_key_value()
            .is_none_or(|(&(end, _), _)| end <= window.start);
        let wanted =
            calendar.settings.rules == Rules::Improved || idle && entry.kind().is_best_effort();
        let hosts = entry.resumes_from().unwrap_or(fallback);
        let allowed = hosts.iter().all(|host| lanes.binary_search(host).is_ok());
        (wanted && allowed).then(|| calendar.map_onto(entry, hosts, window))?
    }

    /// The first booking that begins where another ends, after `first` and by `latest`.
    pub(super) fn after(&self, first: Time, latest: Time) -> Option<Booking> {
        let later = (Bound::Excluded((first, u64::MAX)), Bound::Unbounded);
        let ends = self
            .calendar
            .ends
            .range(later)
            .take_while(|((end, _), _)| *end <= latest);
        // Haizea overlooks the end of a suspension that has begun by `first`. It is a last resort.
        let seen = |wanted: bool| {
            let ends = ends
                .clone()
                .filter(move |(_, end)| (end.seen_until > first) == wanted);
            ends.map(|(&(end, _), _)| end).dedup()
        };
        self.first_of(seen(true))
            .or_else(|| self.first_of(seen(false)))
    }

    fn first_of(&self, starts: impl Iterator<Item = Time>) -> Option<Booking> {
        let (table, need) = (&self.calendar.table, &self.entry.shape.total);
        let mut blocked_at = None;
        for start in starts {
            // A start before an obstacle that an earlier start ran into would run into it too.
            if self.threshold.is_none() {
                if blocked_at.is_some_and(|obstacle| start <= obstacle) {
                    continue;
                }
                blocked_at = table.surely_blocked(need, start, start + self.length);
                if blocked_at.is_some() {
                    continue;
                }
            }
            if let Some(booking) = self.at(start) {
                return Some(Booking {
                    ahead: true,
                    ..booking
                });
            }
        }
        None
    }

    /// The first booking from `first` on, if it completes the work by `deadline`.
    pub(super) fn between(&self, first: Time, deadline: Time) -> Option<Booking> {
        let latest = deadline - self.work;
        let booking =
            (first <= latest).then(|| self.at(first).or_else(|| self.after(first, latest)))?;
        booking.filter(|booking| booking.end <= deadline && !booking.suspends)
    }
}
