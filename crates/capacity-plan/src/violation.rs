//! The rules that a placement breaks. This reads the estate itself, and shares nothing with the search.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::error::brief;
use crate::{Estate, HostState, Rules};

/// A broken rule.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Violation {
    /// A host's VMs ask for more of a resource than it may give.
    #[non_exhaustive]
    Overfull {
        /// The host.
        host: usize,
        /// The resource.
        resource: usize,
        /// What its VMs ask for.
        demand: f64,
        /// What it may give.
        limit: f64,
    },
    /// Members of an anti-affinity group share a host.
    #[non_exhaustive]
    AntiAffinity {
        /// The group.
        group: String,
        /// The host.
        host: usize,
        /// The members on it.
        vms: Vec<usize>,
    },
    /// The members of an affinity group are on several hosts.
    #[non_exhaustive]
    Affinity {
        /// The group.
        group: String,
        /// Its members.
        vms: Vec<usize>,
    },
    /// A VM is on a host in maintenance, or on one that it is not allowed.
    #[non_exhaustive]
    WrongHost {
        /// The VM.
        vm: usize,
        /// The host.
        host: usize,
    },
}

impl Violation {
    /// Says what is wrong, by name.
    pub fn describe(&self, estate: &Estate) -> String {
        let names = |vms: &[usize]| vms.iter().map(|&vm| &estate.vms[vm].name).join(", ");
        match self {
            &Self::Overfull {
                host,
                resource,
                demand,
                limit,
            } => format!(
                "{} holds {} of {}, and may hold {}",
                estate.hosts[host].name,
                brief(demand),
                estate.resources[resource],
                brief(limit)
            ),
            Self::AntiAffinity { group, host, vms } => format!(
                "{} share {}, though group {group} keeps them apart",
                names(vms),
                estate.hosts[*host].name
            ),
            Self::Affinity { group, vms } => format!(
                "{} are on different hosts, though group {group} keeps them together",
                names(vms)
            ),
            &Self::WrongHost { vm, host } => {
                let host = &estate.hosts[host];
                let cause = match host.state {
                    HostState::Maintenance => "which is in maintenance",
                    _ => "where it may not run",
                };
                format!("{} is on {}, {cause}", estate.vms[vm].name, host.name)
            }
        }
    }
}

/// The rules that are broken with each VM on its host in `placement`. Spares and drains are not
/// looked at.
///
/// # Panics
///
/// If the estate is not [valid](Estate::validate), or `placement` names a host that it lacks.
pub fn violations(estate: &Estate, rules: &Rules, placement: &[Option<usize>]) -> Vec<Violation> {
    let mut residents = vec![Vec::new(); estate.hosts.len()];
    let mut together: BTreeMap<(&str, &str), Vec<usize>> = BTreeMap::new();
    for (index, (vm, host)) in estate.vms.iter().zip(placement).enumerate() {
        let Some(host) = *host else { continue };
        residents[host].push(index);
        for group in vm.affinity.iter().filter(|_| !vm.is_daemon()).unique() {
            let key = (estate.cluster_of(vm), group.as_str());
            together.entry(key).or_default().push(index);
        }
    }
    let mut found: Vec<Violation> = (residents.iter().enumerate())
        .flat_map(|(host, vms)| on_host(estate, rules, host, vms))
        .collect();
    for ((_, group), vms) in together {
        if !vms.iter().map(|&vm| placement[vm]).all_equal() {
            let group = group.to_owned();
            found.push(Violation::Affinity { group, vms });
        }
    }
    found
}

/// The rules that are broken on one host if it holds `vms`.
pub(crate) fn on_host(
    estate: &Estate,
    rules: &Rules,
    host: usize,
    vms: &[usize],
) -> Vec<Violation> {
    let mut found = Vec::new();
    for resource in 0..estate.resources.len() {
        let demand: f64 = vms.iter().map(|&vm| estate.vms[vm].demand[resource]).sum();
        let limit = rules.limit(&estate.hosts[host], resource);
        // Each size is good to six decimal places, or to nine digits of the limit.
        if demand > limit + (vms.len() + 1) as f64 * (limit * 1e-9).max(1e-6) {
            found.push(Violation::Overfull {
                host,
                resource,
                demand,
                limit,
            });
        }
    }
    let mut groups: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for &vm in vms.iter().filter(|&&vm| !estate.vms[vm].is_daemon()) {
        let allowed = estate.vms[vm].allowed_hosts.as_ref();
        let is_barred = allowed.is_some_and(|hosts| !hosts.contains(&host));
        if is_barred || estate.hosts[host].state == HostState::Maintenance {
            found.push(Violation::WrongHost { vm, host });
        }
        for group in estate.vms[vm].anti_affinity.iter().unique() {
            groups.entry(group).or_default().push(vm);
        }
    }
    for (group, vms) in groups.into_iter().filter(|(_, vms)| vms.len() > 1) {
        let group = group.to_owned();
        found.push(Violation::AntiAffinity { group, host, vms });
    }
    found
}
