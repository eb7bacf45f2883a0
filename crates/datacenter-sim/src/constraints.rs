//! Where a site has its VMs today, and where it allows them.

use std::sync::Arc;

use cloud_types::{HostId, require};

use crate::Error;

/// The placement that a run starts from, and the rules that bind every policy in it.
///
/// A VM starts on its [host](VmConstraints::host) even if that breaks a limit or a rule, since that
/// is how the site is. One that arrives after a policy has given its room to another VM is placed by
/// the policy. The [`Datacenter`](crate::Datacenter) refuses any placement or migration against them.
///
/// ```
/// use datacenter_sim::cloud_types::HostId;
/// use datacenter_sim::{Constraints, HostConstraints, Settings, VmConstraints};
///
/// // Two VMs that start on hosts 0 and 1, and must never share one.
/// let mut vms = [0, 1].map(|host| VmConstraints::on(HostId(host)));
/// vms.iter_mut().for_each(|vm| vm.anti_affinity.push(0));
/// let constraints = Constraints::new(vec![HostConstraints::default(); 2], vms.into());
/// let settings = Settings::default().with_constraints(Some(constraints.into()));
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Constraints {
    /// One for each host of the fleet, by id.
    pub hosts: Vec<HostConstraints>,
    /// By VM id. A VM past the end has none of its own.
    pub vms: Vec<VmConstraints>,
}

/// What a site says of one host.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct HostConstraints {
    /// Its cluster. No VM migrates from one to another.
    pub cluster: usize,
    /// Whether it is given no VM but those that start on it, as in maintenance.
    pub closed: bool,
    /// Whether it never sleeps, as a node of a control plane does not.
    pub stays_on: bool,
    /// The most that it may promise of each of the site's own resources, such as pods. One past the
    /// end is unlimited.
    pub limits: Vec<f64>,
}

/// What a site says of one VM.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct VmConstraints {
    /// The host that it starts on. It stays in that host's cluster.
    pub host: Option<HostId>,
    /// Whether it stays on its first host.
    pub pinned: bool,
    /// The only hosts that it may be given, in order of id.
    pub allowed: Option<Arc<[HostId]>>,
    /// The groups that it is in. It joins no host that has another VM of one of them.
    pub anti_affinity: Vec<usize>,
    /// What it takes of each resource in [`HostConstraints::limits`].
    pub needs: Vec<f64>,
}

impl Constraints {
    /// Those of each host and each VM, by id.
    pub fn new(hosts: Vec<HostConstraints>, vms: Vec<VmConstraints>) -> Self {
        Self { hosts, vms }
    }

    pub(crate) fn validate(&self, hosts: usize) -> Result<(), Error> {
        let (name, count) = ("the number of hosts with constraints", self.hosts.len());
        require(count == hosts, name, count, "that of the fleet")?;
        for host in self.vms.iter().filter_map(|vm| vm.host) {
            require(host.index() < hosts, "a VM's host", host, "in the fleet")?;
        }
        Ok(())
    }
}

impl VmConstraints {
    /// A VM that starts on `host`, and may move within its cluster.
    pub fn on(host: HostId) -> Self {
        Self {
            host: Some(host),
            ..Self::default()
        }
    }
}
