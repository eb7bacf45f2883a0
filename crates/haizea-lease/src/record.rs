//! What became of a lease.

use std::fmt;
use std::sync::Arc;

use cloud_types::{HostId, Span, Time};
use itertools::Itertools;

use crate::{Capacity, Lease, LeaseId};

/// A lease and its history so far.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Record {
    /// The lease. The VMs and duration of an economy lease are those of the choice that won.
    pub lease: Lease,
    /// When it was asked for.
    pub arrival: Time,
    /// Where it stands.
    pub state: State,
    /// Each stretch of running, the current one included.
    pub runs: Vec<Run>,
    /// When it was done, shutdown included, or was cancelled or failed.
    pub end: Option<Time>,
    /// What it pays if it is done.
    pub price: f64,
    /// The choice and class that an economy lease got.
    pub offer: Option<Offer>,
}

/// A class that can serve one choice of an economy lease.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Offer {
    /// The choice, from 0.
    pub choice: usize,
    /// The class, from 0.
    pub class: usize,
    /// The price of the whole lease, fixed on arrival.
    pub price: f64,
    /// The class's TOPSIS closeness among those shortlisted for this choice.
    pub closeness: f64,
}

/// Where a lease stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum State {
    /// It waits in the queue with no booking, perhaps suspended.
    Queued,
    /// It has a booking, and its VMs are not running.
    Booked,
    /// Its VMs are running.
    Running,
    /// Its work is complete.
    Done,
    /// It was turned down on arrival.
    Rejected(Rejection),
    /// Its customer withdrew it.
    Cancelled,
    /// It was accepted, and then aborted or broken by an outage.
    Failed,
}

/// Why a lease was turned down.
///
/// For an economy lease it is the obstacle of the choice that came nearest, which is the greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Rejection {
    /// The admission policy refused it.
    NotAdmitted,
    /// It would not fit even if the site were empty.
    TooLarge,
    /// Every class that is large enough costs more than the budget.
    OverBudget,
    /// Its start had passed when it arrived.
    StartInPast,
    /// There is no room at the time that it needs.
    NoRoom,
    /// It cannot end by its deadline without making another lease late.
    DeadlineTooSoon,
    /// Its image cannot reach the hosts in time.
    ImageTooLate,
    /// The user would not pay the price.
    PriceRefused,
}

/// A stretch of running, without the overheads before and after it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Run {
    /// When the VMs began to run.
    pub from: Time,
    /// When they stopped or, while they run, when they were last due to stop.
    pub to: Time,
    /// The host of each VM, by VM number.
    pub hosts: Arc<[HostId]>,
    /// Why they stopped, once they have.
    pub stop: Option<Stop>,
}

/// Why a lease's VMs stopped running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stop {
    /// The work is complete.
    Finished,
    /// They were suspended, and the work is kept.
    Suspended,
    /// They made way for another lease, and the work of this run is lost.
    Preempted,
    /// A host went down, or the caller reported them lost.
    Lost,
    /// The lease was cancelled or aborted.
    Withdrawn,
}

/// Something that happened to a lease.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Event {
    /// When.
    pub time: Time,
    /// To which lease.
    pub lease: LeaseId,
    /// What.
    pub change: Change,
}

/// What happened to a lease. Every `Started` is followed by a `Stopped` before the next or `Ended`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Change {
    /// It was booked or queued on arrival.
    Accepted,
    /// Its VMs began to run, or to run again, on these hosts.
    Started(Arc<[HostId]>),
    /// Its VMs stopped running.
    Stopped(Stop),
    /// It reached this final state: done, rejected, cancelled or failed.
    Ended(State),
}

/// Room that a lease holds on one host for a while.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hold {
    /// Who holds it.
    pub lease: LeaseId,
    /// What for.
    pub activity: Activity,
    /// Where.
    pub host: HostId,
    /// From when.
    pub from: Time,
    /// Until just before when.
    pub to: Time,
    /// How much.
    pub amount: Capacity,
}

/// What a lease holds room for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Activity {
    /// Running, and the shutdown that follows the last run.
    Run,
    /// Saving memory.
    Suspend,
    /// Restoring memory.
    Resume,
    /// Sending an image to another host, which takes time but no room.
    Send,
    /// Receiving an image, which takes time but no room.
    Receive,
}

impl Record {
    /// When its VMs first ran.
    pub fn start(&self) -> Option<Time> {
        self.runs.first().map(|run| run.from)
    }

    /// The time from when it could first have started until it did.
    pub fn wait(&self) -> Option<Span> {
        Some(self.start()? - self.arrival.max(self.lease.not_before()))
    }

    /// How often it ran again after an interruption.
    pub fn preemptions(&self) -> usize {
        self.runs.len().saturating_sub(1)
    }

    /// How often it was suspended.
    pub fn suspensions(&self) -> usize {
        self.runs
            .iter()
            .filter(|run| run.stop == Some(Stop::Suspended))
            .count()
    }
}

impl State {
    /// Whether nothing more can happen to the lease.
    pub const fn is_final(self) -> bool {
        !matches!(self, Self::Queued | Self::Booked | Self::Running)
    }

    /// The name in tables. As in Haizea, a refused price is `rejected-by-user`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Queued => "queued",
            Self::Booked => "booked",
            Self::Running => "running",
            Self::Done => "done",
            Self::Rejected(Rejection::PriceRefused) => "rejected-by-user",
            Self::Rejected(_) => "rejected",
            Self::Cancelled => "cancelled",
            Self::Failed => "failed",
        }
    }
}

impl fmt::Display for Rejection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::NotAdmitted => "refused by the admission policy",
            Self::TooLarge => "too large for the site",
            Self::OverBudget => "no class within the budget",
            Self::StartInPast => "its start had passed",
            Self::NoRoom => "no room at that time",
            Self::DeadlineTooSoon => "cannot end by its deadline",
            Self::ImageTooLate => "its image cannot arrive in time",
            Self::PriceRefused => "the user refused the price",
        })
    }
}

/// `FROM-TO@HOSTS` in seconds, with hosts counted from 1 as in Haizea; `3..5` is 3, 4 and 5.
impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-", self.from.as_secs_f64())?;
        if self.stop.is_some() {
            write!(f, "{}", self.to.as_secs_f64())?;
        }
        let stretches = self.hosts.chunk_by(|a, b| a.0 + 1 == b.0);
        let hosts = stretches.format_with(" ", |hosts, write| match hosts {
            [first, .., last] => write(&format_args!("{}..{}", first.0 + 1, last.0 + 1)),
            _ => write(&(hosts[0].0 + 1)),
        });
        write!(f, "@{hosts}")
    }
}
