//! What every run on a site faces.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use cloud_tables::TimeZone;
use cloud_types::Time;
use cloudlab_core::{Context, Error};
use itertools::Itertools;
use job_sched::Spread;
use power_model::Meter;
use slurm_model::{Job, Site};

use super::jobs::Jobs;
use super::keys::{Keys, Source};
use super::sites::{self, NamedSite};
use super::what_if;
use crate::parts::energy::{Accounting, TariffFiles};
use crate::parts::job_deadlines::Deadlines;
use crate::parts::recorded_waits::Recorded;
use crate::parts::shifting::Horizon;

pub(super) struct Setup {
    pub(super) sites: Vec<NamedSite>,
    pub(super) jobs: Jobs,
    /// The workload's jobs, for the runs that leave them as they are.
    pub(super) shared: Arc<[Job]>,
    pub(super) real: Option<Spread>,
    pub(super) recorded: Option<Recorded>,
    pub(super) replays_outages: bool,
    /// If the nodes have power curves.
    pub(super) energy: Option<(Accounting, Meter, TariffFiles)>,
    pub(super) horizon: Horizon,
    pub(super) deadlines: Deadlines,
    pub(super) zone: TimeZone,
    pub(super) detail: bool,
    pub(super) stop: Arc<AtomicBool>,
}

impl Setup {
    pub(super) fn new(keys: &Keys, context: &Context) -> Result<Self, Error> {
        let mut sites = sites::read(keys, context)?;
        let jobs = Jobs::new(&keys.source, &sites[0].files, context)?;
        for files in sites.iter_mut().map(|site| &mut site.files) {
            files.submit_lines.clear();
            if jobs.zero_date.is_none() && files.has_dates() {
                files.notes.push(
                    "The jobs have no dates, so reservations and node events are left out."
                        .to_owned(),
                );
            }
        }
        let nodes = &sites[0].files.site.nodes;
        let cpus = nodes
            .iter()
            .fold(0_u32, |cpus, node| cpus.saturating_add(node.cpus));
        let recorded = jobs
            .log
            .as_ref()
            .and_then(|log| Recorded::explain(log, cpus, jobs.measurement, context));
        let last = Time::ZERO + (jobs.horizon().end - jobs.period.origin);
        let horizon = Horizon::new(keys.horizon, last)?;
        if keys.horizon.is_some() && nodes[0].power.is_none() {
            return Err(Error::setting("horizon", "give the nodes' `power` too"));
        }
        let path = match &keys.source {
            Source::Log(path, _) => Some(path.as_path()),
            Source::Random(..) => None,
        };
        let deadlines = Deadlines::new(keys.deadlines, path.zip(jobs.log.as_deref()))?;
        let energy = nodes[0].power.is_some().then(|| {
            let energy = keys.energy.clone().unwrap_or_default();
            if energy.embodied_carbon.is_some()
                && !sites.iter().map(|it| it.files.site.nodes.len()).all_equal()
            {
                let cause = "the sites have different numbers of nodes; run each alone for this";
                return Err(Error::setting("energy.embodied_carbon", cause));
            }
            let (meter, files) = energy.to_unchecked_meter(context, horizon.longest)?;
            files.check_start()?;
            Ok((energy, meter, files))
        });
        Ok(Self {
            energy: energy.transpose()?,
            real: Spread::of(&mut jobs.real_waits().collect_vec()),
            shared: jobs.workload.jobs.as_slice().into(),
            replays_outages: keys.recorded_outages,
            zone: context.time_zone().clone(),
            detail: context.wants_detail(),
            stop: context.stop_flag(),
            horizon,
            deadlines,
            sites,
            jobs,
            recorded,
        })
    }

    /// The site at `index` with its calendar, before any what-if.
    pub(super) fn site(&self, index: usize) -> Result<Site, Error> {
        let files = &self.sites[index].files;
        let mut site = match self.jobs.zero_date {
            Some(zero) => files.site_during(self.jobs.horizon(), zero),
            None => files.site.clone(),
        };
        if self.replays_outages {
            what_if::add_outages(
                &mut site,
                Recorded::outages_to_replay(self.recorded.as_ref())?,
            );
        }
        Ok(site)
    }
}
