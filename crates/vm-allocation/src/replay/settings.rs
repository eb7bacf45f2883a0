//! The rules of a replay, and what it keeps.

use std::sync::Arc;

use cloud_types::Span;
use power_model::Meter;

use crate::energy::EmptyHosts;
use crate::host::Overcommit;
use crate::mix::Mix;
use crate::shift::Shifting;

/// What becomes of a request that fits no host just now. One that would not fit even an empty host
/// is always rejected.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum WhenFull {
    /// It is rejected.
    #[default]
    Reject,
    /// It waits, and requests start in order of arrival.
    Wait,
    /// It waits, and later requests that fit start before it.
    Overtake,
}

/// The rules of a replay, and what it keeps.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Settings {
    /// What becomes of a request that does not fit.
    pub when_full: WhenFull,
    /// How many times over cores and memory may be allocated.
    pub overcommit: Overcommit,
    /// The time from zero that is left out of the summary, with the requests that arrive in it.
    pub warm_up: Span,
    /// The workload's sizes. Without them, fragmentation and stranding are not measured.
    pub mix: Option<Arc<Mix>>,
    /// Whether to keep a record of each request, which takes memory for each.
    pub keeps_records: bool,
    /// Whether to keep up to about 4,000 samples of the run, for charts.
    pub keeps_samples: bool,
    /// Meters the hosts, which then all need power curves. If it has a power cap, a request starts
    /// only if the cap would hold with every request at the most that it ever uses.
    pub meter: Option<Meter>,
    /// What a host draws while it holds no request.
    pub empty_hosts: EmptyHosts,
    /// Moves requests that have deadlines to better hours.
    pub shifting: Option<Shifting>,
}
