//! Owners of VMs, each with a dispatcher of its own.

use std::collections::{BTreeMap, BTreeSet};

use cloud_types::VmId;
use sim_core::Stream;

use crate::{Demand, Dispatcher, Error, VmView};

/// An owner of VMs. Its jobs run only on those, which still share cores with any others.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TenantId(pub u64);

/// The dispatcher of the VMs that have no tenant, and that of each tenant that has a VM.
#[derive(Debug)]
pub(crate) struct Dispatchers {
    common: Box<dyn Dispatcher>,
    tenants: BTreeMap<TenantId, Tenant>,
    /// The tenant of each VM that has one, and the id by which its dispatcher knows the VM.
    owned: BTreeMap<VmId, (TenantId, VmId)>,
    /// The tenants whose VMs have changed since they last had no move to make.
    changed: BTreeSet<TenantId>,
}

#[derive(Debug)]
struct Tenant {
    dispatcher: Box<dyn Dispatcher>,
    /// Its VMs, by the ids that its dispatcher knows.
    vms: Vec<Option<VmId>>,
}

impl Tenant {
    fn vm(&self, known_as: VmId) -> VmId {
        self.vms[known_as.index()].expect("a dispatcher chooses a VM that exists")
    }
}

impl Dispatchers {
    pub(crate) fn new(common: Box<dyn Dispatcher>) -> Self {
        Self {
            common,
            tenants: BTreeMap::new(),
            owned: BTreeMap::new(),
            changed: BTreeSet::new(),
        }
    }

    /// Gives a VM that no dispatcher has been told of to `tenant`.
    pub(crate) fn give(&mut self, vm: VmId, tenant: TenantId) -> Result<(), Error> {
        let mut owner = match self.tenants.remove(&tenant) {
            Some(owner) => owner,
            None => Tenant {
                dispatcher: self.common.for_tenant().ok_or(Error::NoTenants)?,
                vms: Vec::new(),
            },
        };
        let free = owner.vms.iter().position(Option::is_none);
        let free = free.unwrap_or(owner.vms.len());
        owner.vms.resize(owner.vms.len().max(free + 1), None);
        owner.vms[free] = Some(vm);
        self.owned.insert(vm, (tenant, VmId::from_index(free)));
        self.tenants.insert(tenant, owner);
        Ok(())
    }

    pub(crate) fn tenant_of(&self, vm: VmId) -> Option<TenantId> {
        self.owned.get(&vm).map(|&(tenant, _)| tenant)
    }

    /// How many of `all` VMs a tenant has, or how many have none.
    pub(crate) fn vm_count(&self, tenant: Option<TenantId>, all: usize) -> usize {
        let of = |owner: &Tenant| owner.vms.iter().flatten().count();
        match tenant {
            Some(tenant) => self.tenants.get(&tenant).map_or(0, of),
            None => all - self.owned.len(),
        }
    }

    pub(crate) fn update(&mut self, vm: VmId, view: Option<VmView>) {
        let Some(&(tenant, known_as)) = self.owned.get(&vm) else {
            return self.common.update(vm, view);
        };
        let owner = (self.tenants.get_mut(&tenant)).expect("a tenant lasts as long as its VMs");
        owner.dispatcher.update(known_as, view);
        self.changed.insert(tenant);
        if view.is_none() {
            self.owned.remove(&vm);
            owner.vms[known_as.index()] = None;
            if owner.vms.iter().all(Option::is_none) {
                self.tenants.remove(&tenant);
            }
        }
    }

    pub(crate) fn choose(
        &mut self,
        tenant: Option<TenantId>,
        demand: Demand,
        random: &mut Stream,
    ) -> Option<VmId> {
        let Some(tenant) = tenant else {
            return self.common.choose_for(demand, random);
        };
        let owner = self.tenants.get_mut(&tenant)?;
        let chosen = owner.dispatcher.choose_for(demand, random)?;
        Some(owner.vm(chosen))
    }

    pub(crate) fn next_move(&mut self, random: &mut Stream) -> Option<(VmId, VmId)> {
        while let Some(tenant) = self.changed.pop_first() {
            if let Some(owner) = self.tenants.get_mut(&tenant)
                && let Some((from, to)) = owner.dispatcher.next_move(random)
            {
                return Some((owner.vm(from), owner.vm(to)));
            }
        }
        self.common.next_move(random)
    }
}
