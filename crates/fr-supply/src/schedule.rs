//! Ordering migrations so that no host is ever overfilled.

use cloud_types::{HostId, HostSpec, OutOfRange, Resources, require};

use crate::host::Limits;
use crate::{Move, Resident};

/// Orders migrations into waves, so that no host is ever overfilled or holds two copies of a task.
///
/// `residents` are all the VMs on `hosts`, and each of `wanted` is a position in `residents` and
/// the host that that VM is to end on. The moves of one wave can run at once, with each VM held on
/// both of its hosts, when the wave before has ended.
///
/// Where VMs block each other, as in a swap, one goes by way of a pivot: a host that no waiting VM
/// needs. A VM does so at most once.
///
/// # Errors
///
/// If a host or VM is not among those given, a VM is wanted twice, or some moves stay blocked. The
/// search is greedy, so it may miss an order that exists.
///
/// ```
/// use fr_supply::cloud_types::{Bytes, HostId, HostSpec, Mips, VmSpec};
/// use fr_supply::{MigrationHost, Resident, order_migrations};
///
/// // Two VMs that each fill a host are to swap places, and a third host is empty.
/// let hosts = [MigrationHost::new(HostSpec::new(1, Mips(1000.0), Bytes::from_gib(4))); 3];
/// let vm = VmSpec::new(1, Mips(1000.0), Bytes::from_gib(4));
/// let residents = [Resident::new(7, vm, HostId(0)), Resident::new(8, vm, HostId(1))];
/// let waves = order_migrations(&hosts, &residents, &[(0, HostId(1)), (1, HostId(0))])?;
///
/// let moves: Vec<_> = waves.iter().map(|wave| (wave[0].task, wave[0].to.0)).collect();
/// assert_eq!(moves, [(7, 2), (8, 0), (7, 1)]);
/// # Ok::<(), fr_supply::OrderError>(())
/// ```
pub fn order_migrations(
    hosts: &[MigrationHost],
    residents: &[Resident],
    wanted: &[(usize, HostId)],
) -> Result<Vec<Vec<Move>>, OrderError> {
    order_with_pivots(hosts, residents, wanted, &|_, _| true)
}

/// As [`order_migrations`], where `may_pivot` says which hosts each resident may go by way of.
pub(crate) fn order_with_pivots(
    hosts: &[MigrationHost],
    residents: &[Resident],
    wanted: &[(usize, HostId)],
    may_pivot: &dyn Fn(usize, HostId) -> bool,
) -> Result<Vec<Vec<Move>>, OrderError> {
    check(hosts, residents, wanted)?;
    let moving = wanted.iter().filter(|&&(vm, to)| residents[vm].host != to);
    Schedule::new(hosts, residents, may_pivot).waves(moving.copied().collect())
}

/// A host, as [`order_migrations`] sees it.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct MigrationHost {
    /// Its capacity.
    pub spec: HostSpec,
    /// Whether VMs may move to it. They may always leave.
    pub accepts_vms: bool,
    /// Pivots are tried from the lowest rank, and within a rank those in use first.
    pub pivot_rank: u32,
    pub(crate) cpu_overcommit: f64,
}

impl MigrationHost {
    /// A host of rank 0 that accepts VMs.
    pub const fn new(spec: HostSpec) -> Self {
        Self {
            spec,
            accepts_vms: true,
            pivot_rank: 0,
            cpu_overcommit: 1.0,
        }
    }

    /// Sets whether VMs may move to it: not if it is down, or being drained.
    pub const fn with_accepts_vms(self, accepts_vms: bool) -> Self {
        Self {
            accepts_vms,
            ..self
        }
    }

    /// Sets how late it is tried as a pivot.
    pub const fn with_pivot_rank(self, pivot_rank: u32) -> Self {
        Self { pivot_rank, ..self }
    }
}

/// Why [`order_migrations`] gave no order.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum OrderError {
    /// A host or VM is not among those given, or a VM is wanted twice.
    #[error(transparent)]
    OutOfRange(#[from] OutOfRange),
    /// These VMs, by position among the residents, could not reach their targets.
    #[error("no order of migrations was found that gets the VMs {0:?} to their targets")]
    Blocked(Vec<usize>),
}

fn check(
    hosts: &[MigrationHost],
    residents: &[Resident],
    wanted: &[(usize, HostId)],
) -> Result<(), OutOfRange> {
    let given = "one of those given, from 0";
    for &Resident { host, .. } in residents {
        require(host.index() < hosts.len(), "a VM's host", host, given)?;
    }
    let mut seen = vec![false; residents.len()];
    for &(vm, to) in wanted {
        require(vm < residents.len(), "a move's VM", vm, given)?;
        require(!seen[vm], "a move's VM", vm, "in no other move")?;
        require(to.index() < hosts.len(), "a move's target", to, given)?;
        seen[vm] = true;
    }
    Ok(())
}

/// The hosts as they will be while a plan is carried out.
struct Schedule<'a> {
    hosts: &'a [MigrationHost],
    residents: Vec<Resident>,
    reserved: Vec<Resources>,
    /// The tasks that have a copy on each host, or on its way there.
    tasks: Vec<Vec<u64>>,
    may_pivot: &'a dyn Fn(usize, HostId) -> bool,
}

impl<'a> Schedule<'a> {
    fn new(
        hosts: &'a [MigrationHost],
        residents: &[Resident],
        may_pivot: &'a dyn Fn(usize, HostId) -> bool,
    ) -> Self {
        let mut schedule = Self {
            hosts,
            residents: residents.to_vec(),
            reserved: vec![Resources::ZERO; hosts.len()],
            tasks: vec![Vec::new(); hosts.len()],
            may_pivot,
        };
        for (vm, resident) in residents.iter().enumerate() {
            schedule.hold(vm, resident.host);
        }
        schedule
    }

    /// Orders the `(VM, target)` pairs into waves, unless some block each other for good.
    fn waves(mut self, mut wanted: Vec<(usize, HostId)>) -> Result<Vec<Vec<Move>>, OrderError> {
        let mut waves = Vec::new();
        let mut pivoted = Vec::new();
        while !wanted.is_empty() {
            let mut wave: Vec<_> = wanted
                .extract_if(.., |&mut (vm, to)| self.start(vm, to))
                .collect();
            if wave.is_empty() {
                let blocked = || OrderError::Blocked(wanted.iter().map(|&(vm, _)| vm).collect());
                let (vm, to) = self.move_to_pivot(&wanted, &pivoted).ok_or_else(blocked)?;
                pivoted.push(vm);
                wave.push((vm, to));
            }
            waves.push(wave.into_iter().map(|(vm, to)| self.end(vm, to)).collect());
        }
        Ok(waves)
    }

    /// Starts a VM that is in another's way towards a host that no waiting VM needs.
    fn move_to_pivot(
        &mut self,
        wanted: &[(usize, HostId)],
        pivoted: &[usize],
    ) -> Option<(usize, HostId)> {
        let is_target = |host| wanted.iter().any(|&(_, to)| to == host);
        let mut spare: Vec<_> = (0..self.hosts.len()).map(HostId::from_index).collect();
        spare.retain(|&host| !is_target(host));
        spare.sort_by_key(|host| {
            (
                self.hosts[host.index()].pivot_rank,
                self.tasks[host.index()].is_empty(),
            )
        });
        wanted.iter().find_map(|&(vm, _)| {
            if pivoted.contains(&vm) || !is_target(self.residents[vm].host) {
                return None;
            }
            let starts = |&&host: &&HostId| (self.may_pivot)(vm, host) && self.start(vm, host);
            Some((vm, *spare.iter().find(starts)?))
        })
    }

    /// Holds room for `vm` on `host`, if there is any.
    fn start(&mut self, vm: usize, host: HostId) -> bool {
        let (Resident { task, spec, .. }, at) = (self.residents[vm], host.index());
        let possible = self.hosts[at].accepts_vms
            && Limits::of(&self.hosts[at].spec, self.hosts[at].cpu_overcommit)
                .admit(&spec, self.reserved[at])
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
