//! A problem with the names and units that its file gave it.

use super::amount::Scale;
use crate::{Error, Problem, Proof, Violation};

/// A problem as read from a file.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Instance {
    /// The problem. It minimises power if the file gives any, and otherwise counts hosts.
    pub problem: Problem,
    /// The name of each resource.
    pub resources: Vec<String>,
    /// The host that each VM is on now, where the file says.
    pub current: Vec<Option<usize>>,
    /// The columns of a table that were not read.
    pub unread_columns: Vec<String>,
    pub(super) scales: Vec<Scale>,
    /// Empty if the file names none.
    pub(super) host_names: Vec<String>,
    pub(super) vm_names: Vec<String>,
}

impl Instance {
    /// A problem whose hosts and VMs have no names.
    pub fn new<S: Into<String>>(problem: Problem, resources: impl IntoIterator<Item = S>) -> Self {
        Self {
            scales: vec![Scale::PLAIN; problem.resources()],
            current: vec![None; problem.vms().len()],
            problem,
            resources: resources.into_iter().map(Into::into).collect(),
            unread_columns: Vec::new(),
            host_names: Vec::new(),
            vm_names: Vec::new(),
        }
    }

    /// Whether the file names any host or VM.
    pub fn has_names(&self) -> bool {
        self.host_names
            .iter()
            .chain(&self.vm_names)
            .any(|name| !name.is_empty())
    }

    /// A host's name, or else its position.
    pub fn host_name(&self, host: usize) -> String {
        name(&self.host_names, host)
    }

    /// A VM's name, or else its position.
    pub fn vm_name(&self, vm: usize) -> String {
        name(&self.vm_names, vm)
    }

    /// An error from solving this problem, in the file's own names and units.
    pub fn explain(&self, error: &Error) -> String {
        match error {
            Error::Impossible(proof) => {
                format!("no placement exists: {}", self.explain_proof(proof))
            }
            Error::InvalidStart(violation) => {
                format!(
                    "the current placement is not valid: {}",
                    self.explain_violation(violation)
                )
            }
            other => other.to_string(),
        }
    }

    fn explain_proof(&self, proof: &Proof) -> String {
        match *proof {
            Proof::VmFitsNowhere { vm } => format!("VM {} fits on no host", self.vm_name(vm)),
            Proof::NotEnough {
                resource,
                demand,
                free,
            } => {
                let (demand, free) = (
                    self.amount(resource, demand.into()),
                    self.amount(resource, free.into()),
                );
                format!("the VMs need {demand} and the hosts have {free}")
            }
            Proof::GroupTooLarge { vm, members, hosts } => {
                format!(
                    "the group of VM {} needs {members} hosts, and only {hosts} suit it",
                    self.vm_name(vm)
                )
            }
            _ => proof.to_string(),
        }
    }

    fn explain_violation(&self, violation: &Violation) -> String {
        match *violation {
            Violation::Barred { vm, host } => {
                format!(
                    "VM {} may not run on host {}",
                    self.vm_name(vm),
                    self.host_name(host)
                )
            }
            Violation::SharedHost { vm, host } => {
                format!(
                    "VM {} is on host {} with another of its group",
                    self.vm_name(vm),
                    self.host_name(host)
                )
            }
            Violation::Overloaded {
                host,
                resource,
                load,
                capacity,
            } => {
                let (load, capacity) = (
                    self.amount(resource, load),
                    self.amount(resource, capacity.into()),
                );
                format!(
                    "host {} holds {load} and has {capacity}",
                    self.host_name(host)
                )
            }
            _ => violation.to_string(),
        }
    }

    fn amount(&self, resource: usize, scaled: u128) -> String {
        let scale = self
            .scales
            .get(resource)
            .map_or(scaled.to_string(), |scale| scale.show(scaled));
        format!("{scale} of {}", name(&self.resources, resource))
    }
}

fn name(names: &[String], index: usize) -> String {
    names
        .get(index)
        .filter(|name| !name.is_empty())
        .cloned()
        .unwrap_or_else(|| index.to_string())
}
