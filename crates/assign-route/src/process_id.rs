//! How processes are numbered.

use cloud_types::JobId;

/// The most processes at one time.
pub(crate) const MAX_PROCESSES: usize = 10_000_000;

/// A process, by its job's slot in the cluster and its number in the job.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ProcessId {
    pub slot: u32,
    pub number: u32,
}

/// To the balancer, each process is a job of its own.
impl From<ProcessId> for JobId {
    fn from(process: ProcessId) -> Self {
        Self(u64::from(process.slot) << 32 | u64::from(process.number))
    }
}

impl From<JobId> for ProcessId {
    fn from(job: JobId) -> Self {
        Self {
            slot: (job.0 >> 32) as u32,
            number: job.0 as u32,
        }
    }
}
