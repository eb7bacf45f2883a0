//! VM selectors: which VM leaves an overloaded host?

mod correlation;

use std::fmt::Debug;

use cloud_types::{Mips, VmId, VmSpec};
use sim_core::{Stream, Streams};

pub use self::correlation::MaximumCorrelation;
use crate::History;

/// Picks the VM to move off an overloaded host. The same selector runs under both rule sets.
///
/// ```
/// use datacenter_sim::selector::{Resident, Selector};
///
/// /// Moves the VM that asks for the most CPU.
/// #[derive(Debug)]
/// struct Busiest;
///
/// impl Selector for Busiest {
///     fn select(&mut self, vms: &[Resident]) -> usize {
///         let by_demand = |&a: &usize, &b: &usize| vms[a].demand.0.total_cmp(&vms[b].demand.0);
///         (0..vms.len()).max_by(by_demand).unwrap_or(0)
///     }
/// }
/// ```
pub trait Selector: Debug + Send {
    /// The position in `vms`, which is never empty, of the VM to move. A position past the end
    /// leaves them all where they are.
    fn select(&mut self, vms: &[Resident]) -> usize;

    /// Whether it reads [`Resident::history`]. If not, that may be left empty, which saves time.
    fn needs_history(&self) -> bool {
        true
    }
}

/// What a [`Selector`] is shown of a VM.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Resident {
    /// The VM.
    pub vm: VmId,
    /// Its size.
    pub spec: VmSpec,
    /// The CPU that it asks for now.
    pub demand: Mips,
    /// The share of its own CPU that it has asked for lately, newest first.
    pub history: History,
}

impl Resident {
    /// A VM as a selector sees it.
    pub fn new(vm: VmId, spec: VmSpec, demand: Mips, history: History) -> Self {
        Self {
            vm,
            spec,
            demand,
            history,
        }
    }
}

/// MMT: the VM with the least memory, which is the quickest to move.
#[derive(Clone, Copy, Debug, Default)]
pub struct MinimumMigrationTime;

impl Selector for MinimumMigrationTime {
    fn select(&mut self, vms: &[Resident]) -> usize {
        let positions = 0..vms.len();
        positions.min_by_key(|&at| vms[at].spec.memory).unwrap_or(0)
    }

    fn needs_history(&self) -> bool {
        false
    }
}

/// MU: the VM that uses the smallest share of its own CPU.
#[derive(Clone, Copy, Debug, Default)]
pub struct MinimumUtilisation;

impl Selector for MinimumUtilisation {
    fn select(&mut self, vms: &[Resident]) -> usize {
        let share = |at: usize| vms[at].demand / vms[at].spec.demand().cpu;
        let least = (0..vms.len()).min_by(|&a, &b| share(a).total_cmp(&share(b)));
        least.unwrap_or(0)
    }

    fn needs_history(&self) -> bool {
        false
    }
}

/// RS: any VM, each as likely as the next.
#[derive(Clone, Debug)]
pub struct RandomSelection(Stream);

impl RandomSelection {
    /// Draws from a stream of its own, so that it disturbs no other use of `seed`.
    pub fn new(seed: u64) -> Self {
        Self(Streams::new(seed).stream("vm selection", 0))
    }
}

impl Selector for RandomSelection {
    fn select(&mut self, vms: &[Resident]) -> usize {
        self.0.below(vms.len())
    }

    fn needs_history(&self) -> bool {
        false
    }
}
