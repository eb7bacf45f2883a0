//! The baselines: each takes the VMs from largest to smallest and never moves one again.

use std::cmp::Reverse;

use crate::budget::Budget;
use crate::model::{Model, cheaper, fits};
use crate::packing::Packing;
use crate::record::Record;
use crate::{Error, Objective, Placement, Problem, Solution};

/// A greedy method. Ties go to the host that comes first in the problem.
///
/// When power is minimised, VMs are taken by decreasing first resource, then second, and so on.
/// When hosts are counted, they are taken by decreasing sum of size over mean capacity.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Greedy {
    /// The host whose cost rises least, counting its idle power if it is off: power-aware best
    /// fit decreasing.
    LeastCost,
    /// The first host with room: first fit decreasing.
    FirstFit,
    /// The first host with room, after sorting hosts by their cost at full load for each unit of
    /// the first resource.
    FirstFitEfficient,
    /// The host that is on and is left with the least room, or else the most efficient host that
    /// is off: best fit decreasing.
    BestFit,
}

impl Greedy {
    /// Every method.
    pub const ALL: &[Self] = &[
        Self::LeastCost,
        Self::FirstFit,
        Self::FirstFitEfficient,
        Self::BestFit,
    ];

    /// A short name, such as `first-fit`.
    pub fn name(self) -> &'static str {
        match self {
            Self::LeastCost => "least-cost",
            Self::FirstFit => "first-fit",
            Self::FirstFitEfficient => "first-fit-efficient",
            Self::BestFit => "best-fit",
        }
    }

    /// Places every VM.
    ///
    /// # Errors
    ///
    /// [`Error::Impossible`] if counting shows that nothing could; otherwise [`Error::NoneFound`]
    /// if this method leaves a VM with no host.
    pub fn place(self, problem: &Problem) -> Result<Placement, Error> {
        Ok(self.solve(problem)?.placement)
    }

    /// As [`place`](Self::place), with the lower bound that counting gives.
    ///
    /// # Errors
    ///
    /// As for [`place`](Self::place).
    pub fn solve(self, problem: &Problem) -> Result<Solution, Error> {
        let (model, budget) = (Model::new(problem), Budget::new(0, None));
        let mut record = Record::new(&model)?;
        if let Some(packing) = self.pack(&model, &largest_first(&model), &budget) {
            record.offer(&packing, &budget);
        }
        record.into_solution(&model, &budget)
    }

    /// Gives up if a VM has no host, or the stop flag is set.
    pub(crate) fn pack<'a>(
        self,
        model: &'a Model<'a>,
        order: &[usize],
        budget: &Budget,
    ) -> Option<Packing<'a>> {
        let mut packing = Packing::empty(model);
        let mut shortlist = Shortlist::new(model, self);
        let smallest = smallest_sizes(model);
        for &vm in order {
            if budget.is_stopped() {
                return None;
            }
            let size = model.size(vm);
            let mut able = shortlist
                .hosts
                .iter()
                .copied()
                .filter(|&host| packing.accepts(vm, host));
            let host = match self {
                Self::FirstFit | Self::FirstFitEfficient => able.next(),
                Self::LeastCost => first_least(able, |host| packing.added_cost(vm, host)),
                Self::BestFit => first_least(able, |host| {
                    if packing.is_used(host) || model.problem.hosts[host].residents.is_some() {
                        (model.volume(packing.free(host)) - model.volume(size)).max(0.0)
                    } else {
                        f64::MAX
                    }
                }),
            }?;
            if !packing.is_used(host) {
                shortlist.add_next_of_kind(model, host);
            }
            packing.place(vm, host);
            if !fits(&smallest, packing.free(host)) {
                shortlist.hosts.retain(|&other| other != host);
            }
        }
        Some(packing)
    }
}

/// The hosts worth trying, in a method's order: those in use that are not full, and the first
/// unused one of each kind.
struct Shortlist {
    hosts: Vec<usize>,
    rank: Vec<f64>,
}

impl Shortlist {
    fn new(model: &Model, method: Greedy) -> Self {
        let rank = match method {
            Greedy::LeastCost | Greedy::FirstFit => vec![0.0; model.hosts()],
            Greedy::FirstFitEfficient | Greedy::BestFit => (model.problem.hosts.iter())
                .map(|host| match model.problem.objective {
                    Objective::Power => host.max_w / host.capacity[0].max(1) as f64,
                    Objective::HostCount => 1.0 / host.capacity[0].max(1) as f64,
                })
                .collect(),
        };
        let mut hosts: Vec<usize> = model.kinds.iter().map(|hosts| hosts[0]).collect();
        hosts.sort_by(|&a, &b| rank[a].total_cmp(&rank[b]));
        Self { hosts, rank }
    }

    fn add_next_of_kind(&mut self, model: &Model, opened: usize) {
        let kind = &model.kinds[model.kind_of[opened]];
        if let Some(&next) = kind.get(kind.partition_point(|&host| host <= opened)) {
            let at = self
                .hosts
                .partition_point(|&host| (self.rank[host], host) < (self.rank[next], next));
            self.hosts.insert(at, next);
        }
    }
}

/// The first of the hosts with the least cost.
pub(crate) fn first_least(
    hosts: impl Iterator<Item = usize>,
    cost: impl Fn(usize) -> f64,
) -> Option<usize> {
    let costed = hosts.map(|host| (host, cost(host)));
    costed
        .reduce(|best, next| if cheaper(next.1, best.1) { next } else { best })
        .map(|(host, _)| host)
}

/// The order in which the greedy methods take the VMs.
pub(crate) fn largest_first(model: &Model) -> Vec<usize> {
    let mut order: Vec<usize> = (0..model.vms()).collect();
    match model.problem.objective {
        Objective::Power => order.sort_by_key(|&vm| Reverse(model.size(vm))),
        Objective::HostCount => sort_by_volume(model, &mut order),
    }
    order
}

/// Sorts VMs from the largest to the smallest over all resources.
pub(crate) fn sort_by_volume(model: &Model, vms: &mut [usize]) {
    // The bits of floats that are not negative are in the same order as their values.
    vms.sort_by_cached_key(|&vm| Reverse(model.volume(model.size(vm)).to_bits()));
}

fn smallest_sizes(model: &Model) -> Vec<i64> {
    let smallest = |d: usize| {
        (0..model.vms())
            .map(|vm| model.size(vm)[d])
            .min()
            .unwrap_or(0)
    };
    (0..model.dims).map(smallest).collect()
}
