//! The site and the leases, from files or drawn at random.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::Path;

use cloud_types::{Bytes, Span, Time};
use cloudlab_core::{Context, Error};
use haizea_lease::formats::{Config, Loader, TraceFormat, capacity};
use haizea_lease::{HostClass, LeaseId, Request, Site};
use itertools::Itertools;

use super::settings::{Class, Settings};
use crate::parts::fleet::{HostGroup, Hosts};
use crate::parts::leases::{self, Workload};

pub(super) struct Setup {
    pub(super) settings: Settings,
    pub(super) config: Config,
    pub(super) site: Site,
    pub(super) leases: usize,
    /// What the workload calls the leases, where that is not their number.
    pub(super) names: BTreeMap<LeaseId, String>,
    /// The share of the work that is too wide to become leases.
    pub(super) too_wide: f64,
    /// The end of the warm-up.
    pub(super) measured_from: Time,
    pub(super) notes: Vec<String>,
    pub(super) detail: bool,
}

impl Setup {
    /// The requests are given apart, so that the last run can have them without a copy.
    pub(super) fn new(
        settings: Settings,
        context: &Context,
    ) -> Result<(Self, Vec<Request>), Error> {
        let mut loader = settings.loader(context)?;
        let (config, format) = (loader.config().clone(), leases::format(&loader, context)?);
        let mut notes = Vec::new();
        if let Some(hosts) = settings.own_hosts(format, context)? {
            loader = loader.with_site(site_of(&hosts)?);
            notes = hosts.notes;
        }
        let Workload {
            site,
            mut requests,
            names,
            too_wide,
            notes: more,
        } = leases::load(loader, format, context)?;
        notes.extend(more);
        if format.is_none() {
            let drawn =
                (settings.synthetic.unwrap_or_default()).requests(&site, context.streams().seed());
            let drawn = drawn.map_err(|error| Error::setting("synthetic", error))?;
            requests = leases::cut(drawn, Path::new("the synthetic workload"), context)?;
        }
        if requests.is_empty() {
            notes.push("The workload has no leases.".into());
        }
        let setup = Self {
            settings,
            config,
            site,
            leases: requests.len(),
            names,
            too_wide,
            measured_from: end_of_warm_up(context.warm_up(), &requests)?,
            notes,
            detail: context.wants_detail(),
        };
        Ok((setup, requests))
    }
}

fn end_of_warm_up(warm_up: Span, requests: &[Request]) -> Result<Time, Error> {
    let last = requests.iter().map(|request| request.arrival).max();
    let last = last.unwrap_or_default() - Time::ZERO;
    if warm_up > last {
        let cause = format!("it leaves no lease to measure, since the last arrives after {last}");
        return Err(Error::setting("warm_up", cause));
    }
    Ok(Time::ZERO + warm_up)
}

impl Settings {
    /// The configuration, or the defaults that stand for one, with the scenario's own files.
    fn loader(&self, context: &Context) -> Result<Loader, Error> {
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
    fn own_hosts(
        &self,
        format: Option<TraceFormat>,
        context: &Context,
    ) -> Result<Option<Hosts>, Error> {
        let count = self.hosts.map(NonZeroU32::get).map(|hosts| hosts as usize);
        Ok(Some(
            match (&self.site, &self.fleet, count, &self.classes[..]) {
                (_, None, None, []) => return Ok(None),
                (None, Some(fleet), _, []) if format == Some(TraceFormat::Reservations) => {
                    fleet.load(context)?.by_node_type().scaled(count)
                }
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
    let site = Site::new(classes).map_err(|error| hosts.error(error))?;
    let types = hosts.groups.iter().map(HostGroup::node_type);
    let mut classes = (types.clone().zip(0..)).into_group_map();
    Ok(types.flatten().unique().fold(site, |site, name| {
        site.with_node_type(name, classes.remove(&Some(name)).unwrap_or_default())
    }))
}
