//! Drives a scheduler over a list of jobs.

mod engine;
mod episode;
mod maintenance;
mod outlook;
mod owned;
mod stops;

use std::convert::Infallible;

use cloud_types::{Job, Span, Time};
use engine::Engine;
pub use episode::{Episode, Picking};
pub use owned::{OwnedReplay, OwnedSchedule};
use sim_core::Simulate;

use crate::{Error, Policy, Schedule, Scheduler};

/// A list of jobs being run on one machine.
///
/// At one instant the scheduler decides after the arrivals, and again after each end, those of
/// jobs that started earlier first. That is pyss's convention. With time slices or
/// [`Overrun::Allow`](crate::Overrun::Allow) it decides once, when it has been told everything.
///
/// Ids need not be distinct: the scheduler, and so the queue order, knows each job by its position
/// in the list.
///
/// It borrows the jobs. An [`OwnedReplay`] shares them instead.
#[derive(Debug)]
pub struct Replay<'a> {
    jobs: &'a [Job],
    engine: Engine,
}

impl<'a> Replay<'a> {
    /// The most jobs in a replay.
    pub const MAX_JOBS: usize = 20_000_000;
    /// The most times that a quantum may interrupt jobs.
    pub const MAX_INTERRUPTIONS: u64 = 20_000_000;

    /// Prepares to run `jobs`, which may be in any order; those that arrive together do so in the
    /// order given.
    ///
    /// # Errors
    ///
    /// If a job could never run, the policy is invalid, or the list is too long.
    pub fn new(jobs: &'a [Job], processors: u32, policy: Policy) -> Result<Self, Error> {
        let engine = Engine::new(jobs, processors, policy)?;
        Ok(Self { jobs, engine })
    }

    /// As [`new`](Self::new), but a job that has run for `quantum` is interrupted and queues
    /// again, behind any that arrive at that instant. Under arrival order this is round robin.
    ///
    /// # Errors
    ///
    /// Also if `quantum` is not positive, or would interrupt the jobs too often.
    pub fn sliced(
        jobs: &'a [Job],
        processors: u32,
        policy: Policy,
        quantum: Span,
    ) -> Result<Self, Error> {
        let mut replay = Self::new(jobs, processors, policy)?;
        replay.engine.set_quantum(jobs, quantum)?;
        Ok(replay)
    }

    /// A quantum for `jobs`: the paper's 4 s, doubled until it interrupts them no more than about
    /// two million times.
    pub fn default_quantum(jobs: &[Job]) -> Span {
        let work: Span = jobs.iter().map(|job| job.run).sum();
        let mut quantum = Span::from_secs(4);
        while work / quantum > 2e6 {
            quantum = quantum * 2;
        }
        quantum
    }

    /// The time on the clock.
    pub fn now(&self) -> Time {
        self.engine.now()
    }

    /// The time of the next step, or `None` once every job has ended.
    pub fn next_time(&self) -> Option<Time> {
        self.engine.next_time(self.jobs)
    }

    /// The scheduler, to look at between steps.
    pub fn scheduler(&self) -> &Scheduler {
        &self.engine.scheduler
    }

    /// Runs the next instant at which anything may happen and returns it, or `None` once every
    /// job has ended.
    pub fn step(&mut self) -> Option<Time> {
        self.engine.step(self.jobs)
    }

    /// Runs everything up to and including `limit`, and moves the clock there.
    /// [`Simulate::run_until`] leaves it at the last step.
    pub fn run_until(&mut self, limit: Time) {
        self.engine.run_until(self.jobs, limit);
        self.engine.advance_clock(limit);
    }

    /// Runs to the end.
    pub fn finish(self) -> Schedule<'a> {
        self.engine.finish(self.jobs).into_schedule(self.jobs)
    }
}

/// Its progress is the share of the jobs that have ended.
impl<'a> Simulate for Replay<'a> {
    type Time = Time;
    type Output = Schedule<'a>;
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

    fn progress(&self) -> Option<f64> {
        Some(self.engine.progress())
    }

    fn finish(self) -> Result<Schedule<'a>, Infallible> {
        Ok(self.finish())
    }
}
