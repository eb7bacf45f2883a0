//! When each job ran.

use std::borrow::Cow;

use cloud_types::{Job, Span, Time};

use crate::Overrun;

/// What a finished [`Replay`](crate::Replay) did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Schedule<'a> {
    pub(crate) jobs: &'a [Job],
    pub(crate) processors: u32,
    pub(crate) overrun: Overrun,
    /// Each job's first start and last end.
    pub(crate) times: Cow<'a, [(Time, Time)]>,
    /// Empty unless there was a quantum, or shifting.
    pub(crate) slices: Cow<'a, [Slice]>,
}

/// The fields of a [`Schedule`] without its jobs, as a replay fills them in.
#[derive(Clone, Debug)]
pub(crate) struct Runs {
    processors: u32,
    pub(crate) overrun: Overrun,
    pub(crate) times: Vec<(Time, Time)>,
    pub(crate) slices: Vec<Slice>,
    /// By job; empty without shifting.
    pub(crate) booked: Vec<bool>,
}

/// One job, and when it ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Completion<'a> {
    /// The job as it was given.
    pub job: &'a Job,
    /// When it first started.
    pub start: Time,
    /// When it ended.
    pub end: Time,
    /// How long it ran: its run time, or its estimate if it was killed there.
    pub run: Span,
}

/// A stretch of time in which a job ran without a break.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Slice {
    /// The job's position in the list.
    pub job: usize,
    /// When the stretch began.
    pub start: Time,
    /// When it ended.
    pub end: Time,
}

impl<'a> Schedule<'a> {
    /// The size of the machine.
    pub fn processors(&self) -> u32 {
        self.processors
    }

    /// Every job, in the order of the list.
    pub fn completions(&self) -> impl ExactSizeIterator<Item = Completion<'a>> + Clone {
        (0..self.jobs.len()).map(|position| self.completion(position))
    }

    /// Every stretch that a job ran. With a quantum or shifting they are in order of time; otherwise
    /// there is one for each job, in the order of the list.
    pub fn slices(&self) -> impl Iterator<Item = Slice> {
        let whole = if self.slices.is_empty() {
            &*self.times
        } else {
            &[]
        };
        let whole = whole.iter().enumerate();
        let whole = whole.map(|(job, &(start, end))| Slice { job, start, end });
        whole.chain(self.slices.iter().copied())
    }

    #[inline]
    pub(crate) fn completion(&self, position: usize) -> Completion<'a> {
        let (start, end) = self.times[position];
        Completion {
            job: &self.jobs[position],
            start,
            end,
            run: self.work(position),
        }
    }

    #[inline]
    pub(crate) fn work(&self, position: usize) -> Span {
        work(&self.jobs[position], self.overrun)
    }
}

impl Runs {
    pub(crate) fn new(jobs: usize, processors: u32, overrun: Overrun) -> Self {
        Self {
            processors,
            overrun,
            times: vec![(Time::MAX, Time::MAX); jobs],
            slices: Vec::new(),
            booked: Vec::new(),
        }
    }

    #[inline]
    pub(crate) fn work(&self, job: &Job) -> Span {
        work(job, self.overrun)
    }

    pub(crate) fn into_schedule(self, jobs: &[Job]) -> Schedule<'_> {
        Schedule {
            jobs,
            processors: self.processors,
            overrun: self.overrun,
            times: Cow::Owned(self.times),
            slices: Cow::Owned(self.slices),
        }
    }

    pub(crate) fn as_schedule<'a>(&'a self, jobs: &'a [Job]) -> Schedule<'a> {
        Schedule {
            jobs,
            processors: self.processors,
            overrun: self.overrun,
            times: Cow::Borrowed(&self.times),
            slices: Cow::Borrowed(&self.slices),
        }
    }
}

/// How long a job runs in all.
#[inline]
fn work(job: &Job, overrun: Overrun) -> Span {
    match overrun {
        Overrun::Kill => job.run.min(job.estimate),
        Overrun::Allow => job.run,
    }
}

impl Completion<'_> {
    /// The time from its arrival to its end.
    #[inline]
    pub fn turnaround(&self) -> Span {
        self.end - self.job.submit
    }

    /// The time that it spent in the queue, between slices too.
    #[inline]
    pub fn wait(&self) -> Span {
        self.turnaround() - self.run
    }

    /// Turnaround over run time, where a run counts as at least 10 s; never less than 1.
    ///
    /// The `slowdown` of the `assign-route` crate has neither bound.
    #[inline]
    pub fn bounded_slowdown(&self) -> f64 {
        (self.turnaround() / self.run.max(Span::from_secs(10))).max(1.0)
    }

    /// Whether it was killed at its estimate.
    #[inline]
    pub fn was_killed(&self) -> bool {
        self.run < self.job.run
    }
}
