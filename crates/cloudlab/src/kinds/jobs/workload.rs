//! The jobs to run: from a log, at random, or the paper's.

use std::num::NonZeroU32;
use std::path::Path;
use std::sync::Arc;

use cloud_types::{Job, Span};
use itertools::Itertools;
use job_sched::{ClassField, Format, Log, LogReader, Synthetic, paper_jobs};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ClassName, Settings};
use crate::{Context, Error};

const SYNTHETIC_PROCESSORS: u32 = 128;

/// Reads a job log in any format.
pub(crate) fn read_log(
    context: &Context,
    path: &Path,
    reader: &LogReader,
) -> Result<Arc<Log>, Error> {
    context.read(path, &format!("{reader:?}"), |input| {
        reader.read(input).map_err(|error| match error.line() {
            Some(line) => format!("line {line}: {error}"),
            None => error.to_string(),
        })
    })
}

/// What the user should know of how a log was read.
pub(crate) fn log_notes(log: &Log) -> Vec<String> {
    let mut notes = Vec::new();
    if !log.dropped().is_empty() {
        let mut counts = log.dropped().iter().map(|(why, n)| format!("{n} {why}"));
        notes.push(format!("Records dropped: {}.", counts.join(", ")));
    }
    if !log.ignored_columns().is_empty() {
        let names = log.ignored_columns().join(", ");
        notes.push(format!("These columns were not read: {names}."));
    }
    notes
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum ClassSource {
    /// A job list's `priority` column. In other logs all jobs are of one class.
    Priority,
    /// The queue.
    Queue,
    /// The partition.
    Partition,
    /// Slurm's quality of service.
    Qos,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct SyntheticJobs {
    /// How many jobs arrive, as a Poisson process.
    jobs: usize,
    /// The work that they bring, as a share of what the machine can do.
    load: f64,
    /// The mean of their exponential run times.
    mean_run: Span,
    /// The number of priority classes, which are equally likely.
    classes: u32,
    /// An estimate is the run time multiplied by a uniform factor from 1 to this.
    overestimate: f64,
}

impl Default for SyntheticJobs {
    fn default() -> Self {
        Self {
            jobs: 10_000,
            load: 0.8,
            mean_run: Span::from_hours(1),
            classes: 4,
            overestimate: 3.0,
        }
    }
}

/// Jobs in order of arrival, and the machine that they run on.
pub(super) struct Workload {
    source: Source,
    pub(super) processors: u32,
}

enum Source {
    Paper(Vec<Job>),
    Synthetic(Vec<Job>),
    Log(Arc<Log>, String),
}

impl Workload {
    pub(super) fn load(settings: &Settings, context: &Context) -> Result<Self, Error> {
        let procs = settings.procs.map(NonZeroU32::get);
        match (&settings.trace, &settings.synthetic) {
            (Some(_), Some(_)) => Err(Error::setting(
                "synthetic",
                "give this or `trace`, not both",
            )),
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
                let jobs = Synthetic::new(synthetic.jobs, processors)
                    .with_load(synthetic.load)
                    .with_mean_run(synthetic.mean_run)
                    .with_classes(synthetic.classes)
                    .with_overestimate(synthetic.overestimate)
                    .generate(context.streams().seed())
                    .map_err(|error| Error::setting("synthetic", error))?;
                let source = Source::Synthetic(jobs);
                Ok(Self { source, processors })
            }
            (None, None) => Ok(Self {
                source: Source::Paper(paper_jobs()),
                processors: procs.unwrap_or(1),
            }),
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
        let log = read_log(context, path, &reader)?;
        let widest = || log.jobs().iter().map(|job| job.width).max().unwrap_or(1);
        let processors = match log.processors() {
            Some(processors) => processors,
            None if log.format() == Format::List && widest() == 1 => 1,
            None => {
                let cause = format!(
                    "the file does not say how many processors the machine has; give that as \
                     --procs (the widest job needs {})",
                    widest()
                );
                return Err(Error::input(path, cause));
            }
        };
        let name = path.file_name().unwrap_or_default().display().to_string();
        let source = Source::Log(log, name);
        Ok(Self { source, processors })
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

    pub(super) fn has_classes(&self) -> bool {
        !self.jobs().iter().map(|job| job.priority).all_equal()
    }

    pub(super) fn real_wait(&self, position: usize) -> Option<Span> {
        self.log()?.real_wait(position)
    }

    /// The real waits that the log gives, each with its job.
    pub(super) fn real_waits(&self) -> impl Iterator<Item = (&Job, Span)> {
        let jobs = self.jobs().iter().enumerate();
        jobs.filter_map(|(position, job)| Some((job, self.real_wait(position)?)))
    }

    pub(super) fn summary(&self) -> String {
        let counted = |count: usize, noun: &str| match count {
            1 => format!("1 {noun}"),
            _ => format!("{count} {noun}s"),
        };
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
