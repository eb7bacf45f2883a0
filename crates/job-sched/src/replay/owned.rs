//! A replay and a schedule that keep their jobs alive.

use std::convert::Infallible;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use cloud_types::{Job, Span, Time};
use sim_core::Simulate;

use super::engine::Engine;
use super::maintenance::Maintenance;
use crate::schedule::Runs;
use crate::{Error, Policy, Schedule, Scheduler, Shifting};

/// A [`Replay`](crate::Replay) that shares its jobs, so that it can be stored or sent to another
/// thread. It copies none of them, and is stepped through [`Simulate`].
///
/// ```
/// use std::sync::Arc;
///
/// use job_sched::{OwnedReplay, Policy, Simulate, paper_jobs};
///
/// let replay = OwnedReplay::new(Arc::new(paper_jobs()), 64, Policy::default())?;
/// let Ok(done) = std::thread::spawn(|| replay.finish()).join().unwrap();
/// assert_eq!(done.schedule().completions().len(), paper_jobs().len());
/// # Ok::<(), job_sched::Error>(())
/// ```
#[derive(Debug)]
pub struct OwnedReplay {
    pub(super) jobs: SharedJobs,
    pub(super) engine: Engine,
}

/// What a finished [`OwnedReplay`] did.
#[derive(Clone, Debug)]
pub struct OwnedSchedule {
    jobs: SharedJobs,
    runs: Runs,
}

#[derive(Clone)]
pub(super) struct SharedJobs(Arc<dyn AsRef<[Job]> + Send + Sync>);

impl OwnedReplay {
    /// Prepares to run `jobs`, such as a `Vec<Job>` or a `Log`. They must give the same slice
    /// each time.
    ///
    /// # Errors
    ///
    /// As for [`Replay::new`](crate::Replay::new).
    pub fn new(
        jobs: Arc<dyn AsRef<[Job]> + Send + Sync>,
        processors: u32,
        policy: Policy,
    ) -> Result<Self, Error> {
        let jobs = SharedJobs(jobs);
        let engine = Engine::new(jobs.get(), processors, policy)?;
        Ok(Self { jobs, engine })
    }

    /// As [`new`](Self::new), but a job that has run for `quantum` is interrupted and queues again.
    ///
    /// # Errors
    ///
    /// As for [`Replay::sliced`](crate::Replay::sliced).
    pub fn sliced(
        jobs: Arc<dyn AsRef<[Job]> + Send + Sync>,
        processors: u32,
        policy: Policy,
        quantum: Span,
    ) -> Result<Self, Error> {
        let mut replay = Self::new(jobs, processors, policy)?;
        replay.engine.set_quantum(replay.jobs.get(), quantum)?;
        Ok(replay)
    }

    /// Stops the whole machine in these `windows`, each announced `notice` ahead. From then on, no
    /// job starts whose estimate would reach the window. Jobs that are already running run on.
    /// Call it before the first step.
    pub fn with_maintenance(mut self, windows: &[Range<Time>], notice: Span) -> Self {
        self.engine.maintenance = (!windows.is_empty()).then(|| Maintenance::new(windows, notice));
        self
    }

    /// Keeps all but so many `processors` idle, as a power cap does. Call it before the first step.
    ///
    /// # Errors
    ///
    /// If a job needs more.
    pub fn with_most_busy(mut self, processors: u32) -> Result<Self, Error> {
        if let Some(job) = self.jobs.get().iter().find(|job| job.width > processors) {
            return Err(Error::TooWide {
                job: job.id,
                width: job.width,
                processors,
            });
        }
        let scheduler = &mut self.engine.scheduler;
        scheduler.set_capacity(processors.min(scheduler.capacity()));
        Ok(self)
    }

    /// Moves the jobs that have deadlines to better hours. Call it after the other settings, and
    /// before the first step.
    ///
    /// # Errors
    ///
    /// If there is a quantum, or jobs may outlive their estimates.
    pub fn with_shifting(mut self, shifting: Shifting) -> Result<Self, Error> {
        self.engine.set_shifting(shifting)?;
        Ok(self)
    }

    /// The time on the clock.
    pub fn now(&self) -> Time {
        self.engine.now()
    }

    /// The time of the next step, or `None` once every job has ended.
    pub fn next_time(&self) -> Option<Time> {
        self.engine.next_time(self.jobs.get())
    }

    /// The scheduler, to look at between steps.
    pub fn scheduler(&self) -> &Scheduler {
        &self.engine.scheduler
    }

    /// How many jobs waited when exact conservative backfilling was first seen to be heading for
    /// minutes, if it has been. A [depth](Policy::with_depth) avoids that. It is told from counted
    /// work, so it is the same on every machine.
    pub fn slowing_queue(&self) -> Option<usize> {
        self.engine.slowing_queue
    }
}

/// Its progress is the share of the jobs that have ended.
impl Simulate for OwnedReplay {
    type Time = Time;
    type Output = OwnedSchedule;
    type Error = Infallible;

    fn now(&self) -> Time {
        self.now()
    }

    fn next_time(&self) -> Option<Time> {
        self.next_time()
    }

    fn step(&mut self) -> Result<Option<Time>, Infallible> {
        Ok(self.engine.step(self.jobs.get()))
    }

    fn run_until(&mut self, time: Time) -> Result<(), Infallible> {
        self.engine.run_until(self.jobs.get(), time);
        Ok(())
    }

    fn progress(&self) -> Option<f64> {
        Some(self.engine.progress())
    }

    fn finish(self) -> Result<OwnedSchedule, Infallible> {
        Ok(OwnedSchedule {
            runs: self.engine.finish(self.jobs.get()),
            jobs: self.jobs,
        })
    }
}

impl OwnedSchedule {
    /// A view of it, which copies nothing.
    pub fn schedule(&self) -> Schedule<'_> {
        self.runs.as_schedule(self.jobs.get())
    }

    /// Whether shifting chose when the job at `position` ran, and not the queue.
    pub fn was_booked(&self, position: usize) -> bool {
        self.runs.booked.get(position) == Some(&true)
    }
}

impl SharedJobs {
    pub(super) fn get(&self) -> &[Job] {
        (*self.0).as_ref()
    }
}

impl fmt::Debug for SharedJobs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(f)
    }
}
