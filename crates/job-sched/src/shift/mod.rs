//! Moving jobs to clean or cheap hours, within their deadlines.

mod planner;
mod profile;
mod timing;

use std::sync::Arc;

use cloud_types::{Job, Span, Time};
use power_model::Signal;

pub(crate) use self::planner::Planner;
use self::timing::cheapest;
use crate::Measurement;

/// A job is planned to end at most this much later than it could, whatever its deadline.
const MAX_DELAY: Span = Span::from_days(14);

/// How a job may be moved in time. By default it may not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Terms {
    /// When it must have ended.
    pub deadline: Option<Time>,
    /// Whether it may be paused and resumed.
    pub interruptible: bool,
}

/// Runs each job that has a deadline when a signal is forecast to be lowest.
///
/// A job is held only while the queue is empty, and with processors booked for all of its estimate,
/// so one that is held always meets its deadline. A job that cannot be booked queues as usual, and
/// the held ones are then brought forward.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Shifting {
    /// The carbon intensity or the price.
    pub signal: Signal,
    /// The time on the jobs' clock at which the signal's is zero. No job is held before it.
    pub origin: Time,
    /// Those of each job, by its position in the list.
    pub terms: Arc<[Terms]>,
    /// Whether interruptible jobs are also paused, at no cost.
    pub interrupts: bool,
}

impl Shifting {
    /// Delays and interrupts jobs to follow `signal`, which is on their clock.
    pub fn new(signal: Signal, terms: Arc<[Terms]>) -> Self {
        Self {
            signal,
            origin: Time::ZERO,
            terms,
            interrupts: true,
        }
    }

    /// What the measured `jobs` could save against starting at once, with a perfect forecast and
    /// unlimited processors, if each busy processor added one kilowatt.
    ///
    /// A job's true run time is known, but it waits no longer than its estimate allows.
    pub fn saving_bound(&self, jobs: &[Job], measurement: Measurement) -> f64 {
        let truth = Signal::new(self.signal.tariff().clone());
        let saving = |(position, job): (usize, &Job)| {
            let run = job.run.min(job.estimate);
            let end = self.latest_end(position, job) - (job.estimate - run);
            let window = self.on_signal(job.submit)..self.on_signal(end);
            let forecast = truth.forecast(window.start, window.end);
            let at_once = forecast.per_kilowatt(window.start..window.start + run);
            let best = cheapest(&forecast, run, &[window], self.may_pause(position))?;
            let charges = best.into_iter().map(|times| forecast.per_kilowatt(times));
            Some((at_once - charges.sum::<f64>()).max(0.0) * f64::from(job.width))
        };
        let measured = (jobs.iter().enumerate()).filter(|(_, job)| measurement.counts(job));
        measured.filter_map(saving).sum()
    }

    fn terms(&self, position: usize) -> Terms {
        self.terms.get(position).copied().unwrap_or_default()
    }

    fn may_pause(&self, position: usize) -> bool {
        self.interrupts && self.terms(position).interruptible
    }

    /// By when the job's estimate must be over, if it is to be booked.
    fn latest_end(&self, position: usize, job: &Job) -> Time {
        let soonest = job.submit + job.estimate;
        let deadline = (self.terms(position).deadline).filter(|_| job.submit >= self.origin);
        deadline.map_or(soonest, |time| time.clamp(soonest, soonest + MAX_DELAY))
    }

    fn on_signal(&self, time: Time) -> Time {
        Time::ZERO + (time - self.origin)
    }

    fn off_signal(&self, time: Time) -> Time {
        self.origin + (time - Time::ZERO)
    }
}
