//! Why a problem was refused or not solved.

use crate::Violation;
use crate::limits::{MAX_COUNT, MAX_RESOURCES};

/// Why a problem was refused or not solved. Hosts, VMs and resources count from 0.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No valid placement exists. More search cannot help.
    #[error("no placement exists: {0}")]
    Impossible(Proof),
    /// The search ended without a valid placement, though one may exist.
    #[error("no placement was found, though one may exist; allow a longer search or add hosts")]
    NoneFound,
    /// The placement to repack from is not valid.
    #[error("the current placement is not valid: {0}")]
    InvalidStart(Violation),
    /// There are no resources, or too many.
    #[error("there are {0} resources; give 1 to {MAX_RESOURCES}")]
    ResourceCount(usize),
    /// There are too many hosts or VMs.
    #[error("there are {count} {what}; the limit is {MAX_COUNT}")]
    TooMany {
        /// "hosts" or "VMs".
        what: &'static str,
        /// How many there are.
        count: usize,
    },
    /// A host has another number of resources than the first host.
    #[error("host {host} has {found} resources, not {expected}")]
    HostResources {
        /// The host.
        host: usize,
        /// How many it has.
        found: usize,
        /// How many the problem has.
        expected: usize,
    },
    /// A VM has another number of resources than the hosts.
    #[error("VM {vm} has {found} resources, not {expected}")]
    VmResources {
        /// The VM.
        vm: usize,
        /// How many it has.
        found: usize,
        /// How many the problem has.
        expected: usize,
    },
    /// The VMs' sizes add up past [`Problem::MAX_TOTAL_DEMAND`](crate::Problem::MAX_TOTAL_DEMAND).
    #[error("the VMs need {total} of resource {resource}; the limit is 2^60, so use a larger unit")]
    DemandTooLarge {
        /// The resource.
        resource: usize,
        /// The sum over all VMs.
        total: u128,
    },
    /// A host's power is negative, not a number, too large, or falls with load.
    #[error(
        "host {host} draws {idle_w} W idle and {max_w} W at full load; need 0 <= idle <= full <= 1e12"
    )]
    Power {
        /// The host.
        host: usize,
        /// Its idle power.
        idle_w: f64,
        /// Its power at full load.
        max_w: f64,
    },
    /// A host's extra cost is negative, not a number or too large.
    #[error("host {host} has an extra cost of {cost}; give 0 to 1e12")]
    ExtraCost {
        /// The host.
        host: usize,
        /// Its extra cost.
        cost: f64,
    },
    /// A host's residents take more than it has.
    #[error("the residents of host {host} take more of resource {resource} than it has")]
    ResidentsTooLarge {
        /// The host.
        host: usize,
        /// The resource.
        resource: usize,
    },
    /// A VM is barred from a host that does not exist.
    #[error("VM {vm} is barred from host {host}, which does not exist")]
    UnknownHost {
        /// The VM.
        vm: usize,
        /// The position that it names.
        host: usize,
    },
}

impl Error {
    /// Whether the problem was well formed but got no placement, proved impossible or not.
    pub fn is_unplaced(&self) -> bool {
        matches!(self, Self::Impossible(_) | Self::NoneFound)
    }
}

/// How it is known that no placement exists.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Proof {
    /// No host could take this VM, even alone.
    #[error("VM {vm} fits on no host")]
    VmFitsNowhere {
        /// The VM.
        vm: usize,
    },
    /// The VMs need more of a resource than all the hosts have free.
    #[error("the VMs need {demand} of resource {resource} and the hosts have {free}")]
    NotEnough {
        /// The resource.
        resource: usize,
        /// What the VMs need.
        demand: u64,
        /// What the hosts have free.
        free: u64,
    },
    /// A group has more members than there are hosts that could take one.
    #[error(
        "the {members} VMs in the group of VM {vm} need a host each, and only {hosts} suit them"
    )]
    GroupTooLarge {
        /// The group's first member.
        vm: usize,
        /// Its size.
        members: usize,
        /// The hosts that could take a member.
        hosts: usize,
    },
    /// The lower bound is above the cost of running every host at full load.
    #[error("the VMs would not fit even if they could be split between hosts")]
    Relaxation,
    /// Every arrangement was tried.
    #[error("every arrangement breaks a capacity or a rule")]
    Exhausted,
}
