//! The policy `slurm`, whose parameters change the site or its jobs.

use std::ops::Range;

use cloud_types::{Span, Time, Watts};
use cloudlab_core::{Context, Error, PolicyTable};
use slurm_model::read::Workload;
use slurm_model::{PowerSaving, Reservation, Site};

use crate::parts::checks::out_of_range;
use crate::parts::job_log::Period;
use crate::parts::maintenance::{NOTICE, Window};
use crate::parts::policies::{Register, Role};

pub(super) const NAME: &str = "slurm";
const RESUME_TIME: Span = Span::from_mins(5);
/// The most jobs that `demand` and `time_limit` may make.
const MAX_JOBS: f64 = 20e6;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct WhatIf {
    pub(crate) demand: Option<f64>,
    pub(crate) time_limit: Option<Span>,
    pub(crate) maintenance: Vec<String>,
    pub(crate) power_down_after: Option<Span>,
    pub(crate) resume_time: Option<Span>,
    pub(crate) power_cap: Option<Watts>,
}

impl Role for WhatIf {
    const NAME: &str = "model of a site";
    const USED_BY: &[&str] = &["jobs"];
}

pub(crate) fn register(registry: &mut PolicyTable) {
    let about = "Slurm as the site configures it (demand, time_limit, maintenance, \
                 power_down_after, resume_time, power_cap: as the keys)";
    registry.register::<WhatIf>(NAME, about, |given| {
        Ok(Box::new(WhatIf {
            demand: given.optional("demand")?,
            time_limit: given.optional("time_limit")?,
            maintenance: Vec::from_iter(given.optional("maintenance")?),
            power_down_after: given.optional("power_down_after")?,
            resume_time: given.optional("resume_time")?,
            power_cap: given.optional("power_cap")?,
        }))
    });
}

impl WhatIf {
    /// One run's changes on top of those of `all`.
    pub(super) fn on_top_of(self, all: &Self) -> Self {
        Self {
            demand: self.demand.or(all.demand),
            time_limit: self.time_limit.or(all.time_limit),
            maintenance: [&all.maintenance[..], &self.maintenance].concat(),
            power_down_after: self.power_down_after.or(all.power_down_after),
            resume_time: self.resume_time.or(all.resume_time),
            power_cap: self.power_cap.or(all.power_cap),
        }
    }

    /// Whether it changes nothing but what a site's files cannot say: how long nodes take to boot.
    pub(super) fn is_as_recorded(&self) -> bool {
        let nothing = Self {
            resume_time: self.resume_time,
            demand: self.demand.filter(|&demand| demand == 1.0),
            ..Self::default()
        };
        *self == nothing
    }

    pub(super) fn check(&self, workload: &Workload) -> Result<(), Error> {
        let demand = self.demand.unwrap_or(1.0);
        if !(1.0..=10.0).contains(&demand) {
            return Err(out_of_range("demand", demand, "from 1 to 10"));
        }
        let limit = self.time_limit.unwrap_or(Span::MAX);
        if limit < Span::from_mins(1) {
            return Err(out_of_range("time_limit", limit, "a minute or more"));
        }
        let parts: f64 = workload
            .jobs
            .iter()
            .map(|job| (job.run_time / limit).ceil())
            .sum();
        if parts * demand > MAX_JOBS {
            let key = if self.time_limit.is_some() {
                "time_limit"
            } else {
                "demand"
            };
            return Err(Error::setting(
                key,
                "this would make over 20 million jobs, which is the limit",
            ));
        }
        Ok(())
    }

    /// The changed jobs, and how many of them are not later parts of another. `None` if they stay.
    pub(super) fn change_jobs(&self, workload: &Workload, seed: u64) -> Option<(Workload, usize)> {
        if self.demand.is_none() && self.time_limit.is_none() {
            return None;
        }
        let workload = workload
            .clone()
            .with_demand(self.demand.unwrap_or(1.0), seed);
        let whole = workload.jobs.len();
        Some((
            workload.with_time_limit(self.time_limit.unwrap_or(Span::MAX)),
            whole,
        ))
    }

    pub(super) fn change_site(
        &self,
        site: &mut Site,
        period: Period,
        context: &Context,
    ) -> Result<(), Error> {
        for text in &self.maintenance {
            let window = Window::parse(text, period, context)?;
            let is_unknown = |name: &&String| site.nodes.iter().all(|node| node.name != **name);
            if let Some(name) = window.nodes.iter().flatten().find(is_unknown) {
                return Err(Error::setting(
                    "maintenance",
                    format!("the site has no node {name}"),
                ));
            }
            site.reservations
                .push(maintenance(site, &window.during, window.nodes));
        }
        if let Some(idle) = self.power_down_after {
            let saving = site.power_saving.get_or_insert_with(|| {
                let mut saving = PowerSaving::default();
                saving.resume_time = RESUME_TIME;
                saving
            });
            saving.suspend_time = Some(idle);
            site.partitions
                .iter_mut()
                .for_each(|partition| partition.suspend_time = None);
        }
        if let Some((time, saving)) = self.resume_time.zip(site.power_saving.as_mut()) {
            saving.resume_time = time;
        }
        if let Some(cap) = self.power_cap {
            let idle = site
                .nodes
                .iter()
                .map(|node| Some(node.power.as_ref()?.curve[0].0));
            let cause = match idle.sum::<Option<f64>>() {
                None => "give the nodes' `power`, such as `--power linear:idle=150W:peak=450W`"
                    .to_owned(),
                Some(idle) if idle >= cap.0 && site.power_saving.is_none() => format!(
                    "the idle nodes alone draw {idle:.0} W; raise the cap, or give `power_down_after`"
                ),
                Some(_) => {
                    site.power_cap = Some(cap);
                    return Ok(());
                }
            };
            return Err(Error::setting("energy.power_cap", cause));
        }
        Ok(())
    }
}

/// Stops the site for the outages that its log shows.
pub(super) fn add_outages(site: &mut Site, outages: &[Range<Time>]) {
    for outage in outages {
        let mut reservation = maintenance(site, outage, None);
        reservation.created = Some((outage.start - NOTICE).max(Time::ZERO));
        site.reservations.push(reservation);
    }
}

fn maintenance(site: &Site, during: &Range<Time>, nodes: Option<Vec<String>>) -> Reservation {
    let nodes = nodes.unwrap_or_else(|| site.nodes.iter().map(|node| node.name.clone()).collect());
    // No job can name it, since Slurm's names have no spaces.
    let mut reservation = Reservation::new("planned maintenance", during.start, during.end, nodes);
    reservation.maintenance = true;
    reservation
}
