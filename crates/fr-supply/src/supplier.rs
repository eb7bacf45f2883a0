//! The supplier, and what it keeps from one request to the next.

mod scan;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use cloud_types::{HostId, Resources, Span, SubnetId, Time, VmSpec};
use failure_model::Racks;
use sim_core::Streams;
use vm_placement_ga::{Problem, Solver};

use crate::host::{Limits, amounts, check_overcommit};
use crate::vacancies::Vacancies;
use crate::{Error, Host, Ranking, Replica, Request, Settings};

/// Chooses the hosts that serve a request.
///
/// It owns no clock, and keeps no books: each call is given what is reserved on each host. So a
/// simulator or a control plane that has its own books can drive it, and [`Pool`](crate::Pool)
/// adds books for a caller that has none.
///
/// Methods panic on a host that is not in the fleet.
#[derive(Debug)]
pub struct Supplier {
    pub(crate) hosts: Vec<Host>,
    pub(crate) settings: Settings,
    ranking: Box<dyn Ranking>,
    limits: Vec<Limits>,
    /// The hosts in the order that breaks ties. It is random, since a log's numbering of its
    /// nodes can give away which of them fail.
    pub(crate) order: Vec<HostId>,
    /// For each host, a number that it shares with the hosts of the same size and power.
    pub(crate) kinds: Vec<usize>,
    kind_count: usize,
    down: Vec<bool>,
    /// The racks that copies are kept apart in.
    pub(crate) racks: Option<Arc<Racks>>,
    vacancies: Vacancies,
    /// Once it is set, searches end early and requests are refused.
    pub(crate) stop: Option<Arc<AtomicBool>>,
}

/// A set of hosts that are offered to the solver together. Tiers are added in rising order.
///
/// Under [`FailedFlag`](crate::FailedFlag) there are the four of Liu et al.'s Table 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
pub struct Tier {
    /// The hosts' class in the [`Ranking`].
    pub class: u32,
    /// Whether they are outside the request's home subnet.
    pub away: bool,
}

impl Tier {
    /// The tier as one number in the same order, which is compared with no branch.
    #[inline]
    fn rank(self) -> u64 {
        2 * u64::from(self.class) + u64::from(self.away)
    }

    fn of_rank(rank: u64) -> Self {
        let (class, away) = ((rank / 2) as u32, rank % 2 == 1);
        Self { class, away }
    }
}

/// The answer to a request.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Grant {
    /// The host of each of the request's replicas.
    pub hosts: Vec<HostId>,
    /// The last tier that had to be added.
    pub tier: Tier,
}

impl Supplier {
    /// A supplier for `hosts`, which are numbered by position and are all up.
    ///
    /// # Errors
    ///
    /// If a host's power is negative, not finite, or lower at full load than idle, or its CPU
    /// overcommit is not from 1 to 1,000,000.
    pub fn new(
        hosts: Vec<Host>,
        ranking: impl Ranking + 'static,
        settings: Settings,
    ) -> Result<Self, Error> {
        let mut numbers = BTreeMap::new();
        let mut kinds = Vec::with_capacity(hosts.len());
        for (index, machine) in hosts.iter().enumerate() {
            check_overcommit(machine.cpu_overcommit)?;
            let (host, idle, peak) = (HostId::from_index(index), machine.idle.0, machine.peak.0);
            if !(0.0 <= idle && idle <= peak && peak <= Problem::MAX_COST) {
                return Err(Error::Power { host, idle, peak });
            }
            let size = (
                machine.spec.cores,
                amounts(machine.spec.capacity()),
                machine.cpu_overcommit.to_bits(),
            );
            let next = numbers.len();
            let kind = numbers.entry((size, idle.to_bits(), peak.to_bits()));
            kinds.push(*kind.or_insert(next));
        }
        let mut order: Vec<_> = (0..hosts.len()).map(HostId::from_index).collect();
        let streams = Streams::new(settings.seed);
        streams.stream("host order", 0).shuffle(&mut order);
        Ok(Self {
            down: vec![false; hosts.len()],
            limits: hosts
                .iter()
                .map(|host| Limits::of(&host.spec, host.cpu_overcommit))
                .collect(),
            hosts,
            settings,
            ranking: Box::new(ranking),
            vacancies: Vacancies::new(&order),
            stop: None,
            order,
            kinds,
            kind_count: numbers.len(),
            racks: None,
        })
    }

    /// Says which rack each host is in. If the ranking [separates racks](Ranking::separates_racks),
    /// no two copies of a task then share one while another has room, whatever its tier.
    ///
    /// # Panics
    ///
    /// If `racks` are of another number of hosts.
    pub fn with_racks(mut self, racks: Racks) -> Self {
        assert_eq!(racks.host_count(), self.hosts.len(), "a rack for each host");
        let matter = (2..racks.host_count()).contains(&racks.count());
        self.racks = (matter && self.ranking.separates_racks()).then(|| Arc::new(racks));
        self
    }

    /// Lets every host promise `ratio` times its CPU.
    #[cfg(feature = "sim")]
    pub(crate) fn set_cpu_overcommit(&mut self, ratio: f64) -> Result<(), Error> {
        check_overcommit(ratio)?;
        for (host, limits) in self.hosts.iter_mut().zip(&mut self.limits) {
            host.cpu_overcommit = ratio;
            *limits = Limits::of(&host.spec, ratio);
        }
        self.vacancies = Vacancies::new(&self.order);
        Ok(())
    }

    /// The fleet.
    pub fn hosts(&self) -> &[Host] {
        &self.hosts
    }

    /// Whether `host` is working.
    pub fn is_up(&self, host: HostId) -> bool {
        !self.down[host.index()]
    }

    /// Whether any working host has room for a VM of `size` beside what is `reserved`.
    pub fn has_room(&self, size: VmSpec, reserved: &[Resources]) -> bool {
        let mut hosts = self.limits.iter().zip(reserved).zip(&self.down);
        hosts.any(|((limits, &reserved), &is_down)| limits.admit(&size, reserved) & !is_down)
    }

    /// Takes `host` out of every tier. Nothing changes if it was already down.
    pub fn host_failed(&mut self, now: Time, host: HostId) {
        if !std::mem::replace(&mut self.down[host.index()], true) {
            self.ranking.host_failed(now, host);
        }
    }

    /// Takes `host` back. Nothing changes if it was already up.
    pub fn host_repaired(&mut self, now: Time, host: HostId) {
        if std::mem::replace(&mut self.down[host.index()], false) {
            self.ranking.host_repaired(now, host);
        }
    }

    /// Places the whole of `request` at the least power, on the fewest tiers that can hold it.
    ///
    /// `reserved` is the maximum demand of the VMs on each host, and the new VMs are added to it.
    ///
    /// # Errors
    ///
    /// [`Error::Placement`] if the solver places it on no set of tiers. Nothing is then reserved.
    ///
    /// # Panics
    ///
    /// If `reserved` does not have one entry for each host.
    pub fn place(
        &mut self,
        now: Time,
        request: &Request,
        reserved: &mut [Resources],
    ) -> Result<Grant, Error> {
        assert_eq!(reserved.len(), self.hosts.len(), "one entry for each host");
        match self.racks.clone() {
            Some(racks) if request.has_siblings() => {
                self.place_in_racks(now, request, &racks, reserved)
            }
            _ => self.place_on_tiers(now, request, reserved),
        }
    }

    /// As [`place`](Self::place), with no regard to racks.
    pub(crate) fn place_on_tiers(
        &mut self,
        now: Time,
        request: &Request,
        reserved: &mut [Resources],
    ) -> Result<Grant, Error> {
        let classes = self.classify(now, request.duration);
        let sizes = distinct_sizes(&request.replicas);
        self.vacancies.update(&sizes, reserved, &self.limits);
        let first = Tier {
            class: classes.iter().copied().fold(u32::MAX, u32::min),
            away: false,
        };
        let result = self.scan(request, &sizes, (&classes, first), reserved);

        let reached = result.as_ref().ok().map(|grant| grant.tier);
        let scanned = if reached == Some(first) {
            &[]
        } else {
            &self.order[..]
        };
        let mut short = scanned.iter().copied().filter(|&host| {
            let tier = || tier_of(&self.hosts, &classes, host, request.home);
            !self.down[host.index()] && reached.is_none_or(|reached| tier() < reached)
        });
        self.ranking.fell_short(&mut short);

        let grant = result?;
        for (replica, host) in request.replicas.iter().zip(&grant.hosts) {
            reserved[host.index()] += replica.spec.demand();
        }
        Ok(grant)
    }

    /// Places as much of `request` as will fit: all of it together if it can, and otherwise the
    /// primaries before any backup. Gives the host of each replica that was placed.
    ///
    /// `reserved` is as for [`place`](Self::place).
    pub fn place_most(
        &mut self,
        now: Time,
        request: &Request,
        reserved: &mut [Resources],
    ) -> Vec<Option<HostId>> {
        let replicas = &request.replicas;
        if let Ok(grant) = self.place(now, request, reserved) {
            return grant.hosts.into_iter().map(Some).collect();
        }
        let mut placed = vec![None; replicas.len()];
        if replicas.len() == 1 {
            return placed;
        }
        let (backups, mut waiting): (Vec<_>, Vec<_>) =
            (0..replicas.len()).partition(|&index| replicas[index].is_backup);
        if !backups.is_empty() && waiting.len() > 1 {
            let primaries = request.part(waiting.iter().map(|&index| replicas[index].clone()));
            if let Ok(grant) = self.place(now, &primaries, reserved) {
                for (index, host) in waiting.drain(..).zip(grant.hosts) {
                    placed[index] = Some(host);
                }
            }
        }
        waiting.extend(backups);
        self.place_singly(now, request, &waiting, &mut placed, reserved);
        placed
    }

    /// Each host's class in the ranking.
    pub(crate) fn classify(&mut self, now: Time, duration: Option<Span>) -> Vec<u32> {
        let mut classes = vec![0; self.hosts.len()];
        let duration = duration.unwrap_or(self.settings.typical_duration);
        self.ranking.classify(now, duration, &mut classes);
        classes
    }

    pub(crate) fn stoppable(&self, solver: Solver) -> Solver {
        (self.stop.clone().into_iter()).fold(solver, Solver::with_stop_flag)
    }

    fn is_stopped(&self) -> bool {
        (self.stop.as_ref()).is_some_and(|flag| flag.load(Ordering::Relaxed))
    }

    fn place_singly(
        &mut self,
        now: Time,
        request: &Request,
        waiting: &[usize],
        placed: &mut [Option<HostId>],
        reserved: &mut [Resources],
    ) {
        let mut hosts_of_task = BTreeMap::<u64, Vec<HostId>>::new();
        for (replica, host) in request.replicas.iter().zip(&*placed) {
            hosts_of_task.entry(replica.task).or_default().extend(*host);
        }
        let mut too_large: Vec<VmSpec> = Vec::new();
        for &index in waiting {
            let replica = &request.replicas[index];
            if too_large.contains(&replica.spec) || self.is_stopped() {
                continue;
            }
            let siblings = hosts_of_task.entry(replica.task).or_default();
            let single = request.part([replica.clone().avoiding(siblings.iter().copied())]);
            if let Ok(grant) = self.place(now, &single, reserved) {
                placed[index] = Some(grant.hosts[0]);
                siblings.extend(grant.hosts);
            } else if !self.has_room(replica.spec, reserved) {
                too_large.push(replica.spec);
            }
        }
    }
}

#[inline]
fn tier_of(hosts: &[Host], classes: &[u32], host: HostId, home: SubnetId) -> Tier {
    Tier {
        class: classes[host.index()],
        away: hosts[host.index()].spec.subnet != home,
    }
}

fn distinct_sizes(replicas: &[Replica]) -> Vec<VmSpec> {
    let key = |size: &VmSpec| (size.cores, amounts(size.demand()));
    let mut sizes: Vec<_> = replicas.iter().map(|replica| replica.spec).collect();
    sizes.sort_by_key(key);
    sizes.dedup();
    sizes
}
