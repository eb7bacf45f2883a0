//! What a site asks of every placement, and what a plan minimises.

use std::collections::BTreeMap;

use cloud_types::require;

use crate::{Error, Estate, Host, Vm};

/// What a site asks of every placement. The default has no overcommit, headroom, spare or drain.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Rules {
    /// How much of the first resource may be given out for each unit that a host has.
    pub cpu_overcommit: f64,
    /// The same for the second resource. Either may be infinite.
    pub memory_overcommit: f64,
    /// The share of every resource that stays free on each host, also after a failure.
    pub headroom: f64,
    /// How many hosts of each cluster may fail at once, with their VMs restarting on the others.
    pub spare: usize,
    /// Clusters, by name, with another number than `spare`.
    pub spare_by_cluster: BTreeMap<String, usize>,
    /// The hosts to empty and take out of service.
    pub drain: Vec<usize>,
}

/// What a plan minimises. Among plans that are as good, it takes the one with fewest moves.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "kebab-case")
)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub enum Objective {
    /// The watts drawn by the hosts that are on, standbys included.
    Power,
    /// The number of hosts that are on, standbys included.
    #[default]
    HostCount,
    /// The moves that it takes to satisfy the rules, drains and spares.
    Moves,
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            cpu_overcommit: 1.0,
            memory_overcommit: 1.0,
            headroom: 0.0,
            spare: 0,
            spare_by_cluster: BTreeMap::new(),
            drain: Vec::new(),
        }
    }
}

impl Rules {
    /// How much of a resource the VMs on a host may ask for together.
    pub fn limit(&self, host: &Host, resource: usize) -> f64 {
        let overcommit = match resource {
            0 => self.cpu_overcommit,
            1 => self.memory_overcommit,
            _ => 1.0,
        };
        match overcommit.is_finite() {
            true => host.capacity[resource] * overcommit * (1.0 - self.headroom),
            false => f64::INFINITY,
        }
    }

    /// How many hosts of a cluster may fail at once.
    pub fn spare_of(&self, cluster: &str) -> usize {
        *self.spare_by_cluster.get(cluster).unwrap_or(&self.spare)
    }

    /// The watts of each host if it were on, with each VM on its host in `placement`.
    pub fn power_w(&self, estate: &Estate, placement: &[Option<usize>]) -> Vec<f64> {
        let mut used = vec![0.0; estate.hosts.len()];
        for (vm, host) in estate.vms.iter().zip(placement) {
            if let Some(host) = *host {
                used[host] += self.cpu_use(vm);
            }
        }
        let hosts = estate.hosts.iter().zip(used);
        hosts.map(|(host, used)| host.power_w(used)).collect()
    }

    pub(crate) fn cpu_use(&self, vm: &Vm) -> f64 {
        let ratio = Some(self.cpu_overcommit).filter(|ratio| ratio.is_finite());
        vm.cpu_use.unwrap_or(vm.demand[0] / ratio.unwrap_or(1.0))
    }

    /// Checks the estate, and these rules against it.
    pub(crate) fn validate(&self, estate: &Estate) -> Result<(), Error> {
        estate.validate()?;
        let (cpu, memory) = (self.cpu_overcommit, self.memory_overcommit);
        require(cpu > 0.0, "the CPU overcommit", cpu, "above 0")?;
        require(memory > 0.0, "the memory overcommit", memory, "above 0")?;
        let is_share = (0.0..1.0).contains(&self.headroom);
        require(is_share, "the headroom", self.headroom, "from 0 to under 1")?;
        for &host in &self.drain {
            let exists = host < estate.hosts.len();
            require(
                exists,
                "a host to drain",
                host,
                "a position among the hosts",
            )?;
        }
        let clusters = estate.clusters();
        for name in self.spare_by_cluster.keys() {
            let exists = clusters.contains(&name.as_str());
            require(exists, "a cluster with spares", name, "that of some host")?;
        }
        Ok(())
    }
}
