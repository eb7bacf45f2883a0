//! The `physical` rules: a data centre and its controller on one clock.

mod episode;
mod outage_list;
mod waiting;

use std::convert::Infallible;

use cloud_types::{HostId, Span, Time, require};
use sim_core::{Simulate, Threads};

pub use self::episode::Episode;
use self::outage_list::OutageList;
use self::waiting::Waiting;
use crate::{
    Controller, Datacenter, Error, Event, EventKind, Fleet, Request, RequestId, Results, Settings,
    TaskId,
};

/// A run of a data centre under one [`Controller`].
///
/// [Submit](Self::submit) requests, then call [`finish`](Self::finish). Or drive it from outside
/// with [`step`](Self::step) or [`run_until`](Self::run_until), and in between submit, cancel,
/// read [`take_events`](Self::take_events) or act on [`datacenter_mut`](Self::datacenter_mut).
/// Where a run pauses changes nothing in its results.
#[derive(Debug)]
pub struct Simulation<C = Box<dyn Controller>> {
    datacenter: Datacenter,
    controller: C,
    outages: OutageList,
    waiting: Waiting,
    /// The next tick, and the time between ticks.
    ticks: Option<(Time, Span)>,
    events: Vec<Event>,
}

impl<C: Controller> Simulation<C> {
    /// An empty data centre at time 0, whose hosts never fail.
    ///
    /// # Errors
    ///
    /// If a setting, or the controller's tick interval, is out of range.
    pub fn new(fleet: Fleet, settings: Settings, controller: C) -> Result<Self, Error> {
        Self::with_outages(fleet, settings, controller, [])
    }

    /// As [`new`](Self::new), with hosts that fail. Each outage is a host, the time that it goes
    /// down and the time that it is back.
    ///
    /// They may come in any order, and those that overlap or touch on one host count as one. An
    /// outage of no length still kills what runs there.
    ///
    /// # Errors
    ///
    /// Also if an outage names no host of the fleet, starts before 0 or ends before it starts.
    pub fn with_outages(
        fleet: Fleet,
        settings: Settings,
        controller: C,
        outages: impl IntoIterator<Item = (HostId, Time, Time)>,
    ) -> Result<Self, Error> {
        settings.validate()?;
        if let Some(constraints) = &settings.constraints {
            constraints.validate(fleet.host_count())?;
        }
        let interval = controller.tick_interval();
        if let Some(span) = interval {
            require(span > Span::ZERO, "the tick interval", span, "above 0")?;
        }
        Ok(Self {
            outages: OutageList::new(outages.into_iter().collect(), fleet.host_count())?,
            datacenter: Datacenter::new(fleet, settings, controller.power_mode()),
            controller,
            waiting: Waiting::default(),
            ticks: interval.map(|interval| (Time::ZERO + interval, interval)),
            events: Vec::new(),
        })
    }

    /// Shares each tick's work on a large fleet among `threads`, which changes no result. The
    /// controller is still called on the caller's thread alone.
    pub fn with_threads(mut self, threads: Threads) -> Self {
        self.datacenter.threads = threads;
        self
    }

    /// Adds a request, which arrives now or later. One that arrives now is placed in the next step.
    ///
    /// # Errors
    ///
    /// If it arrives in the past, or could not fit even an empty fleet. Nothing is then added.
    pub fn submit(&mut self, request: Request) -> Result<RequestId, Error> {
        self.datacenter.submit(request)
    }

    /// Ends every task of a request that has not ended, at once.
    pub fn cancel(&mut self, request: RequestId) {
        for task in self.datacenter.tasks_of(request) {
            self.cancel_task(task);
        }
    }

    /// Ends one task at once, unless it has ended.
    pub fn cancel_task(&mut self, task: TaskId) {
        self.datacenter.cancel(task);
    }

    /// The time on the clock.
    pub fn now(&self) -> Time {
        self.datacenter.now()
    }

    /// When the next [`step`](Self::step) happens, which may be now. `None` if nothing ever will;
    /// with a controller that ticks, something always does.
    pub fn next_event_time(&self) -> Option<Time> {
        let tick = self.ticks.map(|(next, _)| next);
        let times = [
            self.datacenter.next_change(),
            self.outages.next_time(),
            tick,
        ];
        let next = times.into_iter().flatten().min()?;
        (next < Time::MAX).then_some(next.max(self.now()))
    }

    /// [`next_event_time`](Self::next_event_time), under the name that every simulator has for it.
    pub fn next_time(&self) -> Option<Time> {
        self.next_event_time()
    }

    /// Moves to the next instant at which something happens, deals with it and returns its time.
    ///
    /// What the controller does there may take another step at the same time.
    pub fn step(&mut self) -> Option<Time> {
        let now = self.next_event_time()?;
        let ticks = self.open_step(now);
        if ticks {
            self.controller.tick(&mut self.datacenter);
        }
        self.close_step(ticks);
        Some(now)
    }

    /// The part of a step that comes before its tick. Returns whether it has one.
    fn open_step(&mut self, now: Time) -> bool {
        self.datacenter.advance(now);
        self.datacenter.in_step = true;
        self.datacenter.catch_up();
        self.datacenter.fail(&self.outages.take_failures(now));
        for host in self.outages.take_repairs(now) {
            self.datacenter.repair(host);
        }
        self.tell_controller();
        self.waiting
            .offer(&mut self.datacenter, &mut self.controller);
        let due = self.ticks.as_mut().filter(|(next, _)| *next <= now);
        due.map(|(next, interval)| *next += *interval).is_some()
    }

    fn close_step(&mut self, has_ticked: bool) {
        if has_ticked {
            self.datacenter.pending.room_freed = true;
            self.waiting
                .offer(&mut self.datacenter, &mut self.controller);
        }
        self.tell_controller();
        self.datacenter.sleep_idle_hosts();
        self.datacenter.in_step = false;
    }

    /// Deals with everything up to and including `time`, and leaves the clock there.
    pub fn run_until(&mut self, time: Time) {
        while self.next_event_time().is_some_and(|next| next <= time) {
            self.step();
        }
        if time > self.now() {
            self.datacenter.advance(time);
        }
    }

    /// Deals with everything before `time`, and leaves the clock there with what is due then
    /// still to come. This is how to cover a whole day and none of the next.
    pub fn run_before(&mut self, time: Time) {
        self.run_until(time - Span::from_micros(1));
        if time > self.now() {
            self.datacenter.advance(time);
        }
    }

    /// Runs until every task has ended, or until `limit` if that is sooner.
    ///
    /// To cover a fixed time, call [`run_until`](Self::run_until) and [`results`](Self::results).
    pub fn finish(mut self, limit: Time) -> Results {
        while self.datacenter.has_work() && self.next_event_time().is_some_and(|next| next <= limit)
        {
            self.step();
        }
        let has_work = self.datacenter.has_work();
        self.run_until(if has_work { limit } else { self.now() });
        self.results()
    }

    /// Everything measured from the end of the warm-up to now.
    pub fn results(&self) -> Results {
        self.datacenter.results()
    }

    /// What has happened since the last call, oldest first.
    pub fn take_events(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.events)
    }

    /// The requests that lack a host for some VM, in the order in which they will be offered.
    pub fn waiting(&self) -> impl Iterator<Item = RequestId> {
        (self.waiting.requests()).filter(|&request| !self.datacenter.unplaced(request).is_empty())
    }

    /// The data centre as it is now.
    pub fn datacenter(&self) -> &Datacenter {
        &self.datacenter
    }

    /// The data centre, for placing and migrating VMs from outside, as a learning agent does.
    pub fn datacenter_mut(&mut self) -> &mut Datacenter {
        &mut self.datacenter
    }

    /// The controller.
    pub fn controller(&self) -> &C {
        &self.controller
    }

    /// The controller, for changing it between steps.
    pub fn controller_mut(&mut self) -> &mut C {
        &mut self.controller
    }

    pub(crate) fn discard_events(&mut self) {
        self.events.clear();
    }

    fn tell_controller(&mut self) {
        let (datacenter, controller) = (&mut self.datacenter, &mut self.controller);
        while !datacenter.pending.events.is_empty() {
            for event in std::mem::take(&mut datacenter.pending.events) {
                self.events.push(event);
                match event.kind {
                    EventKind::Finished(task) | EventKind::Cancelled(task) => {
                        controller.task_ended(datacenter, task);
                    }
                    EventKind::HostFailed(host) => controller.host_failed(datacenter, host),
                    EventKind::HostRepaired(host) => controller.host_repaired(datacenter, host),
                    _ => {}
                }
            }
        }
    }
}

/// A simulation has no end of its own: under a controller that ticks there is always a next step.
/// So [`Simulate::finish`] runs no further, and covers the time up to the clock. For a run that
/// ends, use a [`Replay`](crate::Replay).
impl<C: Controller> Simulate for Simulation<C> {
    type Time = Time;
    type Output = Results;
    type Error = Infallible;

    fn now(&self) -> Time {
        self.now()
    }

    fn next_time(&self) -> Option<Time> {
        self.next_time()
    }

    fn step(&mut self) -> Result<Option<Time>, Infallible> {
        Ok(self.step())
    }

    fn run_until(&mut self, time: Time) -> Result<(), Infallible> {
        self.run_until(time);
        Ok(())
    }

    fn finish(self) -> Result<Results, Infallible> {
        Ok(self.results())
    }
}
