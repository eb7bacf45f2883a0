//! Reading or generating the traces, and finding them a fleet.

use std::cell::RefCell;
use std::io::BufRead;
use std::path::Path;
use std::sync::Arc;

use cloud_types::{Span, VmSpec};
use datacenter_sim::readers::{Format, TraceReader, Traces};
use datacenter_sim::workload::{Generator, Pattern, Trace, Workload};
use datacenter_sim::{Fleet, HostType};
use power_model::catalogue::SERVERS;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Settings;
use super::fleet::{self, VmType};
use crate::{Context, Error};

/// The size of the fleet in CloudSim's PlanetLab experiment.
const PLANETLAB_HOSTS: usize = 800;

/// A synthetic workload, drawn from the seed.
#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "GeneratedTraces")]
pub(super) struct Generate {
    /// The number of VMs alive at any time.
    vms: usize,
    /// The shape of their loads.
    pattern: LoadPattern,
    /// The time covered.
    duration: Span,
    /// Makes each VM leave after an exponential time with this mean, and a new one arrive.
    mean_lifetime: Option<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum LoadPattern {
    /// A daily wave with noise and bursts, about 17 % on average.
    Daily,
    /// Each sample uniform on 0 to 100 %, as in CloudSim's random workload.
    Uniform,
}

impl Default for Generate {
    fn default() -> Self {
        Self {
            vms: 400,
            pattern: LoadPattern::Daily,
            duration: Span::from_days(1),
            mean_lifetime: None,
        }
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

impl Settings {
    /// The workload, and a fleet that has a host for each size of VM in it.
    pub(super) fn workload_and_fleet(
        &self,
        context: &Context,
        notes: &mut Vec<String>,
    ) -> Result<(Workload, Fleet), Error> {
        if self.sample_interval <= Span::ZERO {
            return Err(Error::setting("sample_interval", "it must be above 0"));
        }
        let types = VmType::to_specs(&self.vm_types, "vm_types")?;
        let (traces, format) = match &self.traces {
            None => (self.generate.traces(context, self.sample_interval)?, None),
            Some(_) if self.generate != Generate::default() => {
                return Err(Error::setting(
                    "generate",
                    "give this or `traces`, not both",
                ));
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
        let workload = Workload::new(traces, &types, self.sample_interval)
            .map_err(|error| Error::setting("traces", error))?;

        let fleet = match &self.fleet {
            Some(groups) => fleet::build(context, "fleet", groups, self.hosts)?,
            None => (self.default_fleet(&workload, format, notes))
                .map_err(|error| Error::setting("hosts", error))?,
        };
        self.check_sizes(&workload, &fleet, &types)?;
        match self.hosts_per_subnet {
            None => Ok((workload, fleet)),
            Some(0) => Err(Error::setting("hosts_per_subnet", "it must be at least 1")),
            Some(size) => Ok((workload, fleet.with_subnets_of(size))),
        }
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
        context.read_folder(path, &options, read_file, assemble)
    } else {
        context.read(path, &options, |input| {
            read_file(path, input).map_err(|error| error.to_string())?;
            finish()
        })
    }
}
