//! The moves and swaps that bear on one broken constraint, and the best of them.

use itertools::Itertools;
use rand::RngExt;

use super::Search;
use super::caps::Cap;
use crate::budget::Budget;

/// A smaller fall in the score is rounding.
pub(super) const LEAST_GAIN: f64 = 1e-6;
/// The most hosts that are looked at for one turn.
const MAX_TARGETS: usize = 40;
/// The most items that are tried at home for one turn.
const MAX_RETURNS: usize = 48;
/// The most items of one host that are looked at for one turn.
const MAX_ITEMS: usize = 48;

/// An item, or its place in reserve for a failure, going to another host, maybe in exchange for one there.
#[derive(Debug, Clone, Copy)]
struct Exchange {
    failure: Option<usize>,
    item: usize,
    from: usize,
    to: usize,
    partner: Option<usize>,
}

/// The exchange that lowers the score most, of those seen.
#[derive(Debug, Clone, Copy)]
pub(super) struct Best {
    change: f64,
    exchange: Option<Exchange>,
}

impl Best {
    const NONE: Self = Self {
        change: -LEAST_GAIN,
        exchange: None,
    };

    fn offer(&mut self, change: f64, exchange: Exchange) {
        if change < self.change {
            (self.change, self.exchange) = (change, Some(exchange));
        }
    }
}

impl Search<'_> {
    pub(super) fn best_for_host(&mut self, host: usize, budget: Budget) -> Best {
        let mut best = Best::NONE;
        let targets = sample(&self.open, MAX_TARGETS, &mut self.random);
        self.try_host(host, &targets, &mut best, budget);
        if !self.state.reserves[host].is_empty() {
            let targets = sample(&self.on, MAX_TARGETS, &mut self.random);
            self.try_reserves(host, &targets, &mut best, budget);
        }
        best
    }

    pub(super) fn best_for_cap(&mut self, cap: Cap, budget: Budget) -> Best {
        let mut best = Best::NONE;
        let items = self.packing().host_of.len();
        let first = self.random.random_range(0..items.max(1));
        match cap {
            Cap::Migrations => {
                let mut seen = 0;
                let all = (first..items).chain(0..first).inspect(|_| seen += 1);
                for item in all.filter(|&item| self.is_away(item)).take(MAX_RETURNS) {
                    let home = self.packing().cluster.items[item].home();
                    self.try_item(item, home, &self.partners(home), &mut best, budget);
                }
                budget.spend(1 + seen / 4);
            }
            Cap::Watts if items > 0 => {
                let targets = sample(&self.open, MAX_TARGETS, &mut self.random);
                self.try_host(self.packing().host_of[first], &targets, &mut best, budget);
            }
            Cap::Watts => budget.spend(1),
        }
        best
    }

    /// Sends home each item that can go there for nothing, alone or in a swap.
    pub(super) fn send_home(&mut self, budget: Budget) {
        for item in 0..self.packing().host_of.len() {
            if self.is_away(item) {
                let (mut best, home) = (Best::NONE, self.packing().cluster.items[item].home());
                self.try_item(item, home, &self.partners(home), &mut best, budget);
                self.apply(best);
            }
        }
        budget.spend(self.packing().host_of.len() / 4);
    }

    pub(super) fn apply(&mut self, best: Best) {
        let Some(exchange) = best.exchange else {
            return;
        };
        let there = (Some(exchange.item), exchange.from, exchange.to);
        for (item, from, to) in [there, (exchange.partner, exchange.to, exchange.from)] {
            match (item, exchange.failure) {
                (Some(item), Some(failure)) => {
                    self.state.release(item, (from, failure));
                    self.state.hold(item, (to, failure));
                }
                (Some(item), None) => self.state.put(item, to),
                (None, _) => {}
            }
        }
    }

    /// Whether an item is off the host that it is on today, and may go back.
    fn is_away(&self, item: usize) -> bool {
        let home = self.packing().cluster.items[item].home();
        home != self.packing().host_of[item] && self.is_open.get(home) == Some(&true)
    }

    /// The items of a host, less those that are like the one before and as far from home.
    fn partners(&self, host: usize) -> Vec<usize> {
        let items = &self.packing().cluster.items;
        let key = |item: usize| {
            let home = items[item].home();
            (
                items[item].class,
                self.is_open.get(home).filter(|&&is| is).map(|_| home),
            )
        };
        let residents = self.packing().residents[host].iter().copied();
        residents.dedup_by(|&a, &b| key(a) == key(b)).collect()
    }

    fn try_host(&mut self, host: usize, targets: &[usize], best: &mut Best, budget: Budget) {
        let items = sample(&self.partners(host), MAX_ITEMS, &mut self.random);
        for &to in targets.iter().filter(|&&to| to != host) {
            let mut partners = self.partners(to);
            if partners.len() > MAX_ITEMS {
                partners = sample(&partners, MAX_ITEMS, &mut self.random);
            }
            budget.spend(4 + self.packing().residents[to].len() / 3);
            for &item in &items {
                self.try_item(item, to, &partners, best, budget);
            }
        }
    }

    /// Tries an item on another host, alone and in exchange for each of `partners`.
    fn try_item(
        &self,
        item: usize,
        to: usize,
        partners: &[usize],
        best: &mut Best,
        budget: Budget,
    ) {
        let (state, cluster) = (&self.state, self.packing().cluster);
        let from = self.packing().host_of[item];
        budget.spend(1);
        if !cluster.allows(item, to) {
            return;
        }
        let shift = |item: usize, from: usize, to: usize| {
            let it = &cluster.items[item];
            let migrations = it.migrations(to) as isize - it.migrations(from) as isize;
            (
                migrations,
                cluster.running_w(item, to) - cluster.running_w(item, from),
            )
        };
        let (migrations, watts) = shift(item, from, to);
        let before = state.penalties[from] + state.penalties[to] + state.caps.price(0, 0.0);
        let reserves = state.reserves[from].len() + state.reserves[to].len();
        budget.spend((1 + partners.len()) * (2 + reserves) / 2);
        for partner in std::iter::once(None).chain(partners.iter().copied().map(Some)) {
            let back = partner.map_or((0, 0.0), |partner| shift(partner, to, from));
            let mut change = state.caps.price(migrations + back.0, watts + back.1) - before;
            if change >= best.change {
                continue;
            }
            change += state.penalty(from, Some(item), partner);
            if change >= best.change || partner.is_some_and(|other| !cluster.allows(other, from)) {
                continue;
            }
            change += state.penalty(to, partner, Some(item));
            let exchange = Exchange {
                failure: None,
                item,
                from,
                to,
                partner,
            };
            best.offer(change, exchange);
        }
    }

    /// Tries the places that are kept on `from` on other hosts.
    fn try_reserves(&self, from: usize, targets: &[usize], best: &mut Best, budget: Budget) {
        let (state, cluster) = (&self.state, self.packing().cluster);
        for reserve in &state.reserves[from] {
            let failure = reserve.failure;
            let price =
                |host, leaving, arriving| state.reserve_penalty((host, failure), leaving, arriving);
            let here = price(from, None, None);
            let survives = |&&to: &&usize| to != from && !state.failures[failure].contains(&to);
            for &to in targets.iter().filter(|_| here > 0.0).filter(survives) {
                let before = here + price(to, None, None);
                let held = state.reserve(to, failure).map_or(&[][..], |r| &r.items);
                let partners = held.iter().filter(|&&other| cluster.admits(other, from));
                for &item in reserve
                    .items
                    .iter()
                    .filter(|&&item| cluster.admits(item, to))
                {
                    budget.spend(2 + 2 * held.len());
                    for partner in std::iter::once(None).chain(partners.clone().copied().map(Some))
                    {
                        let after =
                            price(from, Some(item), partner) + price(to, partner, Some(item));
                        let exchange = Exchange {
                            failure: Some(failure),
                            item,
                            from,
                            to,
                            partner,
                        };
                        best.offer(after - before, exchange);
                    }
                }
            }
        }
    }
}

/// All of `values` from a random one on, or else `most` of them at random.
fn sample(values: &[usize], most: usize, random: &mut crate::Random) -> Vec<usize> {
    let mut draw = || random.random_range(0..values.len().max(1));
    if values.len() > most {
        return (0..most).map(|_| values[draw()]).collect();
    }
    let (before, after) = values.split_at(draw());
    [after, before].concat()
}
