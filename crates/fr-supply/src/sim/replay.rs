//! Requests and outages, played against one controller.

use std::convert::Infallible;

use cloud_types::Time;
use datacenter_sim::{Controller, Error, EventKind, Fleet, Request, Results, Settings, Simulation};
use failure_model::Outage;
use sim_core::Simulate;

/// A [`Simulation`] of requests on hosts that fail. Drive it through [`Simulate`].
///
/// It is over when the last task ends, or at its limit if that is sooner: a task that restarts
/// from zero may never finish.
#[derive(Debug)]
pub struct Replay<C = Box<dyn Controller + Send>> {
    simulation: Simulation<C>,
    limit: Time,
    until_limit: bool,
    tasks: usize,
    interruptions: Vec<Time>,
}

/// What a [`Replay`] measured.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// The data centre's own figures.
    pub results: Results,
    /// When each interruption of a task happened, in order.
    pub interruptions: Vec<Time>,
}

impl<C: Controller> Replay<C> {
    /// A run at time 0, with every request submitted.
    ///
    /// Outages may lie before zero. A host whose outage spans zero is down from the start; for a
    /// ranking to learn from the earlier ones, give them to
    /// [`FrController::with_history`](crate::FrController::with_history).
    ///
    /// # Errors
    ///
    /// As for [`Simulation::with_outages`] and [`Simulation::submit`].
    pub fn new(
        fleet: Fleet,
        settings: Settings,
        controller: C,
        requests: &[Request],
        outages: &[Outage],
        limit: Time,
    ) -> Result<Self, Error> {
        let to_come = (outages.iter())
            .filter(|outage| outage.down >= Time::ZERO || outage.up > Time::ZERO)
            .map(|outage| (outage.host, outage.down.max(Time::ZERO), outage.up));
        let mut simulation = Simulation::with_outages(fleet, settings, controller, to_come)?;
        for request in requests {
            simulation.submit(request.clone())?;
        }
        Ok(Self {
            tasks: simulation.datacenter().expected_tasks(),
            simulation,
            limit,
            until_limit: false,
            interruptions: Vec::new(),
        })
    }

    /// Sets whether the run covers the whole time to its limit, even with no task left.
    pub fn until_limit(self, until_limit: bool) -> Self {
        Self {
            until_limit,
            ..self
        }
    }

    /// The simulation as it is now.
    pub fn simulation(&self) -> &Simulation<C> {
        &self.simulation
    }

    /// The simulation, for acting on it between steps. The replay takes its events at each step.
    pub fn simulation_mut(&mut self) -> &mut Simulation<C> {
        &mut self.simulation
    }

    fn tasks_left(&self) -> usize {
        let datacenter = self.simulation.datacenter();
        datacenter.live_tasks() + datacenter.expected_tasks()
    }

    fn goes_on(&self) -> bool {
        self.until_limit || self.tasks_left() > 0
    }

    fn record_interruptions(&mut self) {
        for event in self.simulation.take_events() {
            if let EventKind::Interrupted { .. } = event.kind {
                self.interruptions.push(event.time);
            }
        }
    }
}

impl<C: Controller> Simulate for Replay<C> {
    type Time = Time;
    type Output = Report;
    type Error = Infallible;

    fn now(&self) -> Time {
        self.simulation.now()
    }

    fn next_time(&self) -> Option<Time> {
        (self.simulation.next_time()).filter(|&next| next <= self.limit && self.goes_on())
    }

    fn step(&mut self) -> Result<Option<Time>, Infallible> {
        let now = self.next_time().and_then(|_| self.simulation.step());
        self.record_interruptions();
        Ok(now)
    }

    fn run_until(&mut self, time: Time) -> Result<(), Infallible> {
        while self.next_time().is_some_and(|next| next <= time) {
            self.simulation.step();
            self.record_interruptions();
        }
        if self.goes_on() {
            self.simulation.run_until(time.min(self.limit));
        }
        Ok(())
    }

    /// The share of the time to the limit or, in a run that may stop sooner, of the tasks.
    fn progress(&self) -> Option<f64> {
        Some(if self.next_time().is_none() {
            1.0
        } else if self.until_limit {
            self.now().as_micros() as f64 / self.limit.as_micros().max(1) as f64
        } else {
            self.tasks.saturating_sub(self.tasks_left()) as f64 / self.tasks.max(1) as f64
        })
    }

    fn finish(mut self) -> Result<Report, Infallible> {
        self.run_until(self.limit)?;
        self.record_interruptions();
        Ok(Report {
            results: self.simulation.results(),
            interruptions: self.interruptions,
        })
    }
}
