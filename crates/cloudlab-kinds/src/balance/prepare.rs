//! The jobs that every policy faces: the paper's, or a log's.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use assign_route::{Demand, Synchronisation, Workload, offered_load, set_load};
use cloud_types::{Job, Time};
use cloudlab_core::{Context, Error};
use job_sched::{Log, LogReader, Measurement};

use super::settings::{Peers, Settings, Waiting};
use crate::parts::checks::not_both;
use crate::parts::job_log::{self, Period};

const PAPER_CORES: u32 = 50;
const PAPER_JOBS_PER_VM: usize = 50;
const USUAL_LOAD: f64 = 0.9;
const SYNCHRONISED_WIDTH: u32 = 4;

pub(super) struct Setup {
    pub(super) settings: Settings,
    pub(super) jobs: Jobs,
    pub(super) measurement: Measurement,
    /// The share of the work that is too wide to run.
    pub(super) unserved: f64,
    pub(super) notes: Vec<String>,
    pub(super) seed: u64,
    pub(super) detail: bool,
}

impl Setup {
    pub(super) fn new(mut settings: Settings, context: &Context) -> Result<Self, Error> {
        let mut notes = Vec::new();
        if let Some(fleet) = &settings.fleet {
            let hosts = fleet.load(context)?;
            if settings.cores.replace(hosts.cores()?).is_some() {
                return Err(not_both("cores", "fleet"));
            }
            notes = hosts.notes;
        }
        let jobs = Jobs::of(&settings, context)?;
        let (measurement, note) = jobs.period.measurement(context, &jobs.list)?;
        notes.extend(note);
        Ok(Self {
            unserved: jobs.unserved(measurement),
            jobs,
            measurement,
            settings,
            notes,
            seed: context.streams().seed(),
            detail: context.wants_detail(),
        })
    }
}

pub(super) struct Jobs {
    /// In order of arrival. There is at least one.
    pub(super) list: Vec<Job>,
    /// One for each job, if any may be less than a whole core.
    pub(super) demands: Option<Vec<Demand>>,
    pub(super) rules: Synchronisation,
    pub(super) cores: usize,
    pub(super) log: Option<Arc<Log>>,
    pub(super) period: Period,
}

impl Jobs {
    fn of(settings: &Settings, context: &Context) -> Result<Self, Error> {
        let counts = [
            ("cores", settings.cores == Some(0)),
            ("vms_per_core", settings.vms_per_core == 0),
            ("jobs", settings.jobs == Some(0)),
            ("width", settings.width == Some(0)),
        ];
        if let Some((key, _)) = counts.into_iter().find(|&(_, zero)| zero) {
            return Err(Error::setting(key, "there must be at least 1"));
        }
        levels(settings)?;
        match &settings.trace {
            Some(path) => Self::from_log(path, settings, context),
            None => Self::from_paper(settings, context),
        }
    }

    fn from_paper(settings: &Settings, context: &Context) -> Result<Self, Error> {
        let rules = rules(settings)?;
        let cores = settings.cores.unwrap_or(PAPER_CORES) as usize;
        let width = settings
            .width
            .unwrap_or(match (settings.synchronisation, &settings.peers) {
                (Waiting::None, _) => 1,
                (_, Some(Peers::Named(lists))) => lists.len().max(1) as u32,
                _ => SYNCHRONISED_WIDTH,
            });
        let processes = PAPER_JOBS_PER_VM
            .saturating_mul(cores)
            .saturating_mul(settings.vms_per_core);
        let count = settings.jobs.unwrap_or(processes.div_ceil(width as usize));
        if settings.jobs.is_none() && count > Workload::MAX_JOBS {
            let cause = format!(
                "{cores} cores with {} VMs each would get {count} jobs, which are too many: the \
                 limit is {}; give fewer cores, or the number of `jobs`",
                settings.vms_per_core,
                Workload::MAX_JOBS,
            );
            return Err(Error::setting("cores", cause));
        }
        let mut list = Workload::new(count)
            .with_load(settings.load.unwrap_or(USUAL_LOAD))
            .with_width(width)
            .generate(cores, context.streams().seed())
            .map_err(|error| settings.explain(error))?;
        if let Some(shares) = &settings.demands {
            hasten(&mut list, shares.iter().sum::<f64>() / shares.len() as f64);
        }
        Ok(Self {
            period: job_log::cut_generated(context, &mut list)?,
            demands: demands(&list, settings, context)?,
            list,
            rules,
            cores,
            log: None,
        })
    }

    fn from_log(path: &Path, settings: &Settings, context: &Context) -> Result<Self, Error> {
        if settings.width.is_some() {
            return Err(Error::setting(
                "width",
                "a log's jobs have their own widths",
            ));
        }
        let rules = rules(settings)?;
        let reader = settings
            .cores
            .into_iter()
            .fold(LogReader::default(), LogReader::with_processors);
        // Old jobs would be the first ones, and would spread the load over the time since then.
        let backlog = settings.jobs.is_none() && settings.load.is_none();
        let (log, period) = job_log::read_period(context, path, &reader, backlog)?;
        let mut list: Vec<Job> = log
            .jobs()
            .iter()
            .take(settings.jobs.unwrap_or(usize::MAX))
            .copied()
            .collect();
        let enough = || log.least_processors().max(PAPER_CORES);
        let cores = log.processors().unwrap_or_else(enough) as usize;
        let demands = demands(&list, settings, context)?;
        if let Some(load) = settings.load {
            set_load(&mut list, cores, load).map_err(|error| Error::setting("load", error))?;
            if let Some(demands) = &demands {
                let mean = mean_demand(&list, demands);
                hasten(&mut list, mean);
            }
        }
        Ok(Self {
            list,
            demands,
            rules,
            cores,
            log: Some(log),
            period,
        })
    }

    /// The work that arrives in the period, over what the cores can do.
    pub(super) fn offered_load(&self) -> Option<f64> {
        let jobs = &self.list[self.period.backlog..];
        let mean = |demands: &Vec<_>| mean_demand(jobs, &demands[self.period.backlog..]);
        Some(offered_load(jobs, self.cores)? * self.demands.as_ref().map_or(1.0, mean))
    }

    /// The share of the log's work that is too wide, from the warm-up's end to the last job taken.
    fn unserved(&self, measurement: Measurement) -> f64 {
        let Some(log) = &self.log else { return 0.0 };
        let early = job_log::unmeasured(&self.list, measurement);
        // A change of load moves the arrivals, so the warm-up's end may be no time of the log's.
        let from = match early {
            0 => Time::ZERO,
            _ if self.list[early] == log.jobs()[early] => measurement.first_arrival(),
            _ => log.jobs()[early].submit,
        };
        match self.list.len() < log.jobs().len() {
            true => log.unserved(from..=log.jobs()[self.list.len() - 1].submit),
            false => log.unserved(from..),
        }
    }
}

/// The demands that a job may draw.
fn levels(settings: &Settings) -> Result<Option<Vec<Demand>>, Error> {
    let Some(shares) = &settings.demands else {
        return Ok(None);
    };
    let levels: Result<Vec<_>, _> = shares.iter().map(|&share| Demand::new(share)).collect();
    let levels = levels.map_err(|error| settings.explain(error))?;
    let most = Demand::MAX_DISTINCT;
    if !(1..=most).contains(&BTreeSet::from_iter(&levels).len()) {
        let cause =
            format!("give from 1 to {most} different shares of a core, as in [0.25, 0.5, 1]");
        return Err(Error::setting("demands", cause));
    }
    Ok(Some(levels))
}

fn demands(
    jobs: &[Job],
    settings: &Settings,
    context: &Context,
) -> Result<Option<Vec<Demand>>, Error> {
    let mut random = context.streams().stream("balance demands", 0);
    let draw = |levels: Vec<Demand>| {
        jobs.iter()
            .map(|_| levels[random.below(levels.len())])
            .collect()
    };
    Ok(levels(settings)?.map(draw))
}

/// The jobs' work, over what it would be if they demanded whole cores.
fn mean_demand(jobs: &[Job], demands: &[Demand]) -> f64 {
    let whole = jobs
        .iter()
        .map(|job| job.run.as_secs_f64() * f64::from(job.width));
    let work = whole
        .clone()
        .zip(demands)
        .map(|(secs, demand)| secs * demand.share());
    work.sum::<f64>() / whole.sum::<f64>()
}

/// Brings arrivals closer together, so that jobs of this mean demand offer the same load.
fn hasten(jobs: &mut [Job], mean_demand: f64) {
    let first = jobs[0].submit;
    for job in jobs {
        job.submit = first + (job.submit - first).mul_f64(mean_demand);
    }
}

fn rules(settings: &Settings) -> Result<Synchronisation, Error> {
    let rounds = settings.rounds;
    let rules = match (settings.synchronisation, &settings.peers) {
        (Waiting::None, None) => Ok(Synchronisation::default()),
        (Waiting::Barrier, None) => Synchronisation::barrier(rounds),
        (Waiting::Peers, None) => Synchronisation::ring(rounds, &[-1, 1]),
        (Waiting::Peers, Some(Peers::Ring(offsets))) => Synchronisation::ring(rounds, offsets),
        (Waiting::Peers, Some(Peers::Named(lists))) => {
            Synchronisation::named(rounds, lists.clone())
        }
        (_, Some(_)) => {
            return Err(Error::setting(
                "peers",
                "it needs `synchronisation` to be `peers`",
            ));
        }
    };
    rules.map_err(|error| settings.explain(error))
}
