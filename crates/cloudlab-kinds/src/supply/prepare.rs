//! The fleet, requests and outages that every policy faces, with the defaults that depend on other
//! keys.

use std::sync::Arc;

use cloud_types::{HostSpec, Span, Time, VmSpec};
use cloudlab_core::{Context, Error};
use datacenter_sim::workload::PLANETLAB_VM_TYPES;
use datacenter_sim::{Fleet, Request};
use failure_model::{Machines, Outage, Racks, Scope};
use fr_supply::{FrController, Usage, Workload};
use sim_core::Distribution;

use super::settings::{CpuUse, Lengths, Search, Settings};
use crate::parts::checks::{
    MAX_PERIODS, MAX_TICKS, above_zero, at_least_one, check_warm_up, generated_window, not_both,
    out_of_range, within_steps,
};
use crate::parts::energy::TariffFiles;
use crate::parts::fleet::{HostGroup, Hosts};
use crate::parts::inventory::Inventory;
use crate::parts::outages::{self, NamedLog};
use crate::parts::physics::Physics;
use crate::parts::spares::{Failures, Question};
use crate::parts::vm_types::VmType;

/// A batch is stopped after this many mean task lengths, and more if it must queue: a task that
/// restarts from zero may otherwise never finish.
const BATCH_PATIENCE: i64 = 50;
/// Under the default failures, a fleet with no history would start with a burst of them.
const USUAL_HISTORY: Span = Span::from_days(30);
/// How long tasks are kept requested at a given load, with no log to say.
const USUAL_DURATION: Span = Span::from_days(7);
/// With no log of its own, an inventory is run for whole years: enough for its hosts to have so many between
/// them, and at most the second number.
const HOST_YEARS: (usize, usize) = (400, 40);

pub(super) struct Setup {
    pub(super) settings: Settings,
    pub(super) log: Option<NamedLog>,
    pub(super) fleet: Arc<Fleet>,
    pub(super) racks: Option<Racks>,
    pub(super) tasks: usize,
    pub(super) task_length: Span,
    /// How long tasks are kept requested, unless there is one batch.
    pub(super) duration: Option<Span>,
    pub(super) tick: Span,
    /// Those of the history have times before zero.
    pub(super) outages: Vec<Outage>,
    pub(super) history: Span,
    /// The latest that the run can end.
    pub(super) limit: Time,
    pub(super) requests: Vec<Request>,
    pub(super) physics: datacenter_sim::Settings,
    /// A batch can be checked against them only when it has ended.
    pub(super) tariffs: TariffFiles,
    pub(super) notes: Vec<String>,
    pub(super) detail: bool,
}

impl Setup {
    pub(super) fn new(given: Settings, context: &Context) -> Result<Self, Error> {
        let mut named =
            NamedLog::read(context, given.failure_log.as_deref(), given.system.as_ref())?;
        let history = given.history(named.as_ref())?;
        let (duration, room) = given.lay_out(context, named.as_mut(), history)?;
        let log = named.as_ref();
        let (fleet, listed) = given.fleet(context, log)?;
        let hosts: Vec<_> = fleet.ids().map(|host| fleet.spec(host)).collect();
        let own_racks = given.own_racks(&listed, &fleet)?;
        let mut notes = listed.notes;
        let racks = given.racks(own_racks.clone(), &hosts, &mut notes);
        if let Some(ratio) = given
            .cpu_overcommit
            .filter(|ratio| !(1.0..=1e6).contains(ratio))
        {
            return Err(out_of_range("cpu_overcommit", ratio, "1 to 1,000,000"));
        }
        let whole_hosts = (given.whole_hosts).unwrap_or(log.is_some() && given.vm_types.is_none());
        let sizes = given.sizes(&fleet, whole_hosts)?;
        let tasks = given.task_count(&fleet, &sizes, log.is_some())?;
        let profile = given.profile(whole_hosts)?;
        let (task_length, tick) = (profile.task_length, profile.tick);
        let rounds = i64::try_from(tasks / fleet.host_count()).unwrap_or(i64::MAX);
        let longest = duration.unwrap_or(task_length * BATCH_PATIENCE * rounds.saturating_add(1));
        let longest = longest.min(room.unwrap_or(Span::MAX));
        let limit = Time::ZERO + longest;
        check_warm_up(context.warm_up(), longest)?;

        let must_queue = tasks > Workload::tasks_for_load(1.0, &fleet, &sizes, 0);
        let mut workload = Workload::new(tasks, sizes, profile.seconds)
            .with_backups(given.backups)
            .with_usage(profile.cpu_use.into());
        if duration.is_some() {
            workload = workload.renewed_until(limit);
        }
        if let Some(primaries) = given.primaries_per_request.or(must_queue.then_some(1)) {
            let primaries = at_least_one("primaries_per_request", primaries)?;
            workload = workload.with_primaries_per_request(primaries);
        }
        let physics = given.physics(context, duration.unwrap_or(task_length * 3), longest)?;
        within_steps("tick_interval", longest, tick, MAX_TICKS)?;
        if let CpuUse::Random = profile.cpu_use {
            within_steps("cpu_use", longest, physics.sample_interval, MAX_TICKS)?;
        }
        let (meter, tariffs) = given.energy.to_unchecked_meter(context, longest)?;
        match duration {
            Some(_) => tariffs.check_cover(limit)?,
            None => tariffs.check_start()?,
        }
        let requests = (workload.requests(&fleet, &context.streams()))
            .map_err(|error| Error::setting("tasks", error))?;
        let machines = Machines::new(&hosts);
        let machines = (own_racks.as_ref()).map_or(machines, |racks| machines.with_racks(racks));
        let failures = given.failures.as_deref();
        Ok(Self {
            requests,
            outages: outages::assemble_on(context, failures, log, machines, history, limit)?,
            history,
            settings: given,
            log: named,
            fleet: Arc::new(fleet),
            racks,
            tasks,
            task_length,
            duration,
            tick,
            limit,
            physics: physics.with_meter(meter),
            tariffs,
            notes,
            detail: context.wants_detail(),
        })
    }

    /// The tasks of the whole run.
    pub(super) fn all_tasks(&self) -> usize {
        let sizes = self.requests.iter().map(|request| request.tasks.len());
        sizes.sum()
    }
}

/// How tasks behave, and how often their placement is looked at.
struct TaskProfile {
    task_length: Span,
    seconds: Distribution,
    cpu_use: CpuUse,
    tick: Span,
}

impl Settings {
    /// Refuses the keys that are only for an inventory, or only for a run without one.
    pub(super) fn check_mode(&self) -> Result<(), Error> {
        let first = |keys: &[(&'static str, bool)]| keys.iter().find(|key| key.1).map(|key| key.0);
        if self.inventory.is_none() {
            let keys = [
                ("spare", self.spare.is_some()),
                ("memory_overcommit", self.memory_overcommit.is_some()),
            ];
            let cause = "this is for today's hosts and VMs; name their inventory, as in `cloudlab supply EXPORT`";
            return first(&keys).map_or(Ok(()), |key| Err(Error::setting(key, cause)));
        }
        let keys = [
            ("policies", self.policies.is_some()),
            ("fleet", self.fleet.is_some()),
            ("tasks", self.tasks.is_some()),
            ("load", self.load.is_some()),
            ("backups", self.backups > 0),
            ("vm_types", self.vm_types.is_some()),
            ("hosts_per_subnet", self.hosts_per_subnet.is_some()),
            (
                "primaries_per_request",
                self.primaries_per_request.is_some(),
            ),
            ("whole_hosts", self.whole_hosts.is_some()),
            ("task_length", self.task_length.is_some()),
            ("task_lengths", self.task_lengths.is_some()),
            ("cpu_use", self.cpu_use.is_some()),
            ("tick_interval", self.tick_interval.is_some()),
            ("search", self.search != Search::default()),
            ("datacenter", self.datacenter != Physics::default()),
        ];
        let cause = "an inventory's own VMs are run, on more and more spare hosts, so this plays no part; \
                     to compare policies on those hosts, give them as --fleet in place of the inventory";
        first(&keys).map_or(Ok(()), |key| Err(Error::setting(key, cause)))
    }

    /// What these keys ask of `inventory`.
    pub(super) fn into_question(
        self,
        inventory: Inventory,
        context: &Context,
    ) -> Result<Question, Error> {
        let mut log = NamedLog::read(context, self.failure_log.as_deref(), self.system.as_ref())?;
        let history = self.history(log.as_ref())?;
        let (duration, room) = self.lay_out(context, log.as_mut(), history)?;
        let years = HOST_YEARS
            .0
            .div_ceil(inventory.estate.hosts.len().max(1))
            .min(HOST_YEARS.1);
        let steady = Span::from_days(365 * years as i64);
        let is_free = self.duration.is_none() && room.is_none() && history == Span::ZERO;
        let duration = duration.or(room).unwrap_or(steady);
        let physics = self.recovery.apply(datacenter_sim::Settings::default())?;
        Ok(Question {
            inventory,
            spare: self.spare,
            cpu_overcommit: self.cpu_overcommit,
            memory_overcommit: self.memory_overcommit,
            failures: Failures {
                log,
                logged_hosts: self.hosts.map(|hosts| hosts as usize),
                causes: self.failures,
                hosts_per_rack: self.hosts_per_rack,
                history,
                repeat_for: is_free.then_some(steady),
            },
            duration,
            physics: physics.with_warm_up(context.warm_up()),
            energy: self.energy,
        })
    }

    /// Lays the run on the calendar, and cuts the log to it and its `history`. Gives the time for
    /// which tasks are kept requested, unless they are one batch, and the length of the window.
    fn lay_out(
        &self,
        context: &Context,
        log: Option<&mut NamedLog>,
        history: Span,
    ) -> Result<(Option<Span>, Option<Span>), Error> {
        let (window, usual) = match log {
            Some(log) => {
                let window = log.window(context, history)?;
                let logged = log.log().end() - window.from;
                let usual = window.to.map_or(logged, |to| logged.min(to - window.from));
                if window.from < Time::ZERO {
                    log.check_meets(context, window.from, self.duration.unwrap_or(usual))?;
                }
                log.cut(window.from - history, window.to);
                (window, Some(usual))
            }
            None => {
                let window = generated_window(context, self.duration.unwrap_or(USUAL_DURATION))?;
                let usual = window.to.map_or(USUAL_DURATION, |to| to - window.from);
                (window, self.load.map(|_| usual))
            }
        };
        let room = window.to.map(|to| to - window.from);
        let duration = (self.duration.or(usual))
            .map(|duration| above_zero("duration", duration.min(room.unwrap_or(duration))));
        Ok((duration.transpose()?, room))
    }

    /// The fleet, and the groups that it was made from.
    fn fleet(&self, context: &Context, log: Option<&NamedLog>) -> Result<(Fleet, Hosts), Error> {
        let group = |server: &str, peak: &str| {
            let mut group = HostGroup::of_server(server, 150);
            group.power = Some(format!("linear:peak={peak}"));
            group
        };
        let [small, large] = [group("hp-ml110-g4", "117 W"), group("hp-ml110-g5", "135 W")];
        let (hosts, count, subnet) = match (&self.fleet, log) {
            (Some(key), _) => (key.load(context)?, None, None),
            (None, Some(source)) => (
                Hosts::new("fleet", vec![large]),
                Some(source.log().fleet()),
                None,
            ),
            (None, None) => (Hosts::new("fleet", vec![small, large]), None, Some(100)),
        };
        let hosts = hosts.scaled(self.hosts.map(|hosts| hosts as usize).or(count));
        let mut fleet = hosts.to_fleet(context)?;
        if let Some(size) = self.hosts_per_subnet.or(subnet) {
            fleet = fleet.with_subnets_of(at_least_one("hosts_per_subnet", size)?);
        }
        Ok((fleet, hosts))
    }

    /// The racks that the scenario gives its hosts, if it does.
    fn own_racks(&self, hosts: &Hosts, fleet: &Fleet) -> Result<Option<Racks>, Error> {
        if let Some(size) = self.hosts_per_rack {
            let size = at_least_one("hosts_per_rack", size)?;
            return Ok(Some(Racks::of_size(fleet.host_count(), size)));
        }
        let names = hosts.racks_in(fleet);
        let named = |name: &String| (!name.is_empty()).then(|| name.to_lowercase());
        let has_any = names.iter().any(|name| !name.is_empty());
        Ok(has_any.then(|| Racks::new(names.iter().map(named))))
    }

    /// The racks that policies are told of: the hosts' `own`, or else those that fail together.
    fn racks(
        &self,
        own: Option<Racks>,
        hosts: &[HostSpec],
        notes: &mut Vec<String>,
    ) -> Option<Racks> {
        let scopes = self.failures.iter().flatten().map(|cause| cause.scope);
        let sized = scopes
            .clone()
            .filter(|scope| matches!(scope, Scope::Rack(_)));
        if let (Some(own), Some(failing)) = (&own, Scope::implied_racks(sized, hosts))
            && *own != failing
            && self.hosts_per_rack.is_none()
        {
            notes.push(
                "`scope = { rack = N }` takes down N consecutive hosts, which are not the fleet's \
                 racks. To fail those, write `scope = \"rack\"`."
                    .to_owned(),
            );
        }
        own.or_else(|| Scope::implied_racks(scopes, hosts))
    }

    fn sizes(&self, fleet: &Fleet, whole_hosts: bool) -> Result<Vec<VmSpec>, Error> {
        match (&self.vm_types, whole_hosts) {
            (Some(_), true) => Err(not_both("whole_hosts", "vm_types")),
            (Some(types), false) => VmType::to_specs(types),
            (None, true) => Ok(vec![Workload::whole_host(fleet)]),
            (None, false) => Ok(PLANETLAB_VM_TYPES.into()),
        }
    }

    fn task_count(&self, fleet: &Fleet, sizes: &[VmSpec], has_log: bool) -> Result<usize, Error> {
        let load = match (self.tasks, self.load) {
            (Some(_), Some(_)) => {
                return Err(not_both("load", "tasks"));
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
            return Err(out_of_range("load", load, "a share above 0 and at most 1"));
        }
        match Workload::tasks_for_load(load, fleet, sizes, self.backups) {
            0 => Err(Error::setting(
                "load",
                format!("{load} of this fleet is less than one task"),
            )),
            tasks => Ok(tasks),
        }
    }

    fn profile(&self, whole_hosts: bool) -> Result<TaskProfile, Error> {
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
        Ok(TaskProfile {
            task_length,
            seconds: lengths.with_mean(task_length)?,
            cpu_use: self.cpu_use.unwrap_or(cpu_use),
            tick: above_zero("tick_interval", self.tick_interval.unwrap_or(tick))?,
        })
    }

    fn history(&self, log: Option<&NamedLog>) -> Result<Span, Error> {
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
    fn physics(
        &self,
        context: &Context,
        usual: Span,
        longest: Span,
    ) -> Result<datacenter_sim::Settings, Error> {
        let physics = self.datacenter.to_settings()?;
        let physics = self.recovery.apply(physics)?;
        let physics = physics.with_warm_up(context.warm_up());
        let step = usual
            .mul_f64(1.0 / 200.0)
            .max(longest.mul_f64(2.0 / MAX_PERIODS));
        let minutes = Span::from_mins(step.as_secs() / 60 + 1);
        let interval = above_zero("report_interval", self.report_interval.unwrap_or(minutes))?;
        within_steps("report_interval", longest, interval, MAX_PERIODS)?;
        Ok(physics.with_report_interval(context.wants_detail().then_some(interval)))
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
