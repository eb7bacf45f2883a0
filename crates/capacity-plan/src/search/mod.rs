//! A local search for a placement on given hosts that breaks no rule.
//!
//! It allows overload and clashes at a price. Each turn it takes one broken constraint, and makes
//! the best move or swap that bears on it. If none helps, that constraint's price rises. Caps on
//! migrations and on watts are constraints like the others. So is each failure that a placement
//! did not absorb: from then on, the items of those hosts keep a second place in reserve.

mod caps;
mod moves;
mod state;

pub(crate) use caps::Caps;

use itertools::Itertools;
use rand::{RngExt, SeedableRng};

use crate::Random;
use crate::budget::Budget;
use crate::cluster::{Cluster, NOWHERE, fits};
use crate::packing::Packing;
use crate::protection::protect;
use state::State;

/// The most failures that are kept in reserve.
const MAX_FAILURES: usize = 64;

/// The hosts that a search may use.
#[derive(Debug, Clone)]
pub(crate) struct Hosts {
    /// Those that are on, in order.
    pub on: Vec<usize>,
    /// Those of them that stay empty.
    pub standbys: Vec<usize>,
    /// Whether no host may hold more than each standby could take.
    pub is_clipped: bool,
}

impl Hosts {
    pub(crate) fn plain(on: Vec<usize>) -> Self {
        Self {
            on,
            standbys: Vec::new(),
            is_clipped: false,
        }
    }

    /// What a host may hold.
    pub(crate) fn limit(&self, cluster: &Cluster, host: usize) -> Vec<i64> {
        let mut limit = cluster.nodes[host].capacity.clone();
        for &standby in self.standbys.iter().filter(|_| self.is_clipped) {
            let sizes = limit.iter_mut().zip(&cluster.nodes[standby].capacity);
            sizes.for_each(|(limit, &capacity)| *limit = capacity.min(*limit));
        }
        limit
    }
}

pub(crate) struct Search<'a> {
    state: State<'a>,
    on: Vec<usize>,
    /// The hosts that may hold items, and whether each host is one.
    open: Vec<usize>,
    is_open: Vec<bool>,
    random: Random,
}

impl<'a> Search<'a> {
    /// Starts from `start`, putting each item that may not stay there where it does least harm.
    /// There is no search if some item has no host at all, or the planning is abandoned.
    pub(crate) fn new(
        cluster: &'a Cluster<'a>,
        hosts: &Hosts,
        start: &[usize],
        seed: u64,
        budget: Budget,
    ) -> Option<Self> {
        let open = (hosts.on.iter().copied()).filter(|host| !hosts.standbys.contains(host));
        let open = open.collect_vec();
        let mut is_open = vec![false; cluster.nodes.len()];
        open.iter().for_each(|&host| is_open[host] = true);
        let stays = |(item, &host): (usize, &usize)| {
            let may_stay = host != NOWHERE && is_open[host] && cluster.allows(item, host);
            if may_stay { host } else { NOWHERE }
        };
        let kept = start.iter().enumerate().map(stays).collect_vec();
        let limits = (0..cluster.nodes.len()).map(|host| hosts.limit(cluster, host));
        let mut search = Self {
            state: State::new(Packing::new(cluster, &kept), limits.concat()),
            on: hosts.on.clone(),
            open,
            is_open,
            random: Random::seed_from_u64(seed),
        };
        budget.spend(kept.len() * 4);
        for item in kept.iter().positions(|&host| host == NOWHERE) {
            let host = (search.best_host(item, budget)).filter(|_| !budget.is_abandoned())?;
            search.state.put(item, host);
        }
        Some(search)
    }

    /// The host with the least added overload, and then the least room left.
    fn best_host(&self, item: usize, budget: Budget) -> Option<usize> {
        let cluster = self.packing().cluster;
        let size = &cluster.items[item].size;
        let hosts = || (self.open.iter().copied()).filter(|&host| cluster.allows(item, host));
        let roomy = hosts().filter_map(|host| {
            let left = self.state.room_left(host, size)?;
            let moves = cluster.items[item].migrations(host);
            (self.packing().rivals(item, host) == 0).then_some((moves, left.to_bits(), host))
        });
        budget.spend(self.open.len() / 3);
        roomy.min().map(|(.., host)| host).or_else(|| {
            budget.spend(self.open.len());
            let large = hosts().filter(|&host| fits(size, self.state.limit(host)));
            let rise =
                |host| self.state.penalty(host, None, Some(item)) - self.state.penalties[host];
            (large.map(|host| (rise(host), host)))
                .min_by(|a, b| a.0.total_cmp(&b.0))
                .map(|(_, host)| host)
        })
    }

    pub(crate) fn packing(&self) -> &Packing<'a> {
        &self.state.packing
    }

    pub(crate) fn caps(&mut self) -> &mut Caps {
        &mut self.state.caps
    }

    /// Searches until the placement breaks no rule or cap and absorbs its failures. Gives the host
    /// on which each item then restarts.
    pub(crate) fn settle(&mut self, budget: Budget) -> Option<Vec<usize>> {
        loop {
            self.descend(budget)?;
            self.send_home(budget);
            self.descend(budget)?;
            let failed = match protect(self.packing(), &self.on, &self.state.absorbed(), budget) {
                Ok(restarts) => return Some(restarts),
                Err(failed) => failed,
            };
            if failed.is_empty() || self.state.failures.len() == MAX_FAILURES || budget.is_spent() {
                return None;
            }
            self.state.reserve_for(failed, &self.on, budget);
        }
    }

    /// Moves a few items at random, to get away from a placement that was of no use.
    pub(crate) fn shake(&mut self) {
        let cluster = self.packing().cluster;
        for _ in 0..3.min(cluster.items.len()) {
            let item = self.random.random_range(0..cluster.items.len());
            let host = self.open[self.random.random_range(0..self.open.len())];
            if cluster.allows(item, host) {
                self.state.put(item, host);
            }
        }
    }

    fn descend(&mut self, budget: Budget) -> Option<()> {
        loop {
            let (hosts, caps) = (self.state.violated.len(), self.state.caps.broken());
            if self.state.is_stranded {
                return None;
            } else if hosts + caps.len() == 0 {
                return Some(());
            } else if budget.is_spent() {
                return None;
            }
            let choice = self.random.random_range(0..hosts + caps.len());
            let growth = self.random.random_range(1.2..2.0);
            let before = self.state.score();
            budget.spend(20 + hosts / 8);
            let best = match self.state.violated.get(choice) {
                Some(&host) => self.best_for_host(host, budget),
                None => self.best_for_cap(caps[choice - hosts], budget),
            };
            let host = self.state.violated.get(choice).copied();
            self.apply(best);
            if self.state.score() > before - moves::LEAST_GAIN {
                match host {
                    Some(host) => self.state.raise(host, growth, budget),
                    None => self.state.raise_cap(caps[choice - hosts], growth, budget),
                }
            }
        }
    }
}
