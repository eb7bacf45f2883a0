//! Ordering migrations so that no host is ever overfilled.

use cloud_types::{HostId, Resources};

use crate::{Move, Resident, Supplier};

/// The hosts as they will be while a plan is carried out.
pub(crate) struct Schedule<'a> {
    supplier: &'a Supplier,
    classes: &'a [u32],
    residents: Vec<Resident>,
    reserved: Vec<Resources>,
    /// The tasks that have a copy on each host, or on its way there.
    tasks: Vec<Vec<u64>>,
}

impl<'a> Schedule<'a> {
    pub(crate) fn new(supplier: &'a Supplier, classes: &'a [u32], residents: &[Resident]) -> Self {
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
    pub(crate) fn waves(mut self, mut wanted: Vec<(usize, HostId)>) -> Option<Vec<Vec<Move>>> {
        let mut waves = Vec::new();
        let mut pivoted = Vec::new();
        while !wanted.is_empty() {
            let mut wave: Vec<_> = wanted
                .extract_if(.., |&mut (vm, to)| self.start(vm, to))
                .collect();
            if wave.is_empty() {
                let (vm, to) = self.move_to_pivot(&wanted, &pivoted)?;
                pivoted.push(vm);
                wave.push((vm, to));
            }
            waves.push(wave.into_iter().map(|(vm, to)| self.end(vm, to)).collect());
        }
        Some(waves)
    }

    /// Starts a VM that is in another's way towards a host that no waiting VM needs.
    fn move_to_pivot(
        &mut self,
        wanted: &[(usize, HostId)],
        pivoted: &[usize],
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
            if pivoted.contains(&vm) || !is_target(self.residents[vm].host) {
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
