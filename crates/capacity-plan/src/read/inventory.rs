//! What one or more files list.

use std::borrow::Cow;

use itertools::Itertools;
use vm_placement_ga::read::{Listing, folded};

use super::error::ReadError;
use super::host_names::HostNames;
use super::rows::{Rows, Source, VmRow};
use super::{kubernetes, tables};
use crate::{HostState, Mobility};

/// Hosts and VMs as their files list them, with those that do not run. It need not agree with itself.
#[derive(Debug, Clone, Default)]
pub struct Inventory {
    pub(super) rows: Rows,
    /// Pods become rows only once all the nodes and pods are known.
    pub(super) objects: kubernetes::Objects,
}

impl Inventory {
    /// The hosts and VMs that `vm-placement-ga` has read, as from TOML or JSON.
    ///
    /// # Errors
    ///
    /// If two groups differ only in letter case.
    pub fn of_listing(listing: &Listing) -> Result<Self, ReadError> {
        tables::of_listing(listing).map(Self::of_rows)
    }

    pub(super) fn of_rows(rows: Rows) -> Self {
        let objects = kubernetes::Objects::default();
        Self { rows, objects }
    }

    /// Adds another's hosts and VMs after its own.
    #[must_use]
    pub fn with(mut self, other: Self) -> Self {
        self.rows.extend(other.rows);
        self.objects.extend(other.objects);
        self
    }

    /// The system that it came from.
    pub fn source(&self) -> Source {
        self.rows.source
    }

    /// Whether it lists any host.
    pub fn has_hosts(&self) -> bool {
        !self.rows.hosts.is_empty() || self.objects.has_nodes()
    }

    /// Whether it lists any VM, running or not.
    pub fn has_vms(&self) -> bool {
        !self.rows.vms.is_empty() || self.objects.has_pods()
    }

    /// Whether it is a plain packing problem: lists of one cluster, with no rule but a group for each
    /// VM, in which every VM has a size and every host that is named is there.
    pub fn is_plain(&self) -> bool {
        let Rows { hosts, vms, .. } = &self.rows;
        let vms = vms.iter().filter(|vm| vm.entry.runs());
        let entries = (hosts.iter().map(|host| &host.entry)).chain(vms.clone().map(|vm| &vm.entry));
        let clusters = entries.filter(|entry| entry.runs());
        let mut clusters = clusters.filter_map(|entry| entry.cluster.as_deref().map(folded));
        // Hosts of one name are a packing's own concern.
        let is_known = |name: &String, names: &HostNames| {
            let host = names.find(name, &[]);
            host.is_some_and(|host| folded(&hosts[host].entry.name) == folded(name))
        };
        let names = HostNames::new(hosts).ok();
        let has_memory = vms.clone().any(|vm| vm.entry.amounts.contains_key("ram"));
        let is_plain = |vm: &VmRow| {
            vm.anti_affinity.len() <= 1
                && vm.affinity.is_empty()
                && vm.mobility == Mobility::Free
                && vm.entry.amounts.contains_key("cpu")
                && vm.entry.amounts.contains_key("ram") == has_memory
                && (vm.host.as_ref().zip(names.as_ref())).is_none_or(|(n, all)| is_known(n, all))
        };
        self.source() == Source::Lists
            && clusters.all_equal()
            && hosts.iter().all(|host| host.state == HostState::On)
            && vms.clone().all(is_plain)
    }

    /// Its rows, with those of its nodes and pods.
    pub(super) fn all_rows(&self) -> Result<Cow<'_, Rows>, ReadError> {
        if self.source() != Source::Kubernetes {
            return Ok(Cow::Borrowed(&self.rows));
        }
        let hosts = self.rows.hosts.iter().map(|host| &host.entry);
        if let Some(other) = (hosts.chain(self.rows.vms.iter().map(|vm| &vm.entry))).next() {
            return Err(other.file_error(
                "this cannot be joined to Kubernetes' JSON; export both lists with \
                 `kubectl get nodes,pods --all-namespaces -o json`",
            ));
        }
        let mut rows = self.rows.clone();
        rows.extend(self.objects.to_rows()?);
        Ok(Cow::Owned(rows))
    }
}
