//! The local search that every child goes through.
//!
//! Overload is allowed but penalised. Each host has a penalty weight for each resource, which
//! grows while it stays overloaded and fades once it does not, so the search cannot settle in a
//! dead end.

use std::collections::VecDeque;

use rand::RngExt;
use rand::seq::SliceRandom;

use super::exchange::{self, Bundle, Offer, Side, members, positive};
use crate::Random;
use crate::budget::Budget;
use crate::draft::Draft;
use crate::model::fits;
use crate::packing::Packing;

/// The most partners that a host meets in one visit.
const PARTNERS: usize = 96;
/// What a host's worth of overload costs at the start, in units of the largest host cost.
const LEAST_WEIGHT: f64 = 0.5;
/// Each round multiplies a weight by one of these.
const GROWTH: f32 = 1.1;
const FADING: f32 = 0.99;
/// The share of rounds in which a random host is stirred.
const STIRRING: f64 = 0.3;
/// Overload must fall to this share of its last milestone to count as progress.
const PROGRESS: f64 = 0.97;
/// How far a weight may grow above its start.
const MAX_WEIGHT: f32 = 1e5;

/// The state of the search over one draft. Hosts are known by their slot in `hosts`.
pub(super) struct LocalSearch<'a, 's, 'p> {
    packing: Packing<'a>,
    hosts: Vec<usize>,
    /// Each is built when it is first needed after its host has changed.
    offers: Vec<Offer>,
    is_stale: Vec<bool>,
    excess: Vec<f32>,
    weights: Vec<f32>,
    least_weights: Vec<f32>,
    /// The slots that have changed since they were last polished.
    changed: VecDeque<usize>,
    is_changed: Vec<bool>,
    random: &'s mut Random,
    budget: &'s mut Budget<'p>,
}

impl<'a, 's, 'p> LocalSearch<'a, 's, 'p> {
    /// `parent` is the placement that the draft was made from, if it had been polished.
    pub(super) fn new(
        draft: Draft<'a>,
        parent: Option<&[usize]>,
        random: &'s mut Random,
        budget: &'s mut Budget<'p>,
    ) -> Self {
        let mut hosts = draft.hosts().to_vec();
        hosts.shuffle(random);
        let model = draft.packing.model;
        let packing = draft.packing;
        let is_new = |&host: &usize| {
            parent.is_none_or(|parent| packing.guests(host).iter().any(|&vm| parent[vm] != host))
        };
        let is_changed: Vec<bool> = hosts.iter().map(is_new).collect();
        let least_weights: Vec<f32> = model
            .unit
            .iter()
            .map(|unit| (LEAST_WEIGHT * unit * model.max_host_cost) as f32)
            .collect();
        budget.spend(60 * hosts.len() + 5 * model.vms());
        Self {
            offers: vec![Offer::default(); hosts.len()],
            is_stale: vec![true; hosts.len()],
            excess: hosts
                .iter()
                .flat_map(|&host| packing.free(host))
                .map(|&free| -free as f32)
                .collect(),
            weights: least_weights.repeat(hosts.len()),
            least_weights,
            changed: (0..hosts.len()).filter(|&slot| is_changed[slot]).collect(),
            is_changed,
            packing,
            hosts,
            random,
            budget,
        }
    }

    /// Removes the overload and then lowers the cost. If `patience` rounds pass without
    /// progress, it returns the least overloaded packing that it saw.
    pub(super) fn run(mut self, patience: usize) -> Packing<'a> {
        let model = self.packing.model;
        let (mut least, mut best) = (f64::INFINITY, Vec::new());
        let (mut milestone, mut stalled) = (f64::INFINITY, 0);
        loop {
            let overloaded: Vec<usize> = (0..self.hosts.len())
                .filter(|&slot| self.is_overloaded(slot))
                .collect();
            if overloaded.is_empty() {
                self.polish();
                return self.packing;
            }
            let overload = overloaded
                .iter()
                .map(|&slot| self.packing.overload(self.hosts[slot]))
                .sum();
            if overload < PROGRESS * milestone {
                (milestone, stalled) = (overload, 0);
            }
            if overload < least {
                least = overload;
                best = self.packing.host_of().to_vec();
                self.budget.spend(model.vms() / 4);
            }
            if stalled >= patience || self.budget.is_spent() {
                return Packing::of(model, &best);
            }
            // A round with many overloaded hosts is long, and less likely to end them all.
            stalled += (1 + overloaded.len() / 4).min(patience / 12);
            overloaded
                .into_iter()
                .for_each(|slot| self.reduce_overload(slot));
            if !model.running_costs_differ && self.random.random_bool(STIRRING) {
                self.perturb();
            }
            self.reweigh();
        }
    }

    fn is_overloaded(&self, slot: usize) -> bool {
        let dims = self.packing.model.dims;
        self.excess[slot * dims..][..dims]
            .iter()
            .any(|&excess| excess > 0.0)
    }

    fn partners(&mut self, slot: usize) -> impl Iterator<Item = usize> + use<> {
        let start = self.random.random_range(0..self.hosts.len());
        (start..self.hosts.len())
            .chain(0..start)
            .filter(move |&other| other != slot)
            .take(PARTNERS)
    }

    /// Makes exchanges that lower the penalty, until the host is no longer overloaded.
    fn reduce_overload(&mut self, slot: usize) {
        for other in self.partners(slot) {
            if !self.is_overloaded(slot) || self.budget.is_spent() {
                return;
            }
            let (a, b) = (self.side(slot), self.side(other));
            let limit = (a.penalty() + b.penalty()) * 0.9999;
            // Whatever the pair has too much of between them must stay on one or the other.
            let unavoidable =
                |d: usize| a.weights[d].min(b.weights[d]) * positive(a.excess[d] + b.excess[d]);
            let is_promising = (0..a.excess.len()).map(unavoidable).sum::<f32>() < limit;
            self.budget.spend(10 + 4 * self.packing.model.dims);
            if is_promising && let Some(exchange) = self.best_exchange(slot, other, limit) {
                self.apply(slot, other, exchange);
            }
        }
    }

    /// Makes exchanges that change nothing that is scored, so that free room moves about.
    fn perturb(&mut self) {
        let slot = self.random.random_range(0..self.hosts.len());
        for other in self.partners(slot) {
            let limit = self.side(slot).penalty() + self.side(other).penalty();
            if let Some(exchange) = self.best_exchange(slot, other, limit) {
                self.apply(slot, other, exchange);
            }
        }
    }

    fn reweigh(&mut self) {
        let dims = self.least_weights.len();
        for (weights, excess) in self
            .weights
            .chunks_exact_mut(dims)
            .zip(self.excess.chunks_exact(dims))
        {
            for ((weight, &excess), &least) in
                weights.iter_mut().zip(excess).zip(&self.least_weights)
            {
                let factor = if excess > 0.0 { GROWTH } else { FADING };
                *weight = (*weight * factor).clamp(least, least * MAX_WEIGHT);
            }
        }
        self.budget.spend(50 + 2 * self.weights.len());
    }

    /// Moves load to hosts that run it more cheaply, overloading none.
    fn polish(&mut self) {
        let model = self.packing.model;
        if !model.running_costs_differ {
            return;
        }
        self.weights.fill(1e15);
        let least_gain = 1e-5 * model.max_host_cost;
        while let Some(slot) = self.changed.pop_front() {
            self.is_changed[slot] = false;
            for other in self.partners(slot) {
                if self.budget.is_spent() {
                    return;
                }
                self.budget.spend(10);
                if self.most_to_gain(slot, other) > least_gain
                    && let Some(exchange) = self.best_exchange(slot, other, -least_gain as f32)
                    && self.overloads_neither(slot, other, &exchange)
                {
                    self.apply(slot, other, exchange);
                }
            }
        }
    }

    fn most_to_gain(&self, slot: usize, other: usize) -> f64 {
        let (a, b) = (self.hosts[slot], self.hosts[other]);
        let cost_terms = &self.packing.model.cost_terms;
        let (cheap, dear) = if cost_terms[a].slope < cost_terms[b].slope {
            (a, b)
        } else {
            (b, a)
        };
        (cost_terms[dear].slope - cost_terms[cheap].slope) * self.packing.free(cheap)[0] as f64
            + 2.0 * (cost_terms[a].extra - cost_terms[b].extra).abs()
    }

    /// The exact test, as scores are rounded.
    fn overloads_neither(
        &self,
        slot: usize,
        other: usize,
        (given, taken): &(Bundle, Bundle),
    ) -> bool {
        let model = self.packing.model;
        let total = |bundle, d: usize| {
            members(bundle)
                .iter()
                .map(|&vm| model.size(vm)[d])
                .sum::<i64>()
        };
        let shift: Vec<i64> = (0..model.dims)
            .map(|d| total(given, d) - total(taken, d))
            .collect();
        let back: Vec<i64> = shift.iter().map(|amount| -amount).collect();
        fits(&shift, self.packing.free(self.hosts[other]))
            && fits(&back, self.packing.free(self.hosts[slot]))
    }

    fn side(&self, slot: usize) -> Side<'_> {
        side(
            &self.hosts,
            &self.offers,
            &self.excess,
            &self.weights,
            slot,
            self.packing.model.dims,
        )
    }

    fn best_exchange(&mut self, slot: usize, other: usize, limit: f32) -> Option<(Bundle, Bundle)> {
        for slot in [slot, other] {
            if std::mem::take(&mut self.is_stale[slot]) {
                self.offers[slot].rebuild(
                    &self.packing,
                    self.hosts[slot],
                    self.random,
                    self.budget,
                );
            }
        }
        let dims = self.packing.model.dims;
        let side = |slot| {
            side(
                &self.hosts,
                &self.offers,
                &self.excess,
                &self.weights,
                slot,
                dims,
            )
        };
        exchange::best(
            &self.packing,
            (side(slot), side(other)),
            limit,
            self.random,
            self.budget,
        )
    }

    fn apply(&mut self, slot: usize, other: usize, (given, taken): (Bundle, Bundle)) {
        for (bundle, to) in [(given, other), (taken, slot)] {
            for &vm in members(&bundle) {
                self.packing.remove(vm);
                self.packing.place(vm, self.hosts[to]);
            }
        }
        for slot in [slot, other] {
            let free = self.packing.free(self.hosts[slot]);
            let excess = &mut self.excess[slot * free.len()..];
            excess
                .iter_mut()
                .zip(free)
                .for_each(|(excess, &free)| *excess = -free as f32);
            self.is_stale[slot] = true;
            if !std::mem::replace(&mut self.is_changed[slot], true) {
                self.changed.push_back(slot);
            }
        }
        self.budget.spend(100);
    }
}

fn side<'s>(
    hosts: &[usize],
    offers: &'s [Offer],
    excess: &'s [f32],
    weights: &'s [f32],
    slot: usize,
    dims: usize,
) -> Side<'s> {
    Side {
        host: hosts[slot],
        offer: &offers[slot],
        excess: &excess[slot * dims..][..dims],
        weights: &weights[slot * dims..][..dims],
    }
}
