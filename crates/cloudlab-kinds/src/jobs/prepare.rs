//! The jobs to run: from a log, at random, or the paper's.

use std::num::NonZeroU32;
use std::path::Path;
use std::sync::Arc;

use cloud_types::{Job, Span};
use cloudlab_core::{Context, Error};
use itertools::Itertools;
use job_sched::{ClassField, Format, Log, LogReader, Measurement, Spread, Synthetic, paper_jobs};

use super::settings::{ClassName, ClassSource, Settings};
use crate::parts::checks::not_both;
use crate::parts::job_log::{self, Period};
use crate::parts::wording::counted;

const SYNTHETIC_PROCESSORS: u32 = 128;

pub(super) struct Setup {
    pub(super) settings: Settings,
    pub(super) workload: Arc<Workload>,
    pub(super) has_classes: bool,
    /// The waits on the real machine, where the log has them.
    pub(super) real: Option<Spread>,
    pub(super) notes: Vec<String>,
    pub(super) detail: bool,
}

impl Setup {
    pub(super) fn new(mut settings: Settings, context: &Context) -> Result<Self, Error> {
        let mut notes = Vec::new();
        if let Some(fleet) = &settings.fleet {
            if settings.procs.is_some() {
                return Err(not_both("procs", "fleet"));
            }
            let hosts = fleet.load(context)?;
            (settings.procs, notes) = (NonZeroU32::new(hosts.cores()?), hosts.notes);
        }
        let mut workload = Workload::load(&settings, context)?;
        let note;
        (workload.measurement, note) = workload.period.measurement(context, workload.jobs())?;
        let mut waits = Vec::with_capacity(workload.jobs().len());
        waits.extend(workload.real_waits().map(|(_, wait)| wait));
        notes.extend(reading_notes(&workload, waits.len()));
        notes.extend(note);
        Ok(Self {
            settings,
            has_classes: !workload.jobs().iter().map(|job| job.priority).all_equal(),
            real: Spread::of(&mut waits),
            workload: Arc::new(workload),
            notes,
            detail: context.wants_detail(),
        })
    }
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
    let measured = log
        .jobs()
        .iter()
        .filter(|job| workload.measurement.counts(job));
    if (1..measured.count()).contains(&real_waits) {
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
        match (&settings.trace, &settings.synthetic) {
            (Some(_), Some(_)) => Err(not_both("synthetic", "trace")),
            (Some(path), None) => Self::from_log(settings, context, path),
            _ if settings.priority_from != ClassSource::Priority => {
                Err(Error::setting("priority_from", "this needs a `trace`"))
            }
            _ if !settings.classes.is_empty() => Err(Error::setting(
                "classes",
                "this needs a `trace`; without one, write a policy as `k-backfill:sequence=2341`",
            )),
            (None, Some(synthetic)) => {
                let processors = procs.unwrap_or(SYNTHETIC_PROCESSORS);
                let generator = Synthetic::new(synthetic.jobs, processors)
                    .with_load(synthetic.load)
                    .with_mean_run(synthetic.mean_run)
                    .with_classes(synthetic.classes)
                    .with_overestimate(synthetic.overestimate);
                let seed = context.streams().seed();
                let mut jobs = match &synthetic.frequencies {
                    Some(frequencies) => generator.generate_with_frequencies(frequencies, seed),
                    None => generator.generate(seed),
                }
                .map_err(|error| Error::setting("synthetic", error))?;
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
        let mut reader = LogReader::default().with_classes(field, classes);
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

    /// The real waits that the log gives of the measured jobs, each with its job.
    pub(super) fn real_waits(&self) -> impl Iterator<Item = (&Job, Span)> {
        let jobs = self.jobs().iter().enumerate();
        let jobs = jobs.filter(|(_, job)| self.measurement.counts(job));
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
