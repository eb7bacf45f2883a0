//! An inventory's totals, to compare with what its own system shows.

use std::collections::BTreeMap;

use super::clusters;
use super::error::ReadError;
use super::host_names::HostNames;
use super::inventory::Inventory;
use super::rows::{Entry, HostRow, MIB, TEMPLATES, VmRow};
use crate::Mobility;

/// The totals of a cluster or of a host, as listed. Memory is in MiB if it has a unit.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Totals {
    /// The cluster or host. It is empty for those that name none.
    pub name: String,
    /// The hosts that are not off.
    pub hosts: usize,
    /// Their sockets, where they are given.
    pub sockets: u64,
    /// Their cores, or logical processors.
    pub cores: f64,
    /// Their memory.
    pub memory: f64,
    /// The VMs, running or not, and the templates.
    pub listed_vms: usize,
    /// The templates.
    pub templates: usize,
    /// The VMs that run, or wait to.
    pub running_vms: usize,
    /// Those of them that belong to their hosts: DaemonSets' pods and static pods.
    pub daemons: usize,
    /// The processors of the running VMs.
    pub vcpus: f64,
    /// Their memory.
    pub vm_memory: f64,
}

impl Inventory {
    /// The totals of each cluster, in order of name. A VM counts in the one that it names, or else in
    /// its host's.
    ///
    /// # Errors
    ///
    /// If two hosts have one name, or Kubernetes' objects cannot be read.
    pub fn totals_by_cluster(&self) -> Result<Vec<Totals>, ReadError> {
        self.totals(
            |host| host.cluster.clone(),
            |vm, host| (vm.entry.cluster.clone()).or(host.and_then(|host| host.cluster.clone())),
        )
    }

    /// The totals of each host that is listed, or that a VM names, in order of name.
    ///
    /// # Errors
    ///
    /// As for [`totals_by_cluster`](Self::totals_by_cluster).
    pub fn totals_by_host(&self) -> Result<Vec<Totals>, ReadError> {
        self.totals(
            |host| Some(host.name.clone()),
            |vm, host| host.map(|host| host.name.clone()).or(vm.host.clone()),
        )
    }

    fn totals(
        &self,
        of_host: impl Fn(&Entry) -> Option<String>,
        of_vm: impl Fn(&VmRow, Option<&Entry>) -> Option<String>,
    ) -> Result<Vec<Totals>, ReadError> {
        let mut rows = self.all_rows()?.into_owned();
        clusters::respell(&mut rows);
        let names = HostNames::new(&rows.hosts)?;
        let mut all: BTreeMap<String, Totals> = BTreeMap::new();
        for host in rows.hosts.iter().filter(|host| host.entry.runs()) {
            let name = of_host(&host.entry).unwrap_or_default();
            all.entry(name).or_default().add_host(host);
        }
        for vm in &rows.vms {
            let host = vm.host.as_ref().and_then(|name| names.find(name, &[]));
            let name = of_vm(vm, host.map(|host| &rows.hosts[host].entry));
            all.entry(name.unwrap_or_default()).or_default().add_vm(vm);
        }
        let named = |(name, totals)| Totals { name, ..totals };
        Ok(all.into_iter().map(named).collect())
    }
}

impl Totals {
    fn add_host(&mut self, host: &HostRow) {
        self.hosts += 1;
        self.sockets += u64::from(host.sockets.unwrap_or(0));
        self.cores += host.entry.amount("cpu");
        self.memory += memory(&host.entry);
    }

    fn add_vm(&mut self, vm: &VmRow) {
        self.listed_vms += 1;
        self.templates += usize::from(vm.entry.left_out == Some(TEMPLATES));
        if vm.entry.runs() {
            self.running_vms += 1;
            self.daemons += usize::from(vm.mobility == Mobility::Daemon);
            self.vcpus += vm.entry.amount("cpu");
            self.vm_memory += memory(&vm.entry);
        }
    }
}

fn memory(entry: &Entry) -> f64 {
    match entry.amounts.get("ram") {
        Some(size) if size.unit == "B" => size.value / MIB,
        _ => entry.amount("ram"),
    }
}
