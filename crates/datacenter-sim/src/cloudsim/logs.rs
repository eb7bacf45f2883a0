//! CloudSim's per-host and per-VM logs, added up as they are written instead of being kept.
//!
//! A record holds until the next one. One at the same time replaces it, and the last counts for
//! no time.

use crate::Sla;
use crate::results::ratio;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct HostRecord {
    pub(super) time: f64,
    pub(super) used: f64,
    pub(super) asked: f64,
    pub(super) utilisation: f64,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct HostLog {
    pub(super) latest: HostRecord,
    /// Whether the record before was of an active host. Every host counts as active at first.
    was_active: bool,
}

impl HostLog {
    pub(super) fn starting_at(time: f64) -> Self {
        Self {
            latest: HostRecord {
                time,
                ..HostRecord::default()
            },
            was_active: true,
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct VmRecord {
    pub(super) time: f64,
    pub(super) granted: f64,
    pub(super) asked: f64,
    pub(super) outgoing: bool,
}

#[derive(Debug, Default)]
pub(super) struct Totals {
    pub(super) active_time: f64,
    pub(super) utilised_time: f64,
    pub(super) shutdowns: u64,
    overloaded_time: f64,
    asked: f64,
    denied: f64,
    lost_to_migration: f64,
    short_records: f64,
    shortfall: f64,
}

impl Totals {
    pub(super) fn log_host(&mut self, log: &mut HostLog, record: HostRecord) {
        if record.time > log.latest.time {
            self.close_host(log, record.time);
        }
        log.latest = record;
    }

    /// Counts a host's latest record, which held until `time`.
    pub(super) fn close_host(&mut self, log: &mut HostLog, time: f64) {
        let record = log.latest;
        let (active, span) = (record.used > 0.0, time - record.time);
        if active {
            self.active_time += span;
            self.utilised_time += span * record.utilisation;
            if record.used < record.asked {
                self.overloaded_time += span;
            }
        }
        self.shutdowns += u64::from(log.was_active && !active);
        log.was_active = active;
    }

    #[inline]
    pub(super) fn log_vm(&mut self, latest: &mut VmRecord, record: VmRecord) {
        let old = std::mem::replace(latest, record);
        let span = record.time - old.time;
        self.asked += old.asked * span;
        if old.granted < old.asked && span > 0.0 {
            let denied = old.asked - old.granted;
            self.denied += denied * span;
            self.short_records += 1.0;
            self.shortfall += denied / old.asked;
            if old.outgoing {
                self.lost_to_migration += denied * span;
            }
        }
    }

    pub(super) fn sla(&self) -> Sla {
        let share = |part, whole| ratio(part, whole).unwrap_or(0.0);
        Sla {
            slatah: share(self.overloaded_time, self.active_time),
            pdm: share(self.lost_to_migration, self.asked),
            overall: share(self.denied, self.asked),
            average: share(self.shortfall, self.short_records),
            unserved: 0.0,
        }
    }
}
