//! Closing the gaps that departures leave.

use cloud_types::{HostId, Resources, Time, VmSpec};
use vm_placement_ga::Problem;

use crate::host::vm_for_solver;
use crate::{Error, Supplier};

/// A VM that is on a host.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Resident {
    /// The task that it is a copy of.
    pub task: u64,
    /// Its size.
    pub spec: VmSpec,
    /// Where it is.
    pub host: HostId,
}

impl Resident {
    /// A copy of `task` on `host`.
    pub const fn new(task: u64, spec: VmSpec, host: HostId) -> Self {
        Self { task, spec, host }
    }
}

/// A migration of the copy of `task` that is on `from`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Move {
    /// The task.
    pub task: u64,
    /// The host that the copy leaves.
    pub from: HostId,
    /// The host that it goes to.
    pub to: HostId,
}

impl Supplier {
    /// Plans migrations that lower the power of `residents`, which are all the VMs there are.
    ///
    /// The plan is a list of waves. The moves of one wave can run at once, with each VM held on
    /// both of its hosts, when the wave before has ended. No VM ends on a host of a worse class
    /// than it left. Where VMs must swap places, one goes by way of a third host.
    ///
    /// # Errors
    ///
    /// [`Error::Placement`] if the residents overfill a host, two copies of a task share one, or
    /// there are more than the solver takes.
    pub fn repack(&mut self, now: Time, residents: &[Resident]) -> Result<Vec<Vec<Move>>, Error> {
        let classes = self.classify(now, None);
        let mut in_use: Vec<HostId> = residents.iter().map(|vm| vm.host).collect();
        in_use.sort_unstable();
        in_use.dedup();

        let hosts = in_use.iter().map(|id| self.hosts[id.index()].for_solver());
        let vms = residents.iter().map(|vm| {
            let barred = (0..in_use.len()).filter(|&position| {
                let host = in_use[position].index();
                classes[host] > classes[vm.host.index()]
                    || self.hosts[host].spec.cores < vm.spec.cores
            });
            vm_for_solver(&vm.spec, vm.task).with_barred_hosts(barred)
        });
        let problem = Problem::new(hosts.collect(), vms.collect())?;
        let position = |vm: &Resident| in_use.partition_point(|&host| host < vm.host);
        let current: Vec<usize> = residents.iter().map(position).collect();
        let solver = self.settings.solver_to_repack(residents.len());
        let solution = solver.repack(&problem, &current, self.settings.max_migrations)?;

        let target = |vm: usize| (vm, in_use[solution.placement.host_of[vm]]);
        let wanted = solution.placement.moved_from(&current).map(target);
        let waves = Schedule::new(self, &classes, residents).waves(wanted.collect());
        Ok(waves.unwrap_or_default())
    }
}

/// The hosts as they will be while a plan is carried out.
struct Schedule<'a> {
    supplier: &'a Supplier,
    classes: &'a [u32],
    residents: Vec<Resident>,
    reserved: Vec<Resources>,
    /// The tasks that have a copy on each host, or on its way there.
    tasks: Vec<Vec<u64>>,
}

impl<'a> Schedule<'a> {
    fn new(supplier: &'a Supplier, classes: &'a [u32], residents: &[Resident]) -> Self {
        let mut schedule = Self {
            supplier,
            classes,
            residents: residents.to_vec(),
            reserved: vec![Resources::ZERO; classes.len()],
            tasks: vec![Vec::new(); classes.len()],
        };
        for (vm, resident) in residents.iter().enumerate() {
            schedule.hold(vm, resident.host);
        }
        schedule
    }

    /// Orders the `(VM, target)` pairs into waves, unless some block each other for good.
    fn waves(mut self, mut wanted: Vec<(usize, HostId)>) -> Option<Vec<Vec<Move>>> {
        let mut waves = Vec::new();
        let mut stepped_aside = Vec::new();
        while !wanted.is_empty() {
            let mut wave: Vec<_> = wanted
                .extract_if(.., |&mut (vm, to)| self.start(vm, to))
                .collect();
            if wave.is_empty() {
                let (vm, to) = self.step_aside(&wanted, &stepped_aside)?;
                stepped_aside.push(vm);
                wave.push((vm, to));
            }
            waves.push(wave.into_iter().map(|(vm, to)| self.end(vm, to)).collect());
        }
        Some(waves)
    }

    /// Starts a VM that is in another's way towards a host that no waiting VM needs.
    fn step_aside(
        &mut self,
        wanted: &[(usize, HostId)],
        stepped_aside: &[usize],
    ) -> Option<(usize, HostId)> {
        let is_target = |host| wanted.iter().any(|&(_, to)| to == host);
        let mut spare: Vec<_> = (0..self.classes.len()).map(HostId::from_index).collect();
        spare.retain(|&host| !is_target(host));
        spare.sort_by_key(|host| {
            (
                self.classes[host.index()],
                self.tasks[host.index()].is_empty(),
            )
        });
        wanted.iter().find_map(|&(vm, _)| {
            if stepped_aside.contains(&vm) || !is_target(self.residents[vm].host) {
                return None;
            }
            Some((vm, *spare.iter().find(|&&host| self.start(vm, host))?))
        })
    }

    /// Holds room for `vm` on `host`, if there is any.
    fn start(&mut self, vm: usize, host: HostId) -> bool {
        let (Resident { task, spec, .. }, at) = (self.residents[vm], host.index());
        let possible = self.supplier.is_up(host)
            && self.supplier.hosts[at].has_room(&spec, self.reserved[at])
            && !self.tasks[at].contains(&task);
        if possible {
            self.hold(vm, host);
        }
        possible
    }

    fn hold(&mut self, vm: usize, host: HostId) {
        self.reserved[host.index()] += self.residents[vm].spec.demand();
        self.tasks[host.index()].push(self.residents[vm].task);
    }

    /// Frees the host that `vm` has left.
    fn end(&mut self, vm: usize, to: HostId) -> Move {
        let resident = &mut self.residents[vm];
        let (task, from) = (resident.task, std::mem::replace(&mut resident.host, to));
        self.reserved[from.index()] -= resident.spec.demand();
        self.tasks[from.index()].retain(|&other| other != task);
        Move { task, from, to }
    }
}
