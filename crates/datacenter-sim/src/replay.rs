//! A workload under the `physical` rules, from its start to its end.

use std::convert::Infallible;

use cloud_types::Time;
use sim_core::{Simulate, Threads};

use crate::workload::Workload;
use crate::{Controller, Error, Fleet, Results, Settings, Simulation};

/// A [`Simulation`] of one [`Workload`], which covers everything before the workload's
/// [end](Workload::end). Drive it through [`Simulate`].
#[derive(Debug)]
pub struct Replay<C = Box<dyn Controller + Send>> {
    simulation: Simulation<C>,
    end: Time,
}

impl<C: Controller> Replay<C> {
    /// A run at time 0, with every VM submitted. The workload's sampling interval replaces that of
    /// the settings.
    ///
    /// # Errors
    ///
    /// If a setting or the controller's tick interval is out of range, or a VM fits no host.
    pub fn new(
        fleet: Fleet,
        settings: Settings,
        controller: C,
        workload: &Workload,
    ) -> Result<Self, Error> {
        let settings = settings.with_sample_interval(workload.interval());
        let mut simulation = Simulation::new(fleet, settings, controller)?;
        simulation.datacenter_mut().reserve(workload.vms().len());
        for request in workload.requests() {
            simulation.submit(request)?;
        }
        let end = workload.end();
        Ok(Self { simulation, end })
    }

    /// As [`Simulation::with_threads`].
    pub fn with_threads(self, threads: Threads) -> Self {
        let simulation = self.simulation.with_threads(threads);
        Self { simulation, ..self }
    }

    /// The simulation as it is now.
    pub fn simulation(&self) -> &Simulation<C> {
        &self.simulation
    }

    /// The simulation, for acting on it between steps. Its [events](Simulation::take_events) are
    /// those of the last step only.
    pub fn simulation_mut(&mut self) -> &mut Simulation<C> {
        &mut self.simulation
    }
}

impl<C: Controller> Simulate for Replay<C> {
    type Time = Time;
    type Output = Results;
    type Error = Infallible;

    fn now(&self) -> Time {
        self.simulation.now()
    }

    fn next_time(&self) -> Option<Time> {
        self.simulation.next_time().filter(|&next| next < self.end)
    }

    fn step(&mut self) -> Result<Option<Time>, Infallible> {
        if self.next_time().is_none() {
            return Ok(None);
        }
        self.simulation.discard_events();
        Ok(self.simulation.step())
    }

    fn run_until(&mut self, time: Time) -> Result<(), Infallible> {
        while self.next_time().is_some_and(|next| next <= time) {
            self.simulation.discard_events();
            self.simulation.step();
        }
        if time < self.end {
            self.simulation.run_until(time);
        } else {
            self.simulation.run_before(self.end);
        }
        Ok(())
    }

    fn progress(&self) -> Option<f64> {
        let share = || (self.now() - Time::ZERO) / (self.end - Time::ZERO);
        Some(self.next_time().map_or(1.0, |_| share()))
    }

    fn finish(mut self) -> Result<Results, Infallible> {
        self.run_until(self.end)?;
        Ok(self.simulation.results())
    }
}
