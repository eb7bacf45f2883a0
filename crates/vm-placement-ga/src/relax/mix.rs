//! The relaxation in which hosts of a kind pool their room and VMs may be split, but the number
//! of hosts of each kind is whole.
//!
//! It is tight where a host holds many VMs, and says which hosts to switch on.

use rand::RngExt;

use super::Classes;
use super::simplex::Simplex;
use crate::Random;
use crate::budget::Budget;
use crate::draft::Draft;
use crate::greedy::sort_by_volume;
use crate::model::Model;

/// The most kinds of host times resources. Column generation slows sharply past this.
const MAX_PRICES: usize = 100;
/// After this many steps, branch and bound stops proving and heads for the nearest whole mix.
const PROVING_STEPS: u64 = 50_000;
/// The same, when the mix is wanted to seed the population and not for its bound.
const DRAFT_PROVING_STEPS: u64 = 15_000;
/// Column generation stops within this share of the optimum.
const PRECISION: f64 = 2e-6;

/// Chooses how many hosts of each kind to use.
///
/// The rows are each kind's resources, each kind's fewest and most hosts, and one that has the
/// plans add up to 1. A plan sends every VM to the kind that is cheapest at some prices.
#[derive(Debug)]
pub(crate) struct HostMix<'a> {
    model: &'a Model<'a>,
    classes: &'a Classes,
    /// For each class and kind, the running cost, or infinity, and then its shares of the room.
    terms: Vec<f64>,
    /// The plans of the last programme, from which the next starts.
    plans: Vec<Plan>,
}

#[derive(Debug, Clone)]
struct Plan {
    prices: Vec<f64>,
    cost: f64,
    entries: Vec<(usize, f64)>,
}

/// A range of host counts for each kind, and the best that can be done within it.
#[derive(Debug)]
struct Node {
    ranges: Vec<(f64, f64)>,
    bound: f64,
    counts: Vec<f64>,
    /// The plans in use, and their weights.
    plans: Vec<(usize, f64)>,
}

/// One run of branch and bound.
struct Programme<'s, 'a> {
    mix: &'s mut HostMix<'a>,
    lp: Simplex,
    /// The share of each kind's room that may be used.
    usable: Vec<f64>,
}

impl<'a> HostMix<'a> {
    pub(crate) fn new(model: &'a Model<'a>, classes: &'a Classes) -> Option<Self> {
        if model.kinds.len() * model.dims > MAX_PRICES {
            return None;
        }
        let mut terms = Vec::new();
        for class in 0..classes.len() {
            let (vm, copies) = (classes.example(class), classes.members[class].len() as f64);
            for host in model.kinds.iter().map(|hosts| hosts[0]) {
                let cost = copies * model.running_cost(vm, host) / model.max_host_cost;
                terms.push(if model.suits(vm, host) {
                    cost
                } else {
                    f64::INFINITY
                });
                let sizes = model.size(vm).iter().zip(model.room(host));
                terms.extend(sizes.map(|(&size, &room)| copies * size as f64 / room.max(1) as f64));
            }
        }
        Some(Self {
            model,
            classes,
            terms,
            plans: Vec::new(),
        })
    }

    /// A lower bound on the cost.
    pub(crate) fn bound(&mut self, budget: &mut Budget) -> f64 {
        let usable = vec![1.0; self.model.kinds.len()];
        Programme::new(self, usable)
            .branch_and_bound(PROVING_STEPS, budget)
            .0
            * self.model.max_host_cost
    }

    /// Spreads the VMs over the best mix of hosts that leaves about `margin` of their room spare,
    /// if that mix is expected to cost less than `to_beat`.
    pub(crate) fn draft(
        &mut self,
        margin: f64,
        to_beat: f64,
        random: &mut Random,
        budget: &mut Budget,
    ) -> Option<Draft<'a>> {
        let model = self.model;
        let usable = model
            .kinds
            .iter()
            .map(|_| 1.0 - margin * random.random_range(0.5..1.5))
            .collect();
        let node = Programme::new(self, usable)
            .branch_and_bound(DRAFT_PROVING_STEPS, budget)
            .1?;
        let mut draft = Draft::empty(model);
        let chosen = |kind: usize| {
            &model.kinds[kind][..(node.counts[kind].round() as usize).min(model.kinds[kind].len())]
        };
        (0..model.kinds.len())
            .flat_map(chosen)
            .for_each(|&host| draft.open(host));
        if !draft.could_beat(to_beat) {
            return None;
        }
        let mut left_over = Vec::new();
        for (kind, mut vms) in self.share_out(&node, budget).into_iter().enumerate() {
            sort_by_volume(model, &mut vms);
            for vm in vms {
                match draft.worst_fit(vm, chosen(kind), random, budget) {
                    Some(host) => draft.packing.place(vm, host),
                    None => left_over.push(vm),
                }
            }
        }
        draft
            .force_insert(left_over, random, budget)
            .then_some(draft)
    }

    /// The VMs for each kind, in the proportions of a node's plans.
    fn share_out(&self, node: &Node, budget: &mut Budget) -> Vec<Vec<usize>> {
        let kinds = self.model.kinds.len();
        let mut vms_of_kind = vec![Vec::new(); kinds];
        // Rounding errors are carried from one VM to the next, so that they cancel.
        let mut owed = vec![0.0_f64; kinds];
        for (class, vms) in self.classes.members.iter().enumerate() {
            let choice = |&(plan, weight): &(usize, f64)| {
                (
                    self.cheapest_kind(class, &self.plans[plan].prices).0,
                    weight,
                )
            };
            let choices: Vec<_> = node.plans.iter().map(choice).collect();
            for &vm in vms {
                choices
                    .iter()
                    .for_each(|&(kind, weight)| owed[kind] += weight);
                let most_owed = choices
                    .iter()
                    .map(|choice| choice.0)
                    .max_by(|&a, &b| owed[a].total_cmp(&owed[b]));
                let kind = most_owed.unwrap_or(0);
                owed[kind] -= 1.0;
                vms_of_kind[kind].push(vm);
            }
        }
        budget.spend(node.plans.len() * (self.terms.len() + 4 * self.model.vms()));
        vms_of_kind
    }

    fn terms(&self, class: usize) -> impl Iterator<Item = &[f64]> {
        let width = self.model.dims + 1;
        let stride = self.model.kinds.len() * width;
        self.terms[class * stride..][..stride].chunks_exact(width)
    }

    /// Where a class is cheapest when room has these prices, and what it costs there.
    fn cheapest_kind(&self, class: usize, prices: &[f64]) -> (usize, f64) {
        let mut best = (0, f64::INFINITY);
        for (kind, (terms, prices)) in self
            .terms(class)
            .zip(prices.chunks_exact(self.model.dims))
            .enumerate()
        {
            let cost = terms[0]
                + terms[1..]
                    .iter()
                    .zip(prices)
                    .map(|(share, price)| share * price)
                    .sum::<f64>();
            if cost < best.1 {
                best = (kind, cost);
            }
        }
        best
    }

    /// The best plan at some prices, and its cost with the room that it takes.
    fn plan(&self, prices: Vec<f64>) -> (Plan, f64) {
        let dims = self.model.dims;
        let mut entries: Vec<_> = (0..prices.len()).map(|row| (row, 0.0)).collect();
        let (mut cost, mut priced) = (0.0, 0.0);
        for class in 0..self.classes.len() {
            let (kind, least) = self.cheapest_kind(class, &prices);
            let terms = self.terms(class).nth(kind).unwrap_or_default();
            cost += terms[0];
            priced += least;
            entries[kind * dims..]
                .iter_mut()
                .zip(&terms[1..])
                .for_each(|(entry, share)| entry.1 -= share);
        }
        entries.push((prices.len() + 2 * self.model.kinds.len(), 1.0));
        (
            Plan {
                prices,
                cost,
                entries,
            },
            priced,
        )
    }
}

impl<'s, 'a> Programme<'s, 'a> {
    fn new(mix: &'s mut HostMix<'a>, usable: Vec<f64>) -> Self {
        let (model, kinds) = (mix.model, mix.model.kinds.len());
        let prices = kinds * model.dims;
        let mut rhs = vec![0.0; prices + 2 * kinds];
        rhs.push(1.0);
        let mut lp = Simplex::new(&rhs);
        for (kind, hosts) in model.kinds.iter().enumerate() {
            let mut entries: Vec<_> = (0..model.dims)
                .map(|d| (kind * model.dims + d, usable[kind]))
                .collect();
            entries.extend([(prices + 2 * kind, 1.0), (prices + 2 * kind + 1, -1.0)]);
            lp.add_column(
                model.cost_terms[hosts[0]].opening / model.max_host_cost,
                &entries,
            );
        }
        // Placing nothing is allowed, at a price, so that there is always a solution.
        lp.add_column(
            20.0 * model.cost_ceiling / model.max_host_cost,
            &[(rhs.len() - 1, 1.0)],
        );
        mix.plans
            .drain(..mix.plans.len().saturating_sub(12 * prices));
        for plan in &mix.plans {
            lp.add_column(plan.cost, &plan.entries);
        }
        Self { mix, lp, usable }
    }

    /// Returns a lower bound and, if one was reached, a node with whole counts.
    fn branch_and_bound(&mut self, proving_steps: u64, budget: &mut Budget) -> (f64, Option<Node>) {
        let model = self.mix.model;
        let ranges = model
            .kinds
            .iter()
            .map(|hosts| (0.0, hosts.len() as f64))
            .collect();
        let mut open = vec![self.solve(ranges, 0.0, budget)];
        let (end, mut bound, mut is_proving) = (budget.steps() + proving_steps, 0.0, true);
        while let Some(node) = open.pop() {
            if is_proving {
                bound = node.bound;
            }
            if node.counts.is_empty()
                || node.bound > model.cost_ceiling / model.max_host_cost
                || budget.is_spent()
            {
                break;
            }
            let distance = |kind: usize| (node.counts[kind] - node.counts[kind].round()).abs();
            let stake =
                |kind: usize| distance(kind) * model.cost_terms[model.kinds[kind][0]].opening;
            let fractional = (0..model.kinds.len()).filter(|&kind| distance(kind) > 1e-4);
            let Some(kind) = fractional.max_by(|&a, &b| stake(a).total_cmp(&stake(b))) else {
                return (bound, Some(node));
            };
            if budget.steps() > end {
                is_proving = false;
                open.clear();
            }
            let ((least, most), count) = (node.ranges[kind], node.counts[kind]);
            for range in [(least, count.floor()), (count.ceil(), most)] {
                let mut ranges = node.ranges.clone();
                ranges[kind] = range;
                let child = self.solve(ranges, node.bound, budget);
                open.insert(
                    open.partition_point(|other| other.bound >= child.bound),
                    child,
                );
            }
        }
        (bound, None)
    }

    /// Generates plans until the bound meets the programme's value. A node that could not be
    /// solved has no counts.
    fn solve(&mut self, ranges: Vec<(f64, f64)>, bound: f64, budget: &mut Budget) -> Node {
        let (model, kinds) = (self.mix.model, ranges.len());
        let price_rows = kinds * model.dims;
        for (kind, &(least, most)) in ranges.iter().enumerate() {
            self.lp.set_rhs(price_rows + 2 * kind, least);
            self.lp.set_rhs(price_rows + 2 * kind + 1, -most);
        }
        let mut node = Node {
            ranges,
            bound,
            counts: Vec::new(),
            plans: Vec::new(),
        };
        for rounds_left in (0..30 * price_rows).rev() {
            if budget.is_spent() || !self.lp.solve(budget) {
                return node;
            }
            let prices = (0..price_rows).map(|row| self.lp.price(row)).collect();
            let (plan, priced) = self.mix.plan(prices);
            budget.spend(300 + 3 * self.mix.terms.len() / 2);
            node.bound = node
                .bound
                .max(priced + self.hosts_at_prices(&node.ranges, &plan.prices));
            if rounds_left == 0 || node.bound >= self.lp.objective() * (1.0 - PRECISION) - 1e-5 {
                break;
            }
            self.lp.add_column(plan.cost, &plan.entries);
            self.mix.plans.push(plan);
        }
        let first_kind = price_rows + 2 * kinds + 1;
        node.counts = vec![0.0; kinds];
        for (column, value) in self.lp.solution() {
            match column - first_kind {
                kind if kind < kinds => {
                    node.counts[kind] = value.clamp(node.ranges[kind].0, node.ranges[kind].1)
                }
                nothing if nothing == kinds => {}
                plan => node.plans.push((plan - kinds - 1, value)),
            }
        }
        node
    }

    /// The least that the hosts can cost, less what their room earns at these prices.
    fn hosts_at_prices(&self, ranges: &[(f64, f64)], prices: &[f64]) -> f64 {
        let model = self.mix.model;
        let of_kind = |(kind, prices): (usize, &[f64])| {
            let opening = model.cost_terms[model.kinds[kind][0]].opening / model.max_host_cost;
            let net = opening - self.usable[kind] * prices.iter().sum::<f64>();
            net * if net > 0.0 {
                ranges[kind].0
            } else {
                ranges[kind].1
            }
        };
        prices
            .chunks_exact(model.dims)
            .enumerate()
            .map(of_kind)
            .sum()
    }
}
