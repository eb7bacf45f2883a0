//! The relaxation in which whole host fillings, or patterns, may be used a fraction of a time.
//!
//! It knows that VMs cannot be split, so it is tight where a host holds only a few.

use super::Classes;
use super::knapsack::{self, Item};
use super::simplex::Simplex;
use crate::budget::Budget;
use crate::model::Model;
use crate::packing::Packing;

/// The most classes of VM and kinds of host together. A pivot costs the square of this.
const MAX_ROWS: usize = knapsack::MAX_ITEMS;
/// The search for patterns starts with the first effort and goes no further than the second.
const EFFORTS: (usize, usize) = (200, 60_000);
/// A pattern must gain this much, in hosts, to be added. It exceeds the simplex method's jitter.
const LEAST_GAIN: f64 = 3e-7;
/// A long solve pauses after this many steps, so that breeding gets its turn.
const STEPS_PER_TURN: u64 = 50_000;

/// The linear programme over the patterns found so far.
///
/// It has a row for each class, which must be covered, then one for each kind of host, which must
/// not be overdrawn. A pattern's last entry names its kind. Costs are in units of the largest host cost.
#[derive(Debug, Clone)]
pub(crate) struct Patterns<'a> {
    pub(super) model: &'a Model<'a>,
    pub(super) classes: &'a Classes,
    pub(super) lp: Simplex,
    vms_per_host: usize,
    effort: usize,
    has_begun: bool,
    is_settled: bool,
    bound: f64,
}

impl<'a> Patterns<'a> {
    /// Starts from the hosts of a known placement, which may be empty. Returns `None` if the
    /// problem is too large.
    pub(crate) fn new(model: &'a Model<'a>, classes: &'a Classes, known: &Packing) -> Option<Self> {
        let used = known.used_hosts();
        let vms_per_host = model.vms()
            / if used.is_empty() {
                model.hosts()
            } else {
                used.len()
            };
        // The search for patterns grows as the classes to the power of the VMs on a host.
        let most_classes = match vms_per_host {
            0..=4 => MAX_ROWS,
            5..=7 => 150,
            8..=24 => 24,
            _ => 0,
        };
        if classes.len() > most_classes || classes.len() + model.kinds.len() > MAX_ROWS {
            return None;
        }
        let demands = classes.members.iter().map(|vms| vms.len() as f64);
        let supplies = model.kinds.iter().map(|hosts| -(hosts.len() as f64));
        let mut lp = Simplex::new(&demands.chain(supplies).collect::<Vec<_>>());
        // Leaving a VM out is allowed, at a price, so that there is always a solution.
        for class in 0..classes.len() {
            lp.add_column(20.0, &[(class, 1.0)]);
        }
        let mut patterns = Self {
            model,
            classes,
            lp,
            vms_per_host,
            effort: EFFORTS.0,
            has_begun: false,
            is_settled: false,
            bound: 0.0,
        };
        for host in used {
            let filling = known.guests(host).iter().map(|&vm| classes.class_of[vm]);
            patterns.add(model.kind_of[host], filling.collect());
        }
        Some(patterns)
    }

    /// Whether no more patterns can be found.
    pub(crate) fn is_settled(&self) -> bool {
        self.is_settled
    }

    /// How many VMs a host is expected to hold, rounded down.
    pub(crate) fn vms_per_host(&self) -> usize {
        self.vms_per_host
    }

    pub(crate) fn bound(&self) -> f64 {
        self.bound
    }

    /// Does one round of column generation, or a part of one.
    pub(crate) fn refine(&mut self, budget: &mut Budget) {
        let end = budget.steps() + STEPS_PER_TURN;
        if !self.lp.solve_until(end, budget) {
            self.is_settled = !budget.is_past(end);
            return;
        }
        // The known placement gives a first basis, from which the primal method does well.
        if !std::mem::replace(&mut self.has_begun, true) {
            return self.add_fullest_patterns(budget);
        }
        self.lp
            .prune(self.classes.len(), 500 + 8 * self.classes.len());
        let (added, bound) = self.add_gainful_patterns(self.effort, budget);
        self.bound = self.bound.max(bound.unwrap_or(0.0));
        if bound.is_none() && added <= self.classes.len() / 4 && self.effort < EFFORTS.1 {
            self.effort *= 4;
        } else if added == 0 {
            self.is_settled = true;
        }
    }

    /// Fills hosts by volume alone, which is what good patterns mostly do.
    fn add_fullest_patterns(&mut self, budget: &mut Budget) {
        let model = self.model;
        for (kind, hosts) in model.kinds.iter().enumerate() {
            let room = model.room(hosts[0]);
            let items = self.items(hosts[0], |_, vm| {
                // A slight favour to large VMs has every pattern start from its largest.
                let volume = model.volume(model.size(vm));
                volume * (1.0 + 1e-4 * volume)
            });
            for filling in knapsack::fill(room, items, 0.7 * model.volume(room), 4000, budget).found
            {
                self.add(kind, filling);
            }
        }
    }

    /// Adds patterns that are worth more than they cost at the present prices. Returns how many,
    /// and a lower bound if the search for them was complete.
    pub(super) fn add_gainful_patterns(
        &mut self,
        effort: usize,
        budget: &mut Budget,
    ) -> (usize, Option<f64>) {
        let (model, classes) = (self.model, self.classes.len());
        let mut bound = Some(
            (0..classes)
                .map(|row| self.lp.price(row) * self.lp.rhs(row))
                .sum::<f64>(),
        );
        let mut added = 0;
        for (kind, hosts) in model.kinds.iter().enumerate() {
            let (host, hosts_left) = (hosts[0], -self.lp.rhs(classes + kind));
            if hosts_left < 1.0 {
                continue;
            }
            let opening = model.cost_terms[host].opening / model.max_host_cost;
            let threshold = opening + self.lp.price(classes + kind) + LEAST_GAIN;
            let items = self.items(host, |class, vm| {
                self.lp.price(class) - model.running_cost(vm, host) / model.max_host_cost
            });
            let fillings = knapsack::fill(model.room(host), items, threshold, effort, budget);
            bound = bound
                .zip(fillings.ceiling)
                .map(|(bound, most)| bound - hosts_left * (most - opening));
            added += fillings.found.len();
            fillings
                .found
                .into_iter()
                .for_each(|filling| self.add(kind, filling));
        }
        (added, bound.map(|bound| bound * model.max_host_cost))
    }

    /// The classes that are still wanted, suit a host and have some value there.
    fn items(&self, host: usize, value: impl Fn(usize, usize) -> f64) -> Vec<Item<'a>> {
        let item = |class| {
            let vm = self.classes.example(class);
            let (value, copies) = (value(class, vm), self.lp.rhs(class) as usize);
            let is_wanted = copies > 0 && value > 0.0 && self.model.suits(vm, host);
            is_wanted.then(|| Item {
                class,
                size: self.model.size(vm),
                value,
                copies,
            })
        };
        (0..self.classes.len()).filter_map(item).collect()
    }

    fn add(&mut self, kind: usize, mut filling: Vec<usize>) {
        filling.sort_unstable();
        let mut entries: Vec<_> = filling
            .chunk_by(|a, b| a == b)
            .map(|run| (run[0], run.len() as f64))
            .collect();
        entries.push((self.classes.len() + kind, -1.0));
        self.lp.add_column(self.cost(kind, &filling), &entries);
    }

    /// The cost of a host with one VM of each class listed.
    pub(super) fn cost(&self, kind: usize, filling: &[usize]) -> f64 {
        let (model, host) = (self.model, self.model.kinds[kind][0]);
        let running = filling
            .iter()
            .map(|&class| model.running_cost(self.classes.example(class), host));
        (model.cost_terms[host].opening + running.sum::<f64>()) / model.max_host_cost
    }
}
