//! The solver's settings, and the order in which it tries things.

use std::time::Duration;

use crate::budget::Budget;
use crate::greedy::largest_first;
use crate::model::{Model, cheaper};
use crate::packing::Packing;
use crate::{Error, Greedy, Placement, Problem, Proof, bound, exact, repack};

/// Finds a cheap placement.
///
/// It starts from the best [`Greedy`] placement and keeps that unless it finds a cheaper one, so
/// ties go to the hosts that come first. It stops at the lower bound, or when its steps run out.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub struct Solver {
    seed: u64,
    steps: Option<u64>,
    time_limit: Option<Duration>,
}

/// A placement, how good it is known to be, and how it was reached.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Solution {
    /// The best placement found.
    pub placement: Placement,
    /// No valid placement has a lower [cost](Placement::cost).
    pub lower_bound: f64,
    /// The steps taken.
    pub steps: u64,
    /// The starting cost and each improvement on it.
    pub history: Vec<Progress>,
}

/// A moment at which the best cost fell.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// The steps taken until then.
    pub steps: u64,
    /// The new best cost.
    pub cost: f64,
}

impl Solution {
    /// Whether the placement is proved to be the cheapest.
    pub fn is_optimal(&self) -> bool {
        self.lower_bound >= self.placement.cost
    }
}

impl Solver {
    /// The steps allowed when neither steps nor a time limit is set.
    pub const DEFAULT_STEPS: u64 = 1_000_000;

    /// Sets the seed of the search. The default is 0.
    #[must_use]
    pub fn with_seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    /// Sets how much work the search may do after its greedy start. A step is a fixed amount of
    /// work, roughly a microsecond's: allow about 200 for a request inside a simulation.
    #[must_use]
    pub fn with_steps(mut self, steps: u64) -> Self {
        self.steps = Some(steps);
        self
    }

    /// Stops the search by the wall clock, so that results may differ from run to run. Steps are
    /// then unlimited unless they are set too.
    #[must_use]
    pub fn with_time_limit(mut self, limit: Duration) -> Self {
        self.time_limit = Some(limit);
        self
    }

    /// Places every VM.
    ///
    /// # Errors
    ///
    /// [`Error::Impossible`] if there is proved to be no placement, and [`Error::NoneFound`] if
    /// the search ends without one.
    pub fn solve(&self, problem: &Problem) -> Result<Solution, Error> {
        let mut budget = self.budget();
        let model = Model::new(problem);
        let mut record = Record::new(bound::by_counting(&model).map_err(Error::Impossible)?);
        let order = largest_first(&model);
        for method in Greedy::ALL {
            if !record.is_optimal()
                && let Some(packing) = method.pack(&model, &order)
            {
                record.offer(&packing, &budget);
            }
        }
        if !record.is_optimal() && model.vms() <= exact::MAX_VMS {
            let verdict = exact::search(&model, &order, record.cost, record.bound, &mut budget);
            if let Some(packing) = &verdict.better {
                record.offer(packing, &budget);
            }
            if verdict.complete {
                if record.best.is_none() {
                    return Err(Error::Impossible(Proof::Exhausted));
                }
                record.bound = record.cost;
            }
        }
        record.into_solution(&model, &budget)
    }

    /// Improves on `current`, the host of each VM, moving at most `max_migrations` of them.
    ///
    /// The lower bound takes no account of that limit.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidStart`] if `current` fails [`Problem::check`].
    pub fn repack(
        &self,
        problem: &Problem,
        current: &[usize],
        max_migrations: usize,
    ) -> Result<Solution, Error> {
        problem.check(current).map_err(Error::InvalidStart)?;
        let mut budget = self.budget();
        let model = Model::new(problem);
        let mut record = Record::new(bound::by_counting(&model).map_err(Error::Impossible)?);
        let start = Packing::of(&model, current);
        record.offer(&start, &budget);
        let packing = repack::improve(start, max_migrations, &mut budget);
        record.offer(&packing, &budget);
        record.into_solution(&model, &budget)
    }

    fn budget(&self) -> Budget {
        let unset = if self.time_limit.is_some() {
            u64::MAX
        } else {
            Self::DEFAULT_STEPS
        };
        Budget::new(self.steps.unwrap_or(unset), self.time_limit)
    }
}

/// The best placement so far and the best bound, in the model's costs.
#[derive(Debug)]
pub(crate) struct Record {
    pub best: Option<Vec<usize>>,
    pub cost: f64,
    pub bound: f64,
    history: Vec<Progress>,
}

impl Record {
    fn new(bound: f64) -> Self {
        Self {
            best: None,
            cost: f64::INFINITY,
            bound,
            history: Vec::new(),
        }
    }

    /// Keeps a valid, complete packing if it is the cheapest yet.
    pub(crate) fn offer(&mut self, packing: &Packing, budget: &Budget) {
        let (cost, steps) = (packing.cost(), budget.steps());
        if cheaper(cost, self.cost) {
            self.cost = cost;
            self.best = Some(packing.host_of().to_vec());
            self.history.pop_if(|last| last.steps == steps);
            self.history.push(Progress {
                steps,
                cost: cost + packing.model.base_cost,
            });
        }
    }

    pub(crate) fn is_optimal(&self) -> bool {
        !cheaper(self.bound, self.cost)
    }

    fn into_solution(self, model: &Model, budget: &Budget) -> Result<Solution, Error> {
        let placement = checked(model.problem, self.best.as_ref().ok_or(Error::NoneFound)?);
        let lower_bound = if self.is_optimal() {
            placement.cost
        } else {
            self.bound + model.base_cost
        };
        Ok(Solution {
            placement,
            lower_bound,
            steps: budget.steps(),
            history: self.history,
        })
    }
}

/// Passes a search's result through the checker.
pub(crate) fn checked(problem: &Problem, host_of: &[usize]) -> Placement {
    problem
        .check(host_of)
        .expect("the searches keep only valid placements")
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
