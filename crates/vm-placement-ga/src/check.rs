//! The checker. It reads the problem as the caller gave it and shares no code with the search.

use std::collections::BTreeSet;

use crate::{Objective, Problem};

/// A placement that has passed [`Problem::check`], and what it costs.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Placement {
    /// The host of each VM, both by their position in the problem.
    pub host_of: Vec<usize>,
    /// The hosts that are on, those that already were included.
    pub hosts_used: usize,
    /// The watts that they draw, residents included.
    pub power_w: f64,
    /// The objective, plus the hosts' extra costs.
    pub cost: f64,
}

/// What one host that is on holds and draws.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct HostUse {
    /// Its position in the problem.
    pub host: usize,
    /// The VMs placed on it.
    pub vms: Vec<usize>,
    /// The share of each resource that is taken, residents included.
    pub utilisation: Vec<f64>,
    /// The watts that it draws.
    pub power_w: f64,
}

/// The rule that a placement breaks. Hosts, VMs and resources count from 0.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Violation {
    /// There is not one host for each VM.
    #[error("it places {found} VMs, not {expected}")]
    Length {
        /// The length of the placement.
        found: usize,
        /// The number of VMs.
        expected: usize,
    },
    /// A VM is on a host that does not exist.
    #[error("VM {vm} is on host {host}, which does not exist")]
    UnknownHost {
        /// The VM.
        vm: usize,
        /// The position given for it.
        host: usize,
    },
    /// A VM is on a host that is barred to it, or whose cores are too slow.
    #[error("VM {vm} may not run on host {host}")]
    Barred {
        /// The VM.
        vm: usize,
        /// Its host.
        host: usize,
    },
    /// A VM shares a host with another member of its group.
    #[error("VM {vm} shares host {host} with another member of its group")]
    SharedHost {
        /// The VM.
        vm: usize,
        /// Its host.
        host: usize,
    },
    /// A host holds more than it has room for.
    #[error("host {host} holds {load} of resource {resource} and has {capacity}")]
    Overloaded {
        /// The host.
        host: usize,
        /// The resource.
        resource: usize,
        /// What its VMs and residents need.
        load: u128,
        /// What it has.
        capacity: u64,
    },
}

impl Problem {
    /// Checks a placement from anywhere, given as the host of each VM, and costs it.
    ///
    /// # Errors
    ///
    /// The first rule that it breaks.
    pub fn check(&self, host_of: &[usize]) -> Result<Placement, Violation> {
        let hosts = self.host_use(host_of)?;
        let power_w = hosts.iter().fold(0.0, |sum, host| sum + host.power_w);
        let objective = match self.objective {
            Objective::Power => power_w,
            Objective::HostCount => hosts.len() as f64,
        };
        let extra_cost = host_of.iter().map(|&host| self.hosts[host].extra_cost);
        let cost = extra_cost.fold(objective, |sum, extra| sum + extra);
        Ok(Placement {
            host_of: host_of.to_vec(),
            hosts_used: hosts.len(),
            power_w,
            cost,
        })
    }

    /// As [`check`](Self::check), but gives the figures of each host that is on.
    ///
    /// # Errors
    ///
    /// The first rule that the placement breaks.
    pub fn host_use(&self, host_of: &[usize]) -> Result<Vec<HostUse>, Violation> {
        let guests = self.guests(host_of)?;
        let mut uses = Vec::new();
        for (index, (host, vms)) in self.hosts.iter().zip(guests).enumerate() {
            if vms.is_empty() && host.residents.is_none() {
                continue;
            }
            let mut utilisation = Vec::with_capacity(self.resources);
            for (resource, &capacity) in host.capacity.iter().enumerate() {
                let placed = vms
                    .iter()
                    .map(|&vm| u128::from(self.vms[vm].demand[resource]));
                let load = placed.sum::<u128>() + u128::from(host.resident_load(resource));
                if load > u128::from(capacity) {
                    return Err(Violation::Overloaded {
                        host: index,
                        resource,
                        load,
                        capacity,
                    });
                }
                utilisation.push(load as u64 as f64 / capacity.max(1) as f64);
            }
            let power_w = host.idle_w + (host.max_w - host.idle_w) * utilisation[0];
            uses.push(HostUse {
                host: index,
                vms,
                utilisation,
                power_w,
            });
        }
        Ok(uses)
    }

    /// The VMs of each host, once the rules other than capacity are seen to hold.
    fn guests(&self, host_of: &[usize]) -> Result<Vec<Vec<usize>>, Violation> {
        if host_of.len() != self.vms.len() {
            return Err(Violation::Length {
                found: host_of.len(),
                expected: self.vms.len(),
            });
        }
        let mut guests = vec![Vec::new(); self.hosts.len()];
        let mut groups_met = BTreeSet::new();
        for (vm, (spec, &host)) in self.vms.iter().zip(host_of).enumerate() {
            let machine = self
                .hosts
                .get(host)
                .ok_or(Violation::UnknownHost { vm, host })?;
            if spec.core_speed > machine.core_speed || spec.barred.binary_search(&host).is_ok() {
                return Err(Violation::Barred { vm, host });
            }
            if let Some(group) = spec.group
                && (machine.resident_groups.contains(&group) || !groups_met.insert((host, group)))
            {
                return Err(Violation::SharedHost { vm, host });
            }
            guests[host].push(vm);
        }
        Ok(guests)
    }
}

impl Placement {
    /// The VMs whose host is not the one in `before`.
    pub fn moved_from<'s>(&'s self, before: &'s [usize]) -> impl Iterator<Item = usize> + 's {
        let hosts = self.host_of.iter().zip(before).enumerate();
        hosts
            .filter(|(_, (now, before))| now != before)
            .map(|(vm, _)| vm)
    }
}
