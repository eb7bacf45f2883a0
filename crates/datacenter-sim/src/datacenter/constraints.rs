//! Starting from a site's placement, and keeping to its rules.

use std::collections::BTreeMap;
use std::sync::Arc;

use cloud_types::{HostId, VmId};

use super::Datacenter;
use crate::{Constraints, PowerMode, VmConstraints};

/// The hosts of one type in one cluster.
#[derive(Debug)]
pub(crate) struct Pool {
    /// The position of their type in the fleet's.
    pub(crate) kind: usize,
    pub(crate) cluster: usize,
    pub(crate) hosts: Vec<HostId>,
}

impl Datacenter {
    /// Every host in its pool, in order of type and then of cluster.
    pub(crate) fn pools(&self) -> Vec<Pool> {
        let mut pools: BTreeMap<_, Vec<HostId>> = BTreeMap::new();
        for host in self.fleet.ids() {
            let key = (self.fleet.type_index(host), self.cluster(host));
            pools.entry(key).or_default().push(host);
        }
        let pool = |((kind, cluster), hosts)| Pool {
            kind,
            cluster,
            hosts,
        };
        pools.into_iter().map(pool).collect()
    }

    /// The one cluster that a VM may be in, if it is tied to one.
    #[inline]
    pub(crate) fn cluster_of(&self, vm: VmId) -> Option<usize> {
        self.settings.constraints.as_ref()?;
        let host = (self.vm(vm).host).or_else(|| self.constraints_of(vm)?.host)?;
        Some(self.cluster(host))
    }

    /// Whether a VM may join any other host that has room for it.
    #[inline]
    pub(crate) fn is_unconstrained(&self, vm: VmId) -> bool {
        self.settings.constraints.is_none() && !self.vm(vm).has_copies()
    }

    /// Whether a VM is on a host that it may not leave.
    #[inline]
    pub(crate) fn is_pinned(&self, vm: VmId) -> bool {
        self.constraints_of(vm).is_some_and(|own| own.pinned) && self.vm(vm).host.is_some()
    }

    /// Whether the site's rules let `vm` join a host, beside what it holds and the `planned` VMs.
    #[inline]
    pub(crate) fn rules_allow(&self, vm: VmId, id: HostId, planned: &[VmId]) -> bool {
        let Some(constraints) = &self.settings.constraints else {
            return true;
        };
        let (host, rules) = (self.host(id), &constraints.hosts[id.index()]);
        if rules.closed || self.cluster_of(vm).is_some_and(|own| own != rules.cluster) {
            return false;
        }
        let Some(own) = self.constraints_of(vm) else {
            return true;
        };
        let is_barred = |allowed: &[HostId]| allowed.binary_search(&id).is_err();
        let first_host = self.vm(vm).host.or(own.host);
        if own.pinned && first_host.is_some_and(|first| first != id)
            || own.allowed.as_deref().is_some_and(is_barred)
        {
            return false;
        }
        let is_absent = |&&other: &&VmId| {
            let other = self.vm(other);
            other.host != Some(id) && other.migrating_to() != Some(id)
        };
        let others = (host.vms.iter().chain(&host.incoming))
            .chain(planned.iter().filter(is_absent))
            .filter_map(|&other| self.constraints_of(other));
        let clashes = |group| (others.clone()).any(|other| other.anti_affinity.contains(group));
        let overfills = |(resource, (&need, limit)): (usize, (&f64, &f64))| {
            let taken = others.clone().filter_map(|other| other.needs.get(resource));
            need > 0.0 && need + taken.sum::<f64>() > limit * (1.0 + 1e-12)
        };
        !own.anti_affinity.iter().any(clashes)
            && !(own.needs.iter().zip(&rules.limits).enumerate()).any(overfills)
    }

    /// The host that a VM which has just arrived starts on, unless a policy is to choose.
    pub(super) fn first_host(&self, vm: VmId) -> Option<HostId> {
        let own = self.constraints_of(vm)?;
        let (id, host) = own.host.map(|id| (id, self.host(id)))?;
        let belongs =
            |&other: &VmId| self.constraints_of(other).and_then(|its| its.host) == own.host;
        let is_as_given = || host.vms.iter().chain(&host.incoming).all(belongs);
        (!host.is_down() && (is_as_given() || self.check_place(vm, id).is_ok())).then_some(id)
    }

    /// Whether a host is awake even when it is empty.
    #[inline]
    pub(crate) fn stays_on(&self, host: HostId) -> bool {
        let is_kept = |all: &Arc<Constraints>| all.hosts[host.index()].stays_on;
        self.power_mode != PowerMode::SleepWhenEmpty
            || self.settings.constraints.as_ref().is_some_and(is_kept)
    }

    fn cluster(&self, host: HostId) -> usize {
        (self.settings.constraints.as_ref()).map_or(0, |all| all.hosts[host.index()].cluster)
    }

    #[inline]
    fn constraints_of(&self, vm: VmId) -> Option<&VmConstraints> {
        self.settings.constraints.as_ref()?.vms.get(vm.index())
    }
}
