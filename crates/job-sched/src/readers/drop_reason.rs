//! Why a record of a log is not replayed.

use std::fmt;

/// Why a record was left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum DropReason {
    /// Its submit time is unknown.
    NoSubmitTime,
    /// Its run time is zero or unknown.
    NoRunTime,
    /// Its number of processors is zero or unknown.
    NoProcessors,
    /// It needs more processors than the machine has.
    TooWide,
    /// It is a step of a Slurm job, whose work the job's own record has.
    JobStep,
    /// It was cancelled before it started.
    NeverStarted,
    /// It was still waiting or running when the log was written.
    Unfinished,
    /// It repeats another record, as where two exports overlap.
    Repeated,
    /// It is a partial run, or a component of a heterogeneous job. Another record has its work.
    JobPart,
    /// It arrives outside the window that the log was [cut](crate::Log::cut) to.
    OutsideWindow,
}

impl DropReason {
    /// A name in `snake_case`, for a column or a key.
    pub fn name(self) -> &'static str {
        match self {
            Self::NoSubmitTime => "no_submit_time",
            Self::NoRunTime => "no_run_time",
            Self::NoProcessors => "no_processors",
            Self::TooWide => "too_wide",
            Self::JobStep => "job_step",
            Self::NeverStarted => "never_started",
            Self::Unfinished => "unfinished",
            Self::Repeated => "repeated",
            Self::JobPart => "job_part",
            Self::OutsideWindow => "outside_window",
        }
    }
}

/// Reads well after a count: "3 wider than the machine".
impl fmt::Display for DropReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::NoSubmitTime => "with no submit time",
            Self::NoRunTime => "with no run time",
            Self::NoProcessors => "with no processors",
            Self::TooWide => "wider than the machine",
            Self::JobStep => "for a step of a job",
            Self::NeverStarted => "that never started",
            Self::Unfinished => "still waiting or running",
            Self::Repeated => "listed before",
            Self::JobPart => "counted as part of another",
            Self::OutsideWindow => "outside the window",
        })
    }
}
