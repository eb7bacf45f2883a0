//! Where the hosts, the VMs and their current placement come from, and whether they are a plain
//! packing or take a plan.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use capacity_plan::read::{self, ImportOptions, List, Source};
use capacity_plan::{Mobility, Objective};
use cloud_types::Span;
use cloudlab_core::{Context, Error};
use itertools::Itertools;
use vm_placement_ga::read::{FleetHost, Instance, named_placement};
use vm_placement_ga::{self as ga, Placement};

use super::settings::{Generate, Settings};
use crate::parts::checks::not_both;
use crate::parts::fleet::{FleetKey, Hosts};
use crate::parts::instances::{self, Tables};
use crate::parts::inventory::{Inventory, InventoryKeys, read_path};
use crate::parts::planning::{PlanKeys, Question};

/// About a day's work.
const MAX_STEPS: u64 = 100_000_000_000;
const MAX_TIME_LIMIT: Span = Span::from_days(1);

/// What is to be solved: a packing, a plan, or a packing whose moves a plan puts in order.
pub(super) struct Setup {
    pub(super) settings: Settings,
    pub(super) packing: Option<Packing>,
    pub(super) question: Option<Arc<Question>>,
    pub(super) notes: Vec<String>,
    pub(super) seed: u64,
    pub(super) stop: Arc<AtomicBool>,
    /// How long reading took, which counts against a time limit.
    pub(super) reading: Duration,
    pub(super) detail: bool,
}

/// A problem with no rule but room and groups.
pub(super) struct Packing {
    pub(super) instance: Instance,
    /// The host of each VM now, where that is known.
    start: Vec<Option<usize>>,
    /// The same, if it is whole and valid.
    pub(super) current: Option<Placement>,
    /// Whether the user listed the hosts or VMs, so that their order means nothing.
    pub(super) is_listed: bool,
}

impl Setup {
    pub(super) fn new(settings: Settings, context: &Context) -> Result<Self, Error> {
        let start = Instant::now();
        let mut settings = with_one_spelling(settings)?;
        check_limits(&settings)?;
        let listed = listed(&mut settings, context);
        let fleet = settings.fleet.as_ref().map(|key| key.load(context));
        let fleet = fleet.transpose()?;
        let mut setup = Self {
            notes: (fleet.iter().flat_map(|hosts| hosts.notes.clone())).collect(),
            settings,
            packing: None,
            question: None,
            seed: context.streams().seed(),
            stop: context.stop_flag(),
            reading: Duration::ZERO,
            detail: context.wants_detail(),
        };
        setup.choose(listed, fleet.as_ref(), context)?;
        setup.reading = start.elapsed();
        Ok(setup)
    }

    /// Packs what is plain and starts from a valid placement or from none, and plans the rest.
    fn choose(
        &mut self,
        listed: Result<Option<read::Inventory>, Error>,
        fleet: Option<&Hosts>,
        context: &Context,
    ) -> Result<(), Error> {
        let settings = &self.settings;
        let is_asked = settings.plan_keys() != PlanKeys::default()
            || settings.inventory.is_some()
            || settings.objective == Some(Objective::Moves);
        let has_rules = |listed: &read::Inventory| match listed.source() {
            Source::RvTools if !settings.method.is_hybrid() => false,
            _ => !listed.is_plain(),
        };
        let is_planned = is_asked || matches!(&listed, Ok(Some(listed)) if has_rules(listed));
        if is_planned && !settings.method.is_hybrid() {
            let cause = "only the hybrid method keeps to clusters, spares and a site's other rules";
            return Err(Error::setting("method", cause));
        }
        let listed = match listed {
            Ok(Some(listed)) if is_planned => return self.ask(&listed, fleet, context),
            Err(error) if is_planned => return Err(error),
            listed => listed,
        };
        let packing = Packing::new(settings, fleet, context);
        let packing = packing.map_err(|own| listed.clone().err().unwrap_or(own))?;
        let has_start = packing.start.iter().any(Option::is_some);
        let is_packed = !is_planned && (packing.current.is_some() || !has_start);
        if !is_packed && !settings.method.is_hybrid() {
            let note = "Only the hybrid method can repair a placement, so it was used.";
            self.notes.push(note.to_owned());
        }
        match listed {
            Ok(Some(listed)) if !is_packed && fleet.is_none() => {
                return self.ask(&listed, None, context);
            }
            _ if has_start || !is_packed => {
                self.ask_of(packing.to_inventory(settings)?, context)?
            }
            _ => self.refuse_migrations()?,
        }
        self.notes.extend(packing.notes());
        self.packing = Some(packing).filter(|_| is_packed);
        Ok(())
    }

    fn ask(
        &mut self,
        listed: &read::Inventory,
        fleet: Option<&Hosts>,
        context: &Context,
    ) -> Result<(), Error> {
        let keys = self.settings.inventory_keys();
        let mut inventory = match fleet {
            None => keys.import(context, listed)?,
            Some(_) if listed.has_hosts() => return Err(not_both("fleet", "hosts in `instance`")),
            Some(fleet) => {
                let hosts = read::Inventory::of_listing(&instances::fleet_listing(fleet, context)?);
                keys.import(context, &hosts.map_err(Error::failed)?.with(listed.clone()))?
            }
        };
        if let Some(path) = &self.settings.current {
            start_from(path, &mut inventory, context)?;
        }
        self.ask_of(inventory, context)
    }

    fn ask_of(&mut self, inventory: Inventory, context: &Context) -> Result<(), Error> {
        if inventory.estate.vms.iter().all(|vm| vm.host.is_none()) {
            self.refuse_migrations()?;
        }
        let (keys, objective) = (self.settings.plan_keys(), self.settings.objective);
        self.question = Some(Arc::new(Question::new(
            inventory, &keys, objective, context,
        )?));
        Ok(())
    }

    fn refuse_migrations(&self) -> Result<(), Error> {
        let key = match (self.settings.max_migrations, self.settings.objective) {
            (Some(_), _) => "max_migrations",
            (_, Some(Objective::Moves)) => "objective",
            _ => return Ok(()),
        };
        let cause = "this needs a placement to start from, but no VM has a current `host`";
        Err(Error::setting(key, cause))
    }
}

impl Packing {
    fn new(settings: &Settings, fleet: Option<&Hosts>, context: &Context) -> Result<Self, Error> {
        let fleet = fleet.map(|hosts| instances::fleet_hosts(hosts, context));
        let fleet = fleet.transpose()?;
        let tables = Tables {
            host_list: settings.host_list.as_deref(),
            resources: &settings.resources,
        };
        let instance = match &settings.instance {
            Some(path) => instances::read_instance(path, tables, fleet.as_deref(), context)?,
            None => {
                instances::refuse_table_keys(tables)?;
                (settings.generate.unwrap_or_default()).instance(fleet.as_deref(), context)?
            }
        };
        let mut packing = Self {
            is_listed: fleet.is_some() || instance.is_inventory(),
            start: instance.current.clone(),
            current: None,
            instance,
        };
        let objective = match settings.objective {
            Some(Objective::Power) if !packing.has_power() && settings.inventory.is_none() => {
                let cause = "the hosts give no `idle_w` and `max_w`, so only they can be counted";
                return Err(Error::setting("objective", cause));
            }
            Some(Objective::Power) => ga::Objective::Power,
            Some(Objective::HostCount) => ga::Objective::HostCount,
            _ => packing.instance.problem.objective(),
        };
        packing.instance.problem = packing.instance.problem.with_objective(objective);
        if let Some(path) = &settings.current {
            let instance = &packing.instance;
            let vms = (0..instance.problem.vms().len()).map(|vm| instance.vm_name(vm));
            let hosts = (0..instance.problem.hosts().len()).map(|host| instance.host_name(host));
            let names = format!("{:?}", [vms.collect_vec(), hosts.collect_vec()]);
            let host_of = context.read_table(path, &names, |input, options| {
                instance.read_placement(input, options)
            })?;
            check_hosts(path, &host_of, instance.problem.hosts().len())?;
            packing.start = host_of.iter().copied().map(Some).collect();
        }
        let whole: Option<Vec<usize>> = packing.start.iter().copied().collect();
        packing.current = whole.and_then(|host_of| packing.instance.problem.check(&host_of).ok());
        Ok(packing)
    }

    pub(super) fn has_power(&self) -> bool {
        let hosts = self.instance.problem.hosts();
        hosts.iter().any(|host| host.max_w() > 0.0)
    }

    pub(super) fn counts_hosts(&self) -> bool {
        self.instance.problem.objective() == ga::Objective::HostCount
    }

    fn notes(&self) -> Vec<String> {
        let instance = &self.instance;
        let unread = (!instance.unread_columns.is_empty()).then(|| {
            format!(
                "Columns not read: {:.300}. Name any that is a resource in `resources`.",
                instance.unread_columns.join(", ")
            )
        });
        let mut counts =
            (instance.left_out.iter()).map(|(what, count)| format!("{what} ({count})"));
        let left_out =
            (!instance.left_out.is_empty()).then(|| format!("Left out: {}.", counts.join(", ")));
        let unlimited = (instance.unlimited.iter())
            .map(|name| format!("No host gives `{name}`, so it is unlimited."));
        unread
            .into_iter()
            .chain(left_out)
            .chain(unlimited)
            .collect()
    }

    /// The same hosts and VMs, in the problem's own whole numbers.
    fn to_inventory(&self, settings: &Settings) -> Result<Inventory, Error> {
        let mut listing = self.instance.to_listing();
        // Unlike an estate's, a packing's hosts may share a name.
        (listing.hosts.iter_mut()).for_each(|host| host.names.fill(String::new()));
        let mut import = (read::Inventory::of_listing(&listing))
            .and_then(|listed| listed.import(&ImportOptions::default()))
            .map_err(|error| Error::setting("instance", error))?;
        for (at, host) in import.estate.hosts.iter_mut().enumerate() {
            host.name = self.instance.host_name(at);
        }
        for (vm, &host) in import.estate.vms.iter_mut().zip(&self.start) {
            vm.host = host;
        }
        settings.inventory_keys().complete(import)
    }
}

/// Moves the inventory's files to the keys that name them at the top.
fn with_one_spelling(mut settings: Settings) -> Result<Settings, Error> {
    if let Some(keys) = &mut settings.inventory {
        for (name, own, theirs) in [
            ("instance", &mut settings.instance, keys.file.take()),
            ("host_list", &mut settings.host_list, keys.host_list.take()),
        ] {
            if own.is_some() && theirs.is_some() {
                return Err(not_both(name, "its like in `inventory`"));
            }
            *own = own.take().or(theirs);
        }
    }
    (settings.inventory).take_if(|keys| *keys == InventoryKeys::default());
    match &settings {
        _ if settings.fleet.is_some() && settings.host_list.is_some() => {
            Err(not_both("host_list", "fleet"))
        }
        _ if settings.instance.is_some() && settings.generate.is_some() => {
            Err(not_both("generate", "instance"))
        }
        _ => Ok(settings),
    }
}

/// What the files list, unless the problem is generated or a benchmark. A fleet that is RVTools'
/// vHost becomes the host list, so that its clusters and maintenance are kept.
fn listed(settings: &mut Settings, context: &Context) -> Result<Option<read::Inventory>, Error> {
    let (Some(path), further) = (&settings.instance, &settings.resources) else {
        return Ok(None);
    };
    if instances::is_benchmark(path, context)? {
        return Ok(None);
    }
    if let Some(FleetKey::File(hosts)) = &settings.fleet
        && read_path(context, hosts, Some(List::Hosts), further)
            .is_ok_and(|listed| listed.source() == Source::RvTools)
    {
        (settings.host_list, settings.fleet) = (Some(hosts.clone()), None);
    }
    match settings.fleet {
        Some(_) => read_path(context, path, Some(List::Vms), further).map(Some),
        None => settings.inventory_keys().read(context, further).map(Some),
    }
}

/// Puts each VM where the table at `path` has it. Those that belong to their hosts stay.
fn start_from(path: &Path, inventory: &mut Inventory, context: &Context) -> Result<(), Error> {
    let hosts = inventory.estate.hosts.iter().map(|host| host.name.clone());
    let vms = inventory.estate.vms.iter_mut();
    let vms = vms
        .filter(|vm| vm.mobility != Mobility::Daemon)
        .collect_vec();
    let names = [
        vms.iter().map(|vm| vm.name.clone()).collect(),
        hosts.collect_vec(),
    ];
    let host_of = context.read_table(path, &format!("{names:?}"), |input, options| {
        named_placement(input, &names[0], &names[1], options)
    })?;
    check_hosts(path, &host_of, names[1].len())?;
    for (vm, &host) in vms.into_iter().zip(&*host_of) {
        vm.host = Some(host);
    }
    Ok(())
}

fn check_hosts(path: &Path, host_of: &[usize], hosts: usize) -> Result<(), Error> {
    host_of
        .iter()
        .find(|&&host| host >= hosts)
        .map_or(Ok(()), |host| {
            let cause = format!("host {host} is not among the {hosts} hosts, which count from 0");
            Err(Error::input(path, cause))
        })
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
