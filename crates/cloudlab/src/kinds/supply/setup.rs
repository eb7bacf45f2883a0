//! From the keys of a scenario to checked values, with the defaults that depend on other keys.

use cloud_types::{Span, Time, VmSpec};
use datacenter_sim::Fleet;
use datacenter_sim::workload::PLANETLAB_VM_TYPES;
use failure_model::{Outage, generate, merge};
use fr_supply::{FrController, Usage, Workload};
use sim_core::Distribution;

use super::super::consolidate::fleet::{self, HostGroup, VmType};
use super::super::failures::{Source, default_cause};
use super::{CpuUse, Lengths, Settings};
use crate::{Context, Error};

/// The most periods in a run's time series.
const MAX_PERIODS: f64 = 20_000.0;
/// Under the default failures, a fleet with no history would start with a burst of them.
const USUAL_HISTORY: Span = Span::from_days(30);

/// How tasks behave, and how often their placement is looked at.
pub(super) struct Habits {
    pub(super) task_length: Span,
    pub(super) seconds: Distribution,
    pub(super) cpu_use: CpuUse,
    pub(super) tick: Span,
}

impl Settings {
    pub(super) fn fleet(&self, context: &Context, log: Option<&Source>) -> Result<Fleet, Error> {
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

    pub(super) fn sizes(&self, fleet: &Fleet, whole_hosts: bool) -> Result<Vec<VmSpec>, Error> {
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

    pub(super) fn task_count(
        &self,
        fleet: &Fleet,
        sizes: &[VmSpec],
        has_log: bool,
    ) -> Result<usize, Error> {
        let load = match (self.tasks, self.load) {
            (Some(_), Some(_)) => {
                return Err(Error::setting("load", "give this or `tasks`, not both"));
            }
            (Some(tasks), None) if tasks > Workload::MAX_VMS => {
                let cause = format!("it is {tasks}, but the limit is {}", Workload::MAX_VMS);
                return Err(Error::setting("tasks", cause));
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

    pub(super) fn habits(&self, whole_hosts: bool) -> Result<Habits, Error> {
        let (length, tick) = match whole_hosts {
            true => (Span::from_hours(120), Span::from_days(1)),
            false => (
                Span::from_secs(20_000),
                FrController::DEFAULT_REPACK_INTERVAL,
            ),
        };
        let (lengths, cpu_use) = match whole_hosts {
            true => (Lengths::Exponential, CpuUse::Full),
            false => (Lengths::Uniform, CpuUse::Random),
        };
        let task_length = above_zero("task_length", self.task_length.unwrap_or(length))?;
        let lengths = self.task_lengths.unwrap_or(lengths);
        Ok(Habits {
            task_length,
            seconds: lengths.with_mean(task_length)?,
            cpu_use: self.cpu_use.unwrap_or(cpu_use),
            tick: above_zero("tick_interval", self.tick_interval.unwrap_or(tick))?,
        })
    }

    pub(super) fn history(&self, log: Option<&Source>) -> Result<Span, Error> {
        let usual = (log.is_none() && self.failures.is_none()).then_some(USUAL_HISTORY);
        let history = self.history.or(usual).unwrap_or_default();
        let logged = log.map(|source| source.log().end() - Time::ZERO);
        let cause = match logged {
            _ if history < Span::ZERO => "cannot be negative".to_owned(),
            Some(logged) if history >= logged && self.history.is_some() => {
                format!("the log covers only {logged}")
            }
            _ => return Ok(history),
        };
        Err(Error::setting(
            "history",
            format!("it is {history}, but {cause}"),
        ))
    }

    /// The simulator's settings, for a run of about `usual` and at most `longest`.
    pub(super) fn physics(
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

    /// The outages from `history` before time zero until at least `until`.
    pub(super) fn outages(
        &self,
        context: &Context,
        fleet: &Fleet,
        log: Option<&Source>,
        history: Span,
        until: Time,
    ) -> Result<Vec<Outage>, Error> {
        let usual = Vec::from_iter(log.is_none().then(default_cause));
        let causes = self.failures.as_ref().unwrap_or(&usual);
        for (index, cause) in causes.iter().enumerate() {
            (cause.check()).map_err(|error| Error::setting(format!("failures[{index}]"), error))?;
        }
        let hosts: Vec<_> = fleet.ids().map(|host| fleet.spec(host)).collect();
        let mut outages = generate(causes, &hosts, until + history, &context.streams())
            .map_err(|error| Error::setting("failures", error))?;
        if let Some(source) = log {
            let replayed = source.log().replay(hosts.len(), &context.streams());
            outages.extend(replayed.map_err(|error| Error::setting("hosts", error))?);
        }
        let earlier = |time| {
            if time < Time::MAX {
                time - history
            } else {
                time
            }
        };
        for outage in &mut outages {
            (outage.down, outage.up) = (earlier(outage.down), earlier(outage.up));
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

pub(super) fn above_zero(key: &str, time: Span) -> Result<Span, Error> {
    let error = || Error::setting(key, format!("it is {time}, but must be above 0"));
    (time > Span::ZERO).then_some(time).ok_or_else(error)
}

pub(super) fn at_least_one(key: &str, count: usize) -> Result<usize, Error> {
    let error = || Error::setting(key, "it is 0, but must be at least 1");
    (count > 0).then_some(count).ok_or_else(error)
}

pub(super) fn within_steps(key: &str, length: Span, step: Span, most: f64) -> Result<(), Error> {
    let days = length.as_hours_f64() / 24.0;
    let cause =
        || format!("a run of up to {days:.1} days is over the limit of {most} steps of {step}");
    (length / step <= most)
        .then_some(())
        .ok_or_else(|| Error::setting(key, cause()))
}
