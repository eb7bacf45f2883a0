use cloud_types::{JobId, Time, VmId};

use crate::CoreId;

/// A setting, job or request that cannot be used. A refused request changes nothing.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is outside its range, or is NaN.
    #[error("`{name}` must be {range}, but it is {value}")]
    OutOfRange {
        /// Which setting or argument.
        name: &'static str,
        /// What it may be.
        range: &'static str,
        /// What it was.
        value: f64,
    },
    /// There are more of something than this crate supports.
    #[error("{count} {what} are too many: the limit is {limit}")]
    TooMany {
        /// The setting or argument to lower.
        name: &'static str,
        /// What was counted.
        what: &'static str,
        /// How many were asked for.
        count: usize,
        /// The most that are supported.
        limit: usize,
    },
    /// No such core has been added.
    #[error("there is no core {0}")]
    UnknownCore(CoreId),
    /// The VM has not been added, or has been removed.
    #[error("there is no VM {0}")]
    UnknownVm(VmId),
    /// The VM has been added already.
    #[error("VM {0} exists already")]
    DuplicateVm(VmId),
    /// The job is not running.
    #[error("job {0} is not running")]
    UnknownJob(JobId),
    /// A job with this id is running already.
    #[error("job {0} is running already")]
    DuplicateJob(JobId),
    /// There is no VM to run a job on.
    #[error("there is no VM to run a job on")]
    NoVm,
    /// A simulation was given no jobs.
    #[error("there are no jobs to run")]
    NoJobs,
    /// A job's length or width cannot be run.
    #[error("job {job} {fault}")]
    BadJob {
        /// The job.
        job: JobId,
        /// What is wrong with it, in words.
        fault: &'static str,
    },
    /// A job arrives before the cluster's present time.
    #[error("job {job} arrives at {submit}, but the clock already reads {now}")]
    InThePast {
        /// The job.
        job: JobId,
        /// When it arrives.
        submit: Time,
        /// The cluster's time.
        now: Time,
    },
    /// Named peers speak of a process that the job does not have.
    #[error(
        "the peers name process {process}, but job {job} has {width} processes, numbered from 0"
    )]
    UnknownPeer {
        /// The job.
        job: JobId,
        /// The process that was named.
        process: u32,
        /// How many processes the job has.
        width: u32,
    },
    /// A load was asked of jobs that arrive all at once or have no work.
    #[error(
        "the jobs all arrive together or have no work, so they cannot be spread to a given load"
    )]
    NoLoad,
    /// The jobs would run past the end of simulated time.
    #[error("the jobs would not finish within the 292,000 years that the clock can count")]
    OutOfTime,
    /// The policy migrates VMs, and the settings give no
    /// [migration cost](crate::Settings::with_migration_cost).
    #[error("the policy migrates VMs, but here they are pinned to their cores")]
    Pinned,
    /// A VM has a tenant, and the dispatcher makes none [for it](crate::Dispatcher::for_tenant).
    #[error("this balancing policy cannot keep each tenant's jobs to its own VMs")]
    NoTenants,
}

/// Passes `value` if `valid`, which should be a test that NaN fails.
pub(crate) fn check(
    valid: bool,
    name: &'static str,
    range: &'static str,
    value: f64,
) -> Result<(), Error> {
    if valid {
        Ok(())
    } else {
        Err(Error::OutOfRange { name, range, value })
    }
}

pub(crate) fn at_most(
    count: usize,
    limit: usize,
    name: &'static str,
    what: &'static str,
) -> Result<(), Error> {
    if count <= limit {
        Ok(())
    } else {
        Err(Error::TooMany {
            name,
            what,
            count,
            limit,
        })
    }
}
