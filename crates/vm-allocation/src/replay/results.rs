//! What a replay gives.

use cloud_types::{Span, Time};
use node_pool::{Amount, Slot};

use crate::energy::Drawn;
use crate::request::Request;

/// What a finished replay gives.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Results {
    /// The run in numbers.
    pub summary: Summary,
    /// Each request in order of arrival, those of the warm-up included, if they were kept.
    pub records: Vec<Record>,
    /// The state of the hosts as the run went, if it was kept.
    pub samples: Vec<Sample>,
    /// What the hosts drew, if they were metered.
    pub drawn: Option<Drawn>,
}

/// A run in numbers, apart from its warm-up.
///
/// A mean is over time, from the first arrival to the last event. If no time passes, it is the value
/// at the end. Capacities include any overcommit. What is undefined is `None`.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Summary {
    /// Requests that have arrived: those finished, running, waiting and rejected.
    pub requests: u64,
    /// Those that have run for their lifetime.
    pub finished: u64,
    /// Those that are on a host.
    pub running: u64,
    /// Those that are waiting for one, held or paused.
    pub waiting: u64,
    /// Those that were turned away.
    pub rejected: u64,
    /// Those of the rejected that would not fit even an empty host.
    pub too_large: u64,
    /// Those that started later than they arrived.
    pub delayed: u64,
    /// Those that finished after their deadline.
    pub late: u64,
    /// How many times a request was paused.
    pub interruptions: u64,
    /// The waits of the requests that started, added up, in seconds.
    pub total_wait_s: f64,
    /// Their mean, in seconds.
    pub mean_wait_s: Option<f64>,
    /// The longest of them.
    pub max_wait: Span,
    /// From the first arrival to the last event.
    pub makespan: Span,
    /// All that the hosts have.
    pub capacity: Amount,
    /// What is allocated at the end.
    pub allocated: Amount,
    /// The most of each resource that was allocated at once.
    pub peak_allocated: Amount,
    /// The share of the GPUs that is allocated at the end.
    pub gpu_allocation: Option<f64>,
    /// The mean share of the cores that is allocated.
    pub mean_cpu_allocation: Option<f64>,
    /// The mean share of the memory that is allocated.
    pub mean_memory_allocation: Option<f64>,
    /// The mean share of the GPUs that is allocated.
    pub mean_gpu_allocation: Option<f64>,
    /// The mean number of hosts that hold a request.
    pub mean_hosts_used: f64,
    /// The most hosts that held a request at once.
    pub peak_hosts_used: usize,
    /// The mean cores allocated, over the mean cores of the hosts that hold a request.
    pub packing_density: Option<f64>,
    /// The share of the free cores that is on hosts which a typical request does not fit.
    pub cpu_fragmentation: Option<f64>,
    /// The share of the free GPU that a typical request could not use, as FGD defines it.
    pub gpu_fragmentation: Option<f64>,
    /// The mean GPUs free on hosts that have the GPUs for a typical GPU request, but lack the cores
    /// or memory.
    pub stranded_gpus: Option<f64>,
}

/// Where a request stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fate {
    /// It has not started, or is paused.
    Waiting,
    /// It is on a host.
    Running,
    /// It has run for its lifetime.
    Finished,
    /// It was turned away, as no host had room.
    Rejected,
    /// It was turned away, as it would not fit even an empty host.
    TooLarge,
}

/// What became of one request.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Record {
    /// The request.
    pub request: Request,
    /// Where it stands.
    pub fate: Fate,
    /// When it started.
    pub start: Option<Time>,
    /// When it finished.
    pub end: Option<Time>,
    /// Its host, NUMA nodes and GPUs.
    pub slot: Option<Slot>,
    /// How many times it was paused.
    pub interruptions: u32,
}

/// The state of the hosts at one point of a run, warm-up or not.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Sample {
    /// When. If requests have no times, go by `requests` or `asked`.
    pub time: Time,
    /// Requests that have arrived so far.
    pub requests: u64,
    /// What those asked for.
    pub asked: Amount,
    /// Requests that have been rejected so far.
    pub rejected: u64,
    /// Requests that are on a host.
    pub running: u64,
    /// Requests that are waiting.
    pub waiting: u64,
    /// Hosts that hold a request.
    pub hosts_used: usize,
    /// What is allocated.
    pub allocated: Amount,
    /// As in [`Summary`], for this moment.
    pub gpu_fragmentation: Option<f64>,
}
