//! A VM, and what it asks for.

use cloud_types::{HostId, Mips, Time, VmSpec};

use super::migration::Transfer;
use crate::{History, Load, Settings, TaskId};

/// A VM at one instant: the primary of a task, or one of its backups.
#[derive(Debug)]
pub struct Vm {
    pub(super) spec: VmSpec,
    pub(super) task: TaskId,
    pub(super) load: Load,
    /// The share that has been set in place of `load`.
    pub(super) set_load: Option<f64>,
    /// The sampling interval in which it arrives.
    pub(super) first_interval: i64,
    pub(super) live: bool,
    pub(super) backup: bool,
    pub(super) host: Option<HostId>,
    pub(super) placed_at: Time,
    pub(super) transfer: Option<Box<Transfer>>,
    pub(super) demand: Mips,
    /// The share of its demand that it is given, if it is the primary of a running task.
    pub(super) served: Option<f64>,
}

impl Vm {
    /// Its size.
    #[inline]
    pub fn spec(&self) -> &VmSpec {
        &self.spec
    }

    /// The task that it serves.
    #[inline]
    pub fn task(&self) -> TaskId {
        self.task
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
        self.transfer.as_ref().map(|transfer| transfer.to)
    }

    /// Whether it needs a host.
    #[inline]
    pub fn is_waiting(&self) -> bool {
        self.live && self.host.is_none()
    }

    /// The CPU that it asks for in this sampling interval, or would if it were running.
    #[inline]
    pub fn demand(&self) -> Mips {
        self.demand
    }

    pub(crate) fn placed_at(&self) -> Time {
        self.placed_at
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

    /// Works out what it asks for in a sampling interval.
    #[inline]
    pub(super) fn sample(&mut self, interval: i64, settings: &Settings) {
        let share = (self.set_load).unwrap_or_else(|| self.load.at(self.age(interval)));
        self.demand = self.peak_demand(settings) * share;
    }

    /// Adds to `sum` its task's shares up to and including `interval`, each times `scale`.
    #[inline]
    pub(super) fn add_history(&self, interval: i64, scale: f64, sum: &mut History) {
        let age = self.age(interval);
        match self.set_load {
            None => self.load.add_history(age, scale, sum),
            Some(share) => sum.add(&History {
                values: [share * scale; History::LENGTH],
                len: History::LENGTH.min(age + 1),
            }),
        }
    }

    /// How many sampling intervals before `interval` it arrived.
    fn age(&self, interval: i64) -> usize {
        usize::try_from(interval - self.first_interval).unwrap_or(0)
    }
}
