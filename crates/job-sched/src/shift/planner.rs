//! Which job has processors booked when. It has no clock, and sees only estimates.

use std::collections::BTreeSet;
use std::ops::Range;

use cloud_types::{Job, Span, Time};
use rustc_hash::FxHashMap;

use super::Shifting;
use super::profile::Profile;
use super::timing::{Times, cheapest, earliest};

/// The most held jobs that are moved aside for one that has no room.
const MAX_DISPLACED: usize = 64;
/// The most held jobs that are offered the room of one that ends early.
const MAX_OFFERS: usize = 16;
/// A job resumes only where it has room for this long, or for all that is left of it.
const SHORTEST_GAP: Span = Span::from_mins(15);
/// The least time between two attempts to bring all held work forward.
const RESPITE: Span = Span::from_mins(15);

/// What is booked for a job and has not begun.
#[derive(Clone, Debug)]
struct Booking {
    position: usize,
    width: u32,
    /// How long it may yet have to run, and by when.
    length: Span,
    latest: Time,
    periods: Times,
    /// The signal's mean over those, if they were chosen by it.
    expected: Option<f64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Goal {
    Cheapest,
    Earliest,
}

#[derive(Debug)]
pub(crate) struct Planner {
    shifting: Shifting,
    processors: u32,
    /// What every running job and every booking takes, and what the bookings alone do.
    taken: Profile,
    booked: Profile,
    /// These two are looked up by position, and never iterated.
    running: FxHashMap<usize, (Range<Time>, u32)>,
    bookings: FxHashMap<usize, Booking>,
    /// When each booking next begins a period.
    due: BTreeSet<(Time, usize)>,
    brought_forward: Option<Time>,
}

impl Planner {
    /// Nothing is booked during the `stops` of the machine.
    pub(crate) fn new(shifting: Shifting, processors: u32, stops: &[Range<Time>]) -> Self {
        let mut taken = Profile::default();
        (stops.iter()).for_each(|times| taken.add(times, processors.into()));
        Self {
            shifting,
            processors,
            taken,
            booked: Profile::default(),
            running: FxHashMap::default(),
            bookings: FxHashMap::default(),
            due: BTreeSet::new(),
            brought_forward: None,
        }
    }

    /// When a period next begins.
    pub(crate) fn next_time(&self) -> Option<Time> {
        self.due.first().map(|due| due.0)
    }

    /// The processors that no job takes `now`.
    fn idle(&self, now: Time) -> u32 {
        (i64::from(self.processors) - self.taken.at(now)).max(0) as u32
    }

    /// The processors that no booking will ever need.
    pub(crate) fn spare(&self) -> u32 {
        self.processors - self.booked.peak() as u32
    }

    /// Books all the jobs that arrive `now`, or none of them. Those that cannot wait go first.
    pub(crate) fn book_all(&mut self, jobs: &[Job], arrivals: &[usize], now: Time) -> bool {
        let unbooked = |&position: &usize| Booking {
            position,
            width: jobs[position].width,
            length: jobs[position].estimate,
            latest: self.shifting.latest_end(position, &jobs[position]),
            periods: Times::new(),
            expected: None,
        };
        let mut wanted = Vec::from_iter(arrivals.iter().map(unbooked));
        wanted.sort_by_key(Booking::latest_start);
        self.book_each(&wanted, Goal::Cheapest, now) || self.make_way(wanted, now)
    }

    /// Takes out the next period that begins by `now`, and gives its job and its end.
    pub(crate) fn pop_due(&mut self, now: Time) -> Option<(usize, Time)> {
        let &(_, position) = self.due.first().filter(|due| due.0 <= now)?;
        let mut booking = self.cancel(position)?;
        let period = booking.periods.remove(0);
        if !booking.periods.is_empty() {
            booking.length -= period.end - period.start;
            self.insert(booking);
        }
        Some((position, period.end))
    }

    /// A job has started, and is expected to run during `times`.
    pub(crate) fn started(&mut self, position: usize, width: u32, times: Range<Time>) {
        self.taken.add(&times, width.into());
        self.running.insert(position, (times, width));
    }

    /// A job has paused or, if it `is_over`, ended.
    pub(crate) fn stopped(&mut self, position: usize, is_over: bool) {
        if let Some((times, width)) = self.running.remove(&position) {
            self.taken.add(&times, -i64::from(width));
        }
        if is_over {
            self.cancel(position);
        }
    }

    /// Moves all held work as early as it can go, since jobs are waiting.
    pub(crate) fn bring_forward(&mut self, now: Time) {
        if (self.brought_forward).is_some_and(|last| now < last + RESPITE) || self.due.is_empty() {
            return;
        }
        self.brought_forward = Some(now);
        for (_, position) in self.due.clone() {
            if let Some(old) = self.cancel(position) {
                let sooner = self.timed(&old, Goal::Earliest, now);
                self.insert(sooner.filter(|new| new.end() < old.end()).unwrap_or(old));
            }
        }
    }

    /// Offers the idle processors to held jobs that are booked for worse hours than this. Without
    /// that, the best hours would be filled with estimates and not with work.
    pub(crate) fn fill(&mut self, now: Time) {
        let idle = self.idle(now);
        let present = self.shifting.signal.at(self.shifting.on_signal(now));
        let would_gain = |position: &usize| {
            let booking = &self.bookings[position];
            booking.width <= idle
                && booking
                    .expected
                    .is_none_or(|mean| present < mean * (1.0 - 1e-9))
        };
        let held = self
            .due
            .iter()
            .map(|due| due.1)
            .take(MAX_OFFERS * MAX_OFFERS);
        for position in Vec::from_iter(held.filter(would_gain).take(MAX_OFFERS)) {
            if let Some(old) = self.cancel(position) {
                self.insert(self.timed(&old, Goal::Cheapest, now).unwrap_or(old));
            }
        }
    }

    /// Books those `wanted` among the held jobs that are due first, if all can then end in time.
    fn make_way(&mut self, mut wanted: Vec<Booking>, now: Time) -> bool {
        let until = wanted.iter().map(|booking| booking.latest).max();
        let in_the_way = self.due.iter().take_while(|due| Some(due.0) < until);
        let positions = Vec::from_iter(in_the_way.take(MAX_DISPLACED).map(|due| due.1));
        let displaced = Vec::from_iter(positions.into_iter().filter_map(|it| self.cancel(it)));
        wanted.extend_from_slice(&displaced);
        wanted.sort_by_key(|booking| (booking.latest_start(), booking.position));
        let is_done = (!displaced.is_empty() && self.book_each(&wanted, Goal::Cheapest, now))
            || self.book_each(&wanted, Goal::Earliest, now);
        if !is_done {
            displaced.into_iter().for_each(|old| self.insert(old));
        }
        is_done
    }

    /// Books each in turn or, if one has no room, none.
    fn book_each(&mut self, wanted: &[Booking], goal: Goal, now: Time) -> bool {
        for (index, booking) in wanted.iter().enumerate() {
            let Some(booking) = self.timed(booking, goal, now) else {
                for earlier in &wanted[..index] {
                    self.cancel(earlier.position);
                }
                return false;
            };
            self.insert(booking);
        }
        true
    }

    /// The booking with the best periods that are free.
    fn timed(&self, booking: &Booking, goal: Goal, now: Time) -> Option<Booking> {
        let (shifting, length) = (&self.shifting, booking.length);
        let from = (self.running.get(&booking.position)).map_or(now, |(times, _)| times.end);
        let most = i64::from(self.processors - booking.width);
        let mut free = self.taken.free(&(from..booking.latest), most);
        free.retain(|times| times.end - times.start >= length.min(SHORTEST_GAP));
        let may_pause = shifting.may_pause(booking.position);
        let (mut periods, mut expected) = (earliest(length, &free, may_pause)?, None);
        if goal == Goal::Cheapest && from < booking.latest_start() {
            let on = |time| shifting.on_signal(time);
            let off = |time| shifting.off_signal(time);
            let forecast = shifting.signal.forecast(on(now), on(booking.latest));
            let free = Times::from_iter(free.iter().map(|it| on(it.start)..on(it.end)));
            if let Some(best) = cheapest(&forecast, length, &free, may_pause) {
                periods = Times::from_iter(best.iter().map(|it| off(it.start)..off(it.end)));
                let charges = best.into_iter().map(|times| forecast.per_kilowatt(times));
                expected = Some(charges.sum::<f64>() / length.as_hours_f64());
            }
        }
        Some(Booking {
            periods,
            expected,
            ..*booking
        })
    }

    fn insert(&mut self, booking: Booking) {
        self.take(&booking, booking.width.into());
        self.due
            .insert((booking.periods[0].start, booking.position));
        self.bookings.insert(booking.position, booking);
    }

    fn cancel(&mut self, position: usize) -> Option<Booking> {
        let booking = self.bookings.remove(&position)?;
        self.take(&booking, -i64::from(booking.width));
        self.due.remove(&(booking.periods[0].start, position));
        Some(booking)
    }

    fn take(&mut self, booking: &Booking, width: i64) {
        for times in &booking.periods {
            self.taken.add(times, width);
            self.booked.add(times, width);
        }
    }
}

impl Booking {
    fn latest_start(&self) -> Time {
        self.latest - self.length
    }

    fn end(&self) -> Option<Time> {
        self.periods.last().map(|period| period.end)
    }
}
