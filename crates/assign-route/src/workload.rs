use cloud_types::{Job, JobId, Span, Time};
use sim_core::Streams;

use crate::error::{Error, at_most, check};

/// `2 / r` has no mean if `r` can come as near to 0 as it likes.
const LEAST_R: f64 = 0.001;
const SHORT_SECS: f64 = 2.0;
const LONG_SECS: f64 = 20.0;
const LONG_SHARE: f64 = 0.05;

/// The paper's jobs, arriving as a Poisson process.
///
/// A job takes `2 / r` seconds, or `20 / r` one time in twenty, with `r` uniform from 0.001 to 1.
/// The mean is about 20 s. The paper runs 50 jobs for each VM.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Workload {
    jobs: usize,
    load: f64,
    width: u32,
}

impl Workload {
    /// The most jobs.
    pub const MAX_JOBS: usize = 10_000_000;

    /// That many sequential jobs, at a load of 0.9.
    pub fn new(jobs: usize) -> Self {
        Self {
            jobs,
            load: 0.9,
            width: 1,
        }
    }

    /// Sets the work that is offered, on average, as a share of what the cores can do.
    #[must_use]
    pub fn with_load(self, load: f64) -> Self {
        Self { load, ..self }
    }

    /// Sets the number of processes in each job. Each has the job's whole length of work.
    #[must_use]
    pub fn with_width(self, width: u32) -> Self {
        Self { width, ..self }
    }

    /// Draws the jobs for that many standard `cores`, numbered from 1 in order of arrival.
    /// A seed gives the same lengths at every load.
    ///
    /// # Errors
    ///
    /// Unless the load is from 0.001 to 1000, and there are cores, processes and from 1 to
    /// [`MAX_JOBS`](Self::MAX_JOBS) jobs.
    pub fn generate(&self, cores: usize, seed: u64) -> Result<Vec<Job>, Error> {
        check_load(self.load, cores)?;
        check(self.width > 0, "width", "at least 1", 0.0)?;
        check(self.jobs > 0, "jobs", "at least 1", 0.0)?;
        at_most(self.jobs, Self::MAX_JOBS, "jobs", "jobs")?;

        let mean_scale = SHORT_SECS + LONG_SHARE * (LONG_SECS - SHORT_SECS);
        let mean_length = mean_scale * -libm::log(LEAST_R) / (1.0 - LEAST_R);
        let mean_gap = mean_length * f64::from(self.width) / (self.load * cores as f64);
        let mut arrivals = Streams::new(seed).stream("balance arrivals", 0);
        let mut lengths = Streams::new(seed).stream("balance lengths", 0);
        let mut secs = 0.0;
        let draw = |id| {
            secs -= mean_gap * libm::log(arrivals.uniform());
            let scale = if lengths.chance(LONG_SHARE) {
                LONG_SECS
            } else {
                SHORT_SECS
            };
            let length = scale / (LEAST_R + (1.0 - LEAST_R) * lengths.uniform());
            Job::new(
                JobId(id),
                Time::from_secs_f64(secs),
                Span::from_secs_f64(length),
            )
            .with_width(self.width)
        };
        Ok((1..=self.jobs as u64).map(draw).collect())
    }
}

/// The jobs' work over what `cores` standard cores can do between the first arrival and the last;
/// `None` if either is zero.
pub fn offered_load(jobs: &[Job], cores: usize) -> Option<f64> {
    let arrivals = || jobs.iter().map(|job| job.submit);
    let capacity = cores as f64 * (arrivals().max()? - arrivals().min()?).as_secs_f64();
    let work: f64 = jobs.iter().map(work_secs).sum();
    (capacity > 0.0 && work > 0.0).then(|| work / capacity)
}

/// Stretches or squeezes the gaps between arrivals, so that the [`offered_load`] is `load`.
///
/// # Errors
///
/// Unless the load is from 0.001 to 1000, there are cores, and the jobs have work and arrive at
/// two or more times.
pub fn set_load(jobs: &mut [Job], cores: usize, load: f64) -> Result<(), Error> {
    check_load(load, cores)?;
    let stretch = offered_load(jobs, cores).ok_or(Error::NoLoad)? / load;
    let first = jobs.iter().map(|job| job.submit).fold(Time::MAX, Time::min);
    for job in jobs {
        job.submit = first + (job.submit - first).mul_f64(stretch);
    }
    Ok(())
}

pub(crate) fn work_secs(job: &Job) -> f64 {
    job.run.as_secs_f64() * f64::from(job.width)
}

fn check_load(load: f64, cores: usize) -> Result<(), Error> {
    check(
        (0.001..=1000.0).contains(&load),
        "load",
        "from 0.001 to 1000",
        load,
    )?;
    check(cores > 0, "cores", "at least 1", 0.0)
}
