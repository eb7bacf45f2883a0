//! Closing the gaps that departures leave.

use std::collections::BTreeMap;

use cloud_types::{HostId, Resources, Time};
use failure_model::Racks;
use vm_placement_ga::Problem;

use crate::host::{amounts, vm_for_solver};
use crate::schedule::order_with_pivots;
use crate::spread::copies_by_task;
use crate::{Error, MigrationHost, Move, Resident, Supplier};

/// In a large fleet the solver sees only the emptiest hosts: so many, or so many for each migration
/// allowed if that is more.
const HOSTS_SEARCHED: usize = 400;
const HOSTS_PER_MIGRATION: usize = 4;

impl Supplier {
    /// Plans migrations that lower the power of `residents`, which are all the VMs there are.
    ///
    /// The plan is a list of waves. The moves of one wave can run at once, with each VM held on
    /// both of its hosts, when the wave before has ended. No VM ends on a host of a worse class
    /// than it left. Where VMs must swap places, one goes by way of a third host. In a large
    /// fleet, only the emptiest hosts take part: 400, or four for each migration allowed.
    ///
    /// With [racks](Self::with_racks), no move brings two copies of a task into one. If some share
    /// one and another now has room, the plan only parts them, whatever that costs in power or class.
    ///
    /// # Errors
    ///
    /// [`Error::Placement`] if the solver finds a host overfilled or two copies of a task on one,
    /// or there are more VMs than it takes.
    pub fn repack(&mut self, now: Time, residents: &[Resident]) -> Result<Vec<Vec<Move>>, Error> {
        let mut reserved = vec![Resources::ZERO; self.hosts.len()];
        let mut in_use = vec![false; self.hosts.len()];
        for vm in residents {
            reserved[vm.host.index()] += vm.spec.demand();
            in_use[vm.host.index()] = true;
        }
        let racks = self.racks.clone();
        if let Some(racks) = &racks {
            let moves = self.moves_apart(now, residents, racks, &reserved);
            if !moves.is_empty() {
                return Ok(vec![moves]);
            }
        }
        let hosts = (0..self.hosts.len()).filter(|&host| in_use[host]);
        let hosts: Vec<HostId> = hosts.map(HostId::from_index).collect();
        if self.is_tight(&hosts, residents) {
            return Ok(Vec::new());
        }
        let hosts = self.emptiest(hosts, &reserved);
        let classes = self.classify(now, None);
        let fence = (racks.as_deref()).map(|racks| Fence::new(racks, residents, &reserved));
        let wanted = self.better_hosts(&hosts, &classes, residents, fence.as_ref())?;
        if wanted.is_empty() {
            return Ok(Vec::new());
        }
        let for_ordering = |host: usize| MigrationHost {
            spec: self.hosts[host].spec,
            accepts_vms: self.is_up(HostId::from_index(host)),
            pivot_rank: classes[host],
            cpu_overcommit: self.hosts[host].cpu_overcommit,
        };
        let fleet: Vec<_> = (0..self.hosts.len()).map(for_ordering).collect();
        let may_go = |vm, to| fence.as_ref().is_none_or(|fence| fence.allows(vm, to));
        // A plan whose moves block each other is dropped.
        Ok(order_with_pivots(&fleet, residents, &wanted, &may_go).unwrap_or_default())
    }

    /// Whether no plan can save anything: the `hosts` are alike, and one fewer could not hold as
    /// many VMs as there are, even of the least size.
    fn is_tight(&self, hosts: &[HostId], residents: &[Resident]) -> bool {
        let Some((first, others)) = hosts.split_first() else {
            return true;
        };
        let is_alike = |host: &HostId| self.kinds[host.index()] == self.kinds[first.index()];
        let least = residents.iter().fold([u64::MAX; 3], |least, vm| {
            let size = amounts(vm.spec.demand());
            [0, 1, 2].map(|resource| least[resource].min(size[resource]))
        });
        let capacity = amounts(self.hosts[first.index()].capacity());
        let by_resource = capacity.iter().zip(least);
        let most_each = by_resource
            .filter_map(|(room, size)| room.checked_div(size))
            .min();
        let most = most_each
            .unwrap_or(u64::MAX)
            .saturating_mul(others.len() as u64);
        most < residents.len() as u64 && others.iter().all(is_alike)
    }

    /// Those of `hosts` that are worth searching, still in order.
    fn emptiest(&self, mut hosts: Vec<HostId>, reserved: &[Resources]) -> Vec<HostId> {
        let for_migrations = HOSTS_PER_MIGRATION.saturating_mul(self.settings.max_migrations);
        let most = HOSTS_SEARCHED.max(for_migrations);
        if hosts.len() > most {
            hosts.sort_by_cached_key(|host| {
                let capacity = amounts(self.hosts[host.index()].capacity());
                let used = amounts(reserved[host.index()]).into_iter().zip(capacity);
                let per_mille =
                    |(used, has)| (1000 * u128::from(used)).checked_div(u128::from(has));
                used.filter_map(per_mille).max()
            });
            hosts.truncate(most);
            hosts.sort_unstable();
        }
        hosts
    }

    /// The residents of `hosts` that the solver would move among them, and where to.
    fn better_hosts(
        &self,
        hosts: &[HostId],
        classes: &[u32],
        residents: &[Resident],
        fence: Option<&Fence>,
    ) -> Result<Vec<(usize, HostId)>, Error> {
        let position = |vm: usize| Some((vm, hosts.binary_search(&residents[vm].host).ok()?));
        let (movable, current): (Vec<_>, Vec<_>) =
            (0..residents.len()).filter_map(position).unzip();
        // Like VMs with the same hosts open to them share one list of bars.
        let mut examples = BTreeMap::new();
        let vms = movable.iter().map(|&vm| {
            let Resident { task, spec, host } = residents[vm];
            let class = classes[host.index()];
            let is_barred = |to: usize| {
                classes[to] > class
                    || self.hosts[to].spec.cores < spec.cores
                    || fence.is_some_and(|fence| !fence.allows(vm, HostId::from_index(to)))
            };
            let barred = (0..hosts.len()).filter(|&at| is_barred(hosts[at].index()));
            let size = (
                spec.cores,
                spec.core_speed.0.to_bits(),
                spec.memory,
                spec.disk,
            );
            let example = examples
                .entry((size, class, fence.map(|fence| &fence.leeways[vm])))
                .or_insert_with(|| vm_for_solver(&spec, task).with_barred_hosts(barred));
            example.clone().with_group(task)
        });
        let machines = hosts.iter().map(|id| self.hosts[id.index()].for_solver());
        let problem = Problem::new(machines.collect(), vms.collect())?;
        let solver = self.stoppable(self.settings.solver_to_repack(movable.len()));
        let solution = solver.repack(&problem, &current, self.settings.max_migrations)?;
        let target = |vm: usize| (movable[vm], hosts[solution.placement.host_of[vm]]);
        Ok(solution
            .placement
            .moved_from(&current)
            .map(target)
            .collect())
    }
}

/// The racks that each resident may move to, so that no plan brings copies together.
///
/// Any may stay in its own. Of each task, only the copy on the host with the least memory taken may
/// go to a rack that holds none, since two might choose the same.
struct Fence<'a> {
    racks: &'a Racks,
    leeways: Vec<Leeway>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Leeway {
    Only(usize),
    AnyBut(Vec<usize>),
}

impl<'a> Fence<'a> {
    fn new(racks: &'a Racks, residents: &[Resident], reserved: &[Resources]) -> Self {
        let rack = |copy: usize| racks.rack_of(residents[copy].host);
        let mut leeways: Vec<_> = (0..residents.len()).map(rack).map(Leeway::Only).collect();
        for copies in copies_by_task(residents.iter().map(|vm| vm.task)).values() {
            let memory = |&&copy: &&usize| reserved[residents[copy].host.index()].memory;
            if let Some(&free) = copies.iter().min_by_key(memory) {
                let taken = copies.iter().map(|&copy| rack(copy));
                leeways[free] = Leeway::AnyBut(taken.filter(|&of| of != rack(free)).collect());
            }
        }
        Self { racks, leeways }
    }

    fn allows(&self, vm: usize, to: HostId) -> bool {
        let rack = self.racks.rack_of(to);
        match &self.leeways[vm] {
            Leeway::Only(own) => rack == *own,
            Leeway::AnyBut(taken) => !taken.contains(&rack),
        }
    }
}
