//! The deadlines of jobs, and the policies that use them.

use std::path::Path;
use std::sync::Arc;

use cloud_types::{Job, Span, Time};
use cloudlab_core::{Choice, Error};
use job_sched::{Log, Shifting, Terms};
use power_model::Meter;

use super::checks::above_zero;
use super::policies::allocation::Timing;
use super::shifting::follow;

/// What a scenario says of them.
#[derive(Clone, Copy)]
pub(crate) struct DeadlineKeys {
    pub(crate) slack: Option<Span>,
    pub(crate) interruptible: Option<bool>,
    /// Whether it has an `[energy]` table, so that a list's deadlines are likely meant.
    pub(crate) has_energy: bool,
}

pub(crate) struct Deadlines {
    keys: DeadlineKeys,
    /// Those of the log, by position.
    listed: Vec<Terms>,
    /// Whether any job could wait and still meet its own.
    pub(crate) may_wait: bool,
    pub(crate) note: Option<String>,
}

impl Deadlines {
    pub(crate) fn new(keys: DeadlineKeys, log: Option<(&Path, &Log)>) -> Result<Self, Error> {
        keys.slack.map(|it| above_zero("slack", it)).transpose()?;
        let (listed, note) = match log.map(|(path, log)| (path, log.terms())) {
            None => (Vec::new(), None),
            Some((_, Ok(listed))) => (listed.to_vec(), None),
            Some((path, Err(fault))) if keys.slack.is_some() || keys.has_energy => {
                return Err(Error::input(path, fault));
            }
            Some((_, Err(fault))) => {
                let note = format!("The deadlines were not read: {fault}.");
                (Vec::new(), Some(note))
            }
        };
        let jobs = log.map(|(_, log)| log.jobs()).unwrap_or_default();
        let is_loose = |(job, it): (&Job, &Terms)| Some(job.submit + job.estimate) < it.deadline;
        Ok(Self {
            may_wait: keys.slack.is_some() || jobs.iter().zip(&listed).any(is_loose),
            keys,
            listed,
            note,
        })
    }

    /// Whether no job has one.
    pub(crate) fn is_empty(&self) -> bool {
        self.keys.slack.is_none() && self.listed.iter().all(|it| it.deadline.is_none())
    }

    /// Those of the `job` at `position` of the log.
    pub(crate) fn terms(&self, position: usize, job: &Job) -> Terms {
        let mut terms = self.listed.get(position).copied().unwrap_or_default();
        let allowed = (self.keys.slack).map(|slack| job.submit + job.estimate + slack);
        terms.deadline = terms.deadline.or(allowed);
        terms.interruptible = self.keys.interruptible.unwrap_or(terms.interruptible);
        terms
    }

    /// The policy's name without a timing such as `+shift`, and that timing, which has no jobs' terms
    /// yet. The `meter`'s clock starts at `origin`.
    pub(crate) fn timing<'a>(
        &self,
        choice: &'a Choice,
        meter: Option<&Meter>,
        origin: Time,
    ) -> Result<(&'a str, Option<Shifting>), Error> {
        let whole = choice.name();
        let (name, timing) = whole.rsplit_once('+').unwrap_or(("", whole));
        let (name, timing) = (name.trim(), timing.trim());
        if !choice.has::<Timing>(timing) {
            return Ok((whole, None));
        } else if name.is_empty() {
            let cause = format!("name a policy first, as in easy+{timing} or slurm+{timing}");
            return Err(choice.error(cause));
        }
        let (signal, interrupts) = follow(choice, timing, meter, self.may_wait)?;
        let mut shifting = Shifting::new(signal, Arc::new([]));
        (shifting.origin, shifting.interrupts) = (origin, interrupts);
        Ok((name, Some(shifting)))
    }
}
