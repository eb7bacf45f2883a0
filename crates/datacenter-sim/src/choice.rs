//! Host choices: where does a VM go?

use std::fmt::Debug;

use cloud_types::{HostId, Watts};

/// Ranks the hosts that could take a VM.
///
/// It is not shown every host. Hosts are grouped by type and by load, in steps of 5 %, with the
/// empty ones apart, and the lowest-numbered with room stands for its group. That keeps a search
/// as quick among 80,000 hosts as among 800.
pub trait HostChoice: Debug + Send {
    /// The cost of this host. The least wins, and the lowest number among equals.
    fn cost(&self, target: &Target) -> f64;
}

/// What a [`HostChoice`] is shown of a host that has room for the VM.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Target {
    /// The host.
    pub host: HostId,
    /// Whether it has no VM.
    pub is_empty: bool,
    /// Its load with the VM, from 0 to 1.
    pub load_after: f64,
    /// The share of its memory promised with the VM.
    pub memory_after: f64,
    /// How much more it would draw, counting the whole draw of a host that must wake.
    pub added_power: Watts,
}

/// Power-aware best fit: the host whose draw rises least.
#[derive(Clone, Copy, Debug, Default)]
pub struct PowerAwareBestFit;

impl HostChoice for PowerAwareBestFit {
    fn cost(&self, target: &Target) -> f64 {
        // To the microwatt, so that equal costs are settled by host number and not by rounding.
        (target.added_power.0 * 1e6 + 0.5) as i64 as f64
    }
}

/// First fit: the lowest-numbered host.
#[derive(Clone, Copy, Debug, Default)]
pub struct FirstFit;

impl HostChoice for FirstFit {
    fn cost(&self, target: &Target) -> f64 {
        f64::from(target.host.0)
    }
}

/// Worst fit: the host in use that is left least loaded, or else an empty one.
#[derive(Clone, Copy, Debug, Default)]
pub struct WorstFit;

impl HostChoice for WorstFit {
    fn cost(&self, target: &Target) -> f64 {
        target.load_after + f64::from(target.is_empty)
    }
}

/// Orders as [`f64::total_cmp`] on the cost, and then by host.
#[inline]
pub(crate) fn rank(cost: f64, host: HostId) -> i128 {
    let bits = cost.to_bits().cast_signed();
    let ordered = if bits < 0 { bits ^ i64::MAX } else { bits };
    i128::from(ordered) << 64 | i128::from(host.0)
}
