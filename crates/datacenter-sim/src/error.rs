//! What can go wrong in setting up a run, and in steering one.

use cloud_types::{HostId, OutOfRange, Time, VmId, VmSpec};

/// A fleet, workload or setting that cannot be simulated.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A value is outside its range.
    #[error("{name} is {value}, but must be {range}")]
    OutOfRange {
        /// What the value is.
        name: &'static str,
        /// The value, with its unit.
        value: String,
        /// The values allowed.
        range: &'static str,
    },
    /// A VM is too large for every host, even an empty one.
    #[error(
        "a VM with {} x {}, {} of memory and {} of disk fits no host",
        .0.cores, .0.core_speed, .0.memory, .0.disk
    )]
    FitsNoHost(VmSpec),
    /// A primary and its backups need more hosts than could hold them.
    #[error("a primary with {backups} backups needs a host for each, but only {hosts} can hold it")]
    TooManyBackups {
        /// The backups asked for.
        backups: u32,
        /// The hosts that are large enough.
        hosts: usize,
    },
    /// The `cloudsim` rules found every host full at the start.
    #[error("no host has room left for VM {0}")]
    NoRoom(VmId),
    /// A request was submitted after its own arrival time.
    #[error("a request cannot arrive at {arrival}: it is already {now}")]
    ArrivalInPast {
        /// When it was to arrive.
        arrival: Time,
        /// The simulation's clock.
        now: Time,
    },
    /// An outage names a host that is not in the fleet.
    #[error("an outage names host {host}, but the fleet has {hosts} hosts, numbered from 0")]
    UnknownHost {
        /// The host named.
        host: HostId,
        /// The size of the fleet.
        hosts: usize,
    },
}

impl From<OutOfRange> for Error {
    fn from(
        OutOfRange {
            name, value, range, ..
        }: OutOfRange,
    ) -> Self {
        Self::OutOfRange { name, value, range }
    }
}

/// Why a [`Datacenter`](crate::Datacenter) turned down a placement or a migration.
///
/// Nothing has changed, and the run can go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// The VM is on a host already, or its task has ended or not yet arrived.
    #[error("VM {0} is not waiting for a host")]
    NotWaiting(VmId),
    /// The VM is on no host, is on the target already, or is migrating.
    #[error("VM {0} is on no host, is there already, or is migrating")]
    NotMovable(VmId),
    /// The host has failed.
    #[error("host {0} is down")]
    Down(HostId),
    /// The host's cores are too few or too slow, or the VM exceeds the whole host.
    #[error("host {0} is too small for the VM")]
    TooSmall(HostId),
    /// The host's memory is taken.
    #[error("host {0} has too little free memory")]
    Memory(HostId),
    /// The host's disk is taken.
    #[error("host {0} has too little free disk")]
    Disk(HostId),
    /// The host holds the primary or a backup of the same task.
    #[error("host {0} holds another copy of the same task")]
    SameTask(HostId),
    /// The host has promised the virtual cores that [`cpu_overcommit`](crate::Settings::cpu_overcommit) allows.
    #[error("host {0} has too few virtual cores left")]
    Cores(HostId),
    /// The site's [`Constraints`](crate::Constraints) keep the VM off the host.
    #[error("the site's rules keep the VM off host {0}")]
    Constraint(HostId),
}
