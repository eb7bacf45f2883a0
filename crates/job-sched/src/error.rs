use cloud_types::{JobId, Span, Time};

/// Why a job or a setting was refused.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A job asks for no processors.
    #[error("job {job} asks for no processors")]
    NoWidth {
        /// The job.
        job: JobId,
    },
    /// A job of a replay could never start.
    #[error("job {job} needs {width} processors, but the machine has {processors}")]
    TooWide {
        /// The job.
        job: JobId,
        /// The processors that it needs.
        width: u32,
        /// The processors that there are.
        processors: u32,
    },
    /// A job's run time or estimate is zero or negative.
    #[error("the {what} of job {job} is {span}, but it must be positive")]
    NoLength {
        /// The job.
        job: JobId,
        /// "run time" or "estimate".
        what: &'static str,
        /// The value.
        span: Span,
    },
    /// A job arrives before the clock starts.
    #[error("job {job} arrives at {submit}, but the clock starts at zero")]
    NegativeSubmit {
        /// The job.
        job: JobId,
        /// Its arrival.
        submit: Time,
    },
    /// A job with this id is already waiting or running.
    #[error("job {job} is already waiting or running")]
    Duplicate {
        /// The job.
        job: JobId,
    },
    /// A job that is not running was said to have finished.
    #[error("job {job} is not running")]
    NotRunning {
        /// The job.
        job: JobId,
    },
    /// A job that is neither waiting nor running was aborted.
    #[error("job {job} is neither waiting nor running")]
    Unknown {
        /// The job.
        job: JobId,
    },
    /// The ageing time is negative.
    #[error("the ageing time is {0}, but it must not be negative")]
    NegativeAgeing(Span),
    /// The quantum is zero or negative.
    #[error("the quantum is {0}, but it must be positive")]
    NoQuantum(Span),
    /// The quantum is too short for these jobs.
    #[error("a quantum of {quantum} interrupts the jobs more than {limit} times; use a longer one")]
    TooManySlices {
        /// The quantum.
        quantum: Span,
        /// The most interruptions that a replay takes.
        limit: u64,
    },
    /// Shifting was asked for with time slices, or with jobs that may outlive their estimates.
    #[error("shifting books each job for its estimate, so it allows no overrun and no time slices")]
    CannotShift,
    /// There are more jobs than a replay takes.
    #[error("there are {jobs} jobs, but the limit is {limit}")]
    TooManyJobs {
        /// The number of jobs.
        jobs: usize,
        /// The most that a replay takes.
        limit: usize,
    },
    /// The jobs could run past the end of the clock.
    #[error("one after another the jobs would run past the clock's limit of 292,000 years")]
    TooLong,
    /// A setting of a synthetic workload is out of range.
    #[error("the {what} of a synthetic workload must be {range}, not {value}")]
    BadWorkload {
        /// The setting.
        what: &'static str,
        /// What it may be, in words.
        range: &'static str,
        /// What it is.
        value: String,
    },
}
