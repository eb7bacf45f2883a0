//! One seed's schedule, job by job.

use std::sync::Arc;

use cloud_types::{Span, Time};
use job_sched::{Measurement, Terms};
use slurm_model::{Ending, Job, Never, Record, Schedule, Site};

use super::setup::Setup;

/// The jobs of one replay.
pub(super) struct Replayed {
    pub(super) jobs: Arc<[Job]>,
    /// Each one's position in the log.
    pub(super) positions: Vec<usize>,
    /// Those from here on are not in the log, but were added.
    logged: usize,
    /// Those from here on are later parts of jobs that a time limit or a pause cut.
    pub(super) whole: usize,
    /// Each job before shifting as a pool sees it, and its terms; empty if none has a deadline.
    pub(super) deadlines: Arc<(Vec<cloud_types::Job>, Arc<[Terms]>)>,
    /// Whether shifting gave it its begin time; empty without shifting.
    pub(super) is_held: Vec<bool>,
    pub(super) measurement: Measurement,
}

impl Replayed {
    pub(super) fn new(
        (jobs, positions): (Arc<[Job]>, Vec<usize>),
        (logged, whole): (usize, usize),
        measurement: Measurement,
    ) -> Self {
        Self {
            jobs,
            positions,
            logged,
            whole,
            deadlines: Arc::default(),
            is_held: Vec::new(),
            measurement,
        }
    }

    pub(super) fn is_measured(&self, setup: &Setup, index: usize) -> bool {
        let arrival = match index < self.logged {
            true => setup.jobs.logged(self.positions[index]).submit,
            false => self.jobs[index].submit,
        };
        arrival >= self.measurement.first_arrival()
    }
}

/// What became of a job, with all its parts.
pub(super) struct Served<'a> {
    pub(super) index: usize,
    pub(super) job: &'a Job,
    pub(super) is_measured: bool,
    /// Of its first part.
    pub(super) record: &'a Record,
    pub(super) times: Result<Times, Never>,
}

#[derive(Clone, Copy)]
pub(super) struct Times {
    pub(super) eligible: Time,
    pub(super) start: Time,
    pub(super) end: Time,
    pub(super) wait: Span,
    pub(super) run: Span,
    pub(super) ending: Ending,
}

/// A finished replay, and all that it was made of.
pub(super) struct View<'a> {
    pub(super) setup: &'a Setup,
    pub(super) site: &'a Site,
    pub(super) replayed: &'a Replayed,
    pub(super) schedule: &'a Schedule,
    pub(super) served: Vec<Served<'a>>,
    /// For each record, its job's index in `served`.
    pub(super) owners: Vec<usize>,
}

impl<'a> View<'a> {
    pub(super) fn new(
        setup: &'a Setup,
        site: &'a Site,
        replayed: &'a Replayed,
        schedule: &'a Schedule,
    ) -> Self {
        let (mut served, mut owners) = (Vec::<Served>::new(), Vec::<usize>::new());
        for (index, (job, record)) in replayed.jobs.iter().zip(&schedule.jobs).enumerate() {
            let mut times = Times::of(record);
            if let (Some(true), Ok(times)) = (replayed.is_held.get(index), &mut times) {
                // The time for which it was held counts as waiting.
                times.eligible = match job.dependencies.first() {
                    Some(before) => served[owners[before.job]]
                        .times
                        .map_or(times.start, |it| it.end),
                    None => replayed.deadlines.0[index].submit,
                };
                times.wait = times.start - times.eligible;
            }
            if index < replayed.whole {
                let is_measured = replayed.is_measured(setup, index);
                served.push(Served {
                    index,
                    job,
                    is_measured,
                    record,
                    times,
                });
                owners.push(index);
            } else {
                owners.push(owners[job.dependencies[0].job]);
                let whole = &mut served[owners[index]].times;
                *whole = whole.and_then(|whole| Ok(whole.followed_by(times?)));
            }
        }
        Self {
            setup,
            site,
            replayed,
            schedule,
            served,
            owners,
        }
    }

    pub(super) fn measured(&self) -> impl Iterator<Item = &Served<'a>> + Clone {
        self.served.iter().filter(|it| it.is_measured)
    }

    /// The times of the measured jobs that ran.
    pub(super) fn ran(&self) -> impl Iterator<Item = Times> + Clone {
        self.measured().filter_map(|it| it.times.ok())
    }

    /// From the first of those becoming eligible, or the start of measuring, to their last end.
    pub(super) fn makespan(&self) -> (Time, Time) {
        let (jobs, measurement) = (&self.setup.jobs, self.replayed.measurement);
        let first = self.ran().map(|it| it.eligible).min().unwrap_or_default();
        let first = if measurement.start() > Time::ZERO {
            measurement.start()
        } else {
            first
        };
        let start = first.max(jobs.period.origin);
        (
            start,
            self.ran()
                .map(|it| it.end)
                .max()
                .unwrap_or(start)
                .max(start),
        )
    }
}

impl Times {
    fn of(record: &Record) -> Result<Self, Never> {
        let run = record.run.as_ref().map_err(|never| *never)?;
        let eligible = record.eligible.unwrap_or(run.start);
        Ok(Self {
            eligible,
            start: run.start,
            end: run.end,
            wait: run.start - eligible,
            run: run.end - run.start,
            ending: run.ending,
        })
    }

    fn followed_by(self, part: Self) -> Self {
        Self {
            end: part.end,
            wait: self.wait + part.wait,
            run: self.run + part.run,
            ending: part.ending,
            ..self
        }
    }
}
