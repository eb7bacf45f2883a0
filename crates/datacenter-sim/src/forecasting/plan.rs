//! The hosts as they will be once every migration, begun or only considered, has ended.

use cloud_types::{HostId, VmId};

use super::family::{Family, Slot};
use super::need::Need;
use crate::{Datacenter, Forecast};

/// One sample says little, so a new VM's forecast is drawn this far towards the use of the others.
const USUAL_WEIGHT: f64 = 0.4;

pub(super) const PLAN_IS_SOUND: &str = "the plan counts all that the data centre does";

#[derive(Debug, Default)]
pub(super) struct Plan {
    pub(super) safety: f64,
    pub(super) hosts: Vec<Planned>,
    pub(super) families: Vec<Family>,
    /// Which of the resources that VMs hold is scarcest. Hosts are filed by it.
    pub(super) scarce: usize,
    /// What all VMs needed at the last tick.
    pub(super) all: Need,
    /// The share of their size that VMs use, once any has been seen.
    pub(super) usual_use: Option<f64>,
    pub(super) ticks: usize,
    /// By VM, with the last sampling interval that each has seen.
    forecasts: Vec<Option<(Forecast, i64)>>,
    /// The sums of all hosts' limits.
    limits: [f64; 3],
}

#[derive(Debug, Default)]
pub(super) struct Planned {
    /// What it holds counts the VMs that are leaving too, since they keep it until they are gone.
    pub(super) need: Need,
    pub(super) cost: f64,
    pub(super) family: usize,
    /// VMs counted here whose migrations are only being considered.
    pub(super) booked: Vec<VmId>,
    /// Whether a VM is on its way in or out.
    pub(super) is_migrating: bool,
    slot: Slot,
}

impl Plan {
    pub(super) fn new(safety: f64) -> Self {
        Self {
            safety,
            ..Self::default()
        }
    }

    pub(super) fn family(&self, host: HostId) -> &Family {
        &self.families[self.hosts[host.index()].family]
    }

    /// Catches up with the hosts that have changed.
    pub(super) fn sync(&mut self, datacenter: &mut Datacenter) {
        self.index_hosts(datacenter);
        for host in datacenter.take_changed_hosts() {
            self.reload(datacenter, host);
        }
    }

    /// Shows each forecast its VM's latest sample, and returns the hosts in use.
    pub(super) fn measure(&mut self, datacenter: &mut Datacenter) -> Vec<HostId> {
        self.ticks += 1;
        self.index_hosts(datacenter);
        for host in datacenter.take_changed_hosts() {
            if datacenter.host(host).is_empty() {
                self.reload(datacenter, host);
            }
        }
        let is_in_use = |&host: &HostId| !datacenter.host(host).is_empty();
        let in_use: Vec<HostId> = datacenter.fleet().ids().filter(is_in_use).collect();
        let mut all = Need::default();
        for &host in &in_use {
            self.reload(datacenter, host);
            all = all + self.hosts[host.index()].need;
        }
        self.all = all;
        if all.vms > 0 {
            self.usual_use = Some(all.forecast.mean() / all.forecast.peak());
        }
        self.find_scarce(&all);
        in_use
    }

    /// What a live VM needs. Its forecast is started, or shown the present sample if that is new.
    #[inline]
    pub(super) fn need_of(&mut self, datacenter: &Datacenter, id: VmId) -> Need {
        if id.index() >= self.forecasts.len() {
            self.forecasts.resize(id.index() + 1, None);
        }
        let (vm, interval) = (datacenter.vm(id), datacenter.interval());
        let (spec, demand) = (vm.spec(), vm.demand());
        let (forecast, seen) = self.forecasts[id.index()].get_or_insert_with(|| {
            let size = spec.demand().cpu;
            let usual = self.usual_use.map_or(demand, |share| size * share);
            (
                Forecast::new(size, demand).drawn_to(usual, USUAL_WEIGHT),
                interval,
            )
        });
        if std::mem::replace(seen, interval) != interval {
            forecast.observe(demand);
        }
        Need {
            vms: 1,
            forecast: *forecast,
            demand: demand.0,
            held: [spec.memory.0, spec.disk.0, spec.cores.into()],
        }
    }

    /// Forgets what was planned for a host, and takes it as it is.
    pub(super) fn reload(&mut self, datacenter: &Datacenter, id: HostId) {
        let host = datacenter.host(id);
        let stays = |vm: &&VmId| datacenter.vm(**vm).migrating_to().is_none();
        let vms = host.vms().iter().filter(stays).chain(host.incoming());
        let mut need: Need = vms.map(|&vm| self.need_of(datacenter, vm)).sum();
        let reserved = host.reserved();
        need.held = [reserved.memory.0, reserved.disk.0, host.reserved_cores()];
        let is_losing = need.vms < host.vms().len() + host.incoming().len();

        let planned = &mut self.hosts[id.index()];
        planned.booked.clear();
        planned.is_migrating = is_losing || !host.incoming().is_empty();
        self.set_need(id, need);
        let slot = if host.is_down() || is_losing && need.vms == 0 {
            Slot::Closed
        } else if host.is_empty() && !datacenter.stays_on(id) {
            Slot::Empty {
                asleep: !host.is_on(),
            }
        } else {
            self.family(id).slot_in_use(&need, self.scarce)
        };
        self.file(id, slot);
    }

    /// Counts a placed VM on another host as well, until that is reloaded.
    pub(super) fn book(&mut self, vm: VmId, need: Need, host: HostId) {
        let planned = &mut self.hosts[host.index()];
        planned.booked.push(vm);
        let need = planned.need + need;
        self.set_need(host, need);
        self.file(host, self.family(host).slot_in_use(&need, self.scarce));
    }

    /// Files hosts by the resource of which `all` takes the greatest share.
    pub(super) fn find_scarce(&mut self, all: &Need) {
        let share = |resource: usize| all.held[resource] as f64 / self.limits[resource].max(1.0);
        let most = (0..all.held.len()).max_by(|&a, &b| share(a).total_cmp(&share(b)));
        // Filing every host again is slow, so near equals do not take turns.
        let Some(scarce) = most.filter(|&most| share(most) > 1.1 * share(self.scarce)) else {
            return;
        };
        self.scarce = scarce;
        for host in (0..self.hosts.len()).map(HostId::from_index) {
            let Planned { need, slot, .. } = self.hosts[host.index()];
            if matches!(slot, Slot::InUse { .. }) {
                self.file(host, self.family(host).slot_in_use(&need, scarce));
            }
        }
    }

    /// Whether `need` fills hosts with what its VMs hold before it does with their load.
    pub(super) fn is_held_binding(&self, need: &Need, is_new: bool) -> bool {
        let load_alone = Need {
            held: [0; 3],
            ..*need
        };
        (self.families.iter())
            .any(|family| family.hosts_for(need, is_new) > family.hosts_for(&load_alone, is_new))
    }

    fn set_need(&mut self, host: HostId, need: Need) {
        let planned = &mut self.hosts[host.index()];
        (planned.need, planned.cost) = (need, self.families[planned.family].cost(&need));
    }

    fn file(&mut self, host: HostId, slot: Slot) {
        let planned = &mut self.hosts[host.index()];
        let old = std::mem::replace(&mut planned.slot, slot);
        if old != slot {
            self.families[planned.family].refile(host, old, slot);
        }
    }

    fn index_hosts(&mut self, datacenter: &Datacenter) {
        if !self.hosts.is_empty() {
            return;
        }
        (self.hosts).resize_with(datacenter.fleet().host_count(), Planned::default);
        for (index, pool) in datacenter.pools().into_iter().enumerate() {
            let family = Family::new(datacenter, &pool, self.safety);
            for (sum, &limit) in self.limits.iter_mut().zip(family.limits(true)) {
                *sum += limit as f64 * pool.hosts.len() as f64;
            }
            self.families.push(family);
            for host in pool.hosts {
                self.hosts[host.index()].family = index;
                self.reload(datacenter, host);
            }
        }
    }
}
