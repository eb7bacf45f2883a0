//! A VM, and what it asks for.

use std::fmt;

use cloud_types::{HostId, Mips, Time, VmSpec};

use super::migration::Transfer;
use crate::load::Window;
use crate::{History, Load, Settings, TaskId};

/// Where a VM's present share of CPU is read from.
#[derive(Clone, Debug)]
pub(super) enum Source {
    /// Its load, which varies. It is not live, so has no window.
    Dormant,
    /// Its load, which varies.
    Samples(Box<Window>),
    /// A share that holds until another is set.
    Steady(f64),
}

impl Source {
    pub(super) fn of(load: &Load) -> Self {
        if load.varies() {
            Self::Dormant
        } else {
            Self::Steady(load.at(0))
        }
    }
}

/// A VM at one instant: the primary of a task, or one of its backups.
#[derive(Clone)]
pub struct Vm {
    pub(super) spec: VmSpec,
    pub(super) task: TaskId,
    pub(super) load: Load,
    pub(super) source: Source,
    /// The sampling interval in which it arrives.
    pub(super) first_interval: i64,
    pub(super) live: bool,
    pub(super) backup: bool,
    pub(super) host: Option<HostId>,
    pub(super) placed_at: Time,
    pub(super) transfer: Option<Transfer>,
    /// Whether its transfer has got its turn on the links.
    pub(super) copying: bool,
    pub(super) demand: Mips,
    /// The share of its demand that it is given, if it is the primary of a running task.
    pub(super) served: Option<f64>,
    /// Its part in the demand of tasks that are not running.
    pub(super) backlog: i64,
}

/// Leaves out the samples to come.
impl fmt::Debug for Vm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Vm")
            .field("spec", &self.spec)
            .field("task", &self.task)
            .field("backup", &self.backup)
            .field("host", &self.host)
            .field("demand", &self.demand)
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

    /// Brings it to life in a sampling interval. Returns whether it needs later samples.
    pub(super) fn arrive(&mut self, interval: i64, settings: &Settings) -> bool {
        let varies = matches!(self.source, Source::Dormant);
        if varies {
            self.source = Source::Samples(Box::new(Window::new(&self.load, 0)));
        }
        self.live = true;
        self.sample(interval, settings);
        varies
    }

    pub(super) fn leave(&mut self) {
        (self.live, self.source) = (false, Source::Dormant);
    }

    /// Works out what it asks for in a sampling interval.
    #[inline]
    pub(super) fn sample(&mut self, interval: i64, settings: &Settings) {
        let age = self.age(interval);
        let share = match &mut self.source {
            Source::Dormant => return,
            Source::Samples(window) => window.advance(&self.load, age),
            Source::Steady(share) => *share,
        };
        self.demand = self.peak_demand(settings) * share;
    }

    /// Adds to `sum` its task's shares up to the present `interval`, each times `scale`.
    #[inline]
    pub(super) fn add_history(&self, interval: i64, scale: f64, sum: &mut History) {
        match &self.source {
            Source::Dormant => {}
            Source::Samples(window) => window.add_history(self.age(interval), scale, sum),
            Source::Steady(share) => sum.values.iter_mut().for_each(|sum| *sum += share * scale),
        }
        sum.len = sum.len.max(self.history_length(interval));
    }

    /// The number of samples in its history.
    #[inline]
    pub(super) fn history_length(&self, interval: i64) -> usize {
        History::LENGTH.min(self.age(interval) + 1)
    }

    /// How many sampling intervals before `interval` it arrived.
    #[inline]
    fn age(&self, interval: i64) -> usize {
        usize::try_from(interval - self.first_interval).unwrap_or(0)
    }
}
