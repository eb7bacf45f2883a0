//! A problem with the names and units that its file gave it.

use std::collections::BTreeMap;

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
    /// How many of a table's hosts and VMs were left out, by what they are, such as `templates`.
    pub left_out: BTreeMap<&'static str, usize>,
    /// The resources that the VMs ask for and no host gives, which are taken to be unlimited.
    pub unlimited: Vec<String>,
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
            left_out: BTreeMap::new(),
            unlimited: Vec::new(),
            host_names: Vec::new(),
            vm_names: Vec::new(),
        }
    }

    /// Whether it came from an [`Inventory`](super::Inventory), and not from a benchmark.
    pub fn is_inventory(&self) -> bool {
        !self.vm_names.is_empty()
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
            Proof::VmFitsNowhere { vm } => format!(
                "VM {} fits on no host{}",
                self.vm_name(vm),
                self.obstacle(vm)
            ),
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

    /// Why a VM fits nowhere: what it needs more of than any host has, or else what no one host
    /// has together.
    fn obstacle(&self, vm: usize) -> String {
        let Some(vm) = self.problem.vms().get(vm) else {
            return String::new();
        };
        let hosts = self.problem.hosts();
        let (mut beyond_all, mut beyond_some) = (Vec::new(), Vec::new());
        for (resource, &need) in vm.demand().iter().enumerate() {
            let free = hosts
                .iter()
                .map(|host| host.capacity[resource] - host.resident_load(resource));
            let most = free.clone().max().unwrap_or(0);
            let [need_text, most_text] =
                [need, most].map(|amount| self.amount(resource, amount.into()));
            if need > most {
                beyond_all.push(format!(
                    "{need_text}, and no host has more than {most_text}"
                ));
            } else if free.min() < Some(need) {
                beyond_some.push(need_text);
            }
        }
        let too_slow = hosts
            .iter()
            .filter(|host| host.core_speed < vm.core_speed)
            .count();
        if too_slow == hosts.len() {
            beyond_all.push("a `core_speed` that no host has".to_owned());
        } else if too_slow > 0 {
            beyond_some.push("its `core_speed`".to_owned());
        }
        match (&beyond_all[..], &beyond_some[..]) {
            ([], [] | [_]) => ": it may not run on those that have room".to_owned(),
            ([], needs) => format!(": none has {} together", needs.join(" and ")),
            (needs, _) => format!(": it needs {}", needs.join("; and ")),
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
