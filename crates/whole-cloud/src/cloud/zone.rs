//! The hosts of one class, and where its leased VMs run.

use std::collections::BTreeMap;

use cloud_types::{HostId, VmId};
use datacenter_sim::{Controller, Event, EventKind, Simulation, TaskId, TaskState};
use fr_supply::FrController;
use haizea_lease::LeaseId;

#[derive(Debug)]
pub(super) struct Zone {
    pub(super) simulation: Simulation<FrController>,
    pub(super) first_host: u32,
    pub(super) hosts_up: usize,
    pub(super) vms: BTreeMap<TaskId, Vm>,
    /// The VMs that were migrating when last seen, by target. Only a repacking adds to them.
    migrating: Vec<VmId>,
}

#[derive(Debug)]
pub(super) struct Vm {
    pub(super) lease: LeaseId,
    /// Where it runs, among the site's hosts.
    pub(super) host: Option<HostId>,
    /// The breach whose downtime is still growing.
    pub(super) breach: Option<usize>,
}

impl Zone {
    pub(super) fn new(simulation: Simulation<FrController>, first_host: u32) -> Self {
        Self {
            hosts_up: simulation.datacenter().fleet().host_count(),
            simulation,
            first_host,
            vms: BTreeMap::new(),
            migrating: Vec::new(),
        }
    }

    /// Finds the VMs that have begun to run, or have come to the end of a migration, in the steps
    /// that gave `events`. `tell` is given each, with its host and its number of virtual cores.
    pub(super) fn follow_primaries(
        &mut self,
        events: &[Event],
        mut tell: impl FnMut(TaskId, LeaseId, Option<(HostId, u32)>),
    ) {
        let datacenter = self.simulation.datacenter();
        let mut follow = |task, vm: &mut Vm| {
            let primary = datacenter.vm(datacenter.primary(task));
            let host = primary.host().map(|host| HostId(self.first_host + host.0));
            if host != vm.host && datacenter.task(task).state == TaskState::Running {
                vm.host = host;
                tell(
                    task,
                    vm.lease,
                    host.map(|host| (host, primary.spec().cores)),
                );
            }
        };
        let interval = self.simulation.controller().tick_interval();
        if interval.is_some_and(|span| datacenter.now().as_micros() % span.as_micros() == 0) {
            let incoming = datacenter.hosts().iter().flat_map(|host| host.incoming());
            self.migrating = incoming.copied().collect();
            return self.vms.iter_mut().for_each(|(&task, vm)| follow(task, vm));
        }
        let begun = events.iter().filter_map(|event| match event.kind {
            EventKind::Started(task, _) | EventKind::Resumed(task, _) => Some(task),
            _ => None,
        });
        let has_landed = |vm: &mut VmId| datacenter.vm(*vm).migrating_to().is_none();
        let landed = self.migrating.extract_if(.., has_landed);
        for task in begun.chain(landed.map(|vm| datacenter.vm(vm).task())) {
            if let Some(vm) = self.vms.get_mut(&task) {
                follow(task, vm);
            }
        }
    }

    /// A migration holds a second slot, which the calendar has not counted. Leases come first.
    pub(super) fn limit_migrations(&mut self, spare_slots: usize) {
        let datacenter = self.simulation.datacenter_mut();
        let is_under_way = |&vm: &VmId| datacenter.vm(vm).migrating_to().is_some();
        let under_way = self.migrating.iter().copied().filter(is_under_way);
        for vm in Vec::from_iter(under_way.skip(spare_slots)) {
            datacenter.cancel_migration(vm);
        }
    }
}
