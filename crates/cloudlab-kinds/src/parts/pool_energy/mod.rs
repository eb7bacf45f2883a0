//! Deadlines, power and shifting for jobs on a pool of processors.

mod hosts;
mod present;

use std::path::Path;
use std::sync::Arc;

use cloud_types::{Job, Span, Time};
use cloudlab_core::{Choice, Context, Error};
use job_sched::{Log, Measurement, OwnedReplay, Shifting, Terms};

use self::hosts::Metering;
pub(crate) use self::present::Drawn;
use super::checks::above_zero;
use super::energy::Accounting;
use super::fleet::Hosts;
use super::policies::allocation::Timing;
use super::shifting::{self, EmptyHosts};

/// What a scenario says of them.
pub(crate) struct Keys<'a> {
    pub(crate) trace: Option<&'a Path>,
    pub(crate) processors: u32,
    pub(crate) fleet: Option<Hosts>,
    pub(crate) power: Option<&'a str>,
    pub(crate) energy: Option<&'a Accounting>,
    pub(crate) empty_hosts: Option<EmptyHosts>,
    pub(crate) horizon: Option<Span>,
    pub(crate) slack: Option<Span>,
    pub(crate) interruptible: Option<bool>,
}

pub(crate) struct PoolEnergy {
    /// By job; empty if none has a deadline.
    terms: Arc<[Terms]>,
    may_wait: bool,
    /// The run's time zero, on the jobs' clock.
    origin: Time,
    measurement: Measurement,
    /// If the hosts have power curves.
    metering: Option<Metering>,
    notes: Vec<String>,
}

impl PoolEnergy {
    /// For `jobs`, which are in order of arrival and may be those of a `log`.
    pub(crate) fn new(
        keys: &Keys,
        (jobs, log): (&[Job], Option<&Log>),
        (origin, measurement): (Time, Measurement),
        context: &Context,
    ) -> Result<Self, Error> {
        keys.slack.map(|it| above_zero("slack", it)).transpose()?;
        let metering = Metering::new(keys, jobs, origin, context)?;
        let mut notes = Vec::from_iter(metering.as_ref().and_then(|it| it.note.clone()));
        let listed = match log.map_or(Ok(&[][..]), Log::terms) {
            Ok(listed) => listed,
            Err(fault) if keys.slack.is_some() || keys.energy.is_some() => {
                return Err(Error::input(keys.trace.unwrap_or(Path::new("")), fault));
            }
            Err(fault) => {
                notes.push(format!("The deadlines were not read: {fault}."));
                &[]
            }
        };
        let terms_of = |(position, job): (usize, &Job)| {
            let mut terms = listed.get(position).copied().unwrap_or_default();
            let allowed = keys.slack.map(|slack| job.submit + job.estimate + slack);
            terms.deadline = terms.deadline.or(allowed);
            terms.interruptible = keys.interruptible.unwrap_or(terms.interruptible);
            terms
        };
        let terms = jobs.iter().enumerate().map(terms_of);
        let terms: Arc<[Terms]> = match terms.clone().any(|it| it.deadline.is_some()) {
            true => terms.collect(),
            false => Arc::new([]),
        };
        let has_slack = |(job, it): (&Job, &Terms)| Some(job.submit + job.estimate) < it.deadline;
        Ok(Self {
            may_wait: jobs.iter().zip(&*terms).any(has_slack),
            metering,
            notes,
            terms,
            origin,
            measurement,
        })
    }

    /// Whether `+shift` could save anything.
    pub(crate) fn could_shift(&self) -> bool {
        let meter = self.metering.as_ref().map(|it| &it.meter);
        self.may_wait && shifting::signal(meter, None).is_some()
    }

    /// The policy's name without a timing such as `+shift`, and that timing.
    pub(crate) fn timing<'a>(
        &self,
        choice: &'a Choice,
    ) -> Result<(&'a str, Option<Shifting>), Error> {
        let whole = choice.name();
        let (name, timing) = whole.rsplit_once('+').unwrap_or(("", whole));
        let (name, timing) = (name.trim(), timing.trim());
        if !choice.has::<Timing>(timing) {
            return Ok((whole, None));
        } else if name.is_empty() {
            return Err(choice.error(format!("name a policy first, as in easy+{timing}")));
        }
        let meter = self.metering.as_ref().map(|it| &it.meter);
        let (signal, interrupts) = shifting::follow(choice, timing, meter, self.may_wait)?;
        let mut shifting = self.shifting(signal);
        shifting.interrupts = interrupts;
        Ok((name, Some(shifting)))
    }

    /// Gives a replay the power cap, and its `shifting`.
    pub(crate) fn apply(
        &self,
        mut replay: OwnedReplay,
        shifting: Option<Shifting>,
    ) -> Result<OwnedReplay, Error> {
        if let Some(most) = self.metering.as_ref().and_then(|it| it.most_busy) {
            let capped = replay.with_most_busy(most);
            replay = capped.map_err(|error| Error::setting("energy.power_cap", error))?;
        }
        let shifted = (shifting.into_iter()).try_fold(replay, OwnedReplay::with_shifting);
        shifted.map_err(|error| Error::setting("policies", error))
    }

    fn shifting(&self, signal: power_model::Signal) -> Shifting {
        let mut shifting = Shifting::new(signal, Arc::clone(&self.terms));
        shifting.origin = self.origin;
        shifting
    }
}
