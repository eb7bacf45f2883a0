//! A log as read.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::{RangeBounds, RangeInclusive};

use cloud_types::{Job, Span, Time};

use super::sacct_fields::Fields;
use super::{DropReason, Format, Opening, ReadError, SacctField};
use crate::{RecordedJob, Replay, Terms};

/// These stand for what the log does not give. They keep a job's details half the size.
const UNKNOWN_WAIT: Span = Span::from_micros(-1);
const UNKNOWN_USER: u32 = u32::MAX;

/// The usable jobs of a log, and an account of the rest.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Log {
    format: Format,
    layout: &'static str,
    pub(super) processors: Option<u32>,
    pub(super) jobs: Vec<Job>,
    /// By job.
    details: Vec<Details>,
    /// By job; empty if jobs are known by their numbers.
    pub(super) names: Vec<Box<str>>,
    /// By job, and empty if the log has no column for them; or the first fault in those columns.
    pub(super) terms: Result<Vec<Terms>, String>,
    /// By a user's number; empty if users are known by their numbers.
    pub(super) users: Vec<Box<str>>,
    pub(super) fields: Fields,
    pub(super) classes: BTreeMap<u32, String>,
    dropped: BTreeMap<DropReason, u64>,
    too_wide: Vec<Job>,
    pub(super) ignored_columns: Vec<String>,
    pub(super) zero_date: Option<Time>,
    origin: Time,
    opening: Option<Opening>,
}

/// A job, and what else its record says.
#[derive(Clone, Copy)]
pub(super) struct Record {
    pub(super) job: Job,
    pub(super) wait: Option<Span>,
    pub(super) user: Option<u32>,
    pub(super) has_estimate: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Details {
    wait: Span,
    user: u32,
    has_estimate: bool,
}

impl From<Record> for Details {
    #[inline]
    fn from(record: Record) -> Self {
        Self {
            wait: record.wait.unwrap_or(UNKNOWN_WAIT),
            user: record.user.unwrap_or(UNKNOWN_USER),
            has_estimate: record.has_estimate,
        }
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

    /// The name of its layout, such as `sacct` or `Batsim's jobs`.
    pub fn layout(&self) -> &'static str {
        self.layout
    }

    /// The machine size that the reader was given, or else the one that the log states.
    pub fn processors(&self) -> Option<u32> {
        self.processors
    }

    /// The jobs in order of arrival, with ties in the log's order. There is at least one.
    ///
    /// A job arrives when it became eligible to run, if the log says, or else when it was submitted.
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
        let wait = self.details.get(position)?.wait;
        (wait >= Span::ZERO).then_some(wait)
    }

    /// The name or number of the user of the job at `position`, if the log says.
    pub fn user(&self, position: usize) -> Option<Cow<'_, str>> {
        let user = self.details.get(position)?.user;
        (user != UNKNOWN_USER).then(|| match self.users.get(user as usize) {
            Some(name) => Cow::from(&**name),
            None => user.to_string().into(),
        })
    }

    /// A field of the job at `position`, as written, unless it is empty. `NodeList` is always kept,
    /// and the others by [`with_sacct_fields`](crate::LogReader::with_sacct_fields).
    pub fn field(&self, position: usize, field: SacctField) -> Option<&str> {
        self.fields.get(position, field)
    }

    /// When the job at `position` was submitted, which may be before it arrives, and the line of its
    /// row. They are kept by [`with_sacct_fields`](crate::LogReader::with_sacct_fields).
    pub fn submission(&self, position: usize) -> Option<(Time, u64)> {
        self.fields.submissions.get(position).copied()
    }

    /// The job at `position` as the real machine ran it, if the log gives its wait.
    #[inline]
    pub fn recorded(&self, position: usize) -> Option<RecordedJob> {
        let job = self.jobs.get(position)?;
        let user = Some(self.details[position].user).filter(|&user| user != UNKNOWN_USER);
        Some(RecordedJob::new(job, self.real_wait(position)?, user))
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

    /// How many jobs gave no estimate, and so were given an exact one. That flatters any policy
    /// that uses estimates.
    pub fn without_estimates(&self) -> u64 {
        self.details.iter().filter(|job| !job.has_estimate).count() as u64
    }

    /// The columns of a job list that were not read. One may be an optional column, misspelt.
    pub fn ignored_columns(&self) -> &[String] {
        &self.ignored_columns
    }

    /// The date of zero on the log's clock, as a Unix time: zero itself if its times are dates,
    /// or an SWF log's `UnixStartTime`. `None` if it has no dates.
    pub fn zero_date(&self) -> Option<Time> {
        self.zero_date
    }

    /// The instant on the log's clock that is a run's time zero: the start of the window that it
    /// was cut to, or else its first arrival if it has dates, or else zero. No job arrives earlier.
    pub fn origin(&self) -> Time {
        self.origin
    }

    /// The first arrival and the last, with those of jobs that are too wide.
    pub fn arrivals(&self) -> RangeInclusive<Time> {
        let outer = [&self.jobs, &self.too_wide].map(|jobs| [jobs.first(), jobs.last()]);
        let times = || outer.iter().flatten().flatten().map(|job| job.submit);
        times().min().unwrap_or_default()..=times().max().unwrap_or_default()
    }

    /// When the export's own period starts, if it also lists jobs from long before. An SWF log
    /// is taken as whole.
    pub fn opening(&self) -> Option<Opening> {
        self.opening
    }

    /// The share of the work that arrives in `period` whose jobs are too wide for the machine.
    pub fn unserved(&self, period: impl RangeBounds<Time>) -> f64 {
        let work = |jobs: &[Job]| -> i128 {
            let jobs = jobs.iter().filter(|job| period.contains(&job.submit));
            jobs.map(|job| i128::from(job.run.as_micros()) * i128::from(job.width))
                .sum()
        };
        match work(&self.too_wide) {
            0 => 0.0,
            lost => lost as f64 / (lost + work(&self.jobs)) as f64,
        }
    }

    /// The fewest processors that the real machine can have had: those of the widest job, or the
    /// most that were in use at once by the real waits.
    pub fn least_processors(&self) -> u32 {
        let (mut changes, mut most) = (Vec::new(), 0);
        for (position, job) in self.jobs.iter().enumerate() {
            let width = i64::from(job.width);
            most = most.max(width);
            if let Some(wait) = self.real_wait(position) {
                let start = job.submit + wait;
                changes.extend([(start, width), (start + job.run, -width)]);
            }
        }
        changes.sort_unstable();
        let mut busy = 0;
        for (_, change) in changes {
            busy += change;
            most = most.max(busy);
        }
        most.try_into().unwrap_or(u32::MAX)
    }

    /// Each job's deadline and whether it may pause, or none if the log has no column for them.
    ///
    /// # Errors
    ///
    /// The line and cause of the first fault in those columns, which matters only to their users.
    pub fn terms(&self) -> Result<&[Terms], &str> {
        self.terms.as_deref().map_err(String::as_str)
    }

    /// The jobs that arrive from `from` until before `to`, on the same clock, with `from` as the
    /// [`origin`](Self::origin). The others are counted as dropped. `None` if no job is left.
    pub fn cut(&self, from: Time, to: Option<Time>) -> Option<Self> {
        let is_inside = |job: &Job| job.submit >= from && to.is_none_or(|to| job.submit < to);
        let mut log = self.clone();
        log.origin = from;
        log.drop_where(|_, job| (!is_inside(job)).then_some(DropReason::OutsideWindow));
        log.too_wide.retain(is_inside);
        for _ in log.too_wide.len()..self.too_wide.len() {
            log.skip(DropReason::OutsideWindow);
            log.dropped
                .entry(DropReason::TooWide)
                .and_modify(|n| *n -= 1);
        }
        log.dropped.retain(|_, count| *count > 0);
        (!log.jobs.is_empty()).then_some(log)
    }

    pub(super) fn new(format: Format, layout: &'static str) -> Self {
        Self {
            format,
            layout,
            processors: None,
            jobs: Vec::new(),
            details: Vec::new(),
            names: Vec::new(),
            terms: Ok(Vec::new()),
            users: Vec::new(),
            fields: Fields::default(),
            classes: BTreeMap::new(),
            dropped: BTreeMap::new(),
            too_wide: Vec::new(),
            ignored_columns: Vec::new(),
            zero_date: None,
            origin: Time::ZERO,
            opening: None,
        }
    }

    #[inline(always)]
    pub(super) fn keep(&mut self, line: u64, record: Record) -> Result<(), ReadError> {
        if self.jobs.len() == Replay::MAX_JOBS {
            let (what, limit) = ("jobs", Replay::MAX_JOBS);
            return Err(ReadError::TooMany { line, what, limit });
        }
        self.jobs.push(record.job);
        self.details.push(record.into());
        Ok(())
    }

    pub(super) fn skip(&mut self, reason: DropReason) {
        *self.dropped.entry(reason).or_default() += 1;
    }

    pub(super) fn record(&self, position: usize) -> Record {
        let details = self.details[position];
        Record {
            job: self.jobs[position],
            wait: self.real_wait(position),
            user: Some(details.user).filter(|&user| user != UNKNOWN_USER),
            has_estimate: details.has_estimate,
        }
    }

    pub(super) fn replace(&mut self, position: usize, record: Record) {
        (self.jobs[position], self.details[position]) = (record.job, record.into());
    }

    /// Drops each job for which, given its position too, there is a reason.
    pub(super) fn drop_where(&mut self, reason: impl Fn(usize, &Job) -> Option<DropReason>) {
        let mut kept = Vec::new();
        for position in 0..self.jobs.len() {
            match reason(position, &self.jobs[position]) {
                Some(reason) => self.skip(reason),
                None => kept.push(position),
            }
        }
        if kept.len() < self.jobs.len() {
            self.select(&kept);
        }
    }

    /// Sorts the jobs, and drops those that are too wide.
    pub(super) fn tidy(&mut self) -> Result<(), ReadError> {
        // One pass for both, since a long log is far larger than the cache.
        let (mut is_sorted, mut last, mut widest) = (true, Time::from_micros(i64::MIN), 0);
        for job in &self.jobs {
            is_sorted &= job.submit >= last;
            (last, widest) = (job.submit, widest.max(job.width));
        }
        if !is_sorted {
            let mut order: Vec<usize> = (0..self.jobs.len()).collect();
            order.sort_by_key(|&position| self.jobs[position].submit);
            self.select(&order);
        }
        if let (Some(_), Some(first)) = (self.zero_date, self.jobs.first()) {
            self.origin = first.submit;
            self.opening = self.find_opening();
        }
        let processors = self.processors.unwrap_or(u32::MAX);
        let is_wide = |job: &Job| job.width > processors;
        if widest > processors {
            self.too_wide = self.jobs.iter().copied().filter(is_wide).collect();
            self.drop_where(|_, job| is_wide(job).then_some(DropReason::TooWide));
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

    fn find_opening(&self) -> Option<Opening> {
        if self.format == Format::Swf {
            return None;
        }
        let lives = self.jobs.iter().enumerate().filter_map(|(position, job)| {
            Some((job.submit, job.submit + self.real_wait(position)? + job.run))
        });
        let lives: Vec<_> = lives.collect();
        let has_ends = 2 * lives.len() > self.jobs.len();
        let shown = has_ends.then(|| Opening::from_ends(&self.jobs, lives));
        shown
            .flatten()
            .or_else(|| Opening::from_arrivals(&self.jobs).filter(|_| self.format == Format::Sacct))
    }

    fn select(&mut self, positions: &[usize]) {
        self.jobs = gather(&self.jobs, positions);
        self.details = gather(&self.details, positions);
        self.names = gather(&self.names, positions);
        if let Ok(terms) = &mut self.terms {
            *terms = gather(terms, positions);
        }
        self.fields.select(positions);
    }
}

/// The items at these positions; none, if the list is not in use.
fn gather<T: Clone>(items: &[T], order: &[usize]) -> Vec<T> {
    let picked = order.iter().filter_map(|&position| items.get(position));
    picked.cloned().collect()
}
