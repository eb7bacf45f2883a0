//! Which real core each virtual core is pinned to.

use assign_route::{Cluster, CoreId, TenantId};
use cloud_types::{HostId, VmId};

use super::VmKey;
use crate::{Error, Site};

/// The running VMs. Each virtual core is one of the cluster's one-core VMs.
#[derive(Debug)]
pub(super) struct Guests {
    /// The first core of each host, then the number of cores.
    firsts: Vec<u32>,
    /// The virtual cores on each real one, without those that leave at this instant.
    pinned: Vec<u32>,
    /// The virtual cores of each VM, by class and task.
    cores: Vec<Vec<Vec<VmId>>>,
    /// The VM that each virtual core is, or last was, part of.
    owners: Vec<VmKey>,
    spare_ids: Vec<VmId>,
}

impl Guests {
    /// Gives `cluster` the site's cores. The fastest is the standard one.
    pub(super) fn new(site: &Site, cluster: &mut Cluster) -> Result<Self, Error> {
        let hosts = site.hosts();
        let fastest = hosts
            .iter()
            .map(|host| host.core_speed.0)
            .fold(0.0, f64::max);
        let mut firsts = vec![0];
        for host in &hosts {
            for _ in 0..host.cores {
                cluster.add_core(host.core_speed.0 / fastest)?;
            }
            firsts.push(cluster.cores().count() as u32);
        }
        Ok(Self {
            firsts,
            pinned: vec![0; cluster.cores().count()],
            cores: vec![Vec::new(); site.classes().len()],
            owners: Vec::new(),
            spare_ids: Vec::new(),
        })
    }

    pub(super) fn cores_of(&self, vm: VmKey) -> &[VmId] {
        (self.cores[vm.class].get(vm.task.0)).map_or(&[], Vec::as_slice)
    }

    pub(super) fn owner(&self, core: VmId) -> VmKey {
        self.owners[core.index()]
    }

    /// Takes a VM off its real cores, and returns its virtual ones, which are still in `cluster`.
    pub(super) fn unpin(&mut self, vm: VmKey, cluster: &Cluster) -> Vec<VmId> {
        let cores = std::mem::take(self.entry(vm));
        for real in cores
            .iter()
            .filter_map(|&core| cluster.cores().core_of(core))
        {
            self.pinned[real.index()] -= 1;
        }
        cores
    }

    /// Puts a VM on the least shared cores of `host`. Virtual cores that it has move there.
    pub(super) fn pin(
        &mut self,
        (vm, tenant): (VmKey, Option<TenantId>),
        mut cores: Vec<VmId>,
        (host, count): (HostId, u32),
        cluster: &mut Cluster,
    ) -> Result<(), Error> {
        let on_host = self.firsts[host.index()]..self.firsts[host.index() + 1];
        let mut real: Vec<CoreId> = on_host.map(CoreId).collect();
        real.sort_by_key(|core| self.pinned[core.index()]);
        for (number, &real) in real[..count as usize].iter().enumerate() {
            self.pinned[real.index()] += 1;
            if let Some(&core) = cores.get(number) {
                cluster.migrate_vm(core, real)?;
            } else {
                cores.push(self.new_id(vm));
                cluster.add_vm_for(tenant, cores[number], real)?;
            }
        }
        *self.entry(vm) = cores;
        Ok(())
    }

    /// Takes back the ids of virtual cores that have left the cluster.
    pub(super) fn retire(&mut self, cores: Vec<VmId>) {
        self.spare_ids.extend(cores);
    }

    fn entry(&mut self, VmKey { class, task }: VmKey) -> &mut Vec<VmId> {
        let vms = &mut self.cores[class];
        vms.resize(vms.len().max(task.0 + 1), Vec::new());
        &mut vms[task.0]
    }

    fn new_id(&mut self, owner: VmKey) -> VmId {
        let id = self.spare_ids.pop().unwrap_or_else(|| {
            self.owners.push(owner);
            VmId::from_index(self.owners.len() - 1)
        });
        self.owners[id.index()] = owner;
        id
    }
}
