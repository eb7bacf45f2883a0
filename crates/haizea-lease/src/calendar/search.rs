//! Looking for the first window that a lease can use.

use std::borrow::Cow;

use cloud_types::{HostId, Span, Time};
use itertools::Itertools;

use super::Calendar;
use super::booking::Booking;
use super::entry::Entry;
use super::lanes::Lanes;
use super::mapping::{Mapping, Window};
use super::need::Need;
use crate::limits::HORIZON;
use crate::{Migration, Rules};

/// A search for room for the rest of a lease's work. It changes nothing.
pub(super) struct WindowSearch<'a> {
    pub calendar: &'a Calendar,
    entry: &'a Entry,
    lanes: Cow<'a, [Lanes]>,
    pub work: Span,
    /// The work, with the resumption before it and the shutdown after it.
    pub length: Span,
    /// The shortest window worth taking, if one that ends in a suspension will do.
    threshold: Option<Span>,
}

impl<'a> WindowSearch<'a> {
    pub(super) fn new(calendar: &'a Calendar, entry: &'a Entry) -> Self {
        let (shape, work) = (&entry.shape, entry.unbooked());
        let previous = entry.resumes_from();
        let lanes = match previous {
            Some(hosts) if calendar.settings.migration == Migration::No => {
                Lanes::joined(hosts.iter().copied().sorted_unstable().dedup()).into()
            }
            _ => Cow::Borrowed(
                calendar
                    .table
                    .lanes_for(entry.class, entry.lease().node_type),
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

    /// What it looks for, but for the length.
    pub(super) fn need(&self) -> Need {
        let (shape, settings) = (&self.entry.shape, &self.calendar.settings);
        // A resumption may take less than is allowed for it, and so leave room for all the work.
        let suspension = match self.entry.resumes_from() {
            Some(_) => Span::ZERO,
            None => shape.shortest_suspension(settings),
        };
        let to_run = suspension + Span::from_micros(1);
        Need {
            count: shape.count as u32,
            enough: self.threshold.map(|threshold| threshold.max(to_run)),
            lanes: self.lanes.to_vec(),
            exclusive: self.entry.lease().exclusive,
            vm: shape.least,
            total: shape.total,
        }
    }

    /// A booking that begins at `start`.
    pub(super) fn at(&self, start: Time) -> Option<Booking> {
        self.on(&self.lanes, start)
    }

    /// A booking that begins at `start`, on those of `lanes` that the lease may use.
    pub(super) fn among(&self, lanes: &[HostId], start: Time) -> Option<Booking> {
        let allowed = (lanes.iter().copied()).filter(|&lane| Lanes::any_has(&self.lanes, lane));
        self.on(&Lanes::joined(allowed), start)
    }

    fn on(&self, lanes: &[Lanes], start: Time) -> Option<Booking> {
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
    fn known_placement(&self, lanes: &[Lanes], window: Window) -> Option<Mapping> {
        let (calendar, entry) = (self.calendar, self.entry);
        let fallback = entry.shape.fallback.as_ref()?;
        let idle = calendar.ends.slots_after(window.start).next().is_none();
        let wanted =
            calendar.settings.rules == Rules::Improved || idle && entry.kind().is_best_effort();
        let hosts = entry.resumes_from().unwrap_or(fallback);
        let allowed = hosts.iter().all(|&host| Lanes::any_has(lanes, host));
        (wanted && allowed).then(|| calendar.map_onto(entry, hosts, window))?
    }

    /// The first booking that begins where another ends, after `first` and by `latest`.
    pub(super) fn after(&self, first: Time, latest: Time) -> Option<Booking> {
        let seen = self.first_of(self.calendar.ends.seen(first, latest));
        seen.or_else(|| self.overlooked(first, latest))
    }

    /// Haizea overlooks the end of a suspension that has begun by `first`. It is a last resort.
    pub(super) fn overlooked(&self, first: Time, latest: Time) -> Option<Booking> {
        self.first_of(self.calendar.ends.overlooked(first, latest))
    }

    /// A booking that begins at `start`, and counts against the limit on future bookings.
    pub(super) fn ahead_at(&self, start: Time) -> Option<Booking> {
        let ahead = true;
        self.at(start).map(|booking| Booking { ahead, ..booking })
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
            if let Some(booking) = self.ahead_at(start) {
                return Some(booking);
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
