//! CloudSim's hosts and VMs, and how a host shares its CPU.

use std::sync::Arc;

use cloud_types::{Bytes, HostSpec, VmSpec};
use power_model::{PowerCurve, Table};

use super::logs::{HostLog, HostRecord, Totals, VmRecord};
use crate::HostType;

/// The share of its demand that a migrating VM gets on its source, and on its target.
const OUTGOING: f64 = 0.9;
const INCOMING: f64 = 0.1;

/// A migration uses half of the target's link, and CloudSim takes a MiB for a million bytes.
pub(super) fn migration_seconds(memory: Bytes, target: &HostSpec) -> f64 {
    memory.as_mib() / (target.bandwidth.0 / 16e6)
}

/// A host type, laid out for the inner loops.
#[derive(Debug)]
pub(super) struct Kind {
    pub(super) spec: HostSpec,
    pub(super) core: f64,
    pub(super) capacity: f64,
    pub(super) table: Option<Table>,
    curve: Arc<dyn PowerCurve>,
}

impl Kind {
    pub(super) fn new(kind: &HostType) -> Self {
        Self {
            spec: *kind.spec(),
            core: kind.spec().core_speed.0,
            capacity: kind.spec().capacity().cpu.0,
            table: kind.curve().as_table().copied(),
            curve: Arc::clone(kind.curve()),
        }
    }

    /// Rounding can push a load just past 1. CloudSim then exits; this takes it as 1.
    #[inline]
    pub(super) fn power(&self, load: f64) -> f64 {
        match &self.table {
            Some(table) => table.power(load).0,
            None => self.curve.power(load.min(1.0)).0,
        }
    }

    /// Shares the CPU among `needs`, in order. Returns what is left, and the factor by which
    /// every grant is cut if there is too little.
    #[inline]
    pub(super) fn share(&self, needs: impl Iterator<Item = f64>) -> Share {
        let (mut free, mut total) = (self.capacity, 0.0);
        for need in needs {
            free -= need;
            total += need;
        }
        Share {
            free: free.max(0.0),
            cut: (free < 0.0).then(|| self.capacity / total),
        }
    }

    /// What one core can give of a demand.
    #[inline]
    pub(super) fn capped(&self, demand: f64) -> f64 {
        if demand < self.core {
            demand
        } else {
            self.core
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Share {
    pub(super) free: f64,
    cut: Option<f64>,
}

impl Share {
    /// The grant for a VM that would get `capped × before × after` on a host with room. The cut
    /// comes between the two factors, and is rounded down to whole MIPS.
    #[inline]
    pub(super) fn grant(self, capped: f64, before: f64, after: f64) -> f64 {
        match self.cut {
            None => capped * before * after,
            Some(cut) => (capped * before * cut * after).floor(),
        }
    }
}

#[derive(Debug)]
pub(super) struct Vm {
    pub(super) spec: VmSpec,
    /// In MIPS.
    pub(super) demand: f64,
    pub(super) host: usize,
    pub(super) migrating: bool,
    pub(super) record: VmRecord,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Entry {
    pub(super) vm: usize,
    pub(super) incoming: bool,
}

#[derive(Debug)]
pub(super) struct Host {
    pub(super) kind: usize,
    pub(super) entries: Vec<Entry>,
    pub(super) log: HostLog,
}

impl Host {
    /// The utilisation as last measured.
    #[inline]
    pub(super) fn utilisation(&self) -> f64 {
        self.log.latest.utilisation
    }

    pub(super) fn remove(&mut self, vm: usize, incoming: bool) {
        (self.entries).retain(|&entry| entry != Entry { vm, incoming });
    }

    /// Shares the CPU afresh, measures the utilisation and writes the logs.
    pub(super) fn refresh(&mut self, time: f64, kind: &Kind, vms: &mut [Vm], totals: &mut Totals) {
        let factor = |entry: &Entry| if entry.incoming { INCOMING } else { 1.0 };
        let need = |entry: &Entry| kind.capped(vms[entry.vm].demand) * factor(entry);
        let share = kind.share(self.entries.iter().map(need));

        let (mut used, mut asked) = (0.0, 0.0);
        for entry in &self.entries {
            let vm = &mut vms[entry.vm];
            let capped = kind.capped(vm.demand);
            asked += vm.demand;
            if entry.incoming {
                used += share.grant(capped, INCOMING, 1.0);
                continue;
            }
            let granted;
            if vm.migrating {
                granted = share.grant(capped, 1.0, OUTGOING);
                used += granted / OUTGOING;
            } else {
                granted = share.grant(capped, 1.0, 1.0);
                used += granted;
            }
            let record = VmRecord {
                time,
                granted,
                asked: vm.demand,
                outgoing: vm.migrating,
            };
            totals.log_vm(&mut vm.record, record);
        }

        let load = used / kind.capacity;
        let record = HostRecord {
            time,
            used,
            asked,
            utilisation: if load > 1.0 && load < 1.01 { 1.0 } else { load },
        };
        totals.log_host(&mut self.log, record);
    }
}
