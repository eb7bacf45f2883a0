//! Branch and bound, which settles a small request outright.

use crate::budget::Budget;
use crate::model::{Model, cheaper};
use crate::packing::Packing;

/// The most VMs for which trying every arrangement is attempted.
pub(crate) const MAX_VMS: usize = 24;
/// The steps that it may take before it gives way to the genetic algorithm.
const MAX_STEPS: u64 = 5000;

/// What the search learnt.
pub(crate) struct Verdict<'a> {
    /// The best placement that it found under the cost to beat.
    pub better: Option<Packing<'a>>,
    /// Whether it looked everywhere, so that nothing is better still.
    pub complete: bool,
}

/// Looks for a placement cheaper than `to_beat`, taking the VMs in `order`.
pub(crate) fn search<'a>(
    model: &'a Model<'a>,
    order: &[usize],
    to_beat: f64,
    floor: f64,
    budget: &mut Budget,
) -> Verdict<'a> {
    let mut least_from = vec![0.0; order.len() + 1];
    for (depth, &vm) in order.iter().enumerate().rev() {
        least_from[depth] = least_from[depth + 1] + model.least_running_cost(vm).unwrap_or(0.0);
    }
    let mut tree = Tree {
        order,
        least_from,
        to_beat,
        floor,
        packing: Packing::empty(model),
        opened: vec![0; model.kinds.len()],
        best: None,
        end: budget.steps() + MAX_STEPS,
        budget,
    };
    let complete = tree.descend(0, 0.0);
    Verdict {
        better: tree.best.map(|host_of| Packing::of(model, &host_of)),
        complete,
    }
}

struct Tree<'a, 's, 'p> {
    order: &'s [usize],
    /// The least that the VMs from each depth on can cost.
    least_from: Vec<f64>,
    to_beat: f64,
    floor: f64,
    packing: Packing<'a>,
    /// How many hosts of each kind are in use. They are always the first ones.
    opened: Vec<usize>,
    best: Option<Vec<usize>>,
    end: u64,
    budget: &'s mut Budget<'p>,
}

impl Tree<'_, '_, '_> {
    /// Returns false if the budget ran out.
    fn descend(&mut self, depth: usize, cost: f64) -> bool {
        let Some(&vm) = self.order.get(depth) else {
            self.to_beat = cost;
            self.best = Some(self.packing.host_of().to_vec());
            return true;
        };
        if self.budget.is_past(self.end) {
            return false;
        }
        for (added, host) in self.choices(depth, cost) {
            if !self.could_improve(depth, cost + added) {
                break;
            }
            let kind = self.packing.model.kind_of[host];
            let opens = usize::from(!self.packing.is_used(host));
            self.opened[kind] += opens;
            self.packing.place(vm, host);
            let complete = self.descend(depth + 1, cost + added);
            self.packing.remove(vm);
            self.opened[kind] -= opens;
            if !complete {
                return false;
            }
        }
        true
    }

    fn could_improve(&self, depth: usize, cost: f64) -> bool {
        cheaper(
            self.floor.max(cost + self.least_from[depth + 1]),
            self.to_beat,
        )
    }

    /// The hosts that differ for the VM at this depth, cheapest first.
    fn choices(&mut self, depth: usize, cost: f64) -> Vec<(f64, usize)> {
        let (model, vm) = (self.packing.model, self.order[depth]);
        // Swapping two equal VMs changes nothing, so only one of their two orders is tried.
        let twin = self.order[..depth]
            .last()
            .filter(|&&last| model.problem.vms[last] == model.problem.vms[vm]);
        let first = twin.map_or(0, |&twin| self.packing.host_of()[twin]);
        let mut choices = Vec::new();
        for (hosts, &opened) in model.kinds.iter().zip(&self.opened) {
            for &host in hosts.iter().take(opened + 1) {
                if host >= first && self.packing.accepts(vm, host) {
                    let added = self.packing.added_cost(vm, host);
                    if self.could_improve(depth, cost + added) {
                        choices.push((added, host));
                    }
                }
            }
        }
        choices.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        self.budget
            .spend(60 + 8 * (model.kinds.len() + depth) + 20 * choices.len());
        choices
    }
}
