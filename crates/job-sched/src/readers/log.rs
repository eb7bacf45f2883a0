//! A log as read.

use std::collections::BTreeMap;
use std::fmt;

use cloud_types::{Job, Span};

use super::{Format, ReadError};
use crate::Replay;

/// Stands for a wait that the log does not give. It keeps the list of waits half the size.
const UNKNOWN_WAIT: Span = Span::from_micros(-1);

/// The usable jobs of a log, and an account of the rest.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Log {
    pub(super) format: Format,
    pub(super) processors: Option<u32>,
    pub(super) jobs: Vec<Job>,
    /// By job; empty if jobs are known by their numbers.
    pub(super) names: Vec<Box<str>>,
    /// By job.
    waits: Vec<Span>,
    pub(super) classes: BTreeMap<u32, String>,
    dropped: BTreeMap<DropReason, u64>,
    pub(super) without_estimates: u64,
    pub(super) ignored_columns: Vec<String>,
}

/// Why a record was left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum DropReason {
    /// Its submit time is unknown.
    NoSubmitTime,
    /// Its run time is zero or unknown.
    NoRunTime,
    /// Its number of processors is zero or unknown.
    NoProcessors,
    /// It needs more processors than the machine has.
    TooWide,
    /// It is a step of a Slurm job, whose work the job's own record has.
    JobStep,
    /// It was cancelled before it started.
    NeverStarted,
    /// It was still waiting or running when the log was written.
    Unfinished,
}

impl DropReason {
    /// A name in `snake_case`, for a column or a key.
    pub fn name(self) -> &'static str {
        match self {
            Self::NoSubmitTime => "no_submit_time",
            Self::NoRunTime => "no_run_time",
            Self::NoProcessors => "no_processors",
            Self::TooWide => "too_wide",
            Self::JobStep => "job_step",
            Self::NeverStarted => "never_started",
            Self::Unfinished => "unfinished",
        }
    }
}

/// Reads well after a count: "3 wider than the machine".
impl fmt::Display for DropReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::NoSubmitTime => "with no submit time",
            Self::NoRunTime => "with no run time",
            Self::NoProcessors => "with no processors",
            Self::TooWide => "wider than the machine",
            Self::JobStep => "for a step of a job",
            Self::NeverStarted => "that never started",
            Self::Unfinished => "still waiting or running",
        })
    }
}

impl AsRef<[Job]> for Log {
    fn as_ref(&self) -> &[Job] {
        &self.jobs
    }
}

impl Log {
    /// The format that the log is in.
    pub fn format(&self) -> Format {
        self.format
    }

    /// The machine size that the reader was given, or else the one that the log states.
    pub fn processors(&self) -> Option<u32> {
        self.processors
    }

    /// The jobs in order of arrival, with ties in the log's order. There is at least one.
    ///
    /// Run times are as logged, even where they exceed the estimate. A job with no estimate has
    /// an exact one. A list's priorities are shifted, if need be, so that its top class is 1.
    pub fn jobs(&self) -> &[Job] {
        &self.jobs
    }

    /// What the log calls the job at `position`, such as `A` or `5005_2`. An SWF log has only
    /// the [`Job::id`].
    pub fn name(&self, position: usize) -> Option<&str> {
        self.names.get(position).map(|name| &**name)
    }

    /// How long the job at `position` waited on the real machine, if the log says.
    pub fn real_wait(&self, position: usize) -> Option<Span> {
        let wait = *self.waits.get(position)?;
        (wait >= Span::ZERO).then_some(wait)
    }

    /// What the log calls a priority class: its queue, partition or QOS, or its number there.
    pub fn class_name(&self, priority: u32) -> String {
        let name = self.classes.get(&priority).cloned();
        name.unwrap_or_else(|| priority.to_string())
    }

    /// How many records were left out, by reason.
    pub fn dropped(&self) -> &BTreeMap<DropReason, u64> {
        &self.dropped
    }

    /// How many records gave no estimate, and so were given an exact one. That flatters any policy
    /// that uses estimates.
    pub fn without_estimates(&self) -> u64 {
        self.without_estimates
    }

    /// The columns of a job list that were not read. One may be an optional column, misspelt.
    pub fn ignored_columns(&self) -> &[String] {
        &self.ignored_columns
    }

    pub(super) fn new(format: Format) -> Self {
        Self {
            format,
            processors: None,
            jobs: Vec::new(),
            names: Vec::new(),
            waits: Vec::new(),
            classes: BTreeMap::new(),
            dropped: BTreeMap::new(),
            without_estimates: 0,
            ignored_columns: Vec::new(),
        }
    }

    #[inline]
    pub(super) fn keep(
        &mut self,
        line: u64,
        job: Job,
        wait: Option<Span>,
    ) -> Result<(), ReadError> {
        if self.jobs.len() == Replay::MAX_JOBS {
            let (what, limit) = ("jobs", Replay::MAX_JOBS);
            return Err(ReadError::TooMany { line, what, limit });
        }
        self.jobs.push(job);
        self.waits.push(wait.unwrap_or(UNKNOWN_WAIT));
        Ok(())
    }

    pub(super) fn skip(&mut self, reason: DropReason) {
        *self.dropped.entry(reason).or_default() += 1;
    }

    /// Drops the jobs that are too wide, and sorts the rest.
    pub(super) fn tidy(&mut self) -> Result<(), ReadError> {
        let processors = self.processors.unwrap_or(u32::MAX);
        let fits = |job: &Job| job.width <= processors;
        if !self.jobs.iter().all(fits) || !self.jobs.is_sorted_by_key(|job| job.submit) {
            let mut order: Vec<usize> = (0..self.jobs.len()).collect();
            order.retain(|&position| fits(&self.jobs[position]));
            order.sort_by_key(|&position| self.jobs[position].submit);
            for _ in order.len()..self.jobs.len() {
                self.skip(DropReason::TooWide);
            }
            self.jobs = gather(&self.jobs, &order);
            self.waits = gather(&self.waits, &order);
            self.names = gather(&self.names, &order);
        }
        if self.jobs.is_empty() {
            let reasons = self.dropped.iter();
            let reasons: Vec<_> = reasons.map(|(why, n)| format!("{n} {why}")).collect();
            return Err(ReadError::NoJobs(match reasons.as_slice() {
                [] => String::new(),
                _ => format!(" (records dropped: {})", reasons.join(", ")),
            }));
        }
        Ok(())
    }
}

/// The items at these positions; none, if the list is not in use.
fn gather<T: Clone>(items: &[T], order: &[usize]) -> Vec<T> {
    let picked = order.iter().filter_map(|&position| items.get(position));
    picked.cloned().collect()
}
