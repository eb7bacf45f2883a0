//! The textbook genetic algorithm, with no greedy start, local search or relaxation.
//!
//! A chromosome has a gene for each VM, which names its host. The first generation is random.
//! Parents win tournaments of two, crossover cuts at one point, mutation gives one gene on average
//! a random host, and the fittest of a generation lives on.

use rand::{RngExt, SeedableRng};

use crate::Random;
use crate::budget::Budget;
use crate::greedy::largest_first;
use crate::model::Model;
use crate::packing::Packing;
use crate::record::Record;

const POPULATION: usize = 50;
const CROSSOVER_RATE: f64 = 0.9;

/// Improves the record until it meets the bound or the budget is spent. At least one chromosome is
/// tried, unless the search is stopped.
pub(crate) fn evolve(
    model: &Model,
    (seed, crossover): (u64, bool),
    record: &mut Record,
    budget: &mut Budget,
) {
    let mut random = Random::seed_from_u64(seed);
    let mut decoder = Decoder {
        packing: Packing::empty(model),
        order: largest_first(model),
    };
    let (mut parents, mut children) = (Vec::new(), Vec::new());
    loop {
        let genes = match parents.is_empty() {
            true => (0..model.vms())
                .map(|_| random.random_range(0..model.hosts()))
                .collect(),
            false => breed(&parents, crossover, model.hosts(), &mut random),
        };
        let Some(child) = decoder.decode(genes, budget) else {
            return;
        };
        if child.unplaced == 0 && child.cost < record.cost {
            record.offer(&decoder.packing, budget);
        }
        if record.is_settled(model) || budget.is_spent() {
            return;
        }
        children.push(child);
        if children.len() == POPULATION {
            let elite = children.iter().reduce(Individual::fitter).cloned();
            parents = std::mem::replace(&mut children, Vec::from_iter(elite));
        }
    }
}

#[derive(Clone)]
struct Individual {
    genes: Vec<usize>,
    unplaced: usize,
    cost: f64,
}

impl Individual {
    /// The one that places more VMs, or else the cheaper.
    fn fitter<'a>(a: &'a Self, b: &'a Self) -> &'a Self {
        if (b.unplaced, b.cost) < (a.unplaced, a.cost) {
            b
        } else {
            a
        }
    }
}

fn breed(parents: &[Individual], crossover: bool, hosts: usize, random: &mut Random) -> Vec<usize> {
    let mut genes = select(parents, random).to_vec();
    let length = genes.len();
    if crossover && length > 1 && random.random_bool(CROSSOVER_RATE) {
        let cut = random.random_range(1..length);
        genes[cut..].copy_from_slice(&select(parents, random)[cut..]);
    }
    for gene in &mut genes {
        if random.random_range(0..length) == 0 {
            *gene = random.random_range(0..hosts);
        }
    }
    genes
}

fn select<'a>(parents: &'a [Individual], random: &mut Random) -> &'a [usize] {
    let [a, b] = [(); 2].map(|()| &parents[random.random_range(0..parents.len())]);
    &Individual::fitter(a, b).genes
}

/// Turns genes into a placement that breaks no rule.
struct Decoder<'a> {
    packing: Packing<'a>,
    order: Vec<usize>,
}

impl Decoder<'_> {
    /// Takes the VMs from the largest down. One that its gene's host cannot take goes to the next
    /// host that can, whatever that costs, and its gene is rewritten. `None` if the search is stopped.
    fn decode(&mut self, mut genes: Vec<usize>, budget: &mut Budget) -> Option<Individual> {
        let hosts = self.packing.model.hosts();
        self.packing.reset();
        budget.spend(100 + 4 * hosts);
        let mut unplaced = 0;
        for &vm in &self.order {
            if budget.is_stopped() {
                return None;
            }
            let mut ring = (genes[vm]..hosts).chain(0..genes[vm]);
            let passed = ring.position(|host| self.packing.accepts(vm, host));
            budget.spend(12 + 3 * passed.unwrap_or(hosts));
            match passed {
                Some(passed) => {
                    genes[vm] = (genes[vm] + passed) % hosts;
                    self.packing.place(vm, genes[vm]);
                }
                None => unplaced += 1,
            }
        }
        let cost = self.packing.cost();
        Some(Individual {
            genes,
            unplaced,
            cost,
        })
    }
}
