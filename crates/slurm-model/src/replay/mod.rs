//! A workload run through the scheduler, on Slurm's timers.

mod costs;
mod dependencies;
mod episode;
mod event;
mod history;
mod life;
mod machines;
mod timers;
mod workload;

use std::collections::{BTreeMap, VecDeque};
use std::convert::Infallible;
use std::fmt;
use std::sync::Arc;

use cloud_types::Time;
use job_sched::QueueOrder;
use sim_core::Simulate;

use crate::{Error, Job, Never, Record, Schedule, Scheduler, Scheduling, Site};
use event::{Event, Events};
use timers::{Cause, Timers};

pub use episode::Episode;

/// A step takes at most this many arrivals, and leaves the rest of its instant to the next.
const ARRIVALS_A_STEP: usize = 1_000;

type Deferral = Box<dyn FnMut(usize, &Job, Time) -> Time + Send>;

/// The passes that are due at one instant.
#[derive(Clone, Copy, Debug)]
struct Passes {
    /// Whether the main loop's is over the whole queue, if it has one.
    main: Option<bool>,
    backfill: bool,
}

/// Runs jobs on a site. Step it or finish it through [`Simulate`].
///
/// Slurm's timers have no fixed phase, and its messages take a second or so. The seed sets both, and
/// on a busy site two seeds differ as two runs of Slurm do.
pub struct Replay {
    scheduler: Scheduler,
    settings: Scheduling,
    jobs: Arc<[Job]>,
    /// The jobs still to be submitted, the next last.
    arrivals: Vec<u32>,
    stages: Vec<life::Stage>,
    unfinished: usize,
    dependencies: dependencies::Dependencies,
    throttles: BTreeMap<u64, life::Throttle>,
    /// By user, the jobs that a limit on submitted jobs has turned away.
    turned_away: BTreeMap<Arc<str>, VecDeque<usize>>,
    machines: machines::Machines,
    events: Events,
    timers: Timers,
    deferral: Option<Deferral>,
    history: history::History,
    now: Time,
    schedule: Schedule,
}

impl Replay {
    /// Prepares a run. The jobs may be in any order.
    ///
    /// # Errors
    ///
    /// If the site is at fault, as for [`Scheduler::new`]; if a job depends on one that is not there,
    /// or runs for less than nothing or over 10 years; or if the jobs span over 100 years.
    pub fn new(site: &Site, jobs: impl Into<Arc<[Job]>>, seed: u64) -> Result<Self, Error> {
        let jobs: Arc<[Job]> = jobs.into();
        let mut scheduler = Scheduler::new(site)?;
        let arrivals = workload::arrivals(&jobs)?;
        jobs.iter().for_each(|job| scheduler.expect(&job.request));
        let now = (arrivals.last()).map_or(Time::ZERO, |&first| jobs[first as usize].submit);
        let mut events = Events::until(now + workload::LONGEST * 2);
        let machines = machines::Machines::new(site, &scheduler, &mut events, now)?;
        for reservation in &site.reservations {
            events.push(reservation.start.max(now), Event::Change);
            events.push(reservation.end.max(now), Event::Change);
        }
        let unknown = Record {
            eligible: None,
            run: Err(Never::Dependency),
            waits: Vec::new(),
        };
        Ok(Self {
            settings: site.scheduling.clone(),
            stages: vec![life::Stage::Unsubmitted; jobs.len()],
            unfinished: jobs.len(),
            dependencies: dependencies::Dependencies::new(&jobs),
            throttles: BTreeMap::new(),
            turned_away: BTreeMap::new(),
            timers: Timers::new(site, seed),
            deferral: None,
            history: history::History::default(),
            schedule: Schedule {
                jobs: vec![unknown; jobs.len()],
                ..Schedule::default()
            },
            scheduler,
            jobs,
            arrivals,
            machines,
            events,
            now,
        })
    }

    /// Puts `order` in the place of the priority, as [`Scheduler::with_order`] does.
    #[must_use]
    pub fn with_order(mut self, order: impl QueueOrder + 'static) -> Self {
        self.scheduler = self.scheduler.with_order(order);
        self
    }

    /// Lets the caller put jobs off, to cleaner power for instance. When a job becomes eligible,
    /// `until` is given its position, the job and the time, and answers when it is to join the queue.
    /// The delay, of at most a year, counts as waiting.
    #[must_use]
    pub fn with_deferral(
        mut self,
        until: impl FnMut(usize, &Job, Time) -> Time + Send + 'static,
    ) -> Self {
        self.deferral = Some(Box::new(until));
        self
    }

    /// The scheduler as it stands.
    pub fn scheduler(&self) -> &Scheduler {
        &self.scheduler
    }

    fn next_arrival(&self) -> Option<Time> {
        Some(self.jobs[*self.arrivals.last()? as usize].submit)
    }

    fn handle(&mut self, event: Event) {
        match event {
            Event::End(job) => self.end(job),
            Event::OutageEnd(node, kills) => self.change_service(node, kills, -1),
            Event::OutageStart(node, kills) => self.change_service(node, kills, 1),
            Event::Power(node) => self.step_power(node),
            Event::Doomed(job) => self.give_up(job, Never::Dependency),
            Event::Ready(job) => self.pass_throttle(job),
            Event::Enqueue(job) => self.enqueue(job),
            Event::Begun(job) => self.begun(job),
            Event::Cancel(job) => self.give_up(job, Never::Cancelled),
            Event::Change => self.note(Cause::Other),
        }
    }

    /// Tells the timers that a pass might now start something.
    fn note(&mut self, cause: Cause) {
        if self.scheduler.queue().len() > 0 {
            self.timers.note(cause, self.now);
        }
    }

    /// Recomputes priorities at the last time due, unless that is done.
    fn update_priorities(&mut self) {
        let period = self.scheduler.priority_period();
        if let Some(due) = period.and_then(|period| self.timers.take_tick(period, self.now))
            && self.scheduler.update_priorities(due)
        {
            self.note(Cause::Other);
        }
    }

    /// Moves to the next instant, and does all that comes before its passes, unless that is more
    /// than so many `arrivals`.
    fn take_events(&mut self, mut arrivals: usize) -> Option<Time> {
        let now = self.next_time()?;
        self.now = now;
        self.update_priorities();
        loop {
            if let Some(event) = self.events.pop_at(now) {
                self.handle(event);
            } else if self.next_arrival() == Some(now) && arrivals > 0 {
                let job = self.arrivals.pop().unwrap_or_default();
                self.submit(job as usize);
                arrivals -= 1;
            } else {
                return Some(now);
            }
        }
    }

    /// `None` while a record is followed.
    fn take_passes(&mut self) -> Option<Passes> {
        let now = self.now;
        if self.timers.take_retry(now) {
            self.note(Cause::Other);
        }
        let (main, backfill) = (self.timers.take_main(now), self.timers.take_backfill(now));
        (!self.follow_history()).then_some(Passes { main, backfill })
    }

    fn make_passes(&mut self, Passes { main, backfill }: Passes) {
        let now = self.now;
        let mut has_started = false;
        if let Some(whole_queue) = main.filter(|_| self.scheduler.queue().len() > 0) {
            self.schedule.main_passes += 1;
            let (starts, saw_all) = self.scheduler.main_pass_to(now, whole_queue);
            if saw_all {
                self.timers.skip_timed_pass();
            }
            has_started |= !starts.is_empty();
            (starts.into_iter()).for_each(|start| self.launch(start, false));
        }
        if backfill && self.scheduler.queue().len() > 0 {
            self.schedule.backfill_passes += 1;
            let starts = self.scheduler.backfill_pass(now);
            has_started |= !starts.is_empty();
            (starts.into_iter()).for_each(|start| self.launch(start, true));
        }
        if has_started {
            self.note(Cause::Other);
        }
        self.timers.retry_by(self.scheduler.take_retry());
    }
}

impl Simulate for Replay {
    type Time = Time;
    type Output = Schedule;
    type Error = Infallible;

    fn now(&self) -> Time {
        self.now
    }

    fn next_time(&self) -> Option<Time> {
        let due = [
            self.next_arrival(),
            self.events.next_time(),
            self.timers.next_pass(),
        ];
        let next = due
            .into_iter()
            .flatten()
            .min()
            .filter(|_| self.unfinished > 0)?;
        // With no job about, usage only decays, and that can be caught up in one go.
        let is_idle = self.scheduler.is_empty();
        let period = self.scheduler.priority_period().filter(|_| !is_idle);
        let tick = period.map(|period| self.timers.next_tick(period, self.now));
        Some(tick.map_or(next, |tick| tick.min(next)))
    }

    fn step(&mut self) -> Result<Option<Time>, Infallible> {
        let Some(now) = self.take_events(ARRIVALS_A_STEP) else {
            return Ok(None);
        };
        if self.next_arrival() != Some(now)
            && let Some(passes) = self.take_passes()
        {
            self.make_passes(passes);
        }
        Ok(Some(now))
    }

    fn progress(&self) -> Option<f64> {
        Some(1.0 - self.unfinished as f64 / self.jobs.len().max(1) as f64)
    }

    fn finish(mut self) -> Result<Schedule, Infallible> {
        while self.step()?.is_some() {}
        self.give_up_the_rest();
        Ok(self.schedule)
    }
}

impl fmt::Debug for Replay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Replay")
            .field("now", &self.now)
            .field("unfinished", &self.unfinished)
            .field("scheduler", &self.scheduler)
            .finish_non_exhaustive()
    }
}
