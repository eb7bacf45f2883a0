//! A VM, in parts that are kept apart by when they are read, so that a large fleet stays in the caches.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use cloud_types::{HostId, Mips, Time, VmSpec};

use super::migration::Transfer;
use crate::{History, Load, Settings, TaskId};

/// A VM at one instant: the primary of a task, or one of its backups.
#[derive(Clone)]
pub struct Vm {
    pub(super) spec: VmSpec,
    pub(super) task: u32,
    pub(super) live: bool,
    pub(super) backup: bool,
    pub(super) has_copies: bool,
    pub(super) host: Option<HostId>,
    pub(super) migrating_to: Option<HostId>,
    pub(super) demand: ShownDemand,
}

/// A copy of a VM's demand, made whenever the VM is looked at. A tick would take a
/// third longer if it wrote to every [`Vm`].
#[derive(Default)]
pub(super) struct ShownDemand(AtomicU64);

impl ShownDemand {
    #[inline]
    pub(super) fn set(&self, demand: Mips) {
        self.0.store(demand.0.to_bits(), Relaxed);
    }
}

impl Clone for ShownDemand {
    fn clone(&self) -> Self {
        Self(self.0.load(Relaxed).into())
    }
}

/// What a VM's demand follows from.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Sample {
    /// What it asks for when its task is fully busy.
    pub(super) peak: Mips,
    /// Its present sample, while it is live and its load varies.
    pub(super) percent: Option<f32>,
}

impl Sample {
    /// Takes the next, and gives the demand.
    #[inline]
    pub(super) fn take(&mut self, percent: f32) -> Mips {
        self.percent = Some(percent);
        self.peak * (f64::from(percent) / 100.0)
    }
}

/// What sharing a host's CPU reads of each VM on it, besides its demand.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Activity {
    /// Whether it is the primary of a running task.
    pub(super) running: bool,
    /// Whether it then has all that it asks for.
    pub(super) satisfied: bool,
    /// Whether its transfer has got its turn on the links.
    pub(super) copying: bool,
}

/// What is read only when something happens to a VM.
#[derive(Clone, Debug)]
pub(super) struct VmStatus {
    pub(super) placed_at: Time,
    pub(super) transfer: Option<Transfer>,
    /// Its part in the demand of tasks that are not running.
    pub(super) backlog: i64,
}

/// Where a VM's shares of CPU are read from.
#[derive(Clone, Debug)]
pub(super) struct Source {
    pub(super) shares: Shares,
    /// The sampling interval in which it arrives.
    first_interval: i64,
}

#[derive(Clone, Debug)]
pub(super) enum Shares {
    /// A load that varies.
    Samples(Load),
    /// A share that holds until another is set.
    Steady(f64),
}

impl Source {
    pub(super) fn new(load: Load, first_interval: i64) -> Self {
        let shares = match load.varies() {
            true => Shares::Samples(load),
            false => Shares::Steady(load.at(0)),
        };
        Self {
            shares,
            first_interval,
        }
    }

    /// Its load, if that varies.
    #[inline]
    pub(super) fn load(&self) -> Option<&Load> {
        match &self.shares {
            Shares::Samples(load) => Some(load),
            Shares::Steady(_) => None,
        }
    }

    /// How many sampling intervals before `interval` it arrived.
    #[inline]
    pub(super) fn age(&self, interval: i64) -> usize {
        usize::try_from(interval - self.first_interval).unwrap_or(0)
    }

    /// Adds to `sums` its shares back from `interval`, each times `scale`. Returns the length of its
    /// history.
    #[inline]
    pub(super) fn add_history(&self, interval: i64, scale: f64, sums: &mut [f64]) -> usize {
        let age = self.age(interval);
        match &self.shares {
            Shares::Samples(load) => load.add_history(age, scale, sums),
            Shares::Steady(share) => sums.iter_mut().for_each(|sum| *sum += share * scale),
        }
        History::LENGTH.min(age + 1)
    }
}

impl fmt::Debug for Vm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Vm")
            .field("spec", &self.spec)
            .field("task", &self.task())
            .field("backup", &self.backup)
            .field("host", &self.host)
            .field("demand", &self.demand())
            .finish_non_exhaustive()
    }
}

impl Vm {
    /// Its size. That of an unannounced task's VM is nothing until it arrives.
    #[inline]
    pub fn spec(&self) -> &VmSpec {
        &self.spec
    }

    /// The task that it serves.
    #[inline]
    pub fn task(&self) -> TaskId {
        TaskId(self.task as usize)
    }

    /// Whether it is now a backup.
    #[inline]
    pub fn is_backup(&self) -> bool {
        self.backup
    }

    /// The host that it is on. Until a migration ends, that is the source.
    #[inline]
    pub fn host(&self) -> Option<HostId> {
        self.host
    }

    /// The host that it is migrating to.
    #[inline]
    pub fn migrating_to(&self) -> Option<HostId> {
        self.migrating_to
    }

    /// Whether it needs a host.
    #[inline]
    pub fn is_waiting(&self) -> bool {
        self.live && self.host.is_none()
    }

    /// The CPU that it asks for in this sampling interval, or would if it were running.
    #[inline]
    pub fn demand(&self) -> Mips {
        Mips(f64::from_bits(self.demand.0.load(Relaxed)))
    }

    /// Whether its task has backups.
    #[inline]
    pub(crate) fn has_copies(&self) -> bool {
        self.has_copies
    }

    /// Whether it has arrived and not left.
    #[inline]
    pub(crate) fn is_live(&self) -> bool {
        self.live
    }

    /// What it asks for when its task is fully busy.
    #[inline]
    pub(super) fn peak_demand(&self, settings: &Settings) -> Mips {
        let size = self.spec.demand().cpu;
        if self.backup {
            size * settings.backup_load
        } else {
            size
        }
    }
}
