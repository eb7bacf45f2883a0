//! The fleet, requests and outages that every policy faces.

use cloud_types::{Span, Time, VmSpec};
use datacenter_sim::workload::PLANETLAB_VM_TYPES;
use datacenter_sim::{Controller, EventKind, Fleet, Request, Simulation};
use failure_model::{Outage, generate, merge};
use fr_supply::{FrController, Usage, Workload};
use sim_core::Distribution;

use super::super::consolidate::fleet::{self, HostGroup, VmType};
use super::super::failures::{Source, default_cause};
use super::findings::Simulated;
use super::{CpuUse, Lengths, Settings};
use crate::{Context, Error};

/// A batch is stopped after this many mean task lengths, and more if it must queue: a task that
/// restarts from zero may otherwise never finish.
const BATCH_PATIENCE: i64 = 50;
/// The most ticks or samples in a run, and the most periods in its time series.
const MAX_TICKS: f64 = 2e6;
const MAX_PERIODS: f64 = 20_000.0;

pub(super) struct Stage {
    pub(super) fleet: Fleet,
    pub(super) tasks: usize,
    pub(super) backups: u32,
    pub(super) task_length: Span,
    /// How long tasks are kept requested, unless there is one batch.
    pub(super) duration: Option<Span>,
    pub(super) tick: Span,
    /// The latest that the run can end.
    limit: Time,
    requests: Vec<Request>,
    outages: Vec<Outage>,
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
        let (task_length, lengths, cpu_use, tick) = match whole_hosts {
            true => (
                Span::from_hours(120),
                Lengths::Exponential,
                CpuUse::Full,
                Span::from_days(1),
            ),
            false => {
                let tick = FrController::DEFAULT_REPACK_INTERVAL;
                (
                    Span::from_secs(20_000),
                    Lengths::Uniform,
                    CpuUse::Random,
                    tick,
                )
            }
        };
        let task_length = above_zero("task_length", given.task_length.unwrap_or(task_length))?;
        let tick = above_zero("tick_interval", given.tick_interval.unwrap_or(tick))?;
        let duration = (given.duration)
            .or(log.map(|source| source.log().end() - Time::ZERO))
            .or(given.load.map(|_| Span::from_days(7)))
            .map(|duration| above_zero("duration", duration))
            .transpose()?;
        let rounds = i64::try_from(tasks / fleet.host_count()).unwrap_or(i64::MAX);
        let longest = duration.unwrap_or(task_length * BATCH_PATIENCE * rounds.saturating_add(1));
        let limit = Time::ZERO + longest;

        let lengths = given
            .task_lengths
            .unwrap_or(lengths)
            .with_mean(task_length)?;
        let cpu_use = given.cpu_use.unwrap_or(cpu_use);
        let mut workload = Workload::new(tasks, sizes, lengths)
            .with_backups(given.backups)
            .with_usage(cpu_use.into());
        if duration.is_some() {
            workload = workload.renewed_until(limit);
        }
        if let Some(primaries) = given.primaries_per_request {
            let primaries = at_least_one("primaries_per_request", primaries)?;
            workload = workload.with_primaries_per_request(primaries);
        }
        let requests = (workload.requests(&fleet, &context.streams()))
            .map_err(|error| Error::setting("tasks", error))?;
        let physics = given.physics(context, duration.unwrap_or(task_length * 3), longest)?;
        within_steps("tick_interval", longest, tick, MAX_TICKS)?;
        if let CpuUse::Random = cpu_use {
            within_steps("cpu_use", longest, physics.sample_interval, MAX_TICKS)?;
        }
        Ok(Self {
            requests,
            outages: given.outages(context, &fleet, log, limit)?,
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
        let outages = self.outages.iter().map(|o| (o.host, o.down, o.up));
        let mut simulation = Simulation::with_outages(fleet, physics, controller, outages)
            .map_err(|error| Error::setting("policies", error))?;
        for request in &self.requests {
            simulation
                .submit(request.clone())
                .map_err(|error| match error {
                    datacenter_sim::Error::TooManyBackups { .. } => {
                        Error::setting("backups", error)
                    }
                    _ => Error::setting("vm_types", error),
                })?;
        }
        let all: usize = self
            .requests
            .iter()
            .map(|request| request.tasks.len())
            .sum();
        let (mut interruptions, mut finished) = (Vec::new(), 0);
        while finished < all
            && simulation
                .next_event_time()
                .is_some_and(|next| next <= self.limit)
        {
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
        if self.limit > log.end() {
            let days = log.end().as_hours_f64() / 24.0;
            notes.push(format!(
                "The log ends after {days:.1} days; it adds no later failure."
            ));
        }
        notes
    }
}

impl Settings {
    fn fleet(&self, context: &Context, log: Option<&Source>) -> Result<Fleet, Error> {
        let group = |server: &str, peak: &str| HostGroup {
            count: 150,
            server: Some(server.to_owned()),
            power: Some(format!("linear:peak={peak}")),
            ..HostGroup::default()
        };
        let paper = [group("hp-ml110-g4", "117 W"), group("hp-ml110-g5", "135 W")];
        let (groups, hosts, subnet) = match (&self.fleet, log) {
            (Some(groups), _) => (&groups[..], None, None),
            (None, Some(source)) => (&paper[1..], Some(source.log().fleet()), None),
            (None, None) => (&paper[..], None, Some(100)),
        };
        let hosts = self.hosts.map(|hosts| hosts as usize).or(hosts);
        let fleet = fleet::build(context, "fleet", groups, hosts)?;
        Ok(match self.hosts_per_subnet.or(subnet) {
            Some(size) => fleet.with_subnets_of(at_least_one("hosts_per_subnet", size)?),
            None => fleet,
        })
    }

    fn sizes(&self, fleet: &Fleet, whole_hosts: bool) -> Result<Vec<VmSpec>, Error> {
        match (&self.vm_types, whole_hosts) {
            (Some(_), true) => Err(Error::setting(
                "whole_hosts",
                "give this or `vm_types`, not both",
            )),
            (Some(types), false) => VmType::to_specs(types, "vm_types"),
            (None, true) => Ok(vec![Workload::whole_host(fleet)]),
            (None, false) => Ok(PLANETLAB_VM_TYPES.into()),
        }
    }

    fn task_count(&self, fleet: &Fleet, sizes: &[VmSpec], has_log: bool) -> Result<usize, Error> {
        let load = match (self.tasks, self.load) {
            (Some(_), Some(_)) => {
                return Err(Error::setting("load", "give this or `tasks`, not both"));
            }
            (Some(tasks), None) => return at_least_one("tasks", tasks),
            (None, Some(load)) => load,
            (None, None) if has_log => 0.5,
            (None, None) => return Ok(300),
        };
        if !(load > 0.0 && load <= 1.0) {
            let cause = format!("it is {load}, but must be a share above 0 and at most 1");
            return Err(Error::setting("load", cause));
        }
        match Workload::tasks_for_load(load, fleet, sizes, self.backups) {
            0 => Err(Error::setting(
                "load",
                format!("{load} of this fleet is less than one task"),
            )),
            tasks => Ok(tasks),
        }
    }

    /// The simulator's settings, for a run of about `usual` and at most `longest`.
    fn physics(
        &self,
        context: &Context,
        usual: Span,
        longest: Span,
    ) -> Result<datacenter_sim::Settings, Error> {
        let physics = self.datacenter.to_settings("datacenter")?;
        let physics = self.recovery.apply(physics, "recovery")?;
        let physics = physics.with_meter(self.energy.to_meter(context, "energy")?);
        let step = usual
            .mul_f64(1.0 / 200.0)
            .max(longest.mul_f64(2.0 / MAX_PERIODS));
        let minutes = Span::from_mins(step.as_secs() / 60 + 1);
        let interval = above_zero("report_interval", self.report_interval.unwrap_or(minutes))?;
        within_steps("report_interval", longest, interval, MAX_PERIODS)?;
        Ok(physics.with_report_interval(context.wants_detail().then_some(interval)))
    }

    fn outages(
        &self,
        context: &Context,
        fleet: &Fleet,
        log: Option<&Source>,
        until: Time,
    ) -> Result<Vec<Outage>, Error> {
        let usual = Vec::from_iter(log.is_none().then(default_cause));
        let causes = self.failures.as_ref().unwrap_or(&usual);
        for (index, cause) in causes.iter().enumerate() {
            (cause.check()).map_err(|error| Error::setting(format!("failures[{index}]"), error))?;
        }
        let hosts: Vec<_> = fleet.ids().map(|host| fleet.spec(host)).collect();
        let mut outages = generate(causes, &hosts, until, &context.streams())
            .map_err(|error| Error::setting("failures", error))?;
        if let Some(source) = log {
            let replayed = source.log().replay(hosts.len(), &context.streams());
            outages.extend(replayed.map_err(|error| Error::setting("hosts", error))?);
        }
        Ok(merge(outages))
    }
}

impl Lengths {
    fn with_mean(self, mean: Span) -> Result<Distribution, Error> {
        let seconds = mean.as_secs_f64();
        let distribution = match self {
            Self::Fixed => Distribution::constant(seconds),
            Self::Uniform => Distribution::uniform(0.0, 2.0 * seconds),
            Self::Exponential => Distribution::exponential(seconds),
        };
        distribution.map_err(|error| Error::setting("task_length", error))
    }
}

impl From<CpuUse> for Usage {
    fn from(cpu_use: CpuUse) -> Self {
        match cpu_use {
            CpuUse::Full => Self::Full,
            CpuUse::Random => Self::Random,
        }
    }
}

fn above_zero(key: &str, time: Span) -> Result<Span, Error> {
    let error = || Error::setting(key, format!("it is {time}, but must be above 0"));
    (time > Span::ZERO).then_some(time).ok_or_else(error)
}

fn at_least_one(key: &str, count: usize) -> Result<usize, Error> {
    let error = || Error::setting(key, "it is 0, but must be at least 1");
    (count > 0).then_some(count).ok_or_else(error)
}

fn within_steps(key: &str, length: Span, step: Span, most: f64) -> Result<(), Error> {
    let cause =
        || format!("a run of up to {length} would have over {most} steps of {step}, the limit");
    (length / step <= most)
        .then_some(())
        .ok_or_else(|| Error::setting(key, cause()))
}
