//! A simulation together with its timeline.

use cloud_types::Time;
use sim_core::Simulate;

use crate::timeline::Sampler;
use crate::{Error, Report, Simulation, Timeline};

/// A [`Simulation`] that can also record a [`Timeline`]. It is stepped through [`Simulate`], and
/// its samples fall at the same instants wherever it pauses.
#[derive(Debug)]
pub struct Replay {
    simulation: Simulation,
    sampler: Sampler,
}

impl Replay {
    /// A replay of `simulation`.
    pub fn new(simulation: Simulation) -> Self {
        let (start, length) = simulation.offered_period();
        Self {
            simulation,
            sampler: Sampler::new(start, length),
        }
    }

    /// Turns sampling on or off. It is off by default. Turn it on before the first step: samples
    /// that are overdue see the cluster as it is now.
    #[must_use]
    pub fn with_timeline(mut self, on: bool) -> Self {
        self.sampler.switch(on);
        self
    }

    /// The simulation as it stands.
    pub fn simulation(&self) -> &Simulation {
        &self.simulation
    }

    /// The time on the clock.
    pub fn now(&self) -> Time {
        self.simulation.now()
    }

    /// The time of the next step, or `None` once every job has finished.
    pub fn next_time(&self) -> Option<Time> {
        self.simulation.next_time()
    }
}

/// Its progress is the share of all the rounds of all the processes that are done.
impl Simulate for Replay {
    type Time = Time;
    type Output = (Report, Timeline);
    type Error = Error;

    fn now(&self) -> Time {
        self.now()
    }

    fn next_time(&self) -> Option<Time> {
        self.next_time()
    }

    fn step(&mut self) -> Result<Option<Time>, Error> {
        if self.sampler.is_sampling() {
            let simulation = &self.simulation;
            (self.sampler).sample(simulation.cluster(), simulation.next_time());
        }
        self.simulation.step()
    }

    fn progress(&self) -> Option<f64> {
        self.simulation.progress()
    }

    fn finish(mut self) -> Result<(Report, Timeline), Error> {
        // A step with nothing left to run takes the last samples.
        while self.sampler.is_sampling() {
            self.step()?;
        }
        Ok((self.simulation.finish()?, self.sampler.finish()))
    }
}
