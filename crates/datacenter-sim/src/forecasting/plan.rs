//! The hosts as they will be once every migration, begun or only considered, has ended.

use cloud_types::{HostId, VmId};

use super::family::{Family, Slot};
use super::forecasts::Forecasts;
use super::need::Need;
use crate::Datacenter;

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
    pub(super) ticks: usize,
    pub(super) forecasts: Forecasts,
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
    pub(super) slot: Slot,
}

impl Planned {
    /// Takes a host as it is, once `need` has the CPU of the VMs that stay. Gives its slot.
    #[inline]
    pub(super) fn take(
        &mut self,
        datacenter: &Datacenter,
        id: HostId,
        family: &Family,
        scarce: usize,
    ) -> Slot {
        let (host, reserved) = (datacenter.host(id), datacenter.host(id).reserved());
        self.need.held = [reserved.memory.0, reserved.disk.0, host.reserved_cores()];
        self.booked.clear();
        (self.is_migrating, self.cost) = (host.is_migrating(), family.cost(&self.need));
        if host.is_down() || host.is_losing() && self.need.vms == 0 {
            Slot::Closed
        } else if host.is_empty() && !datacenter.stays_on(id) {
            Slot::Empty {
                asleep: !host.is_on(),
            }
        } else {
            family.slot_in_use(&self.need, scarce)
        }
    }

    /// The MIPS that it is asked for over what it has.
    #[inline]
    pub(super) fn excess(&self, family: &Family) -> f64 {
        self.need.demand - family.capacity * (1.0 + 1e-12)
    }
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

    /// Forgets what was planned for a host, and takes it as it is.
    pub(super) fn reload(&mut self, datacenter: &Datacenter, id: HostId) {
        let (planned, vms) = (&mut self.hosts[id.index()], datacenter.staying(id));
        planned.need = vms.map(|vm| self.forecasts.need_of(datacenter, vm)).sum();
        let slot = planned.take(datacenter, id, &self.families[planned.family], self.scarce);
        self.file(id, slot);
    }

    /// Counts a placed VM on another host as well, until that is reloaded.
    pub(super) fn book(&mut self, vm: VmId, need: Need, host: HostId) {
        let planned = &mut self.hosts[host.index()];
        planned.booked.push(vm);
        let need = planned.need + need;
        (planned.need, planned.cost) = (need, self.families[planned.family].cost(&need));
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

    fn file(&mut self, host: HostId, slot: Slot) {
        let planned = &mut self.hosts[host.index()];
        let old = std::mem::replace(&mut planned.slot, slot);
        if old != slot {
            self.families[planned.family].refile(host, old, slot);
        }
    }

    pub(super) fn index_hosts(&mut self, datacenter: &Datacenter) {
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
