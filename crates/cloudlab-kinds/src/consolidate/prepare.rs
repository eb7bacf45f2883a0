//! The traces, the fleet and the rules that every policy faces.

use std::path::Path;
use std::sync::Arc;

use cloud_types::{Bytes, HostId, Mips, Span, Time, VmSpec};
use cloudlab_core::{Context, Error};
use datacenter_sim::readers::{Format, Traces};
use datacenter_sim::workload::{Generator, Pattern, Trace, Workload};
use datacenter_sim::{Fleet, Threads};

use super::settings::{Generate, LoadPattern, Rules, Settings};
use crate::parts::checks::{
    MAX_PERIODS, MAX_TICKS, above_zero, at_least_one, not_both, out_of_range,
};
use crate::parts::fleet::FleetKey;
use crate::parts::inventory::InventoryKeys;
use crate::parts::physics::Physics;
use crate::parts::policies::consolidation::is_today;
use crate::parts::today::{self, Export, HostColumn, Site, Start, Usage};
use crate::parts::vm_types::VmType;
use crate::parts::{default_sizes, traces};

/// The most rows in a chart of load by host.
pub(super) const HOST_LANES: usize = 800;
/// About how many periods a time series has by default.
const USUAL_PERIODS: usize = 600;

pub(super) struct Setup {
    pub(super) settings: Settings,
    pub(super) fleet: Arc<Fleet>,
    pub(super) host_names: Option<Vec<String>>,
    pub(super) workload: Arc<Workload>,
    pub(super) start: Option<Start>,
    pub(super) physics: datacenter_sim::Settings,
    pub(super) notes: Vec<String>,
    pub(super) detail: bool,
    pub(super) threads: Threads,
}

impl Setup {
    pub(super) fn new(settings: Settings, context: &Context) -> Result<Self, Error> {
        let mut notes = Vec::new();
        let mut site = settings.site(context, &mut notes)?;
        if let Some(size) = settings.hosts_per_subnet {
            site.fleet = site
                .fleet
                .with_subnets_of(at_least_one("hosts_per_subnet", size)?);
        }
        let intervals = settings.tick_interval.or(settings.report_interval);
        if settings.rules == Rules::Cloudsim
            && (settings.datacenter != Physics::default() || intervals.is_some())
        {
            let keys = "[datacenter], tick_interval and report_interval";
            notes.push(format!("The cloudsim rules are fixed, and ignore {keys}."));
        }
        let mut physics = settings.physics(context, &site.workload)?;
        if let Some(start) = &site.start {
            physics.constraints = Some(Arc::clone(&start.constraints));
            physics.cpu_overcommit = start.cpu_overcommit;
        }
        notes.extend(site.overcommit_notes(&physics));
        Ok(Self {
            physics,
            settings,
            fleet: Arc::new(site.fleet),
            host_names: site.host_names,
            workload: Arc::new(site.workload),
            start: site.start,
            notes,
            detail: context.wants_detail(),
            threads: context.threads().clone(),
        })
    }
}

/// The VMs before they have sizes.
struct Source {
    traces: Vec<Trace>,
    /// `None` if they are generated.
    format: Option<Format>,
    end: Time,
}

impl Settings {
    fn site(&self, context: &Context, notes: &mut Vec<String>) -> Result<Site, Error> {
        let types = VmType::to_specs(&self.vm_types)?;
        let interval = above_zero("sample_interval", self.sample_interval)?;
        let mut keys = self.inventory.clone().unwrap_or_default();
        let read = match &self.traces {
            None => None,
            Some(path) => match traces::read(context, path, interval) {
                Ok(_) if self.generate != Generate::default() => {
                    return Err(not_both("generate", "traces"));
                }
                Ok(read) => Some((path.as_path(), read)),
                Err(_) if keys.file.is_none() && today::is_inventory(context, path) => {
                    keys.file = Some(path.clone());
                    None
                }
                Err(error) => return Err(error),
            },
        };
        // Beside monitoring data that says where the VMs are, a list of hosts is a fleet.
        let is_placed = |(_, read): &(_, Traces)| read.traces.iter().any(|vm| vm.host.is_some());
        let mut fleet = self.fleet.clone();
        if keys.file.is_none() && fleet.is_none() && read.as_ref().is_some_and(is_placed) {
            fleet = keys.host_list.take().map(FleetKey::File);
        }
        if keys != InventoryKeys::default() {
            self.refuse_with_inventory()?;
            let assumed = Usage::Assumed(self.generate.duration);
            let usage = read.map_or(assumed, |(path, read)| Usage::Measured(path, read));
            let export = Export::read(&keys, fleet.as_ref(), context)?;
            return export.into_site(usage, (&self.datacenter, interval), context, notes);
        }
        let (traces, format, end) = match read {
            Some((_, read)) => {
                notes.extend(read.remarks.sentences());
                (read.traces, read.format, read.end)
            }
            None => {
                let generated = self.generate.traces(context, interval)?;
                (traces::cut(context, generated, interval)?, None, Time::ZERO)
            }
        };
        self.site_of(
            Source {
                traces,
                format,
                end,
            },
            (types, fleet),
            context,
            notes,
        )
    }

    fn refuse_with_inventory(&self) -> Result<(), Error> {
        let duration = self.generate.duration;
        let given = [
            ("hosts", self.hosts.is_some()),
            ("vm_types", self.has_own_types()),
            (
                "generate",
                self.generate
                    != Generate {
                        duration,
                        ..Generate::default()
                    },
            ),
        ];
        if let Some((key, _)) = given.into_iter().find(|(_, is_given)| *is_given) {
            return Err(not_both(key, "an inventory"));
        } else if self.rules == Rules::Cloudsim {
            let cause = "the cloudsim rules cannot start from an inventory; use the physical rules";
            return Err(Error::setting("rules", cause));
        }
        Ok(())
    }

    /// Traces on the user's fleet or a default one, from the placement in their `host` column if any.
    fn site_of(
        &self,
        mut source: Source,
        (types, key): (Vec<VmSpec>, Option<FleetKey>),
        context: &Context,
        notes: &mut Vec<String>,
    ) -> Result<Site, Error> {
        let (format, mut fleet, mut host_names, mut clusters) =
            (source.format, None, None, Vec::new());
        if let Some(key) = key {
            let mut hosts = key.load(context)?.scaled(self.hosts);
            if self.has_own_types() {
                notes.extend(default_sizes::fit_disks(
                    &mut hosts,
                    &types,
                    source.traces.len(),
                ));
            }
            if !self.has_own_types() {
                HostColumn::assume_speeds(&mut hosts, &source.traces);
            }
            let fleet = fleet.insert(hosts.to_fleet(context)?);
            (host_names, clusters) = (hosts.names_in(fleet), hosts.clusters_in(fleet));
            notes.extend(hosts.notes);
        }
        let path = self.traces.as_deref().unwrap_or(Path::new(""));
        let named = (fleet.as_ref().filter(|_| self.rules == Rules::Physical))
            .map(|fleet| (fleet, host_names.as_ref()));
        let is_wanted = self.rules == Rules::Physical && self.policies.labels().any(is_today);
        let column = HostColumn::of((path, &source.traces), named, is_wanted, notes)?;
        if column.is_some() && !self.has_own_types() {
            fleet = (fleet.map(|fleet| HostColumn::equalise_cores(fleet, &mut source.traces)))
                .transpose()?;
        }
        let workload = self.workload(source, types.clone(), fleet.as_ref(), notes)?;
        let fleet = fleet
            .map_or_else(|| self.default_fleet(&workload, format, notes), Ok)
            .map_err(|error| Error::setting("hosts", error))?;
        self.check_sizes(&workload, &fleet, &types)?;
        let start = |column: &HostColumn| {
            column.start((path, &workload), clusters, self.datacenter.cpu_overcommit)
        };
        Ok(Site {
            start: column.as_ref().map(start).transpose()?,
            host_names: column.map(|column| column.host_names).or(host_names),
            fleet,
            workload,
        })
    }

    fn has_own_types(&self) -> bool {
        self.vm_types != Self::default().vm_types
    }

    /// Gives each VM its size. CloudSim's types give way to the user's `fleet`.
    fn workload(
        &self,
        Source {
            traces,
            format,
            end,
        }: Source,
        mut types: Vec<VmSpec>,
        fleet: Option<&Fleet>,
        notes: &mut Vec<String>,
    ) -> Result<Workload, Error> {
        let interval = self.sample_interval;
        let workload = if matches!(format, None | Some(Format::PlanetLab)) {
            if let Some(fleet) = fleet.filter(|_| !self.has_own_types()) {
                notes.extend(default_sizes::fit_types(&mut types, fleet));
            }
            Workload::new(traces, &types, interval)
        } else {
            // They are sorted by arrival and load, so blocks would tie a type to those.
            let mut vms = Vec::from_iter(traces.into_iter().zip(types.into_iter().cycle()));
            let is_sized = |vm: &Trace| vm.cores.and(vm.core_speed).and(vm.memory).is_some();
            if !self.has_own_types() && !vms.iter().all(|(vm, _)| is_sized(vm)) {
                notes.push(
                    "Where the data gives no cores, core speed or memory, VMs have those of CloudSim's \
                     four types. Describe your own under [[vm_types]]."
                        .to_owned(),
                );
            }
            if !self.has_own_types() {
                notes.extend(default_sizes::fit_monitored(&mut vms, fleet, interval));
            }
            if vms.iter().any(|(vm, _)| vm.peak.is_some()) {
                let note = "CPU is given as an amount, so a VM whose size is not given in full is \
                            at least as large as its greatest use.";
                notes.push(note.to_owned());
            }
            Workload::with_types(vms, interval)
        };
        let workload = workload.map_err(|error| Error::setting("traces", error))?;
        Ok(workload.lasting_until(end))
    }

    fn default_fleet(
        &self,
        workload: &Workload,
        format: Option<Format>,
        notes: &mut Vec<String>,
    ) -> Result<Fleet, datacenter_sim::Error> {
        let (pair, vms) = (Fleet::planetlab(2)?, workload.vms());
        if format == Some(Format::Bitbrains) {
            return default_sizes::catalogue_fleet(workload, self.hosts.or(Some(vms.len())), notes);
        }
        if vms.iter().any(|(_, vm)| pair.hosts_that_hold(vm) == 0) {
            return default_sizes::catalogue_fleet(workload, self.hosts, notes);
        }
        Fleet::planetlab(self.hosts.unwrap_or_else(|| match format {
            Some(_) => default_sizes::planetlab_hosts(workload, &pair.spec(HostId(1))),
            None => 2 * (3 * self.generate.vms).div_ceil(8),
        }))
    }

    /// Blames a VM that fits no host on the line that gave its size, or else on its type.
    fn check_sizes(
        &self,
        workload: &Workload,
        fleet: &Fleet,
        types: &[VmSpec],
    ) -> Result<(), Error> {
        let mut vms = workload.vms().iter();
        let Some(((trace, spec), why)) = vms.find_map(|vm| Some((vm, fleet.misfit(&vm.1)?))) else {
            return Ok(());
        };
        let (name, cause) = (&trace.name, datacenter_sim::Error::FitsNoHost(*spec));
        let cause = format!("{cause} (`{name:.60}`): {why}; describe larger hosts under [[fleet]]");
        let least = trace.size(VmSpec::new(1, Mips(f64::MIN_POSITIVE), Bytes::ZERO));
        Err(match (&trace.sized_at, &self.traces) {
            (Some((file, line)), Some(path)) if fleet.hosts_that_hold(&least) == 0 => {
                let path = if path.is_dir() {
                    &path.join(file)
                } else {
                    path
                };
                Error::input(path, format!("line {line}: {cause}"))
            }
            _ => match types.iter().position(|&kind| trace.size(kind) == *spec) {
                Some(position) => Error::setting(format!("vm_types[{position}]"), cause),
                None => Error::setting("fleet", cause),
            },
        })
    }

    fn physics(
        &self,
        context: &Context,
        workload: &Workload,
    ) -> Result<datacenter_sim::Settings, Error> {
        let length = workload.end() - Time::ZERO;
        for (key, interval, most) in [
            ("tick_interval", self.tick_interval, MAX_TICKS),
            ("report_interval", self.report_interval, MAX_PERIODS),
        ] {
            if interval.is_some_and(|interval| length / interval > most) {
                let cause = format!("this cuts {length} into over {most} steps, the limit");
                return Err(Error::setting(key, cause));
            }
        }
        let warm_up = context.warm_up();
        if warm_up >= length {
            return Err(out_of_range(
                "warm_up",
                warm_up,
                &format!("shorter than the run, of {length}"),
            ));
        }
        if warm_up > Span::ZERO && self.rules == Rules::Cloudsim {
            let cause =
                "the cloudsim rules count the whole run, as CloudSim does; use the physical rules";
            return Err(Error::setting("warm_up", cause));
        }
        let settings = (self.datacenter.to_settings()?)
            .with_warm_up(warm_up)
            .with_energy_bound(true)
            .with_sample_interval(workload.interval())
            .with_meter(self.energy.to_meter(context, length)?);
        if !context.wants_detail() {
            return Ok(settings);
        }
        let usual = workload.interval() * workload.intervals().div_ceil(USUAL_PERIODS) as i64;
        Ok(settings
            .with_report_interval(self.report_interval.or(Some(usual)))
            .with_host_lanes(HOST_LANES))
    }
}

impl Generate {
    fn traces(&self, context: &Context, interval: Span) -> Result<Vec<Trace>, Error> {
        let pattern = match self.pattern {
            LoadPattern::Daily => Pattern::Daily,
            LoadPattern::Uniform => Pattern::Uniform,
        };
        Generator::new(self.vms)
            .with_pattern(pattern)
            .with_duration(self.duration)
            .with_interval(interval)
            .with_mean_lifetime(self.mean_lifetime)
            .generate_on(context.streams().seed(), context.threads())
            .map_err(|error| Error::setting("generate", error))
    }
}
