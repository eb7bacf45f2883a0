//! A problem in an order that follows from its contents alone.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::{Host, Problem};

/// A problem with its hosts, VMs and groups sorted. Those that are alike keep the caller's order.
#[derive(Debug)]
pub(crate) struct Sorted {
    pub problem: Problem,
    /// The caller's position of each host, and of each VM.
    hosts: Vec<usize>,
    vms: Vec<usize>,
}

impl Sorted {
    /// `current`, the host of each VM, tells apart those that are otherwise alike.
    pub(crate) fn new(problem: &Problem, current: Option<&[usize]>) -> Self {
        let size = |vm: usize| (Reverse(&problem.vms[vm].demand), problem.vms[vm].core_speed);
        let mut members: BTreeMap<u64, Vec<usize>> = BTreeMap::new();
        for (position, vm) in problem.vms.iter().enumerate() {
            vm.group
                .inspect(|&group| members.entry(group).or_default().push(position));
        }
        let group_size = |vm: usize| {
            problem.vms[vm]
                .group
                .map_or(0, |group| members[&group].len())
        };

        let mut held = vec![Vec::new(); problem.hosts.len()];
        for (vm, &host) in current.into_iter().flatten().enumerate() {
            held[host].push((size(vm), group_size(vm)));
        }
        held.iter_mut().for_each(|vms| vms.sort_unstable());
        let hosts = order_by(held.len(), |host| (rank(&problem.hosts[host]), &held[host]));
        let new_host = inverse(&hosts);
        let host_of = |vm: usize| current.map(|current| new_host[current[vm]]);

        let mut groups: Vec<_> = members.iter().collect();
        groups.sort_by_cached_key(|(_, vms)| {
            let mut sizes: Vec<_> = vms.iter().map(|&vm| (size(vm), host_of(vm))).collect();
            sizes.sort_unstable();
            sizes
        });
        let new_group: BTreeMap<u64, u64> = groups.iter().map(|(id, _)| **id).zip(0..).collect();
        let group_of = |vm: usize| problem.vms[vm].group.map(|group| new_group[&group]);
        let vms = order_by(problem.vms.len(), |vm| {
            (size(vm), group_of(vm), host_of(vm))
        });

        let host = |&host: &usize| {
            let host = &problem.hosts[host];
            let groups = host
                .resident_groups
                .iter()
                .filter_map(|group| new_group.get(group));
            host.clone().with_resident_groups(groups.copied())
        };
        let vm = |&position: &usize| {
            let mut vm = problem.vms[position].clone();
            vm.group = group_of(position);
            vm.with_barred_hosts(
                problem.vms[position]
                    .barred
                    .iter()
                    .map(|&host| new_host[host]),
            )
        };
        Self {
            problem: Problem {
                hosts: hosts.iter().map(host).collect(),
                vms: vms.iter().map(vm).collect(),
                ..*problem
            },
            hosts,
            vms,
        }
    }

    /// A placement of the caller's problem as one of this.
    pub(crate) fn sort(&self, host_of: &[usize]) -> Vec<usize> {
        let new_host = inverse(&self.hosts);
        self.vms.iter().map(|&vm| new_host[host_of[vm]]).collect()
    }

    /// A placement of this problem as one of the caller's.
    pub(crate) fn restore(&self, host_of: &[usize]) -> Vec<usize> {
        (inverse(&self.vms).into_iter())
            .map(|vm| self.hosts[host_of[vm]])
            .collect()
    }
}

/// The largest first, then the cheapest. The bits of costs are in the order of their values.
fn rank(host: &Host) -> impl Ord {
    let costs = [host.max_w, host.idle_w, host.extra_cost].map(f64::to_bits);
    (
        Reverse(&host.capacity),
        costs,
        host.core_speed,
        &host.residents,
    )
}

fn order_by<K: Ord>(count: usize, key: impl Fn(usize) -> K) -> Vec<usize> {
    let mut order: Vec<usize> = (0..count).collect();
    order.sort_by_cached_key(|&position| key(position));
    order
}

fn inverse(order: &[usize]) -> Vec<usize> {
    order_by(order.len(), |position| order[position])
}
