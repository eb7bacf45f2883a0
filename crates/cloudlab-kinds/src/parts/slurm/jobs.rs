//! The jobs that every site is given.

use std::ops::Range;
use std::sync::Arc;

use cloud_types::{Span, Time};
use cloudlab_core::{Context, Error};
use job_sched::{Log, Measurement};
use slurm_model::Job;
use slurm_model::read::{SiteFiles, Workload};

use super::keys::Source;
use crate::parts::job_log::{self, Period};
use crate::parts::wording::counted;

pub(super) struct Jobs {
    pub(super) workload: Workload,
    pub(super) log: Option<Arc<Log>>,
    /// The jobs of [`Workload::positions`], if they are in no log.
    random: Vec<cloud_types::Job>,
    pub(super) period: Period,
    pub(super) measurement: Measurement,
    /// The date of zero on the jobs' clock, if they have dates.
    pub(super) zero_date: Option<Time>,
    pub(super) summary: String,
    pub(super) notes: Vec<String>,
}

impl Jobs {
    /// `files` are those of the site that ran them.
    pub(super) fn new(
        source: &Source,
        files: &SiteFiles,
        context: &Context,
    ) -> Result<Self, Error> {
        let (mut log, mut random, mut notes) = (None, Vec::new(), Vec::new());
        let (workload, period, summary) = match source {
            Source::Log(path, reader) => {
                let reader = reader.clone().with_sacct_fields();
                let (read, period) = job_log::read_period(context, path, &reader, true)?;
                let workload =
                    Workload::new(&read, files).map_err(|error| Error::input(path, error))?;
                notes = job_log::notes(&read);
                let exact = read.without_estimates();
                notes.extend((exact > 0).then(|| format!("Jobs with no time limit in the log: {exact}. Each has its true run time, or its partition's limit if it was unlimited.")));
                let name = path.file_name().unwrap_or_default().display();
                let summary = format!("{} from {name}", counted(workload.jobs.len(), "job"));
                log = Some(read);
                (workload, period, summary)
            }
            Source::Random(jobs, load) => {
                let mut workload =
                    Workload::random(&files.site, jobs, *load, context.streams().seed());
                if workload.jobs.is_empty() {
                    return Err(Error::setting(
                        "site",
                        "no partition is up, so there is nowhere for random jobs to go",
                    ));
                }
                random.clone_from(jobs);
                random
                    .iter_mut()
                    .zip(&workload.jobs)
                    .for_each(|(job, shaped)| job.submit = shaped.submit);
                let period = job_log::cut_generated(context, &mut random)?;
                workload.jobs.retain(|job| job.submit >= period.origin);
                workload.jobs.truncate(random.len());
                workload.positions.truncate(random.len());
                (workload, period, counted(random.len(), "synthetic job"))
            }
        };
        let (measurement, note) =
            period.measurement(context, log.as_ref().map_or(&random, |log| log.jobs()))?;
        notes.extend(workload.notes.iter().cloned().chain(note));
        Ok(Self {
            zero_date: context
                .origin()
                .map(|date| date - (period.origin - Time::ZERO)),
            workload,
            log,
            random,
            period,
            measurement,
            summary,
            notes,
        })
    }

    /// The job at `position` of the log, as a pooled machine sees it.
    pub(super) fn logged(&self, position: usize) -> &cloud_types::Job {
        &self.log.as_ref().map_or(&self.random[..], |log| log.jobs())[position]
    }

    pub(super) fn name(&self, position: usize) -> Option<&str> {
        self.log.as_ref()?.name(position)
    }

    /// The recorded wait of the job at `index` of the workload. One that was added has none.
    pub(super) fn real_wait(&self, index: usize) -> Option<Span> {
        self.log
            .as_ref()?
            .real_wait(*self.workload.positions.get(index)?)
    }

    /// When the job at `index` arrives, whatever the schedule.
    pub(super) fn arrival(&self, index: usize, job: &Job) -> Time {
        self.workload
            .positions
            .get(index)
            .map_or(job.submit, |&position| self.logged(position).submit)
    }

    pub(super) fn is_measured(&self, index: usize, job: &Job) -> bool {
        self.arrival(index, job) >= self.measurement.first_arrival()
    }

    /// Those of the measured jobs.
    pub(super) fn real_waits(&self) -> impl Iterator<Item = Span> {
        let measured = self
            .workload
            .jobs
            .iter()
            .enumerate()
            .filter(|(index, job)| self.is_measured(*index, job));
        measured.filter_map(|(index, _)| self.real_wait(index))
    }

    /// The time in which they may wait or run.
    pub(super) fn horizon(&self) -> Range<Time> {
        self.workload.period()
    }
}
