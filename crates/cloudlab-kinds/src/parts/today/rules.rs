//! An estate's rules, as the simulator keeps them.

use std::collections::BTreeMap;

use capacity_plan::{Estate, HostState, Mobility};
use cloud_types::HostId;
use datacenter_sim::{Constraints, HostConstraints, VmConstraints};
use itertools::Itertools;

/// Those of the estate's `hosts` and `vms` at these positions, which rise in `hosts`. A host may
/// promise `overcommit` times its processor and its memory, less what its daemons take.
pub(super) fn of(
    estate: &Estate,
    hosts: &[usize],
    vms: &[usize],
    overcommit: [f64; 2],
) -> Constraints {
    let id = |host: &usize| hosts.binary_search(host).ok().map(HostId::from_index);
    let clusters = estate.clusters();
    let host = |&at: &usize| {
        let (host, mut rules) = (&estate.hosts[at], HostConstraints::default());
        rules.cluster = clusters
            .iter()
            .position(|&name| name == host.cluster)
            .unwrap_or(0);
        (rules.closed, rules.stays_on) = (host.state != HostState::On, host.stays_on);
        let ratios = overcommit.into_iter().chain(std::iter::repeat(1.0));
        rules.limits = (host.capacity.iter().zip(ratios))
            .map(|(has, ratio)| has * ratio)
            .collect();
        rules
    };
    let mut all = hosts.iter().map(host).collect_vec();
    for daemon in estate
        .vms
        .iter()
        .filter(|vm| vm.mobility == Mobility::Daemon)
    {
        if let Some(host) = daemon.host.as_ref().and_then(id) {
            let limits = all[host.index()].limits.iter_mut();
            limits
                .zip(&daemon.demand)
                .for_each(|(limit, need)| *limit -= need);
        }
    }

    let together = estate.vms.iter().flat_map(|vm| &vm.affinity).counts();
    let mut groups = BTreeMap::new();
    let vm = |&at: &usize| {
        let (vm, mut rules) = (&estate.vms[at], VmConstraints::default());
        rules.host = vm.host.as_ref().and_then(id);
        // VMs move one at a time, so those that must share a host stay on it.
        rules.pinned =
            vm.mobility != Mobility::Free || vm.affinity.iter().any(|group| together[group] > 1);
        let cluster = vm.cluster.as_ref().filter(|_| vm.host.is_none());
        if vm.allowed_hosts.is_some() || cluster.is_some() {
            let allowed = vm.allowed_hosts.as_deref().unwrap_or(hosts).iter();
            let allowed = allowed
                .filter(|&&host| cluster.is_none_or(|own| *own == estate.hosts[host].cluster));
            rules.allowed = Some(allowed.filter_map(id).sorted().collect());
        }
        for group in &vm.anti_affinity {
            let next = groups.len();
            rules
                .anti_affinity
                .push(*groups.entry(group).or_insert(next));
        }
        rules.needs.clone_from(&vm.demand);
        rules
    };
    Constraints::new(all, vms.iter().map(vm).collect())
}
