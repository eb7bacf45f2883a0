//! The traces, the fleet and the rules that every policy faces.

use std::cell::RefCell;
use std::io::BufRead;
use std::path::Path;
use std::sync::Arc;

use cloud_types::{Span, Time, VmSpec};
use cloudlab_core::{Context, Error};
use datacenter_sim::readers::{Format, TraceReader, Traces};
use datacenter_sim::workload::{Generator, Pattern, Trace, Workload};
use datacenter_sim::{Fleet, HostType};
use power_model::catalogue::SERVERS;

use super::settings::{Generate, LoadPattern, Rules, Settings};
use crate::parts::checks::{MAX_PERIODS, MAX_TICKS, above_zero, at_least_one, not_both};
use crate::parts::physics::Physics;
use crate::parts::vm_types::VmType;

/// The size of the fleet in CloudSim's PlanetLab experiment.
const PLANETLAB_HOSTS: usize = 800;
/// The most rows in a chart of load by host.
pub(super) const HOST_LANES: usize = 800;
/// About how many periods a time series has by default.
const USUAL_PERIODS: usize = 600;

pub(super) struct Setup {
    pub(super) settings: Settings,
    pub(super) fleet: Arc<Fleet>,
    pub(super) host_names: Option<Vec<String>>,
    pub(super) workload: Arc<Workload>,
    pub(super) physics: datacenter_sim::Settings,
    pub(super) notes: Vec<String>,
    pub(super) detail: bool,
}

impl Setup {
    pub(super) fn new(settings: Settings, context: &Context) -> Result<Self, Error> {
        let mut notes = Vec::new();
        let types = VmType::to_specs(&settings.vm_types)?;
        let (workload, format) = settings.workload(context, &types, &mut notes)?;
        let (mut fleet, host_names) = match &settings.fleet {
            Some(key) => {
                let hosts = key.load(context)?.scaled(settings.hosts);
                let fleet = hosts.to_fleet(context)?;
                let names = hosts.names_in(&fleet);
                notes.extend(hosts.notes);
                (fleet, names)
            }
            None => {
                let fleet = settings.default_fleet(&workload, format, &mut notes);
                (fleet.map_err(|error| Error::setting("hosts", error))?, None)
            }
        };
        settings.check_sizes(&workload, &fleet, &types)?;
        if let Some(size) = settings.hosts_per_subnet {
            fleet = fleet.with_subnets_of(at_least_one("hosts_per_subnet", size)?);
        }
        let intervals = settings.tick_interval.or(settings.report_interval);
        if settings.rules == Rules::Cloudsim
            && (settings.datacenter != Physics::default() || intervals.is_some())
        {
            let keys = "[datacenter], tick_interval and report_interval";
            notes.push(format!("The cloudsim rules are fixed, and ignore {keys}."));
        }
        Ok(Self {
            physics: settings.physics(context, &workload)?,
            settings,
            fleet: Arc::new(fleet),
            host_names,
            workload: Arc::new(workload),
            notes,
            detail: context.wants_detail(),
        })
    }
}

impl Settings {
    /// The workload, and the format of its traces if it was read.
    fn workload(
        &self,
        context: &Context,
        types: &[VmSpec],
        notes: &mut Vec<String>,
    ) -> Result<(Workload, Option<Format>), Error> {
        above_zero("sample_interval", self.sample_interval)?;
        let (traces, format) = match &self.traces {
            None => (self.generate.traces(context, self.sample_interval)?, None),
            Some(_) if self.generate != Generate::default() => {
                return Err(not_both("generate", "traces"));
            }
            Some(path) => {
                let read = read(context, path, self.sample_interval)?;
                notes.extend(read.remarks.sentences());
                (read.traces.clone(), read.format)
            }
        };
        let is_sized = |vm: &Trace| vm.cores.and(vm.core_speed).and(vm.memory).is_some();
        let default_types = self.vm_types == Self::default().vm_types;
        if format == Some(Format::Monitoring) && default_types && !traces.iter().all(is_sized) {
            notes.push(
                "Where the data gives no cores, core speed or memory, VMs have those of CloudSim's \
                 four types. Describe your own under [[vm_types]]."
                    .to_owned(),
            );
        }
        let workload = Workload::new(traces, types, self.sample_interval)
            .map_err(|error| Error::setting("traces", error))?;
        Ok((workload, format))
    }

    fn default_fleet(
        &self,
        workload: &Workload,
        format: Option<Format>,
        notes: &mut Vec<String>,
    ) -> Result<Fleet, datacenter_sim::Error> {
        let holds_all =
            |kind: &HostType| workload.vms().iter().all(|vm| kind.spec().can_hold(&vm.1));
        let mut servers = SERVERS.iter().map(|s| (s.name, HostType::of_server(s)));
        // Bitbrains VMs are far too large for the PlanetLab experiment's hosts.
        if format == Some(Format::Bitbrains)
            && let Some((name, kind)) = servers.find(|(_, kind)| holds_all(kind))
        {
            notes.push(format!(
                "With no [[fleet]] given, the hosts are {name}: the first server in the catalogue \
                 that can hold any of these VMs."
            ));
            return Fleet::new([(kind, self.hosts.unwrap_or(workload.vms().len()))]);
        }
        Fleet::planetlab(self.hosts.unwrap_or(match format {
            Some(_) => PLANETLAB_HOSTS,
            None => 2 * (3 * self.generate.vms).div_ceil(8),
        }))
    }

    /// Blames a VM that fits no host on its type, or else on the line that gave its size.
    fn check_sizes(
        &self,
        workload: &Workload,
        fleet: &Fleet,
        types: &[VmSpec],
    ) -> Result<(), Error> {
        let mut vms = workload.vms().iter();
        let Some((trace, spec)) = vms.find(|(_, spec)| fleet.hosts_that_hold(spec) == 0) else {
            return Ok(());
        };
        let (name, cause) = (&trace.name, datacenter_sim::Error::FitsNoHost(*spec));
        let cause = format!("{cause} (`{name:.60}`); describe larger hosts under [[fleet]]");
        Err(
            match (
                types.iter().position(|kind| kind == spec),
                &trace.sized_at,
                &self.traces,
            ) {
                (None, Some((file, line)), Some(path)) => {
                    let path = if path.is_dir() {
                        &path.join(file)
                    } else {
                        path
                    };
                    Error::input(path, format!("line {line}: {cause}"))
                }
                (position, ..) => {
                    Error::setting(format!("vm_types[{}]", position.unwrap_or(0)), cause)
                }
            },
        )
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
        let settings = (self.datacenter.to_settings()?)
            .with_sample_interval(workload.interval())
            .with_meter(self.energy.to_meter(context)?);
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
            .generate(context.streams().seed())
            .map_err(|error| Error::setting("generate", error))
    }
}

fn read(context: &Context, path: &Path, interval: Span) -> Result<Arc<Traces>, Error> {
    let options = interval.to_string();
    let reader = RefCell::new(TraceReader::new(interval));
    let read_file = |file: &Path, input: &mut dyn BufRead| {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        reader.borrow_mut().read(&name, input)
    };
    let finish = || match reader.replace(TraceReader::new(interval)).finish() {
        Ok(read) if read.traces.is_empty() => {
            Err("there is no trace here, and subfolders are not read".to_owned())
        }
        result => result.map_err(|error| error.to_string()),
    };
    if path.is_dir() {
        let assemble = |_| finish().map_err(|cause| Error::input(path, cause));
        context.read_folder(
            path,
            &options,
            |file, input, _| read_file(file, input),
            assemble,
        )
    } else {
        context.read(path, &options, |input| {
            read_file(path, input).map_err(|error| error.to_string())?;
            finish()
        })
    }
}
