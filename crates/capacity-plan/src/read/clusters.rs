//! The cluster of each host.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use vm_placement_ga::read::folded;

use super::error::{ReadError, some_of};
use super::rows::{Entry, HostRow, Rows};

const MERGE: &str = "let VMs move between clusters with `--merge-clusters` or `--column cluster=`";

/// Gives each cluster one spelling, and tells apart those of one name in two data centres.
pub(super) fn respell(rows: &mut Rows) {
    let mut spelling = BTreeMap::new();
    let mut datacenters: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for entry in rows.hosts.iter().map(|host| &host.entry) {
        if let Some((cluster, datacenter)) = entry.cluster.as_ref().zip(entry.datacenter.clone()) {
            let known = datacenters.entry(folded(cluster)).or_default();
            known.insert(datacenter);
        }
    }
    let hosts = rows.hosts.iter_mut().map(|host| &mut host.entry);
    for entry in hosts.chain(rows.vms.iter_mut().map(|vm| &mut vm.entry)) {
        let Some(mut name) = entry.cluster.take() else {
            continue;
        };
        let is_shared = (datacenters.get(&folded(&name))).is_some_and(|all| all.len() > 1);
        if let Some(datacenter) = entry.datacenter.as_ref().filter(|_| is_shared) {
            name = format!("{datacenter}/{name}");
        }
        entry.cluster = Some(spelling.entry(folded(&name)).or_insert(name).clone());
    }
}

/// Each host's own cluster, or else that of its VMs, or else the only one. Failing those it stands
/// alone. `host_of` is the host of each VM.
pub(super) fn of_hosts(
    rows: &Rows,
    host_of: &[Option<usize>],
    notes: &mut Vec<String>,
) -> Result<Vec<String>, ReadError> {
    let hosts = rows.hosts.iter().map(|host| &host.entry);
    let mut clusters: Vec<Option<&String>> = hosts.clone().map(|h| h.cluster.as_ref()).collect();
    let running = (rows.vms.iter().map(|vm| &vm.entry).zip(host_of)).filter(|(vm, _)| vm.runs());
    let mut strays = Vec::new();
    for (vm, host) in running.clone() {
        let Some((own, host)) = vm.cluster.as_ref().zip(*host) else {
            continue;
        };
        match *clusters[host].get_or_insert(own) {
            same if same == own => {}
            _ if rows.hosts[host].entry.cluster.is_some() => strays.push(vm),
            other => {
                return Err(vm.error(format!(
                    "this VM is in cluster `{own:.60}`, and another on its host is in \
                     `{other:.60}`; give the hosts a `cluster`, or {MERGE}"
                )));
            }
        }
    }
    if !strays.is_empty() {
        notes.push(format!(
            "These VMs name another cluster than their hosts', which is the one taken: {}.",
            some_of(strays)
        ));
    }
    let new_vms = running.filter(|(_, host)| host.is_none()).map(|(vm, _)| vm);
    let named = match clusters.iter().any(Option::is_some) {
        true => clusters.iter().flatten().copied().unique().collect_vec(),
        false => only_cluster(new_vms)?.into_iter().collect(),
    };
    let mut alone = Vec::new();
    let name = |(position, (host, cluster)): (usize, (&HostRow, Option<&String>))| match (
        cluster,
        &named[..],
    ) {
        (Some(cluster), _) => cluster.clone(),
        (None, []) if !host.is_standalone => String::new(),
        (None, [only]) if !host.is_standalone => (*only).clone(),
        (None, _) => {
            alone.extend(host.entry.runs().then(|| host.entry.to_string()));
            match host.entry.name.as_str() {
                "" => format!("host {position} alone"),
                name => format!("{name} alone"),
            }
        }
    };
    let clusters = rows.hosts.iter().zip(clusters).enumerate().map(name);
    let clusters = clusters.collect();
    if !alone.is_empty() {
        notes.push(format!(
            "These hosts are in no cluster, so no VM moves to or from them unless \
             `--merge-clusters` is given: {}.",
            some_of(alone)
        ));
    }
    Ok(clusters)
}

/// The one cluster that `vms` name, where no host has any.
fn only_cluster<'a>(vms: impl Iterator<Item = &'a Entry>) -> Result<Option<&'a String>, ReadError> {
    let mut first = None;
    for vm in vms {
        if let Some(own) = &vm.cluster
            && *first.get_or_insert(own) != own
        {
            return Err(vm.error(format!(
                "`{own:.60}` is a second cluster, but no host says which it is in; give the hosts \
                 a `cluster`, or {MERGE}"
            )));
        }
    }
    Ok(first)
}
