//! The hybrid's genetic algorithm. A gene is the whole contents of a host.
//!
//! Every child is given hosts that could beat the best placement so far, and local search then
//! tries to fit the VMs on them. Children that it leaves slightly overloaded may still breed, so
//! the population works on the next improvement together.

mod crossover;
mod exchange;
mod local;
mod mutation;
mod population;
mod repair;
mod seeding;

use local::LocalSearch;
use population::Population;
use rand::{RngExt, SeedableRng};
use seeding::Seeding;

use crate::Random;
use crate::budget::Budget;
use crate::draft::Draft;
use crate::model::Model;
use crate::packing::Packing;
use crate::record::Record;
use crate::relax::Classes;

/// The share of children given other hosts than their parent's, when they need not be.
const HOST_CHANGE_RATE: f64 = 0.3;
/// The share of the other children that have two parents. The rest have genes broken up.
const CROSSOVER_RATE: f64 = 0.7;
/// Crossover waits for this many children in a row to gain nothing. While mutation still makes
/// quick gains, the other members have only worse genes to give.
const STALL_BEFORE_CROSSOVER: usize = 8;

/// The solver's settings that concern evolution.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Settings {
    pub seed: u64,
    pub crossover: bool,
    pub relaxations: bool,
}

/// Improves the record until it meets the bound or the budget is spent.
pub(crate) fn evolve<'a>(
    model: &'a Model<'a>,
    settings: Settings,
    record: &mut Record,
    budget: &mut Budget,
) {
    let classes = Classes::new(model);
    let mut evolution = Evolution {
        model,
        population: Population::default(),
        crossover: settings.crossover,
        stalled: 0,
        random: Random::seed_from_u64(settings.seed),
        record,
        budget,
    };
    let mut seeding = settings
        .relaxations
        .then(|| Seeding::new(&classes, &mut evolution));
    let mut breeding_steps = 0;
    while !evolution.record.is_settled(model) && !evolution.budget.is_spent() {
        let start = evolution.budget.steps();
        if !seeding
            .as_mut()
            .is_some_and(|seeding| seeding.take_turn(breeding_steps, &mut evolution))
        {
            evolution.breed();
            breeding_steps += evolution.budget.steps() - start;
        }
    }
}

struct Evolution<'a, 's, 'p> {
    model: &'a Model<'a>,
    population: Population,
    crossover: bool,
    /// The children raised since the best placement last improved.
    stalled: usize,
    random: Random,
    record: &'s mut Record,
    budget: &'s mut Budget<'p>,
}

impl<'a> Evolution<'a, '_, '_> {
    /// Makes one child.
    fn breed(&mut self) {
        let (model, random) = (self.model, &mut self.random);
        self.budget.spend(1000 + 40 * (model.vms() + model.hosts()));
        // Where running costs differ, a valid placement can be improved on the hosts that it has.
        let from_best = random.random_bool(if model.running_costs_differ { 0.6 } else { 0.1 });
        let best = self.record.best.as_deref();
        let parent = best
            .filter(|_| from_best)
            .or_else(|| self.population.select(random))
            .or(best);
        let Some(parent) = parent.map(<[usize]>::to_vec) else {
            return self.start_on_every_host();
        };
        let mut child = Draft::of(Packing::of(model, &parent));
        let must_change = !child.could_beat(self.record.cost);
        let mut displaced = None;
        if must_change || (model.kinds.len() > 1 && random.random_bool(HOST_CHANGE_RATE)) {
            displaced = mutation::change_hosts(&mut child, self.record.cost, random, self.budget);
        }
        if displaced.is_none()
            && self.crossover
            && self.stalled >= STALL_BEFORE_CROSSOVER
            && random.random_bool(CROSSOVER_RATE)
            && let Some(donor) = self.population.select_other(&parent, random)
        {
            displaced = Some(crossover::cross(
                &mut child,
                &Packing::of(model, donor),
                random,
                self.budget,
            ));
        }
        let displaced = displaced.unwrap_or_else(|| mutation::break_genes(&mut child, random));
        if child.force_insert(displaced, random, self.budget) {
            self.raise(child, Some(&parent));
        }
    }

    /// With nothing valid to start from, any placement will do, so every host is opened.
    fn start_on_every_host(&mut self) {
        let mut draft = Draft::empty(self.model);
        (0..self.model.hosts()).for_each(|host| draft.open(host));
        if draft.force_insert(
            (0..self.model.vms()).collect(),
            &mut self.random,
            self.budget,
        ) {
            self.raise(draft, None);
        }
    }

    /// Puts a draft through local search and into the population. Returns whether it is valid.
    fn raise(&mut self, draft: Draft<'a>, parent: Option<&[usize]>) -> bool {
        // With costs to trade there are many small gains to try for; without, one hard one.
        let patience = if self.model.running_costs_differ {
            60
        } else {
            300
        };
        let patience = if parent.is_none() {
            patience * 2
        } else {
            patience
        };
        let packing = LocalSearch::new(draft, parent, &mut self.random, self.budget).run(patience);
        let overload: f64 = (0..self.model.hosts())
            .map(|host| packing.overload(host))
            .sum();
        self.population.admit(&packing, overload);
        let to_beat = self.record.cost;
        if overload == 0.0 {
            self.record.offer(&packing, self.budget);
        } else if packing.cost() + self.model.max_host_cost < to_beat
            && let Some(valid) = repair::repair(packing, to_beat, self.budget)
        {
            self.record.offer(&valid, self.budget);
        }
        self.stalled = if self.record.cost < to_beat {
            0
        } else {
            self.stalled + 1
        };
        overload == 0.0
    }
}
