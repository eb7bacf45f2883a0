//! When each job ran.

use cloud_types::{Job, Span, Time};

use crate::Overrun;

/// What a finished [`Replay`](crate::Replay) did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Schedule<'a> {
    pub(crate) jobs: &'a [Job],
    pub(crate) processors: u32,
    pub(crate) overrun: Overrun,
    /// Each job's first start and last end.
    pub(crate) times: Vec<(Time, Time)>,
    /// Empty unless there was a quantum.
    pub(crate) slices: Vec<Slice>,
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
    pub(crate) fn new(jobs: &'a [Job], processors: u32, overrun: Overrun) -> Self {
        Self {
            jobs,
            processors,
            overrun,
            times: vec![(Time::MAX, Time::MAX); jobs.len()],
            slices: Vec::new(),
        }
    }

    /// The size of the machine.
    pub fn processors(&self) -> u32 {
        self.processors
    }

    /// Every job, in the order of the list.
    pub fn completions(&self) -> impl ExactSizeIterator<Item = Completion<'a>> + Clone {
        (0..self.jobs.len()).map(|position| self.completion(position))
    }

    /// Every stretch that a job ran. With a quantum they are in order of time; without, there is
    /// one for each job, in the order of the list.
    pub fn slices(&self) -> impl Iterator<Item = Slice> {
        let whole = if self.slices.is_empty() {
            self.times.as_slice()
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
        let job = &self.jobs[position];
        match self.overrun {
            Overrun::Kill => job.run.min(job.estimate),
            Overrun::Allow => job.run,
        }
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
