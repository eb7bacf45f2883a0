//! What each VM asks for, and has asked for.

use cloud_types::{Mips, VmId};

use super::Datacenter;
use super::pages::{PAGE, Page};
use super::vm::Shares;
use crate::{History, TaskId};

/// The most that a load may be set to, which keeps the accounts finite.
const MOST_LOAD: f64 = 1e6;

/// How many pages a thread takes at a time.
const PAGES_A_PIECE: usize = 8;

impl Datacenter {
    /// The share of its own CPU that a live VM's task has asked for lately, newest first.
    pub fn history(&self, vm: VmId) -> History {
        let mut history = History::default();
        if self.vms[vm.index()].live {
            history.len =
                self.sources[vm.index()].add_history(self.interval, 1.0, &mut history.values);
        }
        history
    }

    /// From now, has a task ask for `share` of its VM's CPU in place of its [`Load`](crate::Load).
    ///
    /// This is for an outer simulation that decides how busy VMs are. Above 1 the VM bursts past
    /// its size; below 0, or NaN, is 0. No past is kept: a detector sees the share as constant.
    pub fn set_load(&mut self, task: TaskId, share: f64) {
        let share = if share > 0.0 {
            share.min(MOST_LOAD)
        } else {
            0.0
        };
        for id in self.copies(task) {
            self.hold_steady(id, share);
            if self.vms[id.index()].live {
                self.resample(id);
            }
        }
    }

    /// As [`Vm::demand`](super::Vm::demand), and sooner for many VMs.
    #[inline]
    pub(crate) fn demand(&self, vm: VmId) -> Mips {
        self.demands[vm.index()]
    }

    /// Whether a VM is the primary of a running task.
    #[inline]
    pub(crate) fn is_running(&self, vm: VmId) -> bool {
        self.activities[vm.index()].running
    }

    /// Adds to `sums` a VM's demands in MIPS, the present one first, each times `scale`. Returns the
    /// length of its history.
    #[inline]
    pub(crate) fn add_history(&self, vm: VmId, scale: f64, sums: &mut [f64]) -> usize {
        let scale = self.samples[vm.index()].peak.0 * scale;
        self.sources[vm.index()].add_history(self.interval, scale, sums)
    }

    /// What [`add_history`](Self::add_history) would add to the first sum.
    #[inline]
    pub(crate) fn newest(&self, vm: VmId, scale: f64) -> f64 {
        let sample = &self.samples[vm.index()];
        if let Some(percent) = sample.percent {
            return f64::from(percent) * (sample.peak.0 * scale / 100.0);
        }
        let mut sum = [0.0];
        self.add_history(vm, scale, &mut sum);
        sum[0]
    }

    /// The number of samples in a VM's history.
    #[inline]
    pub(crate) fn history_length(&self, vm: VmId) -> usize {
        History::LENGTH.min(self.sources[vm.index()].age(self.interval) + 1)
    }

    /// The same for a VM that has been there from the start.
    #[inline]
    pub(crate) fn longest_history(&self) -> usize {
        History::LENGTH.min(self.interval as usize + 1)
    }

    /// Gives a VM that has just arrived its first sample.
    pub(super) fn start_sampling(&mut self, id: VmId) {
        let (source, page) = (&self.sources[id.index()], id.index() / PAGE);
        if source.load().is_some() {
            if page >= self.pages.len() {
                self.pages.resize_with(page + 1, Page::default);
            }
            self.pages[page].add(id, source, self.interval);
            self.any_varies = true;
        }
        self.sample(id);
    }

    /// Ends a VM's samples.
    pub(super) fn hold_steady(&mut self, id: VmId, share: f64) {
        self.sources[id.index()].shares = Shares::Steady(share);
        self.samples[id.index()].percent = None;
    }

    /// Works out afresh what a VM asks for, and shares out the CPU of the hosts that it is on.
    pub(super) fn resample(&mut self, id: VmId) {
        self.changes.loads += 1;
        self.sample(id);
        let vm = &self.vms[id.index()];
        for host in [vm.host, vm.migrating_to].into_iter().flatten() {
            self.share_cpu(host);
        }
    }

    fn sample(&mut self, id: VmId) {
        let (sample, source) = (&mut self.samples[id.index()], &self.sources[id.index()]);
        sample.peak = self.vms[id.index()].peak_demand(&self.settings);
        self.demands[id.index()] = match &source.shares {
            Shares::Samples(load) => sample.take(load.percent_at(source.age(self.interval))),
            Shares::Steady(share) => sample.peak * *share,
        };
        self.update_backlog(id);
    }

    /// Gives each VM whose load varies its sample, on moving on from the interval `before`.
    pub(super) fn take_samples(&mut self, before: i64) {
        if !self.any_varies {
            return;
        }
        let (threads, size) = (self.threads(), PAGES_A_PIECE * PAGE);
        let vms = (self.samples.chunks_mut(size)).zip(self.demands.chunks_mut(size));
        let pieces = self.pages.chunks_mut(PAGES_A_PIECE).zip(vms).enumerate();
        let stalled = threads.map(pieces, |(piece, (pages, (samples, demands)))| {
            let mut stalled = Vec::new();
            for (page, offset) in pages.iter_mut().zip((0..).step_by(PAGE)) {
                let first = piece * size + offset;
                let vms = (&mut samples[offset..], &self.sources[first..]);
                page.advance((before, self.interval), vms, |at, demand| {
                    demands[offset + at] = demand;
                    if !self.activities[first + at].running {
                        stalled.push(first + at);
                    }
                });
            }
            stalled
        });
        for vm in stalled.into_iter().flatten() {
            self.update_backlog(VmId::from_index(vm));
        }
        self.any_varies = self.pages.iter().any(|page| !page.is_empty());
        if self.any_varies {
            self.share_all(&threads);
        }
    }
}
