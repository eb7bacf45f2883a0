//! A problem in the form that the searches read: flat, signed, and with like hosts grouped.

use std::collections::{BTreeMap, BTreeSet};

use crate::{Host, Objective, Problem};

/// A problem laid out for search.
///
/// The cost of a host with VMs on it is `opening + slope * first resource + extra * VMs`.
/// Costs here leave out [`Model::base_cost`], which no placement can change.
#[derive(Debug)]
pub(crate) struct Model<'a> {
    pub problem: &'a Problem,
    pub dims: usize,
    sizes: Vec<i64>,
    rooms: Vec<i64>,
    pub cost_terms: Vec<CostTerms>,
    /// The cost of the hosts that were already on, with their residents.
    pub base_cost: f64,
    /// The hosts of each kind, in the caller's order. Hosts of a kind are interchangeable.
    pub kinds: Vec<Vec<usize>>,
    pub kind_of: Vec<usize>,
    /// The anti-affinity groups with more than one member to place.
    pub groups: Vec<Vec<usize>>,
    pub group_of: Vec<Option<u32>>,
    /// Whether any VM is kept off any host for a reason other than room.
    pub has_bars: bool,
    /// One over the room of a typical host, to compare amounts of different resources.
    pub unit: Vec<f64>,
    /// What all the VMs need of each resource.
    pub demand: Vec<i64>,
    /// The most that a host costs when full with one VM, or 1 if every host is free.
    pub max_host_cost: f64,
    /// No valid placement costs more.
    pub cost_ceiling: f64,
    /// Whether it matters which of the open hosts a VM is on.
    pub running_costs_differ: bool,
    /// The least of each term over the hosts, leaving out openings that cost nothing.
    pub least_terms: CostTerms,
    has_whole_costs: bool,
    kinds_by_slope: Vec<usize>,
}

/// What using a host costs.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct CostTerms {
    pub opening: f64,
    pub slope: f64,
    pub extra: f64,
}

impl<'a> Model<'a> {
    pub(crate) fn new(problem: &'a Problem) -> Self {
        let dims = problem.resources;
        let sizes = problem
            .vms
            .iter()
            .flat_map(|vm| &vm.demand)
            .map(|&size| size as i64)
            .collect();
        let mut rooms = Vec::with_capacity(problem.hosts.len() * dims);
        let mut cost_terms = Vec::with_capacity(problem.hosts.len());
        let mut base_cost = 0.0;
        for host in &problem.hosts {
            let free = (0..dims).map(|d| host.capacity[d] - host.resident_load(d));
            rooms.extend(free.map(|free| free.min(Problem::MAX_TOTAL_DEMAND) as i64));
            let mut terms = CostTerms::of(host, problem.objective);
            if host.residents.is_some() {
                base_cost += terms.opening + terms.slope * host.resident_load(0) as f64;
                terms.opening = 0.0;
            }
            cost_terms.push(terms);
        }
        let unit = (0..dims)
            .map(|d| {
                let total: f64 = problem
                    .hosts
                    .iter()
                    .map(|host| host.capacity[d] as f64)
                    .sum();
                problem.hosts.len() as f64 / total.max(1.0)
            })
            .collect();
        let (groups, group_of) = groups(problem);
        let mut model = Self {
            problem,
            dims,
            sizes,
            rooms,
            cost_terms,
            base_cost,
            kinds: Vec::new(),
            kind_of: vec![0; problem.hosts.len()],
            groups,
            group_of,
            has_bars: false,
            unit,
            demand: (0..dims)
                .map(|d| problem.vms.iter().map(|vm| vm.demand[d] as i64).sum())
                .collect(),
            max_host_cost: 1.0,
            cost_ceiling: 0.0,
            running_costs_differ: false,
            least_terms: CostTerms::INFINITE,
            has_whole_costs: false,
            kinds_by_slope: Vec::new(),
        };
        model.sort_hosts_into_kinds();
        model.summarise_costs();
        model
    }

    pub(crate) fn vms(&self) -> usize {
        self.problem.vms.len()
    }

    pub(crate) fn hosts(&self) -> usize {
        self.cost_terms.len()
    }

    pub(crate) fn size(&self, vm: usize) -> &[i64] {
        &self.sizes[vm * self.dims..][..self.dims]
    }

    /// What a host has free before anything is placed.
    pub(crate) fn room(&self, host: usize) -> &[i64] {
        &self.rooms[host * self.dims..][..self.dims]
    }

    pub(crate) fn rooms(&self) -> &[i64] {
        &self.rooms
    }

    /// An amount of every resource as one number, in typical hosts.
    pub(crate) fn volume(&self, amounts: &[i64]) -> f64 {
        amounts
            .iter()
            .zip(&self.unit)
            .map(|(&amount, unit)| amount as f64 * unit)
            .sum()
    }

    /// What a VM adds to the cost of a host that is on.
    pub(crate) fn running_cost(&self, vm: usize, host: usize) -> f64 {
        let terms = &self.cost_terms[host];
        terms.slope * self.sizes[vm * self.dims] as f64 + terms.extra
    }

    /// No host that is on takes a VM for less.
    pub(crate) fn running_floor(&self, vm: usize) -> f64 {
        self.least_terms.slope * self.sizes[vm * self.dims] as f64 + self.least_terms.extra
    }

    /// What a VM costs on the host that is best for it, if any suits it.
    pub(crate) fn least_running_cost(&self, vm: usize) -> Option<f64> {
        let (size, mut least) = (self.size(vm)[0] as f64, f64::INFINITY);
        for host in self.kinds_by_slope.iter().map(|&kind| self.kinds[kind][0]) {
            if self.cost_terms[host].slope * size + self.least_terms.extra >= least {
                break;
            }
            if self.suits(vm, host) {
                least = least.min(self.running_cost(vm, host));
            }
        }
        least.is_finite().then_some(least)
    }

    /// Whether core speed, bars and residents' groups let a VM on a host.
    pub(crate) fn allows(&self, vm: usize, host: usize) -> bool {
        if !self.has_bars {
            return true;
        }
        let (vm, machine) = (&self.problem.vms[vm], &self.problem.hosts[host]);
        vm.core_speed <= machine.core_speed
            && vm.barred.binary_search(&host).is_err()
            && vm
                .group
                .is_none_or(|group| machine.resident_groups.binary_search(&group).is_err())
    }

    /// Whether a VM could go on a host if nothing else did.
    pub(crate) fn suits(&self, vm: usize, host: usize) -> bool {
        fits(self.size(vm), self.room(host)) && self.allows(vm, host)
    }

    /// Whether two VMs must be kept apart.
    pub(crate) fn conflicts(&self, a: usize, b: usize) -> bool {
        self.group_of[a].is_some() && self.group_of[a] == self.group_of[b]
    }

    /// Raises a lower bound to the next cost that a placement could have.
    pub(crate) fn round_up(&self, bound: f64) -> f64 {
        if self.has_whole_costs {
            bound.ceil()
        } else {
            bound
        }
    }

    /// The least that the VMs could cost on so many hosts of each kind, if all were opened and
    /// their room were pooled. It is infinite if that is too little room.
    pub(crate) fn least_cost_on(&self, counts: &[usize]) -> f64 {
        let pooled =
            |kind: usize, d: usize| counts[kind] as f64 * self.room(self.kinds[kind][0])[d] as f64;
        let is_short = |d: usize| {
            (0..counts.len()).map(|kind| pooled(kind, d)).sum::<f64>() < self.demand[d] as f64
        };
        if (0..self.dims).any(is_short) {
            return f64::INFINITY;
        }
        let (mut cost, mut left, mut extra) = (0.0, self.demand[0] as f64, f64::INFINITY);
        for &kind in self.kinds_by_slope.iter().filter(|&&kind| counts[kind] > 0) {
            let (terms, load) = (
                self.cost_terms[self.kinds[kind][0]],
                left.min(pooled(kind, 0)),
            );
            cost += counts[kind] as f64 * terms.opening + terms.slope * load;
            left -= load;
            extra = extra.min(terms.extra);
        }
        cost + extra * self.vms() as f64
    }

    /// The same placement, with the hosts used of each kind being the first of that kind.
    pub(crate) fn on_first_hosts(&self, host_of: &[usize]) -> Vec<usize> {
        let mut is_used = vec![false; self.hosts()];
        host_of.iter().for_each(|&host| is_used[host] = true);
        let mut renamed = vec![0; self.hosts()];
        for hosts in &self.kinds {
            let used = hosts.iter().filter(|&&host| is_used[host]);
            used.zip(hosts)
                .for_each(|(&host, &first)| renamed[host] = first);
        }
        host_of.iter().map(|&host| renamed[host]).collect()
    }

    fn summarise_costs(&mut self) {
        let (mut max_cost, mut extra) = (0.0_f64, 0.0_f64);
        for (host, terms) in self.cost_terms.iter().enumerate() {
            let full = terms.opening + terms.slope * self.room(host)[0] as f64;
            self.cost_ceiling += full;
            max_cost = max_cost.max(full + terms.extra);
            extra = extra.max(terms.extra);
            let least = &mut self.least_terms;
            (least.slope, least.extra) =
                (least.slope.min(terms.slope), least.extra.min(terms.extra));
            if terms.opening > 0.0 {
                least.opening = least.opening.min(terms.opening);
            }
        }
        self.cost_ceiling += extra * self.vms() as f64;
        self.max_host_cost = if max_cost > 0.0 { max_cost } else { 1.0 };
        self.running_costs_differ = self
            .cost_terms
            .windows(2)
            .any(|pair| (pair[0].slope, pair[0].extra) != (pair[1].slope, pair[1].extra));
        self.has_whole_costs = self.cost_terms.iter().all(|terms| {
            terms.slope == 0.0 && terms.opening.fract() == 0.0 && terms.extra.fract() == 0.0
        });
        let slope = |kind: usize| self.cost_terms[self.kinds[kind][0]].slope;
        let mut kinds: Vec<usize> = (0..self.kinds.len()).collect();
        kinds.sort_by(|&a, &b| slope(a).total_cmp(&slope(b)));
        self.kinds_by_slope = kinds;
    }

    fn sort_hosts_into_kinds(&mut self) {
        let Problem { hosts, vms, .. } = self.problem;
        // Of the VMs that share one list of bars, the first stands for all.
        let (mut barred_vms, mut lists) = (vec![Vec::new(); hosts.len()], BTreeSet::new());
        for (index, vm) in vms.iter().enumerate() {
            if !vm.barred.is_empty() && lists.insert(vm.barred.as_ptr()) {
                (vm.barred.iter()).for_each(|&host| barred_vms[host].push(index));
            }
        }
        let fastest = vms.iter().map(|vm| vm.core_speed).max().unwrap_or(0);
        self.has_bars = hosts.iter().zip(&barred_vms).any(|(host, barred)| {
            host.core_speed < fastest || !host.resident_groups.is_empty() || !barred.is_empty()
        });
        let mut known = BTreeMap::new();
        for (index, host) in hosts.iter().enumerate() {
            let CostTerms {
                opening,
                slope,
                extra,
            } = self.cost_terms[index];
            let key = (
                &self.rooms[index * self.dims..][..self.dims],
                [opening, slope, extra].map(f64::to_bits),
                host.core_speed.min(fastest),
                &host.resident_groups,
                &barred_vms[index],
            );
            let kind = *known.entry(key).or_insert(self.kinds.len());
            if kind == self.kinds.len() {
                self.kinds.push(Vec::new());
            }
            self.kinds[kind].push(index);
            self.kind_of[index] = kind;
        }
    }
}

impl CostTerms {
    const INFINITE: Self = Self {
        opening: f64::INFINITY,
        slope: f64::INFINITY,
        extra: f64::INFINITY,
    };

    fn of(host: &Host, objective: Objective) -> Self {
        let (opening, slope) = match objective {
            Objective::Power => (
                host.idle_w,
                (host.max_w - host.idle_w) / host.capacity[0].max(1) as f64,
            ),
            Objective::HostCount => (1.0, 0.0),
        };
        Self {
            opening,
            slope,
            extra: host.extra_cost,
        }
    }
}

fn groups(problem: &Problem) -> (Vec<Vec<usize>>, Vec<Option<u32>>) {
    let vms = problem.vms.iter().enumerate();
    let mut members: Vec<_> = vms.filter_map(|(at, vm)| Some((vm.group?, at))).collect();
    members.sort_unstable();
    let groups: Vec<Vec<usize>> = (members.chunk_by(|a, b| a.0 == b.0))
        .filter(|group| group.len() > 1)
        .map(|group| group.iter().map(|&(_, vm)| vm).collect())
        .collect();
    let mut group_of = vec![None; problem.vms.len()];
    for (group, vms) in (0..).zip(&groups) {
        vms.iter().for_each(|&vm| group_of[vm] = Some(group));
    }
    (groups, group_of)
}

/// Whether `size` is within `room` in every resource.
pub(crate) fn fits(size: &[i64], room: &[i64]) -> bool {
    size.iter().zip(room).all(|(size, room)| size <= room)
}

/// Whether cost `a` is below `b` by more than rounding could explain.
pub(crate) fn cheaper(a: f64, b: f64) -> bool {
    a + 1e-11 * a.abs() < b
}
