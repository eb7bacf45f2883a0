//! The baselines: each takes the VMs from largest to smallest and never moves one again.

use std::cmp::Reverse;

use crate::budget::Budget;
use crate::model::{Model, cheaper};
use crate::packing::Packing;
use crate::record::Record;
use crate::shortlist::{Rule, Shortlist};
use crate::{Error, Host, Objective, Placement, Problem, Solution};

/// Greedy work is not counted, so progress stands still, but it is reported after so many VMs.
const VMS_PER_REPORT: usize = 4096;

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
        self.solve_within(problem, &mut Budget::new(0, None))
    }

    /// As [`solve`](Self::solve), heeding the stop flag of `budget`.
    pub(crate) fn solve_within(
        self,
        problem: &Problem,
        budget: &mut Budget,
    ) -> Result<Solution, Error> {
        let model = Model::new(problem);
        let mut record = Record::new(&model)?;
        if let Some(packing) = self.pack(&model, &largest_first(&model), budget) {
            record.offer(&packing, budget);
        }
        record.into_solution(&model, budget)
    }

    /// Gives up if a VM has no host, or the stop flag is set.
    pub(crate) fn pack<'a>(
        self,
        model: &'a Model<'a>,
        order: &[usize],
        budget: &mut Budget,
    ) -> Option<Packing<'a>> {
        let (rule, hosts) = match self {
            Self::LeastCost => (Rule::Cheapest, (0..model.hosts()).collect()),
            Self::FirstFit => (Rule::First, (0..model.hosts()).collect()),
            Self::FirstFitEfficient => (Rule::First, most_efficient_first(model.problem)),
            Self::BestFit => (Rule::Tightest, most_efficient_first(model.problem)),
        };
        let mut shortlist = Shortlist::new(Packing::empty(model), rule, hosts, order);
        for (placed, &vm) in order.iter().enumerate() {
            if (placed + 1) % VMS_PER_REPORT == 0 {
                budget.report();
            }
            if budget.is_stopped() {
                return None;
            }
            let host = shortlist.choose(vm)?;
            shortlist.place(vm, host);
        }
        Some(shortlist.packing)
    }
}

/// The hosts by their cost at full load for each unit of the first resource.
fn most_efficient_first(problem: &Problem) -> Vec<usize> {
    let cost = |host: &Host| match problem.objective {
        Objective::Power => host.max_w / host.capacity[0].max(1) as f64,
        Objective::HostCount => 1.0 / host.capacity[0].max(1) as f64,
    };
    let costs: Vec<f64> = problem.hosts.iter().map(cost).collect();
    let mut hosts: Vec<usize> = (0..costs.len()).collect();
    hosts.sort_by(|&a, &b| costs[a].total_cmp(&costs[b]));
    hosts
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
