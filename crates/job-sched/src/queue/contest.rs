//! Which of two waiting jobs comes first, and for how long that is sure to hold.

use cloud_types::{JobId, Span, Time};

use crate::Request;
use crate::entry::{Entry, Place};
use crate::order::Growth;

/// One priority must be this many times another for rounding to have no say. Nearer ones are
/// ranked by the order's own formula, each time that they are compared.
const MARGIN: f64 = 1.0 + 1e-6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Prefer {
    First,
    Last,
    /// By estimate, and then by arrival.
    Shortest,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Contestant {
    pub(super) entry: Entry,
    /// How fast its priority grows; zero once it has aged.
    rate: f64,
}

#[derive(Debug)]
pub(super) struct Judge {
    pub(super) growth: Growth,
    pub(super) now: Time,
}

impl Judge {
    pub(super) fn enter(&self, entry: Entry) -> Contestant {
        let rate = (self.growth_of(&entry)).map_or(0.0, |growth| (growth.rate)(&request(&entry)));
        Contestant { entry, rate }
    }

    pub(super) fn place(&self, entry: &Entry) -> Place {
        self.growth_of(entry).map_or(entry.place, |growth| {
            Place::ranked((growth.rank)(&request(entry), self.now), entry.place.serial)
        })
    }

    /// Whether `a` is preferred to `b`, and a time up to which the answer stays the same.
    #[inline(always)]
    pub(super) fn compare(&self, a: &Contestant, b: &Contestant, prefer: Prefer) -> (bool, Time) {
        if prefer == Prefer::Shortest {
            return (a.entry.length() < b.entry.length(), Time::MAX);
        }
        // A job that has aged is ahead of those that have not, for good.
        let (is_ahead, until) = if a.rate == 0.0 || b.rate == 0.0 {
            (a.entry.place < b.entry.place, Time::MAX)
        } else {
            self.race(a, b)
        };
        (is_ahead == (prefer == Prefer::First), until)
    }

    fn race(&self, a: &Contestant, b: &Contestant) -> (bool, Time) {
        if let Some(until) = self.leads_until(a, b) {
            (true, until)
        } else if let Some(until) = self.leads_until(b, a) {
            (false, until)
        } else if request(&a.entry) == request(&b.entry) {
            (a.entry.place.serial < b.entry.place.serial, Time::MAX)
        } else {
            (self.place(&a.entry) < self.place(&b.entry), self.now)
        }
    }

    /// The time up to which `a` is clearly ahead of `b`, if it is now.
    #[inline]
    fn leads_until(&self, a: &Contestant, b: &Contestant) -> Option<Time> {
        let wait = |job: &Contestant| (self.now - job.entry.submit).as_micros() as f64;
        // The microsecond is for a priority that starts just above zero.
        let lead = wait(a) * a.rate - (wait(b) + 1.0) * b.rate * MARGIN;
        let closing = b.rate * MARGIN - a.rate;
        (lead > 0.0 && wait(a) > 0.0).then(|| match closing > 0.0 {
            true => self.now + Span::from_micros((lead / closing) as i64),
            false => Time::MAX,
        })
    }

    fn growth_of(&self, entry: &Entry) -> Option<Growth> {
        (!entry.place.has_aged()).then_some(self.growth)
    }
}

/// All that a growing priority depends on.
fn request(entry: &Entry) -> Request {
    Request::new(JobId(0), entry.submit, entry.estimate).with_width(entry.width)
}
