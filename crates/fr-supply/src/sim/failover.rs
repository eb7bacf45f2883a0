//! A cluster's own high availability: VMs restart elsewhere when their host fails.

use std::sync::Arc;

use cloud_types::{HostId, Time, VmId, require};
use datacenter_sim::{Controller, Datacenter, PowerMode, Request, RequestId, Task, TaskId};

use crate::Error;

/// Amounts within this share of a limit are an exact fit that rounding has spoilt.
const ROUNDING: f64 = 1e-9;

/// Keeps standing VMs running, as vSphere HA or a Kubernetes scheduler does. Every host stays on.
///
/// Each [`Tenant`] starts at its home. When that fails, its tenants restart on the other hosts of the
/// cluster, largest first and each on the fullest host with room. Those that find none wait. When the
/// home is back, its tenants migrate to it.
///
/// Room is counted in the caller's own resources, so lift the data centre's limits on memory and disk.
///
/// ```
/// use cloud_types::{Bytes, HostId, Mips, Span, Time, VmSpec};
/// use datacenter_sim::{Fleet, Task};
/// use failure_model::Outage;
/// use fr_supply::{Failover, FailoverHost, Replay, Simulate, Tenant};
///
/// // One VM, and one spare host. Its own is down for a day.
/// let task = Task::new(VmSpec::new(1, Mips(100.0), Bytes::from_mib(1)));
/// let hosts = vec![FailoverHost::new(0, vec![16.0]); 2];
/// let failover = Failover::new(hosts, vec![Tenant::new(vec![task], vec![12.0], HostId(0))])?;
/// let outage = Outage::new(HostId(0), Time::from_days(1), Time::from_days(2));
///
/// let (fleet, requests) = (Fleet::planetlab(2)?, failover.requests());
/// let replay = Replay::new(fleet, Default::default(), failover, &requests, &[outage], Time::from_days(3))?;
/// assert_eq!(replay.finish()?.results.tasks[0].downtime, Span::from_mins(5));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
pub struct Failover {
    hosts: Vec<FailoverHost>,
    /// In the order of their clusters, each with its first task.
    tenants: Vec<(Tenant, usize)>,
    clusters: Vec<Cluster>,
    /// The host of each tenant, and the tenants of each host with what they need together.
    at: Vec<Option<HostId>>,
    held: Vec<(Vec<usize>, Vec<f64>)>,
}

/// A host, as [`Failover`] sees it.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct FailoverHost {
    /// The number of its cluster, which no tenant leaves.
    pub cluster: usize,
    /// The most that its tenants may need together, of each resource.
    pub limits: Vec<f64>,
    /// Whether it takes the tenants of other hosts. A cordoned one does not.
    pub takes_others: bool,
}

/// A VM, or several that must share a host.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Tenant {
    /// What runs. Backups play no part.
    pub tasks: Vec<Task>,
    /// What they need together, of each resource.
    pub demand: Vec<f64>,
    /// The host that it starts on and returns to, whether or not that keeps within its limits.
    pub home: HostId,
    /// Its anti-affinity groups: it restarts on no host that has another member of one.
    pub groups: Vec<usize>,
    /// The only other hosts that it may restart on, in order. By default, any.
    pub allowed: Option<Arc<[HostId]>>,
}

#[derive(Debug, Clone, Default)]
struct Cluster {
    hosts: Vec<HostId>,
    /// The tenants that are not at home.
    away: Vec<usize>,
}

impl FailoverHost {
    /// A host of `cluster` that takes any tenant within its `limits`.
    pub const fn new(cluster: usize, limits: Vec<f64>) -> Self {
        Self {
            cluster,
            limits,
            takes_others: true,
        }
    }
}

impl Tenant {
    /// `tasks` that need `demand`, and may restart anywhere in the cluster of their `home`.
    pub const fn new(tasks: Vec<Task>, demand: Vec<f64>, home: HostId) -> Self {
        Self {
            tasks,
            demand,
            home,
            groups: Vec::new(),
            allowed: None,
        }
    }
}

impl Failover {
    /// A controller for a fleet of `hosts`, which is to be given its [`requests`](Self::requests).
    ///
    /// # Errors
    ///
    /// If a tenant has no task or its home is not among the hosts, there are more clusters than
    /// hosts, or the numbers of resources differ.
    pub fn new(hosts: Vec<FailoverHost>, mut tenants: Vec<Tenant>) -> Result<Self, Error> {
        let resources = hosts.first().map_or(0, |host| host.limits.len());
        let sizes = hosts.iter().map(|host| host.limits.len());
        for size in sizes.chain(tenants.iter().map(|tenant| tenant.demand.len())) {
            require(
                size == resources,
                "a number of resources",
                size,
                "the same for all",
            )?;
        }
        for Tenant { home, tasks, .. } in &tenants {
            require(
                home.index() < hosts.len(),
                "a tenant's home",
                home,
                "one of the hosts",
            )?;
            require(
                !tasks.is_empty(),
                "a tenant's number of tasks",
                0,
                "at least 1",
            )?;
        }
        let mut clusters = Vec::new();
        for (index, &FailoverHost { cluster, .. }) in hosts.iter().enumerate() {
            require(
                cluster < hosts.len(),
                "a cluster's number",
                cluster,
                "under that of the hosts",
            )?;
            clusters.resize(clusters.len().max(cluster + 1), Cluster::default());
            clusters[cluster].hosts.push(HostId::from_index(index));
        }
        tenants.sort_by_key(|tenant| hosts[tenant.home.index()].cluster);
        let (mut numbered, mut tasks) = (Vec::new(), 0);
        for tenant in tenants {
            clusters[hosts[tenant.home.index()].cluster]
                .away
                .push(numbered.len());
            let first = tasks;
            tasks += tenant.tasks.len();
            numbered.push((tenant, first));
        }
        Ok(Self {
            at: vec![None; numbered.len()],
            held: vec![(Vec::new(), vec![0.0; resources]); hosts.len()],
            tenants: numbered,
            hosts,
            clusters,
        })
    }

    /// The only requests that the simulation may be given, in order: one for each cluster, at time 0.
    pub fn requests(&self) -> Vec<Request> {
        let mut tasks = vec![Vec::new(); self.clusters.len()];
        for (tenant, _) in &self.tenants {
            let alone = tenant.tasks.iter().map(|task| task.clone().with_backups(0));
            tasks[self.hosts[tenant.home.index()].cluster].extend(alone);
        }
        tasks
            .into_iter()
            .map(|tasks| Request::new(Time::ZERO, tasks))
            .collect()
    }

    fn vms(&self, datacenter: &Datacenter, tenant: usize) -> Vec<VmId> {
        let (Tenant { tasks, .. }, first) = &self.tenants[tenant];
        (*first..first + tasks.len())
            .map(|task| datacenter.primary(TaskId(task)))
            .collect()
    }

    /// How full `host` would be with `tenant`, if the rules let it be there.
    fn fill(&self, tenant: &Tenant, host: HostId) -> Option<f64> {
        let (limits, (others, used)) = (&self.hosts[host.index()].limits, &self.held[host.index()]);
        let needed = tenant
            .demand
            .iter()
            .zip(used)
            .zip(limits)
            .filter(|((demand, _), _)| **demand > 0.0);
        let fill = needed
            .map(|((demand, used), limit)| (demand + used) / limit.max(0.0))
            .fold(0.0, f64::max);
        let shuns = |&other: &usize| {
            self.tenants[other]
                .0
                .groups
                .iter()
                .any(|group| tenant.groups.contains(group))
        };
        (fill <= 1.0 + ROUNDING && (tenant.groups.is_empty() || !others.iter().any(shuns)))
            .then_some(fill)
    }

    /// Whether the tenant's home is up, and no stranger there is in its way.
    fn may_go_home(&self, datacenter: &Datacenter, tenant: &Tenant) -> bool {
        let is_native = |&other: &usize| self.tenants[other].0.home == tenant.home;
        !datacenter.host(tenant.home).is_down()
            && (self.held[tenant.home.index()].0.iter().all(is_native)
                || self.fill(tenant, tenant.home).is_some())
    }

    fn record(&mut self, tenant: usize, host: Option<HostId>) {
        let from = std::mem::replace(&mut self.at[tenant], host);
        if let Some(from) = from {
            self.held[from.index()].0.retain(|&other| other != tenant);
        }
        if let Some(host) = host {
            self.held[host.index()].0.push(tenant);
        }
        for host in from.into_iter().chain(host) {
            let (tenants, used) = &mut self.held[host.index()];
            for (resource, used) in used.iter_mut().enumerate() {
                *used = tenants
                    .iter()
                    .map(|&other| self.tenants[other].0.demand[resource])
                    .sum();
            }
        }
    }

    /// Sends home the tenants that can go, and says whether any did.
    fn send_home(&mut self, datacenter: &mut Datacenter, cluster: usize) -> bool {
        let mut away = std::mem::take(&mut self.clusters[cluster].away);
        let before = away.len();
        away.retain(|&index| {
            let (tenant, _) = &self.tenants[index];
            if !self.may_go_home(datacenter, tenant) {
                return true;
            }
            let (home, mut has_gone) = (tenant.home, true);
            for vm in self.vms(datacenter, index) {
                has_gone &= match datacenter.vm(vm).host() {
                    Some(host) => host == home || datacenter.migrate(vm, home).is_ok(),
                    None => datacenter.place(vm, home).is_ok(),
                };
            }
            if has_gone {
                self.record(index, Some(home));
            }
            !has_gone
        });
        self.clusters[cluster].away = away;
        self.clusters[cluster].away.len() < before
    }

    /// Gives every tenant of a cluster its home, or else the best host that is left.
    fn settle(&mut self, datacenter: &mut Datacenter, cluster: usize) {
        while self.send_home(datacenter, cluster) {}
        let away = self.clusters[cluster].away.iter().copied();
        let mut waiting: Vec<usize> = away.filter(|&tenant| self.at[tenant].is_none()).collect();
        let size = |&index: &usize| {
            let (tenant, _) = &self.tenants[index];
            let shares = tenant
                .demand
                .iter()
                .zip(&self.hosts[tenant.home.index()].limits);
            shares
                .map(|(demand, limit)| demand / limit)
                .fold(0.0, f64::max)
        };
        waiting.sort_by(|a, b| size(b).total_cmp(&size(a)));
        for index in waiting {
            let (tenant, vms) = (&self.tenants[index].0, self.vms(datacenter, index));
            let candidate = |&host: &HostId| {
                let fill = self.fill(tenant, host)?;
                let is_open = self.hosts[host.index()].takes_others
                    && (tenant.allowed.as_ref())
                        .is_none_or(|hosts| hosts.binary_search(&host).is_ok())
                    && vms
                        .iter()
                        .all(|&vm| datacenter.check_place(vm, host).is_ok());
                is_open.then_some((fill, host))
            };
            let hosts = self.clusters[cluster].hosts.iter().filter_map(candidate);
            if let Some((_, host)) = hosts.min_by(|a, b| b.0.total_cmp(&a.0))
                && vms.iter().all(|&vm| datacenter.place(vm, host).is_ok())
            {
                self.record(index, Some(host));
            }
        }
    }

    /// Brings the books of a cluster up to date after failures, which may have cut migrations short.
    fn recount(&mut self, datacenter: &Datacenter, cluster: usize) {
        let cluster_of = |(tenant, _): &(Tenant, usize)| self.hosts[tenant.home.index()].cluster;
        let first = self
            .tenants
            .partition_point(|tenant| cluster_of(tenant) < cluster);
        let end = self
            .tenants
            .partition_point(|tenant| cluster_of(tenant) <= cluster);
        self.clusters[cluster].away.clear();
        for index in first..end {
            let (home, task) = (self.tenants[index].0.home, TaskId(self.tenants[index].1));
            let vm = datacenter.vm(datacenter.primary(task));
            let host = vm.migrating_to().or(vm.host());
            if host != self.at[index] {
                self.record(index, host);
            }
            if host != Some(home) {
                self.clusters[cluster].away.push(index);
            }
        }
    }
}

impl Controller for Failover {
    fn supply(&mut self, datacenter: &mut Datacenter, request: RequestId) {
        if request.0 < self.clusters.len() {
            self.settle(datacenter, request.0);
        }
    }

    fn host_failed(&mut self, datacenter: &mut Datacenter, host: HostId) {
        self.recount(datacenter, self.hosts[host.index()].cluster);
    }

    fn host_repaired(&mut self, datacenter: &mut Datacenter, host: HostId) {
        self.settle(datacenter, self.hosts[host.index()].cluster);
    }

    fn power_mode(&self) -> PowerMode {
        PowerMode::AlwaysOn
    }
}
