//! The best placement so far, and the best bound.

use crate::budget::Budget;
use crate::model::{Model, cheaper};
use crate::packing::Packing;
use crate::{Error, Progress, Proof, Solution};

/// What is known of a problem, in the model's costs.
#[derive(Debug)]
pub(crate) struct Record {
    pub best: Option<Vec<usize>>,
    pub cost: f64,
    pub bound: f64,
    history: Vec<Progress>,
}

impl Record {
    /// Starts from the bound that counting gives.
    pub(crate) fn new(model: &Model) -> Result<Self, Error> {
        let bound = crate::bound::by_counting(model).map_err(Error::Impossible)?;
        Ok(Self {
            best: None,
            cost: f64::INFINITY,
            bound,
            history: Vec::new(),
        })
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

    /// As [`offer`](Self::offer), for a packing that is to be preferred at an equal cost.
    pub(crate) fn prefer(&mut self, packing: &Packing, budget: &Budget) {
        self.offer(packing, budget);
        if !cheaper(self.cost, packing.cost()) {
            self.best = Some(packing.host_of().to_vec());
        }
    }

    /// Takes a relaxation's bound, less an allowance for rounding in its sums.
    pub(crate) fn raise_bound(&mut self, model: &Model, bound: f64) {
        self.bound = self.bound.max(model.round_up(bound * (1.0 - 1e-9)));
    }

    pub(crate) fn is_optimal(&self) -> bool {
        !cheaper(self.bound, self.cost)
    }

    /// Whether searching on is pointless: there is no placement, or none that is cheaper by a
    /// hundred-thousandth, which is about as fine as the relaxations can tell.
    pub(crate) fn is_settled(&self, model: &Model) -> bool {
        self.cost <= self.bound * (1.0 + 1e-5) || self.is_impossible(model)
    }

    fn is_impossible(&self, model: &Model) -> bool {
        self.best.is_none() && cheaper(model.cost_ceiling, self.bound)
    }

    pub(crate) fn into_solution(
        mut self,
        model: &Model,
        budget: &Budget,
    ) -> Result<Solution, Error> {
        if self.is_impossible(model) {
            return Err(Error::Impossible(Proof::Relaxation));
        }
        let placement = (model
            .problem
            .check(&self.best.take().ok_or(Error::NoneFound)?))
        .expect("the searches keep only valid placements");
        // A bound that passes the cost by more than rounding is a fault, and is left to show.
        let is_met = self.cost <= self.bound * (1.0 + 1e-8) && !cheaper(self.cost, self.bound);
        let lower_bound = if is_met {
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
