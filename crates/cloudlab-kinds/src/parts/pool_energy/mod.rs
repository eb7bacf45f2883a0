//! Deadlines, power and shifting for jobs on a pool of processors.

mod hosts;
mod present;

use std::sync::Arc;

use cloud_types::{Job, Span, Time};
use cloudlab_core::{Choice, Context, Error};
use job_sched::{Measurement, OwnedReplay, Shifting, Terms};
use power_model::Meter;

use self::hosts::Metering;
pub(crate) use self::present::Drawn;
use super::energy::Accounting;
use super::fleet::Hosts;
use super::job_deadlines::Deadlines;
use super::shifting::{self, EmptyHosts};

/// What a scenario says of them.
pub(crate) struct Keys<'a> {
    pub(crate) processors: u32,
    pub(crate) fleet: Option<Hosts>,
    pub(crate) power: Option<&'a str>,
    pub(crate) energy: Option<&'a Accounting>,
    pub(crate) empty_hosts: Option<EmptyHosts>,
    pub(crate) horizon: Option<Span>,
}

pub(crate) struct PoolEnergy {
    /// By job; empty if none has a deadline.
    terms: Arc<[Terms]>,
    deadlines: Deadlines,
    /// The run's time zero, on the jobs' clock.
    origin: Time,
    measurement: Measurement,
    /// If the hosts have power curves.
    metering: Option<Metering>,
}

impl PoolEnergy {
    /// For `jobs`, which are in order of arrival.
    pub(crate) fn new(
        keys: &Keys,
        deadlines: Deadlines,
        jobs: &[Job],
        (origin, measurement): (Time, Measurement),
        context: &Context,
    ) -> Result<Self, Error> {
        let listed = if deadlines.is_empty() { &[] } else { jobs };
        let terms =
            (listed.iter().enumerate()).map(|(position, job)| deadlines.terms(position, job));
        Ok(Self {
            terms: terms.collect(),
            metering: Metering::new(keys, jobs, origin, context)?,
            deadlines,
            origin,
            measurement,
        })
    }

    /// Whether `+shift` could save anything.
    pub(crate) fn could_shift(&self) -> bool {
        self.deadlines.may_wait && shifting::signal(self.meter(), None).is_some()
    }

    /// The policy's name without a timing such as `+shift`, and that timing.
    pub(crate) fn timing<'a>(
        &self,
        choice: &'a Choice,
    ) -> Result<(&'a str, Option<Shifting>), Error> {
        let (name, mut shifting) = self.deadlines.timing(choice, self.meter(), self.origin)?;
        if let Some(shifting) = &mut shifting {
            shifting.terms = Arc::clone(&self.terms);
        }
        Ok((name, shifting))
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

    fn meter(&self) -> Option<&Meter> {
        self.metering.as_ref().map(|it| &it.meter)
    }
}
