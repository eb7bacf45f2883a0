//! VMs that a relaxation need not tell apart.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::Model;

/// VMs of one size that suit the same hosts. Anti-affinity among them is left to the search.
#[derive(Debug)]
pub(crate) struct Classes {
    /// The VMs of each class.
    pub(super) members: Vec<Vec<usize>>,
    pub(super) class_of: Vec<usize>,
}

impl Classes {
    pub(crate) fn new(model: &Model) -> Self {
        let hosts = model.problem.hosts.iter();
        let resident: BTreeSet<u64> = hosts
            .flat_map(|host| &host.resident_groups)
            .copied()
            .collect();
        let mut known = BTreeMap::new();
        let mut members: Vec<Vec<usize>> = Vec::new();
        let mut class_of = Vec::with_capacity(model.vms());
        for (index, vm) in model.problem.vms.iter().enumerate() {
            let group = vm.group.filter(|group| resident.contains(group));
            let key = (&vm.demand, vm.core_speed, &vm.barred, group);
            let class = *known.entry(key).or_insert(members.len());
            if class == members.len() {
                members.push(Vec::new());
            }
            members[class].push(index);
            class_of.push(class);
        }
        Self { members, class_of }
    }

    pub(crate) fn len(&self) -> usize {
        self.members.len()
    }

    /// A VM that stands for its class.
    pub(super) fn example(&self, class: usize) -> usize {
        self.members[class][0]
    }
}
