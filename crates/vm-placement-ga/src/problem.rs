//! What is to be placed, where, and what it costs.

use std::sync::Arc;

use crate::{Error, limits};

/// Hosts, the VMs to put on them, and what to minimise.
///
/// Sizes are whole numbers in any unit, one per resource. A host may be filled exactly.
/// Power follows the use of the first resource, so put the processor first.
#[derive(Debug, Clone, PartialEq)]
pub struct Problem {
    pub(crate) hosts: Vec<Host>,
    pub(crate) vms: Vec<Vm>,
    pub(crate) objective: Objective,
    pub(crate) resources: usize,
}

impl Problem {
    /// The most hosts, and the most VMs, in a problem: 100,000.
    pub const MAX_COUNT: usize = limits::MAX_COUNT;
    /// The most resources in a problem: 64.
    pub const MAX_RESOURCES: usize = limits::MAX_RESOURCES;
    /// The most that the VMs together may ask of one resource.
    pub const MAX_TOTAL_DEMAND: u64 = 1 << 60;
    /// The largest power or extra cost of a host.
    pub const MAX_COST: f64 = 1e12;

    /// A problem that minimises power.
    ///
    /// # Errors
    ///
    /// If hosts and VMs disagree on the number of resources, a value is out of range or a limit
    /// is passed. A problem with no valid placement is accepted: solving it says so.
    pub fn new(hosts: Vec<Host>, vms: Vec<Vm>) -> Result<Self, Error> {
        let resources = (hosts.first().map(|host| host.capacity.len()))
            .or(vms.first().map(|vm| vm.demand.len()))
            .unwrap_or(1);
        if !(1..=Self::MAX_RESOURCES).contains(&resources) {
            return Err(Error::ResourceCount(resources));
        }
        for (what, count) in [("hosts", hosts.len()), ("VMs", vms.len())] {
            if count > Self::MAX_COUNT {
                return Err(Error::TooMany { what, count });
            }
        }
        for (index, host) in hosts.iter().enumerate() {
            host.validate(index, resources)?;
        }
        for (index, vm) in vms.iter().enumerate() {
            vm.validate(index, resources, hosts.len())?;
        }
        for resource in 0..resources {
            let total: u128 = vms.iter().map(|vm| u128::from(vm.demand[resource])).sum();
            if total > u128::from(Self::MAX_TOTAL_DEMAND) {
                return Err(Error::DemandTooLarge { resource, total });
            }
        }
        Ok(Self {
            hosts,
            vms,
            objective: Objective::Power,
            resources,
        })
    }

    /// Sets what to minimise.
    #[must_use]
    pub fn with_objective(mut self, objective: Objective) -> Self {
        self.objective = objective;
        self
    }

    /// The hosts, in the caller's order.
    pub fn hosts(&self) -> &[Host] {
        &self.hosts
    }

    /// The VMs, in the caller's order.
    pub fn vms(&self) -> &[Vm] {
        &self.vms
    }

    /// What is minimised.
    pub fn objective(&self) -> Objective {
        self.objective
    }

    /// The number of resources.
    pub fn resources(&self) -> usize {
        self.resources
    }
}

/// What a placement costs, before the hosts' [extra costs](Host::with_extra_cost).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "kebab-case")
)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub enum Objective {
    /// The watts drawn by the hosts that are on. An empty host is off and draws nothing.
    #[default]
    Power,
    /// The number of hosts that are on.
    HostCount,
}

/// A machine that VMs can be placed on.
#[derive(Debug, Clone, PartialEq)]
pub struct Host {
    pub(crate) capacity: Vec<u64>,
    pub(crate) idle_w: f64,
    pub(crate) max_w: f64,
    pub(crate) core_speed: u64,
    pub(crate) extra_cost: f64,
    pub(crate) residents: Option<Vec<u64>>,
    pub(crate) resident_groups: Vec<u64>,
}

impl Host {
    /// A host that is off and empty, draws no power and pools its cores.
    pub fn new(capacity: impl Into<Vec<u64>>) -> Self {
        Self {
            capacity: capacity.into(),
            idle_w: 0.0,
            max_w: 0.0,
            core_speed: u64::MAX,
            extra_cost: 0.0,
            residents: None,
            resident_groups: Vec::new(),
        }
    }

    /// Sets the watts drawn when idle and when the first resource is full. Power is linear
    /// between the two.
    #[must_use]
    pub fn with_power(mut self, idle_w: f64, max_w: f64) -> Self {
        (self.idle_w, self.max_w) = (idle_w, max_w);
        self
    }

    /// Sets the speed of one core, which bars the VMs that [need more](Vm::with_core_speed).
    #[must_use]
    pub fn with_core_speed(mut self, speed: u64) -> Self {
        self.core_speed = speed;
        self
    }

    /// Sets a cost, in the objective's unit, for each VM placed here. It expresses a preference,
    /// such as for hosts that are unlikely to fail.
    #[must_use]
    pub fn with_extra_cost(mut self, cost_per_vm: f64) -> Self {
        self.extra_cost = cost_per_vm;
        self
    }

    /// Marks the host as already on, with `load` taken by VMs that stay where they are. Its idle
    /// power is paid whatever is placed. The load may be zero.
    #[must_use]
    pub fn with_residents(mut self, load: impl Into<Vec<u64>>) -> Self {
        self.residents = Some(load.into());
        self
    }

    /// Sets the [groups](Vm::with_group) that already have a member here.
    #[must_use]
    pub fn with_resident_groups(mut self, groups: impl IntoIterator<Item = u64>) -> Self {
        self.resident_groups = sorted_set(groups);
        self
    }

    /// The size of each resource.
    pub fn capacity(&self) -> &[u64] {
        &self.capacity
    }

    /// The watts drawn when on and idle.
    pub fn idle_w(&self) -> f64 {
        self.idle_w
    }

    /// The watts drawn at full load.
    pub fn max_w(&self) -> f64 {
        self.max_w
    }

    /// What the residents take of a resource.
    pub(crate) fn resident_load(&self, resource: usize) -> u64 {
        self.residents.as_ref().map_or(0, |load| load[resource])
    }

    fn validate(&self, host: usize, expected: usize) -> Result<(), Error> {
        for sizes in [Some(&self.capacity), self.residents.as_ref()]
            .into_iter()
            .flatten()
        {
            if sizes.len() != expected {
                let found = sizes.len();
                return Err(Error::HostResources {
                    host,
                    found,
                    expected,
                });
            }
        }
        let (idle_w, max_w, cost) = (self.idle_w, self.max_w, self.extra_cost);
        if !(0.0 <= idle_w && idle_w <= max_w && max_w <= Problem::MAX_COST) {
            return Err(Error::Power {
                host,
                idle_w,
                max_w,
            });
        }
        if !(0.0..=Problem::MAX_COST).contains(&cost) {
            return Err(Error::ExtraCost { host, cost });
        }
        match (0..expected).find(|&r| self.resident_load(r) > self.capacity[r]) {
            Some(resource) => Err(Error::ResidentsTooLarge { host, resource }),
            None => Ok(()),
        }
    }
}

/// A virtual machine to be placed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Vm {
    pub(crate) demand: Vec<u64>,
    pub(crate) group: Option<u64>,
    pub(crate) core_speed: u64,
    pub(crate) barred: Arc<[usize]>,
}

impl Vm {
    /// A VM that may go on any host with room for it.
    pub fn new(demand: impl Into<Vec<u64>>) -> Self {
        Self {
            demand: demand.into(),
            group: None,
            core_speed: 0,
            barred: Arc::default(),
        }
    }

    /// Puts the VM in an anti-affinity group: no two members share a host.
    #[must_use]
    pub fn with_group(mut self, group: u64) -> Self {
        self.group = Some(group);
        self
    }

    /// Keeps the VM off hosts whose [cores](Host::with_core_speed) are slower than this.
    #[must_use]
    pub fn with_core_speed(mut self, speed: u64) -> Self {
        self.core_speed = speed;
        self
    }

    /// Keeps the VM off these hosts, given by their position in the problem. Its clones share the
    /// list, so clone a VM where many have the same long one.
    #[must_use]
    pub fn with_barred_hosts(mut self, hosts: impl IntoIterator<Item = usize>) -> Self {
        self.barred = sorted_set(hosts).into();
        self
    }

    /// What it needs of each resource.
    pub fn demand(&self) -> &[u64] {
        &self.demand
    }

    /// Its anti-affinity group.
    pub fn group(&self) -> Option<u64> {
        self.group
    }

    fn validate(&self, vm: usize, expected: usize, hosts: usize) -> Result<(), Error> {
        let found = self.demand.len();
        if found != expected {
            return Err(Error::VmResources {
                vm,
                found,
                expected,
            });
        }
        match self.barred.last() {
            Some(&host) if host >= hosts => Err(Error::UnknownHost { vm, host }),
            _ => Ok(()),
        }
    }
}

fn sorted_set<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.into_iter().collect();
    items.sort_unstable();
    items.dedup();
    items
}
