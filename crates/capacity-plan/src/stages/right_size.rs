//! Finds the cheapest set of hosts that holds a cluster, and the least power on it.

use itertools::Itertools;

use super::{Stages, standbys};
use crate::Objective;
use crate::budget::Budget;
use crate::draft::{Draft, SAME_WATTS};
use crate::fresh::Fresh;
use crate::mixes::{Mix, mixes};

/// The mixes that are tried after bisection, and those that are tried for fewer moves.
const MAX_RETRIES: usize = 6;

impl Stages<'_> {
    /// Improves `best`, and gives a lower bound on the objective.
    pub(super) fn right_size(&self, best: &mut Draft, budget: Budget) -> f64 {
        let (mut mixes, mut bound) = mixes(self.cluster, &self.needs, self.objective);
        budget.spend(mixes.len() * self.needs.kinds.len());
        mixes.retain(|mix| mix.evicted <= self.max_migrations);
        let is_open = |best: &Draft, bound: f64| self.is_cheaper(bound, best);
        if is_open(best, bound) {
            self.bisect(best, &mixes, budget.share(0.45));
        }
        if is_open(best, bound) {
            bound = bound.max(self.start_afresh(best, budget.share(0.25)));
        }
        if is_open(best, bound) {
            self.retry(best, &mixes, budget.share(0.5));
        }
        if self.objective == Objective::Power && is_open(best, bound) {
            self.lower_watts(best, bound, budget.share(0.4));
        }
        self.keep_fuller_hosts(best, &mixes, budget.share(0.4));
        self.fewest_moves(best, &best.on.clone(), budget);
        bound
    }

    fn is_cheaper(&self, cost: f64, than: &Draft) -> bool {
        cost < than.cost(self.objective) * (1.0 - self.tolerance()) - 1e-9
    }

    /// Says whether a plan was found on the mix, though it may not be better.
    fn try_mix(&self, best: &mut Draft, mix: &Mix, start: &[usize], budget: Budget) -> bool {
        let draft = self.attempt_on(&self.needs.hosts(&mix.counts), start, budget);
        draft.map(|draft| self.offer(best, draft)).is_some()
    }

    /// Halves the mixes that no cheaper one outdoes in slack, starting with the cheapest.
    fn bisect(&self, best: &mut Draft, mixes: &[Mix], budget: Budget) {
        let mut front: Vec<&Mix> = Vec::new();
        for mix in mixes.iter().filter(|mix| self.is_cheaper(mix.cost, best)) {
            if front.last().is_none_or(|last| mix.slack > last.slack) {
                front.push(mix);
            }
        }
        // Many hosts are never filled to the brim, so there the search comes down from above.
        let from_above = self.cluster.nodes.len() > 100;
        let (mut low, mut high) = (0, front.len());
        let mut probe = if from_above { high / 4 } else { 0 };
        while low < high && !budget.is_spent() {
            let start = if from_above {
                best.host_of.clone()
            } else {
                self.cluster.homes()
            };
            match self.try_mix(best, front[probe], &start, budget.share(0.4)) {
                true => high = probe,
                false => low = probe + 1,
            }
            probe = (low + high) / 2;
        }
    }

    /// Tries the hosts that the placement solver would choose, and gives its bound.
    fn start_afresh(&self, best: &mut Draft, budget: Budget) -> f64 {
        let all = self.cluster.usable();
        let Fresh::Found { hosts, bound } =
            self.afresh(&all, &[], self.objective, budget.share(0.7))
        else {
            return 0.0;
        };
        let nodes = &self.cluster.nodes;
        if self.cluster.spare == 0 {
            let kept = all.iter().filter(|&&host| nodes[host].stays_on);
            let on = hosts
                .iter()
                .chain(kept)
                .copied()
                .sorted()
                .dedup()
                .collect_vec();
            if let Some(draft) = self.attempt_on(&on, &hosts, budget) {
                self.offer(best, draft);
            }
        }
        // The hosts that are left after a failure hold everything too.
        let is_loose = self
            .cluster
            .items
            .iter()
            .all(|item| item.pinned_to.is_none())
            && !nodes.iter().any(|node| node.stays_on)
            && !hosts.is_empty();
        match self.objective {
            Objective::HostCount if is_loose => bound + self.cluster.spare as f64,
            _ => bound,
        }
    }

    /// Tries the dearest mixes that would still be a gain, the slackest first.
    fn retry(&self, best: &mut Draft, mixes: &[Mix], budget: Budget) {
        let cheaper = mixes.iter().filter(|mix| self.is_cheaper(mix.cost, best));
        let mut cheaper = cheaper.collect_vec();
        if self.objective != Objective::Power {
            cheaper.sort_by(|a, b| b.slack.total_cmp(&a.slack));
        }
        for (index, mix) in cheaper.into_iter().take(MAX_RETRIES).enumerate() {
            if self.is_cheaper(mix.cost, best) && !budget.is_spent() {
                let share = match self.objective {
                    Objective::Power => 1.0 / (MAX_RETRIES - index) as f64,
                    _ => 0.5,
                };
                let budget = budget.share(share);
                let on = self.needs.hosts(&mix.counts);
                if let Some(mut draft) = self.attempt_on(&on, &best.host_of, budget) {
                    if self.objective == Objective::Power {
                        self.lower_watts(&mut draft, mix.cost, budget);
                    }
                    self.offer(best, draft);
                }
            }
        }
    }

    /// Moves load to the more efficient of the hosts that are on, by ever smaller strides.
    fn lower_watts(&self, best: &mut Draft, bound: f64, budget: Budget) {
        let on = best.on.clone();
        let slopes = on
            .iter()
            .map(|&host| self.cluster.nodes[host].watts_per_cpu);
        if slopes.map(f64::to_bits).all_equal() {
            return;
        }
        let ways = standbys::ways(self.cluster, &on, &best.host_of);
        let least = best.power_w * SAME_WATTS * 1.01;
        let first = ((best.power_w - bound) / 4.0).max(least);
        let smaller = |&stride: &f64| (stride > least).then(|| (stride / 8.0).max(least));
        let strides = std::iter::successors(Some(first), smaller).collect_vec();
        let rounds = strides.into_iter().cartesian_product(&ways).collect_vec();
        for (round, &(stride, hosts)) in rounds.iter().enumerate() {
            let budget = budget.share(1.0 / (rounds.len() - round) as f64);
            let Some(mut search) = self.search(hosts, &best.host_of, budget) else {
                continue;
            };
            while !budget.is_spent() {
                search.caps().max_running_w = best.power_w - self.idle_w(&on) - stride;
                let draft = self.next_draft(&mut search, &on, budget);
                if !draft.is_some_and(|draft| self.offer(best, draft)) {
                    break;
                }
            }
        }
    }

    /// Tries the mixes of the same cost that leave more VMs where they are.
    fn keep_fuller_hosts(&self, best: &mut Draft, mixes: &[Mix], budget: Budget) {
        let cost = best.cost(self.objective);
        let same = mixes.iter().filter(|mix| mix.cost == cost);
        let homes = self.cluster.homes();
        for mix in same.sorted_by_key(|mix| mix.evicted).take(MAX_RETRIES) {
            if mix.evicted >= best.moves || budget.is_spent() {
                return;
            }
            self.try_mix(best, mix, &homes, budget.share(0.3));
        }
    }
}
