//! The jobs to run: from a log, at random, or the paper's.

use std::num::NonZeroU32;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use cloud_types::{Job, Span, Time};
use cloudlab_core::{Context, Error};
use itertools::Itertools;
use job_sched::{ClassField, Format, Log, LogReader, Measurement, Spread, Synthetic, paper_jobs};

use super::settings::{ClassName, ClassSource, OverrunRule, Settings, SyntheticJobs};
use crate::parts::checks::not_both;
use crate::parts::job_deadlines::{DeadlineKeys, Deadlines};
use crate::parts::job_log::{self, Period};
use crate::parts::pool_energy::{self, PoolEnergy};
use crate::parts::recorded_waits::Recorded;
use crate::parts::wording::counted;
use crate::parts::{maintenance, slurm};

const SYNTHETIC_PROCESSORS: u32 = 128;

pub(super) struct Setup {
    pub(super) settings: Settings,
    pub(super) workload: Arc<Workload>,
    pub(super) has_classes: bool,
    /// The waits on the real machine, where the log has them.
    pub(super) real: Option<Spread>,
    pub(super) recorded: Option<Recorded>,
    /// When the machine stops, and how long before that the scheduler knows.
    pub(super) maintenance: Vec<Range<Time>>,
    pub(super) notice: Span,
    pub(super) energy: PoolEnergy,
    pub(super) notes: Vec<String>,
    pub(super) detail: bool,
}

impl Setup {
    pub(super) fn new(mut settings: Settings, context: &Context) -> Result<Self, Error> {
        let mut notes = Vec::new();
        let mut pooled = None;
        if let Some(fleet) = &settings.fleet {
            if settings.procs.is_some() {
                return Err(not_both("procs", "fleet"));
            }
            let hosts = pooled.insert(fleet.load(context)?);
            (settings.procs, notes) = (NonZeroU32::new(hosts.cores()?), hosts.notes.clone());
        }
        let mut workload = Workload::load(&settings, context)?;
        let note;
        (workload.measurement, note) = workload.period.measurement(context, workload.jobs())?;
        let mut waits = Vec::with_capacity(workload.jobs().len());
        waits.extend(workload.real_waits().map(|(_, wait)| wait));
        notes.extend(reading_notes(&workload, waits.len()));
        notes.extend(note);
        let explain =
            |log| Recorded::explain(log, workload.processors, workload.measurement, context);
        let recorded = workload.log().and_then(explain);
        let windows = settings.maintenance.iter().flatten().map(|text| {
            match maintenance::Window::parse(text, workload.period, context)? {
                window if window.nodes.is_none() => Ok(window.during),
                _ => Err(Error::setting(
                    "maintenance",
                    "only a site has nodes to name",
                )),
            }
        });
        let (mut maintenance, mut notice) = (windows.collect::<Result<Vec<_>, _>>()?, Span::MAX);
        if settings.recorded_outages == Some(true) {
            maintenance.extend_from_slice(Recorded::outages_to_replay(recorded.as_ref())?);
            notice = maintenance::NOTICE;
        }
        let keys = pool_energy::Keys {
            processors: workload.processors,
            fleet: pooled,
            power: settings.power.as_deref(),
            energy: settings.energy.as_ref(),
            empty_hosts: settings.empty_hosts,
            horizon: settings.horizon,
        };
        let log = settings.trace.as_deref().zip(workload.log());
        let deadlines = Deadlines::new(deadline_keys(&settings), log)?;
        let calendar = (workload.period.origin, workload.measurement);
        Ok(Self {
            energy: PoolEnergy::new(&keys, deadlines, workload.jobs(), calendar, context)?,
            recorded,
            maintenance,
            notice,
            settings,
            has_classes: !workload.jobs().iter().map(|job| job.priority).all_equal(),
            real: Spread::of(&mut waits),
            workload: Arc::new(workload),
            notes,
            detail: context.wants_detail(),
        })
    }
}

/// Whether the scenario is about a Slurm site. Either way, it refuses the keys of the other sort.
pub(super) fn is_on_site(it: &Settings) -> Result<bool, Error> {
    let is_example = it.example_site == Some(true);
    if is_example && it.site.is_some() {
        return Err(not_both("example_site", "site"));
    }
    let of_pools = [
        ("procs", it.procs.is_some()),
        ("fleet", it.fleet.is_some()),
        ("backfill", it.backfill != "none"),
        ("ageing", it.ageing.is_some()),
        ("quantum", it.quantum.is_some()),
        ("overrun", it.overrun != OverrunRule::Kill),
        ("empty_hosts", it.empty_hosts.is_some()),
    ];
    let of_sites = [
        ("slurm_version", it.slurm_version.is_some()),
        ("seeds", it.seeds.is_some()),
        ("demand", it.demand.is_some()),
        ("time_limit", it.time_limit.is_some()),
        ("power_down_after", it.power_down_after.is_some()),
        ("resume_time", it.resume_time.is_some()),
        ("node_power", it.node_power.is_some()),
    ];
    let is_on_site = is_example || it.site.is_some();
    let (strays, cause) = match is_on_site {
        true => (
            &of_pools[..],
            "on a site, slurm.conf decides this; edit a copy of its folder",
        ),
        false => (
            &of_sites[..],
            "this needs `--site DIR`, or `--example-site`",
        ),
    };
    match strays.iter().find(|(_, is_given)| *is_given) {
        Some((key, _)) => Err(Error::setting(*key, cause)),
        None => Ok(is_on_site),
    }
}

pub(super) fn site_keys(settings: Settings, context: &Context) -> Result<slurm::Keys, Error> {
    check_source(&settings)?;
    let (reader, deadlines) = (reader(&settings), deadline_keys(&settings));
    let source = match settings.trace {
        Some(path) => slurm::Source::Log(path, reader),
        None => {
            let synthetic = settings.synthetic.unwrap_or_else(|| SyntheticJobs {
                jobs: 2000,
                load: 0.9,
                ..SyntheticJobs::default()
            });
            slurm::Source::Random(generate(&synthetic, 1, context)?, synthetic.load)
        }
    };
    Ok(slurm::Keys {
        source,
        policies: settings.policies,
        folders: settings.site,
        release: settings.slurm_version,
        seeds: settings.seeds,
        what_if: slurm::WhatIf {
            demand: settings.demand,
            time_limit: settings.time_limit,
            maintenance: settings.maintenance.unwrap_or_default(),
            power_down_after: settings.power_down_after,
            resume_time: settings.resume_time,
            power_cap: settings.energy.as_ref().and_then(|energy| energy.power_cap),
        },
        recorded_outages: settings.recorded_outages == Some(true),
        power: settings.power,
        node_power: settings.node_power.unwrap_or_default(),
        energy: settings.energy,
        horizon: settings.horizon,
        deadlines,
    })
}

fn deadline_keys(settings: &Settings) -> DeadlineKeys {
    DeadlineKeys {
        slack: settings.slack,
        interruptible: settings.interruptible,
        has_energy: settings.energy.is_some(),
    }
}

fn check_source(settings: &Settings) -> Result<(), Error> {
    match (&settings.trace, &settings.synthetic) {
        (Some(_), Some(_)) => Err(not_both("synthetic", "trace")),
        (Some(_), None) => Ok(()),
        _ if settings.priority_from != ClassSource::Priority => {
            Err(Error::setting("priority_from", "this needs a `trace`"))
        }
        _ if !settings.classes.is_empty() => Err(Error::setting(
            "classes",
            "this needs a `trace`; without one, write a policy as `k-backfill:sequence=2341`",
        )),
        _ => Ok(()),
    }
}

fn reader(settings: &Settings) -> LogReader {
    let field = match settings.priority_from {
        ClassSource::Priority => ClassField::Priority,
        ClassSource::Queue => ClassField::Queue,
        ClassSource::Partition => ClassField::Partition,
        ClassSource::Qos => ClassField::Qos,
    };
    let classes = settings.classes.iter().map(|class| match class {
        ClassName::Name(name) => name.clone(),
        ClassName::Number(number) => number.to_string(),
    });
    LogReader::default().with_classes(field, classes)
}

fn generate(
    synthetic: &SyntheticJobs,
    processors: u32,
    context: &Context,
) -> Result<Vec<Job>, Error> {
    let generator = Synthetic::new(synthetic.jobs, processors)
        .with_load(synthetic.load)
        .with_mean_run(synthetic.mean_run)
        .with_classes(synthetic.classes)
        .with_overestimate(synthetic.overestimate);
    let seed = context.streams().seed();
    match &synthetic.frequencies {
        Some(frequencies) => generator.generate_with_frequencies(frequencies, seed),
        None => generator.generate(seed),
    }
    .map_err(|error| Error::setting("synthetic", error))
}

fn reading_notes(workload: &Workload, real_waits: usize) -> Vec<String> {
    let Some(log) = workload.log() else {
        return Vec::new();
    };
    let mut notes = job_log::notes(log);
    let (jobs, exact) = (log.jobs().len(), log.without_estimates());
    // A list with no estimates at all is a textbook exercise, whose run times are known.
    if exact > 0 && (log.format() != Format::List || exact < jobs as u64) {
        notes.push(format!(
            "Records with no estimate: {exact}. The scheduler was told their true run times."
        ));
    }
    if (1..jobs - workload.unmeasured()).contains(&real_waits) {
        notes.push(format!(
            "The log gives the real waits of only {real_waits} jobs."
        ));
    }
    notes
}

/// Jobs in order of arrival, and the machine that they run on.
pub(super) struct Workload {
    source: Source,
    pub(super) processors: u32,
    pub(super) period: Period,
    pub(super) measurement: Measurement,
}

enum Source {
    Paper(Vec<Job>),
    Synthetic(Vec<Job>),
    Log(Arc<Log>, String),
}

impl Workload {
    fn load(settings: &Settings, context: &Context) -> Result<Self, Error> {
        let procs = settings.procs.map(NonZeroU32::get);
        check_source(settings)?;
        match (&settings.trace, &settings.synthetic) {
            (Some(path), _) => Self::from_log(settings, context, path),
            (None, Some(synthetic)) => {
                let processors = procs.unwrap_or(SYNTHETIC_PROCESSORS);
                let mut jobs = generate(synthetic, processors, context)?;
                let period = job_log::cut_generated(context, &mut jobs)?;
                Ok(Self::new(Source::Synthetic(jobs), processors, period))
            }
            (None, None) => {
                let mut jobs = paper_jobs();
                let period = job_log::cut_generated(context, &mut jobs)?;
                Ok(Self::new(Source::Paper(jobs), procs.unwrap_or(1), period))
            }
        }
    }

    fn new(source: Source, processors: u32, period: Period) -> Self {
        Self {
            source,
            processors,
            period,
            measurement: Measurement::default(),
        }
    }

    fn from_log(settings: &Settings, context: &Context, path: &Path) -> Result<Self, Error> {
        let mut reader = reader(settings);
        if let Some(procs) = settings.procs {
            reader = reader.with_processors(procs.get());
        }
        let (log, period) = job_log::read_period(context, path, &reader, true)?;
        let widest = || log.jobs().iter().map(|job| job.width).max().unwrap_or(1);
        let processors = match log.processors() {
            Some(processors) => processors,
            None if log.format() == Format::List && log.least_processors() == 1 => 1,
            None => {
                let busiest = match log.least_processors() {
                    most if most > widest() => format!(", and {most} were in use at once"),
                    _ => String::new(),
                };
                let cause = format!(
                    "the file does not say how many processors the machine has; give that as \
                     --procs (the widest job needs {}{busiest})",
                    widest()
                );
                return Err(Error::input(path, cause));
            }
        };
        let name = path.file_name().unwrap_or_default().display().to_string();
        Ok(Self::new(Source::Log(log, name), processors, period))
    }

    pub(super) fn jobs(&self) -> &[Job] {
        match &self.source {
            Source::Paper(jobs) | Source::Synthetic(jobs) => jobs,
            Source::Log(log, _) => log.jobs(),
        }
    }

    pub(super) fn log(&self) -> Option<&Log> {
        match &self.source {
            Source::Log(log, _) => Some(log),
            _ => None,
        }
    }

    /// What the job at `position` is called, if it has more than a number.
    pub(super) fn name(&self, position: usize) -> Option<&str> {
        match &self.source {
            Source::Paper(_) => "ABCDEFGHIJ".get(position..=position),
            Source::Synthetic(_) => None,
            Source::Log(log, _) => log.name(position),
        }
    }

    pub(super) fn class_name(&self, priority: u32) -> String {
        (self.log()).map_or_else(|| priority.to_string(), |log| log.class_name(priority))
    }

    pub(super) fn real_wait(&self, position: usize) -> Option<Span> {
        self.log()?.real_wait(position)
    }

    /// How many of the first jobs are not measured.
    fn unmeasured(&self) -> usize {
        job_log::unmeasured(self.jobs(), self.measurement)
    }

    /// The real waits that the log gives of the measured jobs, each with its job.
    pub(super) fn real_waits(&self) -> impl Iterator<Item = (&Job, Span)> {
        let jobs = self.jobs().iter().enumerate().skip(self.unmeasured());
        jobs.filter_map(|(position, job)| Some((job, self.real_wait(position)?)))
    }

    pub(super) fn summary(&self) -> String {
        let jobs = match &self.source {
            Source::Paper(_) => "The K-Backfill paper's ten jobs".to_owned(),
            Source::Synthetic(jobs) => counted(jobs.len(), "synthetic job"),
            Source::Log(log, name) => format!("{} from {name}", counted(log.jobs().len(), "job")),
        };
        format!(
            "{jobs} on {}",
            counted(self.processors as usize, "processor")
        )
    }
}

impl AsRef<[Job]> for Workload {
    fn as_ref(&self) -> &[Job] {
        self.jobs()
    }
}
