//! The site and the leases, from files or drawn at random.

use std::path::{Path, PathBuf};

use cloud_types::Bytes;
use haizea_lease::formats::{Config, ReadError, SiteSource, WorkloadReader};
use haizea_lease::{Capacity, HostClass, Lease, Migration, Request, Rules, Site, Suspension};
use job_sched::LogReader;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Settings;
use crate::kinds::jobs::{log_notes, read_log};
use crate::{Context, Error};

/// A core, in Haizea's unit.
const CORE: u64 = 100;
const HOST_MEMORY_MB: u64 = 1024;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Class {
    /// How many hosts.
    hosts: u32,
    /// The cores of each.
    cores: u32,
    /// The memory of each.
    memory: Bytes,
    /// What an economy lease pays for a VM on one.
    #[serde(default)]
    cost: f64,
}

pub(super) struct Inputs {
    pub(super) site: Site,
    pub(super) requests: Vec<Request>,
    pub(super) notes: Vec<String>,
}

impl Settings {
    /// The Haizea configuration, or the defaults that stand for one.
    pub(super) fn configuration(&self, context: &Context) -> Result<Config, Error> {
        let mut config = match &self.config {
            Some(path) => Config::clone(&*context.read_text(path, "", Config::parse)?),
            None => Config::default(),
        };
        if self.config.is_none() && self.workload.is_none() {
            config.preemption.name = "by-priority".into();
            config.settings = (config.settings)
                .with_rules(Rules::Improved)
                .with_suspension(Suspension::All)
                .with_migration(Migration::Yes);
        }
        match self.sites_given() {
            0 => {}
            1 => config.site = SiteSource::InTrace,
            _ => {
                return Err(Error::setting(
                    "hosts",
                    "give only one of `site`, `hosts` and `classes`",
                ));
            }
        }
        Ok(config)
    }

    fn sites_given(&self) -> usize {
        let given = [
            self.site.is_some(),
            self.hosts.is_some(),
            !self.classes.is_empty(),
        ];
        given.into_iter().map(usize::from).sum()
    }

    pub(super) fn inputs(&self, config: &Config, context: &Context) -> Result<Inputs, Error> {
        let mut files = Files {
            context,
            reader: WorkloadReader::default(),
        };
        let trace = self.path(&self.workload, &config.trace);
        let (mut notes, mut default_site) = (Vec::new(), None);
        match &trace {
            Some(_) if self.synthetic.is_some() => {
                return Err(Error::setting(
                    "synthetic",
                    "there is a workload file too; give one of them",
                ));
            }
            Some(path) if is_job_log(path) => {
                (notes, default_site) = self.read_jobs(path, config, &mut files)?
            }
            Some(path) => files.read(path, WorkloadReader::read_trace)?,
            None => match &self.config {
                Some(path) if self.synthetic.is_none() => {
                    let cause = "it names no tracefile under [tracefile]; give a workload, or `synthetic` leases";
                    return Err(Error::input(path, cause));
                }
                _ => default_site = Some(example_site()),
            },
        }
        let site_file = match &config.site {
            SiteSource::File(path) => Some(path.clone()),
            _ => None,
        };
        if let Some(path) = self.path(&self.site, &site_file) {
            files.read(&path, WorkloadReader::read_site)?;
        }
        if let Some(path) = self.path(&self.injections, &config.injections) {
            if trace.is_none() {
                return Err(Error::input(
                    path,
                    "injections need a workload file to join",
                ));
            }
            files.read(&path, WorkloadReader::read_injections)?;
        }
        if let Some(path) = self.path(&None, &config.annotations) {
            files.read(&path, WorkloadReader::read_annotations)?;
        }
        if let Some(site) = self.own_site()? {
            files.reader.set_site(site);
        }
        let source = trace
            .as_deref()
            .or(self.config.as_deref())
            .or(self.site.as_deref())
            .unwrap_or(Path::new(""));
        let workload = config
            .complete(files.reader)
            .map_err(|error| Error::input(source, error))?;
        let site = workload.site.or(default_site).ok_or_else(|| {
            Error::input(source, "it does not say what the hosts are; give `--hosts N`, `--site FILE` or a configuration with `resources`")
        })?;
        notes.extend(workload.notes);
        let mut requests = workload.requests;
        if trace.is_none() {
            let drawn = self
                .synthetic
                .unwrap_or_default()
                .requests(&site, context.streams().seed());
            requests = drawn.map_err(|error| Error::setting("synthetic", error))?;
        }
        if requests.is_empty() {
            notes.push("The workload has no leases.".into());
        }
        Ok(Inputs {
            site,
            requests,
            notes,
        })
    }

    /// Adds a log's jobs, and returns its notes and the machine that it describes.
    fn read_jobs(
        &self,
        path: &Path,
        config: &Config,
        files: &mut Files,
    ) -> Result<(Vec<String>, Option<Site>), Error> {
        // On another site, the calendar and not the log's header decides which jobs are too wide.
        let other_site = self.sites_given() > 0 || config.site != SiteSource::InTrace;
        let reader = match other_site {
            true => LogReader::default().with_processors(u32::MAX),
            false => LogReader::default(),
        };
        let log = read_log(files.context, path, &reader)?;
        let vm = Capacity::new(CORE, megabytes(self.job_memory));
        let request = |job: &cloud_types::Job| Request {
            arrival: job.submit,
            lease: Lease::from_job(job, vm),
        };
        files.reader.add_requests(log.jobs().iter().map(request));
        let site = log
            .processors()
            .and_then(|processors| Site::uniform(processors, vm).ok());
        Ok((log_notes(&log), site))
    }

    /// The scenario's path or else the configuration's, which resolves from its own folder and
    /// then, as in Haizea, from the working directory.
    fn path(&self, own: &Option<PathBuf>, configured: &Option<String>) -> Option<PathBuf> {
        own.clone().or_else(|| {
            let path = Path::new(configured.as_ref()?);
            let beside = self.config.as_ref()?.parent()?.join(path);
            Some(if !beside.exists() && path.exists() {
                path.to_owned()
            } else {
                beside
            })
        })
    }

    fn own_site(&self) -> Result<Option<Site>, Error> {
        let (key, site) = match self.hosts {
            Some(hosts) => (
                "hosts",
                Site::uniform(hosts.get(), Capacity::new(CORE, HOST_MEMORY_MB)),
            ),
            None if self.classes.is_empty() => return Ok(None),
            None => (
                "classes",
                Site::new(self.classes.iter().map(Class::host_class)),
            ),
        };
        site.map(Some).map_err(|error| Error::setting(key, error))
    }
}

impl Class {
    fn host_class(&self) -> HostClass {
        let capacity = Capacity::new(CORE * u64::from(self.cores), megabytes(self.memory));
        HostClass::new(self.hosts, capacity).with_cost(self.cost)
    }
}

/// Feeds files to a reader, and blames them for its errors.
struct Files<'a> {
    context: &'a Context<'a>,
    reader: WorkloadReader,
}

impl Files<'_> {
    fn read(
        &mut self,
        path: &Path,
        read: fn(&mut WorkloadReader, &str) -> Result<(), ReadError>,
    ) -> Result<(), Error> {
        let text = self
            .context
            .read_text(path, "", |text| Ok::<_, ReadError>(text.to_owned()))?;
        read(&mut self.reader, &text).map_err(|error| Error::input(path, error))
    }
}

fn is_job_log(path: &Path) -> bool {
    let name = path.to_string_lossy().to_lowercase();
    [".swf", ".csv", ".txt"]
        .iter()
        .any(|ending| name.trim_end_matches(".gz").ends_with(ending))
}

/// Small, medium and large hosts, which cost more than in proportion to their cores.
fn example_site() -> Site {
    let classes = [(8, 1, 1024, 10.0), (4, 2, 4096, 24.0), (4, 4, 8192, 52.0)];
    let classes = classes.map(|(hosts, cores, memory_mb, cost)| {
        HostClass::new(hosts, Capacity::new(cores * CORE, memory_mb)).with_cost(cost)
    });
    Site::new(classes).expect("the example is valid")
}

/// Haizea's MB are MiB.
pub(super) fn megabytes(size: Bytes) -> u64 {
    size.as_mib().ceil() as u64
}
