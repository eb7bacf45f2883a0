//! A cloud with an end, and a timeline of how it stood.

use cloud_types::Time;
use sim_core::Simulate;

use crate::{Cloud, Error, Report, Status};

/// A [`Cloud`] that runs up to and including a fixed end. Drive it through [`Simulate`].
///
/// It finishes with the report and the [samples](Self::with_samples).
#[derive(Debug)]
pub struct Replay {
    cloud: Cloud<'static>,
    end: Time,
    /// The number of periods between samples, if any are taken.
    periods: Option<u32>,
    samples: Vec<Status>,
}

impl Replay {
    /// A run of `cloud` until `end`, which takes no samples.
    pub fn new(cloud: Cloud<'static>, end: Time) -> Self {
        Self {
            cloud,
            end,
            periods: None,
            samples: Vec::new(),
        }
    }

    /// Takes the [status](Cloud::status) at time zero and after each of `count` equal periods.
    /// Each sample is a step of its own, after whatever else happens at its instant.
    pub fn with_samples(self, count: u32) -> Self {
        Self {
            periods: Some(count),
            ..self
        }
    }

    /// The cloud as it is now.
    pub fn cloud(&self) -> &Cloud<'static> {
        &self.cloud
    }

    fn next_event(&self) -> Option<Time> {
        self.cloud.next_time().filter(|&next| next <= self.end)
    }

    fn next_sample(&self) -> Option<Time> {
        let taken = self.samples.len();
        let periods = self.periods.filter(|&periods| taken <= periods as usize)?;
        let share = taken as f64 / f64::from(periods.max(1));
        let time = Time::ZERO + (self.end - Time::ZERO).mul_f64(share);
        Some(time.min(self.end).max(self.now()))
    }
}

impl Simulate for Replay {
    type Time = Time;
    type Output = (Report, Vec<Status>);
    type Error = Error;

    fn now(&self) -> Time {
        self.cloud.now()
    }

    fn next_time(&self) -> Option<Time> {
        (self.next_event().into_iter().chain(self.next_sample())).min()
    }

    fn step(&mut self) -> Result<Option<Time>, Error> {
        match (self.next_event(), self.next_sample()) {
            (event, Some(sample)) if event.is_none_or(|event| sample < event) => {
                self.cloud.run_until(sample.min(self.end))?;
                self.samples.push(self.cloud.status());
                Ok(Some(sample))
            }
            (Some(_), _) => self.cloud.step(),
            (None, _) => Ok(None),
        }
    }

    fn run_until(&mut self, time: Time) -> Result<(), Error> {
        while let Some(sample) = self.next_sample().filter(|&sample| sample <= time) {
            self.cloud.run_until(sample.min(self.end))?;
            self.samples.push(self.cloud.status());
        }
        self.cloud.run_until(time.min(self.end))
    }

    fn progress(&self) -> Option<f64> {
        let share = self.now().as_micros() as f64 / self.end.as_micros().max(1) as f64;
        Some(self.next_time().map_or(1.0, |_| share.min(1.0)))
    }

    fn finish(mut self) -> Result<Self::Output, Error> {
        self.run_until(Time::MAX)?;
        Ok((self.cloud.finish(self.end)?, self.samples))
    }
}
