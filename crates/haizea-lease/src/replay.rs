//! Driving a calendar over a workload.

use std::collections::VecDeque;
use std::convert::Infallible;

use cloud_types::{Span, Time};
use sim_core::Simulate;

use crate::limits::check_time;
use crate::{Calendar, Change, Error, Event, Lease, LeaseKind, Record, Start};

/// A lease, and when it is asked for.
#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    /// When it arrives.
    pub arrival: Time,
    /// What it asks for.
    pub lease: Lease,
}

impl Request {
    /// The request on a clock whose zero is `from`, if it arrives from then on and before `to`.
    pub fn within(mut self, from: Time, to: Option<Time>) -> Option<Self> {
        if self.arrival < from || to.is_some_and(|to| self.arrival >= to) {
            return None;
        }
        let moved = |time: Time| Time::ZERO + (time - from).max(Span::ZERO);
        self.arrival = moved(self.arrival);
        self.lease.deadline = self.lease.deadline.map(moved);
        if let Start::At(start) = self.lease.start {
            self.lease.start = Start::At(moved(start));
            // No time is negative, but a reservation that came too late must still do so.
            if start < from && self.lease.kind() == LeaseKind::Reservation {
                self.arrival = self.arrival.max(Time::ZERO + Span::from_micros(1));
            }
        }
        Some(self)
    }
}

/// When a [`Replay`] stops: Haizea's `stop-when`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum StopWhen {
    /// When nothing is left to happen.
    #[default]
    AllDone,
    /// When the last best-effort lease has arrived.
    BestEffortSubmitted,
    /// When the last best-effort lease has ended.
    BestEffortDone,
    /// At the first instant from this time on at which something happens.
    At(Time),
}

/// A calendar and the requests still to come. It can be stepped, and stepping changes nothing.
#[derive(Debug)]
pub struct Replay {
    calendar: Calendar,
    /// By arrival, then by id.
    requests: VecDeque<Request>,
    stop: StopWhen,
    stopped: bool,
    best_effort_to_come: usize,
    best_effort_ended: usize,
    best_effort: usize,
    /// How many requests there were at the start, and how many leases have ended.
    total: usize,
    ended: usize,
}

impl Replay {
    /// A replay of `requests`, which may be in any order. Those that arrive together go by id.
    ///
    /// # Errors
    /// If a lease is invalid, shares its id with another, or arrives before the calendar's time.
    pub fn new(
        mut calendar: Calendar,
        requests: impl IntoIterator<Item = Request>,
    ) -> Result<Self, Error> {
        let mut requests: Vec<_> = requests.into_iter().collect();
        calendar.check_new(requests.iter().map(|request| &request.lease))?;
        for Request { arrival, lease } in &requests {
            check_time("the arrival", *arrival).map_err(|cause| Error::lease(lease.id, cause))?;
            if *arrival < calendar.now() {
                return Err(Error::TimeReversed {
                    now: calendar.now(),
                    to: *arrival,
                });
            }
        }
        requests.sort_by_key(|request| (request.arrival, request.lease.id));
        calendar.reserve(requests.len());
        let best_effort = requests
            .iter()
            .filter(|request| is_best_effort(&request.lease))
            .count();
        Ok(Self {
            calendar,
            total: requests.len(),
            ended: 0,
            requests: requests.into(),
            stop: StopWhen::AllDone,
            stopped: false,
            best_effort_to_come: best_effort,
            best_effort_ended: 0,
            best_effort,
        })
    }

    /// Sets when to stop.
    pub fn with_stop(self, stop: StopWhen) -> Self {
        Self { stop, ..self }
    }

    /// The calendar as it stands.
    pub fn calendar(&self) -> &Calendar {
        &self.calendar
    }

    /// The time on the calendar's clock.
    pub fn now(&self) -> Time {
        self.calendar.now()
    }

    /// The time of the next step, unless the replay is over.
    pub fn next_time(&self) -> Option<Time> {
        let arrival = self.requests.front().map(|request| request.arrival);
        arrival
            .into_iter()
            .chain(self.calendar.next_change())
            .min()
            .filter(|_| !self.stopped)
    }

    /// Carries out the next instant and returns its events, unless the replay is over.
    pub fn step(&mut self) -> Option<Vec<Event>> {
        self.next_instant()?;
        Some(self.calendar.events())
    }

    /// The same without the events. Returns the instant.
    fn step_quietly(&mut self) -> Option<Time> {
        let time = self.next_instant()?;
        self.calendar.events.clear();
        Some(time)
    }

    fn next_instant(&mut self) -> Option<Time> {
        let time = self.next_time()?;
        let arriving = (self.requests.iter()).take_while(|request| request.arrival == time);
        let best_effort = arriving
            .clone()
            .filter(|request| is_best_effort(&request.lease));
        self.best_effort_to_come -= best_effort.count();
        let arriving = self.requests.drain(..arriving.count());
        (self.calendar).receive(time, arriving.map(|request| request.lease));
        let events = &self.calendar.events;
        let ended = events
            .iter()
            .filter(|event| matches!(event.change, Change::Ended(_)));
        self.ended += ended.clone().count();
        self.stopped = match self.stop {
            StopWhen::AllDone => false,
            StopWhen::BestEffortSubmitted => self.best_effort_to_come == 0,
            StopWhen::BestEffortDone => {
                let records = ended.filter_map(|event| self.calendar.record(event.lease));
                self.best_effort_ended += records
                    .filter(|record| is_best_effort(&record.lease))
                    .count();
                self.best_effort_ended >= self.best_effort
            }
            StopWhen::At(stop) => time >= stop,
        };
        Some(time)
    }

    /// Carries out every instant up to and including `time`.
    pub fn run_until(&mut self, time: Time) {
        while self.next_time().is_some_and(|next| next <= time) {
            self.step_quietly();
        }
    }

    /// Runs to the end, and returns the record of every lease that arrived, by id.
    pub fn finish(mut self) -> Vec<Record> {
        self.run_until(Time::MAX);
        self.calendar.into_records()
    }

    /// As [`finish`](Self::finish), with the calendar's [prices](Calendar::prices) too.
    pub fn finish_with_prices(mut self) -> (Vec<Record>, Vec<crate::Price>) {
        self.run_until(Time::MAX);
        let prices = self.calendar().prices().to_vec();
        (self.finish(), prices)
    }
}

/// In its progress, a lease counts half when it arrives and half when it ends.
impl Simulate for Replay {
    type Time = Time;
    type Output = Vec<Record>;
    type Error = Infallible;

    fn now(&self) -> Time {
        self.now()
    }

    fn next_time(&self) -> Option<Time> {
        self.next_time()
    }

    fn step(&mut self) -> Result<Option<Time>, Infallible> {
        Ok(self.step_quietly())
    }

    fn progress(&self) -> Option<f64> {
        if self.next_time().is_none() {
            return Some(1.0);
        }
        let halves = self.total - self.requests.len() + self.ended;
        Some((halves as f64 / (2 * self.total).max(1) as f64).min(1.0))
    }

    fn finish(self) -> Result<Vec<Record>, Infallible> {
        Ok(self.finish())
    }
}

fn is_best_effort(lease: &Lease) -> bool {
    lease.kind() == LeaseKind::BestEffort
}
