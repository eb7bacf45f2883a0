//! Sharing a host's CPU among its VMs.

use cloud_types::{HostId, Mips, VmId, Watts};

use super::rates::Rates;
use super::vm::Source;
use super::{Datacenter, Host, HostState};
use crate::{PowerMode, TaskId};

/// Demand within this share of capacity is an exact fit that rounding has spoilt.
const ROUNDING: f64 = 1e-12;

/// The most that a load may be set to, which keeps the accounts finite.
const MOST_LOAD: f64 = 1e6;

/// What is asked of a host.
#[derive(Default)]
struct Demand {
    /// By running primaries, backups and incoming copies.
    total: Mips,
    /// By running primaries alone.
    asked: Mips,
    /// Whether a VM is being copied away.
    copying: bool,
}

impl Datacenter {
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
            let vm = &mut self.vms[id.index()];
            vm.source = Source::Steady(share);
            if vm.live {
                self.resample(id);
            }
        }
    }

    /// Works out afresh what a VM asks for, and shares out the CPU of the hosts that it is on.
    pub(super) fn resample(&mut self, id: VmId) {
        let vm = &mut self.vms[id.index()];
        vm.sample(self.interval, &self.settings);
        self.accounts.backlog.update(self.now, vm);
        for host in [vm.host, vm.migrating_to()].into_iter().flatten() {
            self.share_cpu(host);
        }
    }

    /// Gives each VM whose load varies its next sample.
    pub(super) fn take_samples(&mut self) {
        self.varying.retain(|vm| {
            let vm = &mut self.vms[vm.index()];
            vm.sample(self.interval, &self.settings);
            self.accounts.backlog.update(self.now, vm);
            matches!(vm.source, Source::Samples(_))
        });
        if self.varying.is_empty() {
            return;
        }
        for host in self.fleet.ids() {
            if !self.host(host).is_empty() {
                self.share_cpu(host);
            }
        }
    }

    /// Shares out a host's CPU afresh, in proportion to demand, and accounts for the result.
    ///
    /// Every change to a host ends here. Between two calls nothing about it changes, so energy
    /// and work are exact integrals.
    pub(super) fn share_cpu(&mut self, id: HostId) {
        let host = self.host(id);
        let capacity = host.spec.capacity().cpu;
        let Demand {
            total: demand,
            asked,
            copying,
        } = self.demand_on(host);
        let overloaded = demand > capacity * (1.0 + ROUNDING);
        let share = if overloaded { capacity / demand } else { 1.0 };
        let utilisation = (demand / capacity).min(1.0);
        let power = self.power_of(id, utilisation);

        let mut rates = Rates {
            power: power.0,
            hosts_on: f64::from(host.is_on()),
            hosts_down: f64::from(host.is_down()),
            hosts_overloaded: f64::from(overloaded),
            cpu_use: utilisation,
            memory_use: host.reserved.memory / host.spec.memory,
            cpu_asked: asked.0,
            ..Rates::default()
        };
        // Nearly always each VM has all that it asks for, as it had before.
        if overloaded || copying || host.unsettled {
            for position in 0..host.vms.len() {
                self.serve(self.host(id).vms[position], share, &mut rates);
            }
        }

        let host = &mut self.hosts[id.index()];
        (host.demand, host.power) = (demand, power);
        host.unsettled = rates.vms_short > 0.0;
        self.accounts.update(self.now, &mut host.rates, rates);
        if let Some(coverage) = &mut self.coverage {
            coverage.serve(
                self.now,
                id.index(),
                asked.0.min(capacity.0),
                host.is_down(),
            );
        }
        self.mark_changed(id);
    }

    fn demand_on(&self, host: &Host) -> Demand {
        let mut demand = Demand::default();
        if host.state != HostState::Awake {
            return demand;
        }
        let mut others = Mips::ZERO;
        for vm in host.vms.iter().map(|&vm| self.vm(vm)) {
            if vm.served.is_some() {
                demand.asked += vm.demand;
            } else if vm.backup {
                others += vm.demand;
            }
            demand.copying |= vm.copying;
        }
        for vm in host.incoming.iter().map(|&vm| self.vm(vm)) {
            if vm.copying && (vm.backup || vm.served.is_some()) {
                others += vm.demand * self.settings.migration_overhead;
            }
        }
        demand.total = demand.asked + others;
        demand
    }

    fn power_of(&self, host: HostId, utilisation: f64) -> Watts {
        match (self.host(host).state, self.power_mode) {
            (HostState::Down, _) => Watts::ZERO,
            (HostState::Asleep, _) => self.settings.sleep_power,
            (_, PowerMode::AlwaysPeak) => self.fleet.curve(host).peak(),
            _ => self.fleet.curve(host).power(utilisation),
        }
    }

    /// Gives a running primary `share` of its demand, less what a migration takes.
    fn serve(&mut self, id: VmId, share: f64, rates: &mut Rates<f64>) {
        let vm = &mut self.vms[id.index()];
        let Some(before) = vm.served else { return };
        let (asked, task) = (vm.demand.0, vm.task);
        let overhead = if vm.copying {
            self.settings.migration_overhead
        } else {
            0.0
        };
        let served = if asked > 0.0 {
            share * (1.0 - overhead)
        } else {
            1.0
        };
        if served < 1.0 {
            rates.cpu_denied += asked * (1.0 - served);
            rates.cpu_lost_to_migration += asked * share * overhead;
            rates.vms_short += 1.0;
            rates.shortfall += 1.0 - served;
        }
        if served != before {
            vm.served = Some(served);
            self.set_speed(task, served);
        }
    }
}
