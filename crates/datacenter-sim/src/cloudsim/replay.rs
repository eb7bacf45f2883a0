//! CloudSim's loop, a tick at a time.

use std::convert::Infallible;
use std::sync::Arc;

use cloud_types::Time;
use sim_core::Simulate;

use super::run::Run;
use super::{Policy, check};
use crate::workload::Workload;
use crate::{Error, Fleet, Results, Settings};

/// What [`run`](super::run()) does, through [`Simulate`]. A step is one tick and the migrations that
/// it orders.
#[derive(Debug)]
pub struct Replay {
    run: Run,
    workload: Arc<Workload>,
}

impl Replay {
    /// A run at time 0, with every VM placed.
    ///
    /// # Errors
    ///
    /// As for [`run`](super::run()).
    pub fn new(
        fleet: &Fleet,
        workload: Arc<Workload>,
        policy: Policy,
        settings: &Settings,
    ) -> Result<Self, Error> {
        check(fleet, &workload, settings)?;
        let run = Run::start(fleet, &workload, policy, settings)?;
        Ok(Self { run, workload })
    }
}

impl Simulate for Replay {
    type Time = Time;
    type Output = Results;
    type Error = Infallible;

    fn now(&self) -> Time {
        self.run.last_tick()
    }

    fn next_time(&self) -> Option<Time> {
        self.run.next_tick(&self.workload)
    }

    fn step(&mut self) -> Result<Option<Time>, Infallible> {
        Ok(self.run.step(&self.workload))
    }

    fn progress(&self) -> Option<f64> {
        let share = self.run.ticks() as f64 / (self.workload.intervals() - 1) as f64;
        Some(self.next_time().map_or(1.0, |_| share))
    }

    fn finish(self) -> Result<Results, Infallible> {
        Ok(self.run.finish(&self.workload))
    }
}
