//! Broken promises.

use cloud_types::{Span, Time};
use haizea_lease::LeaseId;

/// A promise that an outage broke.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "SlaViolation", alias = "violation")]
pub struct Breach {
    /// When. A booking can be broken later in the outage, when its start comes.
    pub time: Time,
    /// The outage, by its position in [`Report::outages`](crate::Report::outages).
    pub outage: usize,
    /// What it did.
    pub harm: Harm,
}

/// What an outage does to a lease or a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "ViolationKind", alias = "impact")]
pub enum Harm {
    /// A VM of a running lease stopped.
    VmStopped {
        /// The lease.
        lease: LeaseId,
        /// Whether a backup took over. If not, the VM restarted, and its jobs were killed.
        takeover: bool,
        /// The time until it ran again, or until the lease stopped or the run ended.
        downtime: Span,
    },
    /// The class no longer had room for a running lease, which was queued or booked again.
    LeaseEvicted(LeaseId),
    /// An accepted lease could not be served, and pays nothing.
    LeaseFailed(LeaseId),
    /// A job lost a VM that had no backup, and queued again.
    JobKilled {
        /// The job, by its position in [`Report::jobs`](crate::Report::jobs).
        job: usize,
        /// The work that it must do again, summed over its processes.
        lost_work: Span,
    },
}

impl Harm {
    /// The name in tables: `vm-takeover`, `vm-restart`, `lease-evicted`, `lease-failed` or
    /// `job-killed`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::VmStopped { takeover: true, .. } => "vm-takeover",
            Self::VmStopped {
                takeover: false, ..
            } => "vm-restart",
            Self::LeaseEvicted(_) => "lease-evicted",
            Self::LeaseFailed(_) => "lease-failed",
            Self::JobKilled { .. } => "job-killed",
        }
    }

    /// The lease that was harmed, unless it was a job.
    pub const fn lease(self) -> Option<LeaseId> {
        match self {
            Self::VmStopped { lease, .. }
            | Self::LeaseEvicted(lease)
            | Self::LeaseFailed(lease) => Some(lease),
            Self::JobKilled { .. } => None,
        }
    }
}
