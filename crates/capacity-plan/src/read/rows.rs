//! Hosts and VMs as every reader gives them, before they are matched to each other.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::path::Path;
use std::sync::Arc;

use cloud_types::{Mips, Watts};
use vm_placement_ga::read::Quantity;

use super::error::ReadError;
use crate::{HostState, Mobility};

pub(super) const MIB: f64 = (1 << 20) as f64;
pub(super) const TEMPLATES: &str = "templates";
pub(super) const VMS_OFF: &str = "VMs that are off";
pub(super) const HOSTS_OFF: &str = "hosts that are off";

/// The system that an inventory came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
#[non_exhaustive]
pub enum Source {
    /// Plain lists of hosts and VMs.
    #[default]
    Lists,
    /// RVTools, for VMware.
    RvTools,
    /// Proxmox VE.
    Proxmox,
    /// Kubernetes.
    Kubernetes,
}

impl Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Lists => "lists of hosts and VMs",
            Self::RvTools => "an RVTools export",
            Self::Proxmox => "Proxmox's cluster resources",
            Self::Kubernetes => "Kubernetes nodes and pods",
        })
    }
}

/// What hosts and VMs both have.
#[derive(Debug, Clone, Default)]
pub(super) struct Entry {
    pub path: Option<Arc<Path>>,
    pub line: Option<u64>,
    pub key: Option<String>,
    /// Empty if it has none.
    pub name: String,
    pub cluster: Option<String>,
    pub datacenter: Option<String>,
    pub amounts: BTreeMap<String, Quantity>,
    pub core_speed: Option<Mips>,
    /// The share of its processor that was in use at the moment of the export.
    pub load: Option<f64>,
    /// What it is, if it does not run.
    pub left_out: Option<&'static str>,
}

#[derive(Debug, Clone, Default)]
pub(super) struct HostRow {
    pub entry: Entry,
    pub state: HostState,
    pub stays_on: bool,
    /// Whether the export says that it is in no cluster.
    pub is_standalone: bool,
    pub sockets: Option<u32>,
    pub model: Option<String>,
    pub power: Option<(Watts, Watts)>,
    pub has_extra_cost: bool,
    /// The running VMs that it says it has.
    pub claimed_vms: Option<usize>,
}

#[derive(Debug, Clone, Default)]
pub(super) struct VmRow {
    pub entry: Entry,
    pub aliases: Vec<String>,
    pub host: Option<String>,
    pub anti_affinity: Vec<String>,
    pub affinity: Vec<String>,
    /// Positions among the hosts.
    pub allowed_hosts: Option<Arc<[usize]>>,
    pub mobility: Mobility,
}

/// What one or more files list.
#[derive(Debug, Clone, Default)]
pub(super) struct Rows {
    pub source: Source,
    pub hosts: Vec<HostRow>,
    pub vms: Vec<VmRow>,
    /// The failures that each cluster's own HA is set to tolerate.
    pub failover: BTreeMap<String, usize>,
    pub unread_host_columns: Vec<String>,
    pub notes: Vec<String>,
}

impl Rows {
    pub(super) fn extend(&mut self, other: Self) {
        self.source = self.source.max(other.source);
        self.hosts.extend(other.hosts);
        self.vms.extend(other.vms);
        self.failover.extend(other.failover);
        self.unread_host_columns.extend(other.unread_host_columns);
        self.notes.extend(other.notes);
    }
}

impl Entry {
    pub(super) fn runs(&self) -> bool {
        self.left_out.is_none()
    }

    pub(super) fn amount(&self, resource: &str) -> f64 {
        (self.amounts.get(resource)).map_or(0.0, |amount| amount.value)
    }

    pub(super) fn set_amount(&mut self, resource: &str, value: f64, unit: &str) {
        let unit = unit.to_owned();
        self.amounts
            .insert(resource.to_owned(), Quantity { value, unit });
    }

    /// An error in its file, with no line.
    pub(super) fn file_error(&self, cause: impl Display) -> ReadError {
        ReadError {
            path: self.path.clone(),
            ..ReadError::new(cause)
        }
    }

    pub(super) fn error(&self, cause: impl Display) -> ReadError {
        ReadError {
            line: self.line,
            key: self.key.clone(),
            ..self.file_error(cause)
        }
    }
}

/// Its name and line, for a message.
impl Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.name.as_str(), self.line) {
            ("", Some(line)) => write!(f, "line {line}"),
            ("", None) => f.write_str(self.key.as_deref().unwrap_or("one with no name")),
            (name, Some(line)) => write!(f, "`{name:.80}` (line {line})"),
            (name, None) => write!(f, "`{name:.80}`"),
        }
    }
}
