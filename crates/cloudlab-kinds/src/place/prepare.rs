//! Where the hosts, the VMs and their current placement come from.

use std::convert::Infallible;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use cloud_types::Span;
use cloudlab_core::{Context, Error, TomlFile};
use itertools::Itertools;
use vm_placement_ga::read::{self, FleetHost, Format, Instance, Inventory, List, ReadError};
use vm_placement_ga::{self as ga, Objective, Placement};

use super::settings::{Generate, Settings};
use crate::parts::checks::not_both;
use crate::parts::fleet::Hosts;

/// About a day's work.
const MAX_STEPS: u64 = 100_000_000_000;
const MAX_TIME_LIMIT: Span = Span::from_days(1);

/// A problem, ready to solve.
pub(super) struct Setup {
    pub(super) settings: Settings,
    pub(super) instance: Instance,
    /// Where the VMs are now, if that is known and valid.
    pub(super) current: Option<Placement>,
    pub(super) notes: Vec<String>,
    /// Whether the user listed the hosts or VMs, so that their order means nothing.
    pub(super) is_listed: bool,
    pub(super) seed: u64,
    pub(super) stop: Arc<AtomicBool>,
    /// How long reading took, which counts against a time limit.
    pub(super) reading: Duration,
    pub(super) detail: bool,
}

impl Setup {
    pub(super) fn new(settings: Settings, context: &Context) -> Result<Self, Error> {
        let start = Instant::now();
        check_limits(&settings)?;
        let hosts = settings
            .fleet
            .as_ref()
            .map(|key| key.load(context))
            .transpose()?;
        let fleet = hosts
            .as_ref()
            .map(|hosts| fleet_hosts(hosts, context))
            .transpose()?;
        let instance = match (&settings.instance, settings.generate) {
            _ if fleet.is_some() && settings.host_list.is_some() => {
                return Err(not_both("host_list", "fleet"));
            }
            (Some(_), Some(_)) => return Err(not_both("generate", "instance")),
            (Some(path), None) => read_instance(path, &settings, fleet.as_deref(), context)?,
            (None, generate) => {
                refuse_table_keys(&settings)?;
                generate
                    .unwrap_or_default()
                    .instance(fleet.as_deref(), context)?
            }
        };
        let mut setup = Self {
            is_listed: fleet.is_some() || instance.is_inventory(),
            settings,
            instance,
            current: None,
            notes: hosts.map(|hosts| hosts.notes).unwrap_or_default(),
            seed: context.streams().seed(),
            stop: context.stop_flag(),
            reading: Duration::ZERO,
            detail: context.wants_detail(),
        };
        if !setup.instance.unread_columns.is_empty() {
            setup.notes.push(format!(
                "Columns not read: {:.300}. Name any that is a resource in `resources`.",
                setup.instance.unread_columns.join(", ")
            ));
        }
        if !setup.instance.left_out.is_empty() {
            let mut counts =
                (setup.instance.left_out.iter()).map(|(what, count)| format!("{what} ({count})"));
            setup
                .notes
                .push(format!("Left out: {}.", counts.join(", ")));
        }
        if let Some(objective) = setup.settings.objective {
            if objective == Objective::Power && !setup.has_power() {
                let cause = "the hosts give no `idle_w` and `max_w`, so only they can be counted";
                return Err(Error::setting("objective", cause));
            }
            setup.instance.problem = setup.instance.problem.with_objective(objective);
        }
        setup.find_current(context)?;
        setup.reading = start.elapsed();
        Ok(setup)
    }

    pub(super) fn has_power(&self) -> bool {
        let hosts = self.instance.problem.hosts();
        hosts.iter().any(|host| host.max_w() > 0.0)
    }

    pub(super) fn counts_hosts(&self) -> bool {
        self.instance.problem.objective() == Objective::HostCount
    }

    /// A proof that nothing fits is a fault of the input. A search that ends empty-handed is not.
    pub(super) fn error(&self, error: &ga::Error) -> Error {
        let cause = self.instance.explain(error);
        match (error, &self.settings.instance) {
            (ga::Error::NoneFound, _) => Error::failed(cause),
            (_, Some(path)) => Error::input(path, cause),
            (_, None) => Error::setting("generate", cause),
        }
    }

    fn find_current(&mut self, context: &Context) -> Result<(), Error> {
        let problem = &self.instance.problem;
        if let Some(path) = &self.settings.current {
            let instance = &self.instance;
            let vms = (0..problem.vms().len()).map(|vm| instance.vm_name(vm));
            let hosts = (0..problem.hosts().len()).map(|host| instance.host_name(host));
            let names = format!("{:?}", [vms.collect_vec(), hosts.collect_vec()]);
            let host_of = context.read_table(path, &names, |input, options| {
                instance.read_placement(input, options)
            })?;
            let checked = problem.check(&host_of).map_err(ga::Error::InvalidStart);
            self.current =
                Some(checked.map_err(|e| Error::input(path, self.instance.explain(&e)))?);
            return Ok(());
        }
        let known = &self.instance.current;
        let obstacle = match known.iter().position(Option::is_none) {
            Some(vm) => format!("VM {} has no current `host`", self.instance.vm_name(vm)),
            None => match problem.check(&known.iter().flatten().copied().collect::<Vec<_>>()) {
                Ok(current) => {
                    self.current = Some(current);
                    return Ok(());
                }
                Err(violation) => self.instance.explain(&ga::Error::InvalidStart(violation)),
            },
        };
        if self.settings.max_migrations.is_some() {
            let cause = format!("this needs a valid placement to start from, but {obstacle}");
            return Err(Error::setting("max_migrations", cause));
        }
        if known.iter().any(Option::is_some) {
            let note = format!("The VMs are placed afresh, because {obstacle}.");
            self.notes.push(note);
        }
        Ok(())
    }
}

fn check_limits(settings: &Settings) -> Result<(), Error> {
    if settings.steps.is_some_and(|steps| steps > MAX_STEPS) {
        return Err(Error::setting("steps", format!("give at most {MAX_STEPS}")));
    }
    if (settings.time_limit).is_some_and(|limit| !(Span::ZERO..=MAX_TIME_LIMIT).contains(&limit)) {
        return Err(Error::setting("time_limit", "give from 0 s to 1 day"));
    }
    if settings.max_migrations.is_some() && !settings.method.is_hybrid() {
        let cause = "only the hybrid genetic method can keep to a number of migrations";
        return Err(Error::setting("max_migrations", cause));
    }
    Ok(())
}

/// Every host of the fleet, group after group. Its power is a line from idle to peak.
fn fleet_hosts(hosts: &Hosts, context: &Context) -> Result<Vec<FleetHost>, Error> {
    let mut all = Vec::with_capacity(hosts.count()?);
    for ((group, spec), curve) in
        (hosts.groups.iter().zip(hosts.specs()?)).zip(hosts.curves(context)?)
    {
        all.extend(group.host_names().map(|name| match &curve {
            Some(curve) => FleetHost::new(name, spec).with_power(curve.idle(), curve.peak()),
            None => FleetHost::new(name, spec),
        }));
    }
    Ok(all)
}

impl Generate {
    fn instance(self, fleet: Option<&[FleetHost]>, context: &Context) -> Result<Instance, Error> {
        if self.vms == 0 {
            return Err(Error::setting("generate.vms", "give at least 1"));
        }
        let seed = context.streams().seed();
        if let Some(fleet) = fleet {
            return (self.sample.generate_on(fleet, self.vms, seed))
                .map_err(|error| Error::setting("generate", error));
        }
        let problem = (self.sample.generate(self.vms, seed))
            .map_err(|error| Error::setting("generate.vms", error))?;
        Ok(Instance::new(problem, ["cpu", "ram", "storage"]))
    }
}

fn read_instance(
    path: &Path,
    settings: &Settings,
    fleet: Option<&[FleetHost]>,
    context: &Context,
) -> Result<Instance, Error> {
    let format = *context.read_table(path, "", |input, _| {
        let mut bytes = Vec::new();
        input
            .read_to_end(&mut bytes)
            .map(|_| Format::of_bytes(path, &bytes))
    })?;
    let text = match format {
        Format::Csv => Arc::default(),
        _ => {
            refuse_table_keys(settings)?;
            context.read_text(path, "", |text| Ok::<_, Infallible>(text.to_owned()))?
        }
    };
    let complete = |inventory: Inventory| match fleet {
        Some(fleet) => inventory.with_fleet(fleet)?.into_instance(),
        None => inventory.into_instance(),
    };
    let instance = match format {
        Format::Csv if fleet.is_none() => return read_tables(path, settings, context),
        Format::Csv => complete(read_table(path, Some(List::Vms), settings, context)?),
        Format::Toml => {
            let file = TomlFile::parse(text.as_str(), path)?;
            let blame =
                |error: ReadError| Error::setting(error.key().unwrap_or("."), error.cause());
            return complete(file.read()?).map_err(|error| file.locate(blame(error)));
        }
        Format::Json => read::json(&text).and_then(complete),
        _ if fleet.is_some() => {
            return Err(Error::setting("fleet", "a benchmark has its own hosts"));
        }
        Format::Vbp => read::vbp(&text),
        _ => read::bpplib(&text),
    };
    instance.map_err(|error| Error::input(path, error))
}

fn read_tables(path: &Path, settings: &Settings, context: &Context) -> Result<Instance, Error> {
    let host_list = settings.host_list.as_deref();
    let mut inventory = read_table(path, host_list.map(|_| List::Vms), settings, context)?;
    if let Some(host_list) = host_list {
        inventory = read_table(host_list, Some(List::Hosts), settings, context)?.with(inventory);
    }
    let file_of = |error: &ReadError| {
        let is_about_hosts = error.key().is_some_and(|key| key.starts_with("hosts"));
        host_list.filter(|_| is_about_hosts).unwrap_or(path)
    };
    (inventory.into_instance()).map_err(|error| Error::input(file_of(&error), error))
}

fn read_table(
    path: &Path,
    list: Option<List>,
    settings: &Settings,
    context: &Context,
) -> Result<Inventory, Error> {
    let further = &settings.resources;
    let read = context.read_table(path, &format!("{list:?} {further:?}"), |input, options| {
        read::table(input, list, further, options)
    });
    read.map(Arc::unwrap_or_clone)
}

fn refuse_table_keys(settings: &Settings) -> Result<(), Error> {
    let key = match (&settings.host_list, settings.resources.is_empty()) {
        (Some(_), _) => "host_list",
        (None, false) => "resources",
        (None, true) => return Ok(()),
    };
    Err(Error::setting(
        key,
        "this needs an `instance` that is a table",
    ))
}
