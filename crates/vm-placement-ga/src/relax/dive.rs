//! From fractions of patterns to whole hosts: commit to one pattern, solve again, and so on.

use std::collections::VecDeque;

use rand::RngExt;
use rand::seq::SliceRandom;

use super::Patterns;
use crate::Random;
use crate::budget::Budget;
use crate::draft::Draft;
use crate::model::cheaper;

/// How many patterns are tried at one step, in the hope of one that does not raise the cost.
const TRIALS: usize = 5;
/// The rounds of column generation that may go into bringing the cost back down, and their effort.
const ROUNDS: usize = 12;
const EFFORT: usize = 3000;
/// A dive that has lost hope may go back this many times, to one of its last checkpoints.
const RETREATS: usize = 5;
const CHECKPOINTS: usize = 8;
const STEPS_PER_CHECKPOINT: usize = 4;
/// The share of hopeless dives that are finished all the same, to give the population fresh genes.
const FINISHED_ANYWAY: f64 = 0.2;

/// A relaxation of what remains after some hosts have been settled.
#[derive(Clone)]
struct Dive<'a> {
    rest: Patterns<'a>,
    /// The kind of each settled host, and the classes on it.
    genes: Vec<(usize, Vec<usize>)>,
    settled_cost: f64,
}

impl<'a> Patterns<'a> {
    /// Rounds the relaxation to a placement, differently each time. It usually gives up once it
    /// cannot end under `to_beat`.
    pub(crate) fn dive(
        &self,
        to_beat: f64,
        random: &mut Random,
        budget: &mut Budget,
    ) -> Option<Draft<'a>> {
        let mut dive = Dive {
            rest: self.clone(),
            genes: Vec::new(),
            settled_cost: 0.0,
        };
        budget.spend(self.lp.size());
        let noise = random.random_range(0.05..0.6);
        let is_eager = random.random_bool(0.5);
        let is_finished_anyway = random.random_bool(FINISHED_ANYWAY);
        let (mut checkpoints, mut retreats, mut steps) = (VecDeque::new(), 0, 0);
        while !budget.is_spent() {
            let has_hope = cheaper(dive.level(), to_beat);
            if has_hope && steps % STEPS_PER_CHECKPOINT == 0 {
                checkpoints.truncate(CHECKPOINTS - 1);
                checkpoints.push_front(dive.clone());
            } else if !has_hope && retreats < RETREATS && !checkpoints.is_empty() {
                let back = random.random_range(1..=3).min(checkpoints.len());
                dive = checkpoints.drain(..back).next_back()?;
                (retreats, steps) = (retreats + 1, 0);
                continue;
            } else if !has_hope && !is_finished_anyway {
                return None;
            }
            steps += 1;
            let mut fractional = dive.settle_whole_patterns(is_eager || !has_hope, random);
            if fractional.is_empty() {
                dive.settle_whole_patterns(true, random);
                return dive.into_draft(random, budget);
            }
            for (_, value) in &mut fractional {
                *value = value.min(1.0) + noise * random.random::<f64>();
            }
            fractional.sort_by(|a, b| b.1.total_cmp(&a.1));
            fractional.truncate(if has_hope { TRIALS } else { 1 });
            let level = if has_hope {
                dive.level()
            } else {
                f64::INFINITY
            };
            dive = dive.best_step(&fractional, level, budget)?;
        }
        None
    }
}

impl<'a> Dive<'a> {
    /// Settles the first of the patterns that keeps the cost within `level`, or else the one that
    /// raises it least.
    fn best_step(
        &self,
        patterns: &[(usize, f64)],
        level: f64,
        budget: &mut Budget,
    ) -> Option<Self> {
        let mut best: Option<Self> = None;
        for &(column, _) in patterns {
            let mut trial = self.clone();
            budget.spend(trial.rest.lp.size() / 2);
            trial.settle(column);
            if !trial.solve(level, budget) {
                continue;
            }
            if trial.is_within(level) {
                return Some(trial);
            }
            if best
                .as_ref()
                .is_none_or(|best| trial.value() < best.value())
            {
                best = Some(trial);
            }
        }
        best
    }

    /// What the finished placement is expected to cost, in units of the largest host cost.
    fn value(&self) -> f64 {
        self.settled_cost + self.rest.lp.objective()
    }

    /// The least that it can cost, in the model's unit, if no better patterns turn up.
    fn level(&self) -> f64 {
        let model = self.rest.model;
        model.round_up((self.value() - 1e-4) * model.max_host_cost)
    }

    fn is_within(&self, level: f64) -> bool {
        self.level() <= level + 1e-3 * self.rest.model.max_host_cost
    }

    /// Solves again, looking for new patterns only while the cost stands above `level`.
    fn solve(&mut self, level: f64, budget: &mut Budget) -> bool {
        for _ in 0..ROUNDS {
            if !self.rest.lp.solve(budget) {
                return false;
            }
            if self.is_within(level) || self.rest.add_gainful_patterns(EFFORT, budget).0 == 0 {
                return true;
            }
        }
        self.rest.lp.solve(budget)
    }

    /// Settles the whole uses of each pattern, or all but the last one or two so that the rest
    /// has room to change. Returns the patterns that are used a fraction of a time.
    fn settle_whole_patterns(&mut self, all: bool, random: &mut Random) -> Vec<(usize, f64)> {
        let lp = &self.rest.lp;
        let is_pattern = |&(column, _): &(usize, f64)| lp.entries(column).len() > 1;
        let used: Vec<_> = lp.solution().filter(is_pattern).collect();
        let mut fractional = Vec::new();
        for (column, value) in used {
            let whole = (value + 1e-3) as usize;
            let copies = whole.saturating_sub(if all { 0 } else { random.random_range(1..=2) });
            (0..copies).for_each(|_| self.settle(column));
            if value - whole as f64 > 1e-3 {
                fractional.push((column, value - copies as f64));
            }
        }
        fractional
    }

    /// Gives a host those VMs of a pattern that still need one.
    fn settle(&mut self, column: usize) {
        let lp = &mut self.rest.lp;
        let entries = lp.entries(column).to_vec();
        let Some((&(kind_row, _), classes)) = entries.split_last() else {
            return;
        };
        let mut filling = Vec::new();
        for &(class, copies) in classes {
            let copies = copies.min(lp.rhs(class));
            lp.set_rhs(class, lp.rhs(class) - copies);
            filling.extend(std::iter::repeat_n(class, copies as usize));
        }
        lp.set_rhs(kind_row, (lp.rhs(kind_row) + 1.0).min(0.0));
        let kind = kind_row - self.rest.classes.len();
        self.settled_cost += self.rest.cost(kind, &filling);
        self.genes.push((kind, filling));
    }

    /// Chooses the VMs for each gene, keeping groups apart, and forces in those left over.
    fn into_draft(self, random: &mut Random, budget: &mut Budget) -> Option<Draft<'a>> {
        let model = self.rest.model;
        let mut waiting = self.rest.classes.members.clone();
        for vms in &mut waiting {
            vms.shuffle(random);
            // VMs in groups are taken first, from the end, while there is still a choice.
            vms.sort_by_key(|&vm| model.group_of[vm].is_some());
        }
        let mut draft = Draft::empty(model);
        let mut unused: Vec<_> = model.kinds.iter().map(|hosts| hosts.iter()).collect();
        for (kind, filling) in self.genes {
            let Some(&host) = unused[kind].next() else {
                continue;
            };
            draft.open(host);
            for class in filling {
                if let Some(at) = waiting[class]
                    .iter()
                    .rposition(|&vm| draft.packing.accepts(vm, host))
                {
                    draft.packing.place(waiting[class].remove(at), host);
                }
            }
        }
        budget.spend(100 * model.vms());
        draft
            .force_insert(waiting.concat(), random, budget)
            .then_some(draft)
    }
}
