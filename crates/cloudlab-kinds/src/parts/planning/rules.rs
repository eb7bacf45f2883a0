//! The site's rules, from the keys and from the export.

use capacity_plan::read::Source;
use capacity_plan::{Estate, HostState, Mobility, Rules};
use cloudlab_core::{Error, unknown};
use itertools::Itertools;
use vm_placement_ga::read::folded;

use super::keys::PlanKeys;
use crate::parts::checks::out_of_range;
use crate::parts::inventory::Inventory;
use crate::parts::wording::{counted, some_of};

const MAX_OVERCOMMIT: f64 = 1e6;

/// The rules for every placement. Those on single hosts and VMs are written into the estate.
pub(crate) fn of(keys: &PlanKeys, inventory: &mut Inventory) -> Result<Rules, Error> {
    mark(keys, inventory)?;
    let ratio = |key: &str, given: Option<f64>| match given {
        Some(ratio) if !(ratio > 0.0 && ratio <= MAX_OVERCOMMIT) => {
            Err(out_of_range(key, ratio, "above 0, and at most a million"))
        }
        given => Ok(given),
    };
    let mut rules = Rules::default();
    rules.cpu_overcommit = (ratio("cpu_overcommit", keys.cpu_overcommit)?)
        .unwrap_or_else(|| cpu_overcommit_of_export(inventory, keys.usage.is_some()));
    rules.memory_overcommit = ratio("memory_overcommit", keys.memory_overcommit)?.unwrap_or(1.0);
    rules.headroom = keys.headroom.unwrap_or(0.0);
    if !(0.0..1.0).contains(&rules.headroom) {
        let range = "from 0 to under 1, such as 0.1";
        return Err(out_of_range("headroom", rules.headroom, range));
    }
    rules.drain = inventory.host_names.select("drain", &keys.drain)?;
    spares(keys, inventory, &mut rules)?;
    Ok(rules)
}

fn mark(keys: &PlanKeys, inventory: &mut Inventory) -> Result<(), Error> {
    let Estate { hosts, vms, .. } = &mut inventory.estate;
    for host in (inventory.host_names).select("maintenance", &keys.maintenance)? {
        hosts[host].state = HostState::Maintenance;
    }
    for vm in inventory.vm_names.select("pin", &keys.pin)? {
        match (vms[vm].host, vms[vm].mobility) {
            (None, _) => {
                let cause = format!("{} has no host to be pinned to", vms[vm].name);
                return Err(Error::setting("pin", cause));
            }
            (_, Mobility::Free) => vms[vm].mobility = Mobility::Pinned,
            _ => {}
        }
    }
    for (key, groups) in [("apart", &keys.apart), ("together", &keys.together)] {
        for group in groups {
            let names = group.split(',').map(|name| name.trim().to_owned());
            let members = inventory.vm_names.select(key, &names.collect_vec())?;
            if members.len() < 2 {
                let cause = format!("`{group:.80}` is one VM; name several, with commas between");
                return Err(Error::setting(key, cause));
            }
            for vm in members {
                match key {
                    "apart" => vms[vm].anti_affinity.push(group.clone()),
                    _ => vms[vm].affinity.push(group.clone()),
                }
            }
        }
    }
    Ok(())
}

/// A hypervisor has no limit on vCPUs, and its export states none. Where it runs more than it has
/// cores, this is the whole number that covers today's hosts, and each cluster without its largest.
fn cpu_overcommit_of_export(inventory: &mut Inventory, is_measured: bool) -> f64 {
    if !matches!(inventory.source, Source::RvTools | Source::Proxmox) {
        return 1.0;
    }
    let estate = &inventory.estate;
    let cluster_of = |host: usize| estate.hosts[host].cluster.as_str();
    let vcpus = (estate.vms.iter())
        .filter_map(|vm| {
            Some((
                vm.host.map(cluster_of).or(vm.cluster.as_deref())?,
                vm.demand[0],
            ))
        })
        .into_grouping_map()
        .sum();
    let on = estate.hosts.iter().filter(|host| host.is_on());
    let cores = (on.map(|host| (host.cluster.as_str(), host.capacity[0]))).into_group_map();
    let densest_cluster = |failed: usize| {
        let ratio = |(cluster, cores): (&&str, &Vec<f64>)| {
            let left = cores.iter().sorted_by(|a, b| b.total_cmp(a)).skip(failed);
            Some(vcpus.get(cluster)? / left.sum::<f64>()).filter(|ratio| ratio.is_finite())
        };
        cores.iter().filter_map(ratio).fold(0.0, f64::max)
    };
    let today = inventory.cpu_ratio_today().max(densest_cluster(0));
    let after_failure = densest_cluster(1);
    if today <= 1.0 {
        return 1.0;
    }
    let ratio = today.max(after_failure).ceil();
    if !is_measured {
        inventory.notes.push(format!(
            "The export states no CPU overcommit, so {ratio} vCPUs a core are assumed: hosts run up \
             to {today:.2} today, and a cluster would average up to {after_failure:.2} after a \
             failure. Give your own limit with `--cpu-overcommit`."
        ));
    }
    ratio
}

fn spares(keys: &PlanKeys, inventory: &mut Inventory, rules: &mut Rules) -> Result<(), Error> {
    rules.spare = keys.spare.unwrap_or(0);
    if keys.spare_from_ha {
        if inventory.failover.is_empty() {
            let cause = "no cluster has HA on in a vCluster tab of the export; give `--spare`";
            return Err(Error::setting("spare_from_ha", cause));
        }
        (rules.spare_by_cluster).extend(inventory.failover.iter().cloned());
    }
    let clusters = inventory.estate.clusters();
    for entry in &keys.cluster_spares {
        let blame = |cause: String| Error::setting("cluster_spares", cause);
        let (name, count) = (entry.rsplit_once('='))
            .and_then(|(name, count)| Some((name, count.trim().parse().ok()?)))
            .ok_or_else(|| blame(format!("`{entry:.80}` is not of the form `CLUSTER=N`")))?;
        let cluster = clusters.iter().find(|known| folded(known) == folded(name));
        let named = clusters.iter().copied().filter(|name| !name.is_empty());
        let cluster = cluster.ok_or_else(|| blame(unknown("cluster", name, named)))?;
        rules.spare_by_cluster.insert((*cluster).to_owned(), count);
    }
    let short = (inventory.failover.iter()).filter(|(name, level)| rules.spare_of(name) < *level);
    let short =
        some_of(short.map(|(name, level)| format!("{} in {name}", counted(*level, "failure"))));
    if !short.is_empty() {
        inventory.notes.push(format!(
            "vSphere HA is set to tolerate {short}, which this plan does not keep. Add `--spare` or \
             `--spare-from-ha` before you act on it."
        ));
    }
    Ok(())
}
