//! A lineup as a data centre and its controller.

use std::collections::BTreeMap;
use std::sync::Arc;

use capacity_plan::{Estate, Mobility, Rules, Vm};
use cloud_types::{Bytes, HostId, HostSpec, Mips, VmSpec, Watts};
use cloudlab_core::Error;
use datacenter_sim::{Fleet, HostType, Task};
use failure_model::Outage;
use fr_supply::{Failover, FailoverHost, Tenant};
use itertools::Itertools;
use power_model::{Formula, Shape};

use super::lineup::{Lineup, serves};

/// The data centre only meters power, so each host is one core with a MIPS for each of its own, and a
/// VM is as large as what it uses. This is the least that either may be.
const LEAST_CPU: f64 = 0.001;

/// What every run shares. Hosts are numbered as in `models`.
pub(super) struct Stage {
    pub(super) estate: Estate,
    pub(super) rules: Rules,
    /// For each host, the estate's host that it is, or is a copy of.
    pub(super) models: Vec<usize>,
    pub(super) outages: Vec<Outage>,
}

impl Stage {
    pub(super) fn host(&self, host: usize) -> &capacity_plan::Host {
        &self.estate.hosts[self.models[host]]
    }

    pub(super) fn is_bought(&self, host: usize) -> bool {
        host >= self.estate.hosts.len()
    }

    /// The clusters of a lineup, in the order of its requests.
    pub(super) fn clusters(&self, lineup: &Lineup) -> Vec<&str> {
        let names = lineup
            .hosts
            .iter()
            .map(|&host| self.host(host).cluster.as_str());
        names.unique().collect()
    }

    /// The sum over the outages of the VMs in the host's cluster.
    pub(super) fn work(&self) -> f64 {
        let cluster = |vm: &Vm| {
            vm.host
                .map(|host| &self.host(host).cluster)
                .or(vm.cluster.as_ref())
                .cloned()
        };
        let vms = self
            .estate
            .vms
            .iter()
            .map(|vm| cluster(vm).unwrap_or_default())
            .counts();
        let of_outage = |outage: &Outage| vms.get(&self.host(outage.host.index()).cluster);
        self.outages.iter().filter_map(of_outage).sum::<usize>() as f64
    }

    /// The hosts of a lineup, numbered afresh, with its VMs and its outages.
    pub(super) fn set(&self, lineup: &Lineup) -> Result<(Fleet, Failover, Vec<Outage>), Error> {
        let blame = |cause: &dyn std::fmt::Display| Error::setting("inventory", cause);
        let daemons = self
            .estate
            .vms
            .iter()
            .filter(|vm| vm.mobility == Mobility::Daemon);
        let daemons = daemons.into_group_map_by(|vm| vm.host);
        let clusters = self.clusters(lineup);
        let (mut types, mut hosts) = (Vec::new(), Vec::new());
        for &index in &lineup.hosts {
            let host = self.host(index);
            let own = daemons
                .get(&Some(self.models[index]))
                .map_or(&[][..], Vec::as_slice);
            let base = own.iter().map(|vm| self.cpu_use(vm)).sum();
            let (idle, peak) = (host.power_w(base), host.power_w(base + host.capacity[0]));
            let curve = Formula::new(
                Shape::Linear,
                Watts(idle),
                Watts(peak.max(f64::MIN_POSITIVE)),
            );
            let spec = HostSpec::new(1, Mips((host.capacity[0] - base).max(LEAST_CPU)), Bytes(1));
            types.push((
                HostType::new(spec, Arc::new(curve.map_err(|error| blame(&error))?)),
                1,
            ));

            let left =
                |at| self.rules.limit(host, at) - own.iter().map(|vm| vm.demand[at]).sum::<f64>();
            let cluster = clusters
                .iter()
                .position(|name| *name == host.cluster)
                .unwrap_or_default();
            let mut failover =
                FailoverHost::new(cluster, (0..host.capacity.len()).map(left).collect());
            failover.takes_others = self.is_bought(index) || serves(&self.estate, index);
            hosts.push(failover);
        }
        let fleet = Fleet::new(types).map_err(|error| blame(&error))?;
        let failover =
            Failover::new(hosts, self.tenants(lineup, &fleet)).map_err(|error| blame(&error))?;
        let moved = |outage: &Outage| {
            Some(Outage::new(
                lineup.id(outage.host.index())?,
                outage.down,
                outage.up,
            ))
        };
        Ok((
            fleet,
            failover,
            self.outages.iter().filter_map(moved).collect(),
        ))
    }

    /// As a plan counts it: measured, or else a full share of an overcommitted host.
    fn cpu_use(&self, vm: &Vm) -> f64 {
        vm.cpu_use
            .unwrap_or(vm.demand[0] / self.rules.cpu_overcommit)
    }

    fn tenants(&self, lineup: &Lineup, fleet: &Fleet) -> Vec<Tenant> {
        let (mut groups, mut lists) = (BTreeMap::new(), BTreeMap::new());
        let mut tenants = Vec::new();
        for (home, members) in self.together(lineup) {
            let most = fleet.spec(home).core_speed.0;
            let task = |vm: &&Vm| {
                Task::new(VmSpec::new(
                    1,
                    Mips(self.cpu_use(vm).max(LEAST_CPU).min(most)),
                    Bytes::ZERO,
                ))
            };
            let total = |at| members.iter().map(|vm| vm.demand[at]).sum();
            let demand = (0..self.estate.resources.len()).map(total).collect();
            let mut tenant = Tenant::new(members.iter().map(task).collect(), demand, home);
            for name in members.iter().flat_map(|vm| &vm.anti_affinity) {
                let next = groups.len();
                tenant.groups.push(*groups.entry(name).or_insert(next));
            }
            let limits = members
                .iter()
                .filter_map(|vm| vm.allowed_hosts.as_deref())
                .collect_vec();
            if !limits.is_empty() {
                let list = lists.entry(limits).or_insert_with_key(|limits| {
                    let is_allowed = |&host: &usize| {
                        limits
                            .iter()
                            .all(|hosts| hosts.contains(&self.models[host]))
                    };
                    lineup
                        .hosts
                        .iter()
                        .positions(is_allowed)
                        .map(HostId::from_index)
                        .collect::<Arc<[_]>>()
                });
                tenant.allowed = Some(Arc::clone(list));
            }
            tenants.push(tenant);
        }
        tenants
    }

    /// The VMs that restart, with their homes, in sets that affinity holds on one host.
    fn together(&self, lineup: &Lineup) -> Vec<(HostId, Vec<&Vm>)> {
        let vms = self
            .estate
            .vms
            .iter()
            .zip(&lineup.homes)
            .filter(|(vm, _)| vm.mobility != Mobility::Daemon);
        let (mut alone, mut bound) = (Vec::new(), BTreeMap::<HostId, Vec<Vec<&Vm>>>::new());
        for (vm, home) in vms.filter_map(|(vm, &home)| Some((vm, lineup.id(home?)?))) {
            if vm.affinity.is_empty() {
                alone.push((home, vec![vm]));
                continue;
            }
            let is_kin = |other: &&Vm| {
                other
                    .affinity
                    .iter()
                    .any(|group| vm.affinity.contains(group))
            };
            let sets = bound.entry(home).or_default();
            let joined = sets
                .extract_if(.., |set| set.iter().any(is_kin))
                .flatten()
                .chain([vm])
                .collect();
            sets.push(joined);
        }
        let sets = bound
            .into_iter()
            .flat_map(|(home, sets)| sets.into_iter().map(move |set| (home, set)));
        alone.into_iter().chain(sets).collect()
    }
}
