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
        let mut tally = Tally::new(self);
        needs.for_each(|need| tally.add(need));
        tally.share(self)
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

/// The needs on a host so far, and what they leave.
struct Tally {
    free: f64,
    total: f64,
}

impl Tally {
    #[inline]
    fn new(kind: &Kind) -> Self {
        let (free, total) = (kind.capacity, 0.0);
        Self { free, total }
    }

    #[inline]
    fn add(&mut self, need: f64) {
        self.free -= need;
        self.total += need;
    }

    #[inline]
    fn share(self, kind: &Kind) -> Share {
        Share {
            free: self.free.max(0.0),
            cut: (self.free < 0.0).then(|| kind.capacity / self.total),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Share {
    pub(super) free: f64,
    cut: Option<f64>,
}

impl Share {
    const AMPLE: Self = Self {
        free: 0.0,
        cut: None,
    };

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
    /// Its utilisation within the present interval: a straight line from its sample to the next.
    pub(super) sample: f64,
    pub(super) slope: f64,
    /// In MIPS, at the last update.
    pub(super) demand: f64,
    pub(super) host: usize,
    pub(super) migrating: bool,
    pub(super) record: VmRecord,
}

impl Vm {
    /// Its utilisation so many seconds into the interval.
    #[inline]
    pub(super) fn utilisation(&self, seconds: f64) -> f64 {
        self.sample + self.slope * seconds
    }

    /// Notes what it is granted on its own host, and gives what it uses of a host of `kind`.
    #[inline]
    fn grant(&mut self, kind: &Kind, share: Share, is_incoming: bool) -> f64 {
        let capped = kind.capped(self.demand);
        if is_incoming {
            share.grant(capped, INCOMING, 1.0)
        } else if self.migrating {
            self.record.granted = share.grant(capped, 1.0, OUTGOING);
            self.record.granted / OUTGOING
        } else {
            self.record.granted = share.grant(capped, 1.0, 1.0);
            self.record.granted
        }
    }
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

    /// Resamples its VMs, shares the CPU afresh, measures the utilisation and writes the logs. The
    /// `time` is so many `seconds` into its interval. Returns whether any VM asks for nothing.
    pub(super) fn refresh(
        &mut self,
        (time, seconds): (f64, f64),
        kind: &Kind,
        vms: &mut [Vm],
        totals: &mut Totals,
    ) -> bool {
        // Few hosts are short, so the grants are first made as if this one were not.
        let (mut tally, mut used, mut asked) = (Tally::new(kind), 0.0, 0.0);
        let mut has_idle_vm = false;
        for entry in &self.entries {
            let vm = &mut vms[entry.vm];
            vm.demand = vm.utilisation(seconds) * vm.spec.core_speed.0;
            has_idle_vm |= vm.demand == 0.0;
            let factor = if entry.incoming { INCOMING } else { 1.0 };
            tally.add(kind.capped(vm.demand) * factor);
            asked += vm.demand;
            if !entry.incoming {
                let record = VmRecord {
                    time,
                    granted: 0.0,
                    asked: vm.demand,
                    outgoing: vm.migrating,
                };
                totals.log_vm(&mut vm.record, record);
            }
            used += vm.grant(kind, Share::AMPLE, entry.incoming);
        }
        if let share @ Share { cut: Some(_), .. } = tally.share(kind) {
            let grant = |entry: &Entry| vms[entry.vm].grant(kind, share, entry.incoming);
            used = self
                .entries
                .iter()
                .map(grant)
                .fold(0.0, |sum, more| sum + more);
        }

        let load = used / kind.capacity;
        let record = HostRecord {
            time,
            used,
            asked,
            utilisation: if load > 1.0 && load < 1.01 { 1.0 } else { load },
        };
        totals.log_host(&mut self.log, record);
        has_idle_vm
    }
}
