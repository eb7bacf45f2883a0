//! The site and the leases, from files or drawn at random.

use std::convert::Infallible;
use std::num::NonZeroU32;
use std::path::Path;

use cloud_types::Bytes;
use cloudlab_core::{Context, Error};
use haizea_lease::formats::{Config, Inputs, JobLog, LoadError, LoadProblem, Loader, capacity};
use haizea_lease::{HostClass, Request, Site};
use job_sched::LogReader;

use super::settings::{Class, Settings};
use crate::parts::fleet::{HostGroup, Hosts};
use crate::parts::job_log;

pub(super) struct Setup {
    pub(super) settings: Settings,
    pub(super) config: Config,
    pub(super) site: Site,
    pub(super) leases: usize,
    pub(super) notes: Vec<String>,
    pub(super) detail: bool,
}

impl Setup {
    /// The requests are given apart, so that the last run can have them without a copy.
    pub(super) fn new(
        settings: Settings,
        context: &Context,
    ) -> Result<(Self, Vec<Request>), Error> {
        let mut notes = Vec::new();
        let loader = settings.loader(context, &mut notes)?;
        let inputs = load(&loader, context, &mut notes)?;
        let (site, mut requests) = (inputs.site, inputs.requests);
        notes.extend(inputs.notes);
        if loader.trace().is_none() {
            let drawn =
                (settings.synthetic.unwrap_or_default()).requests(&site, context.streams().seed());
            requests = drawn.map_err(|error| Error::setting("synthetic", error))?;
        }
        if requests.is_empty() {
            notes.push("The workload has no leases.".into());
        }
        let setup = Self {
            settings,
            config: loader.config().clone(),
            site,
            leases: requests.len(),
            notes,
            detail: context.wants_detail(),
        };
        Ok((setup, requests))
    }
}

impl Settings {
    /// The configuration, or the defaults that stand for one, with the scenario's own files.
    fn loader(&self, context: &Context, notes: &mut Vec<String>) -> Result<Loader, Error> {
        let config = match (&self.config, &self.workload) {
            (Some(path), _) => Config::clone(&*context.read_text(path, "", Config::parse)?),
            (None, Some(_)) => Config::default(),
            (None, None) => Config::paper(),
        };
        let mut loader =
            Loader::new(config, self.config.as_deref()).with_job_memory(self.job_memory);
        loader = self.workload.iter().fold(loader, Loader::with_trace);
        loader = self.injections.iter().fold(loader, Loader::with_injections);
        loader = self.site.iter().fold(loader, Loader::with_site_file);
        if let Some(hosts) = self.own_hosts(context)? {
            loader = loader.with_site(site_of(&hosts)?);
            notes.extend(hosts.notes);
        }
        match (loader.trace(), &self.synthetic, &self.config) {
            (Some(_), Some(_), _) => Err(Error::setting(
                "synthetic",
                "there is a workload file too; give one of them",
            )),
            (None, None, Some(path)) => {
                let cause = "it names no tracefile under [tracefile]; give a workload, or `synthetic` leases";
                Err(Error::input(path, cause))
            }
            _ => Ok(loader),
        }
    }

    /// The hosts that the scenario describes itself, if it does.
    fn own_hosts(&self, context: &Context) -> Result<Option<Hosts>, Error> {
        let count = self.hosts.map(NonZeroU32::get).map(|hosts| hosts as usize);
        Ok(Some(
            match (&self.site, &self.fleet, count, &self.classes[..]) {
                (_, None, None, []) => return Ok(None),
                (None, Some(fleet), _, []) => fleet.load(context)?.scaled(count),
                (None, None, Some(count), []) => Hosts::new(
                    "hosts",
                    vec![HostGroup::of_size(1, Bytes::from_gib(1), count)],
                ),
                (None, None, None, classes) => {
                    Hosts::new("classes", classes.iter().map(group).collect())
                }
                _ => {
                    let cause = "give only one of `site`, `fleet`, `hosts` and `classes`";
                    return Err(Error::setting("hosts", cause));
                }
            },
        ))
    }
}

fn group(class: &Class) -> HostGroup {
    let mut group = HostGroup::of_size(class.cores, class.memory, class.hosts as usize);
    group.price = Some(class.cost);
    group
}

fn site_of(hosts: &Hosts) -> Result<Site, Error> {
    let classes = hosts
        .groups
        .iter()
        .zip(hosts.specs()?)
        .map(|(group, spec)| {
            let count = u32::try_from(group.count).unwrap_or(u32::MAX);
            HostClass::new(count, capacity(spec.cores, spec.memory))
                .with_cost(group.price.unwrap_or(0.0))
        });
    Site::new(classes).map_err(|error| hosts.error(error))
}

fn load(loader: &Loader, context: &Context, notes: &mut Vec<String>) -> Result<Inputs, Error> {
    let read_text = |path: &Path| {
        let text = context.read_text(path, "", |text| Ok::<_, Infallible>(text.to_owned()));
        Ok(String::clone(&*text?))
    };
    let read_log = |path: &Path, on_another_site| {
        let reader = match on_another_site {
            true => LogReader::default().with_processors(u32::MAX),
            false => LogReader::default(),
        };
        let log = job_log::read(context, path, &reader)?;
        notes.extend(job_log::notes(&log));
        let processors = log.processors();
        Ok(JobLog::new(log, processors))
    };
    let loaded = loader.load(read_text, read_log);
    loaded.map_err(|LoadError { path, problem, .. }| match problem {
        LoadProblem::Open(error) => error,
        LoadProblem::NoSite => {
            let remedy = "give `--hosts N`, `--fleet FILE`, `--site FILE` or a configuration with `resources`";
            Error::input(path, format!("{problem}; {remedy}"))
        }
        _ => Error::input(path, problem),
    })
}
