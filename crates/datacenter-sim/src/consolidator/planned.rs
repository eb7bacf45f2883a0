//! One host as it will be, and what a detector makes of it.

use cloud_types::{Bandwidth, Bytes, HostId, Time, VmId};

use super::front::Amounts;
use crate::datacenter::Vms;
use crate::detector::{Detector, HostLoad};
use crate::{Datacenter, History};

/// How VMs are counted.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Counting {
    /// The last tick. A VM placed since then counts at its full size: nothing is known of it.
    pub(super) measured_at: Option<Time>,
    /// The sampling interval and the revision of loads at that tick.
    pub(super) measured_in: Option<(i64, u64)>,
    /// Whether the tick before it was one sample earlier, with the same loads.
    pub(super) is_next_sample: bool,
    /// How many samples of a history the detector reads.
    pub(super) depth: usize,
}

impl Counting {
    /// The CPU that a placed VM is counted at.
    #[inline]
    pub(super) fn demand_of(&self, datacenter: &Datacenter, vm: VmId) -> f64 {
        let is_known = |time| Some(time) <= self.measured_at;
        if is_known(datacenter.now()) || is_known(datacenter.placed_at(vm)) {
            datacenter.demand(vm).0
        } else {
            datacenter.vm(vm).spec().demand().cpu.0
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Planned {
    /// Memory, disk and cores count the VMs that are leaving too, since they hold them until they
    /// are gone.
    pub(super) taken: Amounts,
    /// In MIPS.
    pub(super) capacity: f64,
    /// Its [score](Self::score), if that has been worked out since it last changed.
    score: Option<f64>,
    pub(super) vms: Vms,
    pub(super) largest_memory: Bytes,
    pub(super) family: usize,
    /// Its position in its family.
    pub(super) place: usize,
    pub(super) group: usize,
    /// Whether it may be given VMs.
    pub(super) open: bool,
    summed: bool,
    /// If `summed`, the summed history of its VMs as deep as the detector reads, and its whole length.
    history: Box<[f64]>,
    history_length: u8,
    /// Whether that is to the bit what summing afresh at the last tick would have given.
    is_exact: bool,
    /// The host's revision at the last tick, if nothing has been planned for it since.
    revision: Option<u32>,
}

/// What a host was before a VM was added, where taking the VM off again would not restore it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Before {
    taken: Amounts,
    largest_memory: Bytes,
}

impl Planned {
    pub(super) fn new(capacity: f64, family: usize, place: usize) -> Self {
        Self {
            capacity,
            family,
            place,
            ..Self::default()
        }
    }

    #[inline]
    pub(super) fn load(&self) -> f64 {
        self.taken.cpu / self.capacity
    }

    /// Takes the host as it is at a tick, with its history.
    #[inline]
    pub(super) fn measure(&mut self, datacenter: &Datacenter, counting: &Counting, id: HostId) {
        let revision = Some(datacenter.revision(id));
        let is_carried = counting.is_next_sample && (self.is_exact || counting.depth == 0);
        if is_carried && self.revision == revision {
            self.take_next_sample(datacenter);
        } else if is_carried && self.is_exact && datacenter.staying(id).eq(self.vms.iter().copied())
        {
            self.reload(datacenter, counting, id);
            self.summed = true;
            self.take_next_sample(datacenter);
        } else {
            self.reload(datacenter, counting, id);
            if counting.depth > 0 && !self.vms.is_empty() {
                self.sum_histories(datacenter, counting);
            }
        }
        (self.is_exact, self.revision) = (self.summed, revision);
    }

    /// The same VMs as at the last tick have the same history, one sample older.
    #[inline]
    fn take_next_sample(&mut self, datacenter: &Datacenter) {
        let (scale, mut demand, mut newest) = (1.0 / self.capacity, 0.0, 0.0);
        for &vm in &self.vms {
            demand += datacenter.demand(vm).0;
            if self.summed {
                newest += datacenter.newest(vm, scale);
            }
        }
        (self.taken.cpu, self.score) = (demand, None);
        if self.summed {
            self.history.copy_within(..self.history.len() - 1, 1);
            self.history[0] = newest;
            self.history_length = (self.history_length + 1).min(History::LENGTH as u8);
        }
    }

    /// Has the next tick take the host afresh, since more than its samples has changed.
    #[inline]
    fn forget_tick(&mut self) {
        (self.revision, self.score) = (None, None);
    }

    /// Forgets what was planned, and takes the host as it is.
    #[inline]
    pub(super) fn reload(&mut self, datacenter: &Datacenter, counting: &Counting, id: HostId) {
        let host = datacenter.host(id);
        self.vms.clear();
        datacenter.staying(id).for_each(|vm| self.vms.push(vm));
        self.taken = Amounts {
            cpu: self.summed_demand(datacenter, counting),
            memory: host.reserved().memory,
            disk: host.reserved().disk,
            cores: host.reserved_cores(),
        };
        self.largest_memory = match host.is_losing() {
            true => self.find_largest_memory(datacenter),
            false => host.largest_memory(),
        };
        (self.open, self.summed, self.is_exact) = (!host.is_down(), false, false);
        self.forget_tick();
    }

    /// Takes a VM's load off, and closes the host.
    pub(super) fn evict(&mut self, datacenter: &Datacenter, counting: &Counting, vm: VmId) {
        self.vms.retain(|other| *other != vm);
        self.open = false;
        self.forget_history(datacenter, vm);
        self.taken.cpu = self.summed_demand(datacenter, counting);
        self.largest_memory = self.find_largest_memory(datacenter);
    }

    pub(super) fn push(
        &mut self,
        datacenter: &Datacenter,
        counting: &Counting,
        vm: VmId,
    ) -> Before {
        let (taken, largest_memory) = (self.taken, self.largest_memory);
        let spec = datacenter.vm(vm).spec();
        self.vms.push(vm);
        self.taken.cpu += counting.demand_of(datacenter, vm);
        self.taken.memory += spec.memory;
        self.taken.disk += spec.disk;
        self.taken.cores += u64::from(spec.cores);
        self.largest_memory = largest_memory.max(spec.memory);
        self.forget_tick();
        if self.summed {
            self.add_history(datacenter, vm);
        }
        Before {
            taken,
            largest_memory,
        }
    }

    /// Undoes the latest [`push`](Self::push) that still stands.
    pub(super) fn pop(&mut self, datacenter: &Datacenter, before: Before) {
        let vm = self.vms.pop().expect("one was pushed");
        (self.taken, self.largest_memory) = (before.taken, before.largest_memory);
        self.forget_history(datacenter, vm);
    }

    /// Asks `detector` about the host, with one more VM if given: its id and its demand.
    #[inline]
    pub(super) fn is_overloaded(
        &mut self,
        datacenter: &Datacenter,
        (counting, link): (&Counting, &Link),
        detector: &dyn Detector,
        guest: Option<(VmId, f64)>,
    ) -> bool {
        let load = (self.taken.cpu + guest.map_or(0.0, |(_, demand)| demand)) / self.capacity;
        if counting.depth == 0 {
            return detector.is_overloaded(&HostLoad::new(load, &[]));
        }
        self.sum_histories(datacenter, counting);
        let ask = |history: &[f64], length: usize, largest| {
            let host = HostLoad::new(load, &history[..length.min(counting.depth)]);
            detector.is_overloaded(&host.with_lookahead(link.lookahead(datacenter, largest)))
        };
        let length = usize::from(self.history_length);
        let Some((vm, _)) = guest else {
            return ask(&self.history, length, self.largest_memory);
        };
        let history = &mut [0.0; History::LENGTH][..counting.depth];
        history.copy_from_slice(&self.history);
        let length = length.max(datacenter.add_history(vm, 1.0 / self.capacity, history));
        let largest = self.largest_memory.max(datacenter.vm(vm).spec().memory);
        ask(history, length, largest)
    }

    /// The detector's [linear score](Detector::linear_score) of the host, where one more VM would
    /// only add to it. Otherwise it is minus infinity.
    #[inline]
    pub(super) fn score(
        &mut self,
        datacenter: &Datacenter,
        (counting, link): (&Counting, &Link),
        detector: &dyn Detector,
    ) -> f64 {
        if let Some(score) = self.score {
            return score;
        }
        let length = usize::from(self.history_length).min(counting.depth);
        let is_full = length == datacenter.longest_history().min(counting.depth);
        let adds_up =
            counting.depth == 0 || self.summed && is_full && link.is_quick(self.largest_memory);
        let host = || HostLoad::new(self.load(), &self.history[..length]);
        let score = adds_up.then(|| detector.linear_score(&host())).flatten();
        *self.score.insert(score.unwrap_or(f64::NEG_INFINITY))
    }

    #[inline]
    fn sum_histories(&mut self, datacenter: &Datacenter, counting: &Counting) {
        if std::mem::replace(&mut self.summed, true) {
            return;
        }
        if self.history.is_empty() {
            self.history = vec![0.0; counting.depth].into();
        }
        self.history.fill(0.0);
        let (scale, mut length) = (1.0 / self.capacity, 0);
        for &vm in &self.vms {
            length = length.max(datacenter.add_history(vm, scale, &mut self.history));
        }
        self.history_length = length as u8;
    }

    fn add_history(&mut self, datacenter: &Datacenter, vm: VmId) {
        let length = datacenter.add_history(vm, 1.0 / self.capacity, &mut self.history);
        self.history_length = self.history_length.max(length as u8);
    }

    #[inline]
    fn summed_demand(&self, datacenter: &Datacenter, counting: &Counting) -> f64 {
        (self.vms.iter()).fold(0.0, |sum, &vm| sum + counting.demand_of(datacenter, vm))
    }

    fn find_largest_memory(&self, datacenter: &Datacenter) -> Bytes {
        let sizes = self.vms.iter().map(|&vm| datacenter.vm(vm).spec().memory);
        sizes.max().unwrap_or_default()
    }

    /// Takes out of the summed history a VM that has just left the list.
    fn forget_history(&mut self, datacenter: &Datacenter, vm: VmId) {
        let is_as_old =
            |&other: &VmId| datacenter.history_length(other) == usize::from(self.history_length);
        self.summed = self.summed && self.vms.iter().any(is_as_old);
        self.is_exact = false;
        self.forget_tick();
        if self.summed {
            let length = datacenter.add_history(vm, -1.0 / self.capacity, &mut self.history);
            self.history_length = self.history_length.max(length as u8);
            // Rounding must not leave a load below zero.
            self.history.iter_mut().for_each(|load| *load = load.abs());
        }
    }
}

/// The part of a host's link that a migration uses.
#[derive(Debug)]
pub(super) struct Link {
    rate: Bandwidth,
    /// What it copies in nine tenths of a sample.
    quick: Bytes,
}

impl Link {
    pub(super) fn new(datacenter: &Datacenter, whole: Bandwidth) -> Self {
        let settings = datacenter.settings();
        let rate = Bandwidth(whole.0 * settings.migration_link_share);
        let quick = Bytes((0.9 * settings.sample_interval.as_secs_f64() * rate.0 / 8.0) as u64);
        Self { rate, quick }
    }

    /// True only if copying `memory` takes under a sample.
    #[inline]
    pub(super) fn is_quick(&self, memory: Bytes) -> bool {
        memory <= self.quick
    }

    /// The samples that copying `memory` takes, rounded up; at least 1.
    #[inline]
    fn lookahead(&self, datacenter: &Datacenter, memory: Bytes) -> f64 {
        if self.is_quick(memory) {
            return 1.0;
        }
        let samples = self.rate.time_to_send(memory) / datacenter.settings().sample_interval;
        samples.ceil().max(1.0)
    }
}
