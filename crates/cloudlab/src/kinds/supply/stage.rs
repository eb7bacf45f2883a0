//! The fleet, requests and outages that every policy faces.

use cloud_types::{Span, Time};
use datacenter_sim::{Controller, EventKind, Fleet, Request, Simulation};
use failure_model::Outage;
use fr_supply::Workload;

use super::super::failures::Source;
use super::results::Simulated;
use super::setup::{above_zero, at_least_one, within_steps};
use super::{CpuUse, Settings};
use crate::{Context, Error};

/// A batch is stopped after this many mean task lengths, and more if it must queue: a task that
/// restarts from zero may otherwise never finish.
const BATCH_PATIENCE: i64 = 50;
/// The most ticks or samples in a run.
const MAX_TICKS: f64 = 2e6;

pub(super) struct Stage {
    pub(super) fleet: Fleet,
    pub(super) tasks: usize,
    pub(super) backups: u32,
    pub(super) task_length: Span,
    /// How long tasks are kept requested, unless there is one batch.
    pub(super) duration: Option<Span>,
    pub(super) tick: Span,
    /// Those of the history have times before zero.
    pub(super) outages: Vec<Outage>,
    history: Span,
    /// The latest that the run can end.
    limit: Time,
    requests: Vec<Request>,
    physics: datacenter_sim::Settings,
}

impl Stage {
    pub(super) fn new(
        given: &Settings,
        context: &Context,
        log: Option<&Source>,
    ) -> Result<Self, Error> {
        let fleet = given.fleet(context, log)?;
        let whole_hosts = (given.whole_hosts).unwrap_or(log.is_some() && given.vm_types.is_none());
        let sizes = given.sizes(&fleet, whole_hosts)?;
        let tasks = given.task_count(&fleet, &sizes, log.is_some())?;
        let habits = given.habits(whole_hosts)?;
        let (task_length, tick) = (habits.task_length, habits.tick);
        let history = given.history(log)?;
        let duration = (given.duration)
            .or(log.map(|source| source.log().end() - Time::ZERO - history))
            .or(given.load.map(|_| Span::from_days(7)))
            .map(|duration| above_zero("duration", duration))
            .transpose()?;
        let rounds = i64::try_from(tasks / fleet.host_count()).unwrap_or(i64::MAX);
        let longest = duration.unwrap_or(task_length * BATCH_PATIENCE * rounds.saturating_add(1));
        let limit = Time::ZERO + longest;

        let must_queue = tasks > Workload::tasks_for_load(1.0, &fleet, &sizes, 0);
        let mut workload = Workload::new(tasks, sizes, habits.seconds)
            .with_backups(given.backups)
            .with_usage(habits.cpu_use.into());
        if duration.is_some() {
            workload = workload.renewed_until(limit);
        }
        if let Some(primaries) = given.primaries_per_request.or(must_queue.then_some(1)) {
            let primaries = at_least_one("primaries_per_request", primaries)?;
            workload = workload.with_primaries_per_request(primaries);
        }
        let physics = given.physics(context, duration.unwrap_or(task_length * 3), longest)?;
        within_steps("tick_interval", longest, tick, MAX_TICKS)?;
        if let CpuUse::Random = habits.cpu_use {
            within_steps("cpu_use", longest, physics.sample_interval, MAX_TICKS)?;
        }
        let requests = (workload.requests(&fleet, &context.streams()))
            .map_err(|error| Error::setting("tasks", error))?;
        Ok(Self {
            requests,
            outages: given.outages(context, &fleet, log, history, limit)?,
            history,
            backups: given.backups,
            fleet,
            tasks,
            task_length,
            duration,
            tick,
            limit,
            physics,
        })
    }

    pub(super) fn simulate(
        &self,
        context: &Context,
        label: &str,
        controller: Box<dyn Controller>,
    ) -> Result<Simulated, Error> {
        let (fleet, physics) = (self.fleet.clone(), self.physics.clone());
        let to_come = |o: &&Outage| o.down >= Time::ZERO || o.up > Time::ZERO;
        let outages = self.outages.iter().filter(to_come);
        let outages = outages.map(|o| (o.host, o.down.max(Time::ZERO), o.up));
        let mut simulation = Simulation::with_outages(fleet, physics, controller, outages)
            .map_err(|error| Error::setting("policies", error))?;
        let blame = |error| match error {
            datacenter_sim::Error::TooManyBackups { .. } => Error::setting("backups", error),
            _ => Error::setting("vm_types", error),
        };
        for request in &self.requests {
            simulation.submit(request.clone()).map_err(blame)?;
        }
        let (all, is_due) = (self.all_tasks(), |next| next <= self.limit);
        let (mut interruptions, mut finished) = (Vec::new(), 0);
        while finished < all && simulation.next_event_time().is_some_and(is_due) {
            simulation.step();
            for event in simulation.take_events() {
                match event.kind {
                    EventKind::Interrupted { .. } => interruptions.push(event.time),
                    EventKind::Finished(_) => {
                        finished += 1;
                        if finished % all.div_ceil(100) == 0 {
                            context.progress(finished as f64 / all as f64);
                        }
                    }
                    _ => {}
                }
            }
        }
        if self.duration.is_some() || finished < all {
            simulation.run_until(self.limit);
        }
        Ok(Simulated {
            label: label.to_owned(),
            results: simulation.results(),
            interruptions,
        })
    }

    /// The tasks of the whole run.
    pub(super) fn all_tasks(&self) -> usize {
        let sizes = self.requests.iter().map(|request| request.tasks.len());
        sizes.sum()
    }

    /// How long a task may wait for its host to wake.
    pub(super) fn wake_time(&self) -> Span {
        self.physics.wake_time
    }

    /// How the log was read, and where it does not match the run.
    pub(super) fn notes_on(&self, source: &Source, given: &Settings) -> Vec<String> {
        let (log, hosts) = (source.log(), self.fleet.host_count());
        let mut notes = source.notes(given.hosts.is_some() || given.fleet.is_some());
        let fleet = log.fleet();
        if hosts < fleet {
            notes.push(format!(
                "The {hosts} hosts replay a random sample of the log's {fleet}."
            ));
        } else if hosts > fleet && log.stated_fleet().is_some() {
            notes.push(format!(
                "The log covers {fleet} hosts; the others never fail by it."
            ));
        }
        if self.limit + self.history > log.end() {
            let days = log.end().as_hours_f64() / 24.0;
            notes.push(format!(
                "The log ends after {days:.1} days; it adds no later failure."
            ));
        }
        notes
    }
}
