//! Sharing a host's CPU among its VMs.

use cloud_types::{HostId, Mips, VmId, Watts};

use super::plain::{Part, ROUNDING, power_when_on};
use super::rates::Rates;
use super::{Datacenter, Host, HostState};

/// What is asked of a host.
#[derive(Default)]
struct Demand {
    /// By running primaries, backups and incoming copies.
    total: Mips,
    /// By running primaries alone.
    asked: Mips,
    /// Whether a VM is being copied away.
    copying: bool,
    /// Whether every VM on it is a running primary, and none is being copied to it.
    only_primaries: bool,
}

impl Datacenter {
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
            only_primaries,
        } = self.demand_on(host);
        let overloaded = demand > capacity * (1.0 + ROUNDING);
        let share = if overloaded { capacity / demand } else { 1.0 };
        let utilisation = (demand / capacity).min(1.0);
        let power = match host.state {
            HostState::Down => Watts::ZERO,
            HostState::Asleep => self.settings.sleep_power,
            _ => power_when_on(&self.fleet, self.power_mode, id, utilisation),
        };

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
            let vms = std::mem::take(&mut self.hosts[id.index()].vms);
            vms.iter().for_each(|&vm| self.serve(vm, share, &mut rates));
            self.hosts[id.index()].vms = vms;
        }

        let (host, status) = (
            &mut self.hosts[id.index()],
            &mut self.host_statuses[id.index()],
        );
        if host.is_plain {
            Part::of(host).write_to(status);
        }
        (host.demand, host.power) = (demand, power);
        host.unsettled = rates.vms_short > 0.0;
        host.is_plain = only_primaries && !copying && !host.unsettled;
        self.accounts.update(self.now, &mut status.rates, rates);
        if let Some(coverage) = &mut self.coverage {
            let served = asked.0.min(capacity.0);
            coverage.serve(self.now, &mut status.covered, served, host.is_down());
        }
        self.mark_changed(id);
    }

    fn demand_on(&self, host: &Host) -> Demand {
        let mut demand = Demand::default();
        if host.state != HostState::Awake {
            return demand;
        }
        let mut others = Mips::ZERO;
        demand.only_primaries = true;
        let is_backup = |vm: &VmId| self.vms[vm.index()].backup;
        for (id, vm) in host.vms.iter().map(|id| (id, &self.activities[id.index()])) {
            if vm.running {
                demand.asked += self.demand(*id);
            } else {
                demand.only_primaries = false;
                if is_backup(id) {
                    others += self.demand(*id);
                }
            }
            demand.copying |= vm.copying;
        }
        for (id, vm) in host
            .incoming
            .iter()
            .map(|id| (id, &self.activities[id.index()]))
        {
            if vm.copying && (vm.running || is_backup(id)) {
                others += self.demand(*id) * self.settings.migration_overhead;
            }
            demand.only_primaries &= !vm.copying;
        }
        demand.total = demand.asked + others;
        demand
    }

    /// Gives a running primary `share` of its demand, less what a migration takes.
    #[inline]
    fn serve(&mut self, id: VmId, share: f64, rates: &mut Rates<f64>) {
        let vm = &mut self.activities[id.index()];
        if !vm.running || vm.satisfied && !vm.copying && share == 1.0 {
            return;
        }
        let asked = self.demands[id.index()].0;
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
        let was_satisfied = std::mem::replace(&mut vm.satisfied, served == 1.0);
        if !(was_satisfied && vm.satisfied) {
            self.serve_task(self.vms[id.index()].task(), served);
        }
    }
}
