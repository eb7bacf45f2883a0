//! Which nodes a job gets: the choice of `select/cons_tres` where there is no topology.

use std::cmp::Reverse;

use cloud_types::Time;

use super::cluster::Cluster;
use super::demand::Demand;
use super::need::Pick;
use super::set::NodeSet;

/// A time before any job's end, so that nodes are taken as they are.
pub(crate) const NOW: Time = Time::from_micros(i64::MIN);

/// Neighbours of one weight that all have room.
#[derive(Clone, Copy, Debug)]
struct Run {
    weight: u64,
    cpus: u64,
    /// Where they are among the offers.
    first: usize,
    len: usize,
}

/// Chooses nodes. It keeps its lists between calls only to save allocating them.
#[derive(Debug, Default)]
pub(crate) struct Selector {
    offers: Vec<Pick>,
    runs: Vec<Run>,
    picks: Vec<Pick>,
}

impl Selector {
    /// The job's nodes out of `among`, once the jobs whose limits end by `time` have left.
    pub(crate) fn choose(
        &mut self,
        cluster: &Cluster,
        demand: &Demand,
        among: &NodeSet,
        time: Time,
    ) -> Option<&[Pick]> {
        self.offers.clear();
        let mut total = 0;
        among.iter().for_each(|node| {
            let cpus = match cluster.offer(node, &demand.need, time) {
                0 => return,
                _ if demand.counts_own_cpus => demand.need.cpus,
                cpus => cpus,
            };
            total += u64::from(cpus);
            self.offers.push(Pick { node, cpus });
        });
        if total < demand.cpus {
            return None;
        }
        // Small offers can use up the node count before the CPUs are found, so they go one size
        // at a time.
        while self.offers.len() >= demand.min_nodes {
            if self.try_offers(cluster, demand) {
                self.picks.sort_unstable_by_key(|pick| pick.node);
                return Some(&self.picks);
            }
            let smallest = self.offers.iter().map(|offer| offer.cpus).min()?;
            let mut spare = self.offers.len() - demand.min_nodes;
            if spare == 0 {
                break;
            }
            self.offers.retain(|offer| {
                let goes = offer.cpus == smallest && spare > 0;
                spare -= usize::from(goes);
                !goes
            });
        }
        None
    }

    fn try_offers(&mut self, cluster: &Cluster, demand: &Demand) -> bool {
        let weight = |node: usize| {
            u64::from(cluster.asleep.contains(node)) << 32 | u64::from(cluster.nodes[node].weight)
        };
        self.picks.clear();
        let mut left = Left::new(demand);
        if demand.least_loaded {
            let mut offers = self.offers.clone();
            offers.sort_by_key(|offer| {
                let cpus = u64::from(cluster.sizes[offer.node].cpus);
                let load = (u64::from(cluster.load(offer.node).0) << 32) / cpus;
                (weight(offer.node), load)
            });
            return left.take_in_order(&offers, &mut self.picks);
        }

        self.runs.clear();
        let mut next_node = usize::MAX;
        for (at, offer) in self.offers.iter().enumerate() {
            let (weight, cpus) = (weight(offer.node), u64::from(offer.cpus));
            match self.runs.last_mut() {
                Some(run) if offer.node == next_node && run.weight == weight => {
                    run.cpus += cpus;
                    run.len += 1;
                }
                _ => self.runs.push(Run {
                    weight,
                    cpus,
                    first: at,
                    len: 1,
                }),
            }
            next_node = offer.node + 1;
        }
        for taken in 0..self.runs.len() {
            // Most jobs are done with one run, and need no sorting.
            if taken == 1 {
                self.runs[1..].sort_unstable_by_key(Run::largest_first);
            }
            let best = taken + left.best(&self.runs[taken..], taken > 0);
            self.runs[taken..=best].rotate_right(1);
            let run = self.runs[taken];
            let mut offers = &self.offers[run.first..][..run.len];
            if left.nodes <= 1 {
                let enough = offers
                    .iter()
                    .filter(|offer| u64::from(offer.cpus) >= left.cpus);
                let tightest = enough.min_by_key(|offer| offer.cpus);
                offers = tightest.map_or(offers, std::slice::from_ref);
            }
            if left.take_in_order(offers, &mut self.picks) {
                return true;
            }
        }
        false
    }
}

impl Run {
    fn largest_first(&self) -> (u64, Reverse<u64>, usize) {
        (self.weight, Reverse(self.cpus), self.first)
    }
}

/// What a job still lacks while its nodes are chosen.
struct Left {
    cpus: u64,
    nodes: usize,
    /// How many more nodes it may take, and the fewest CPUs of each.
    allowed: usize,
    least: u64,
}

impl Left {
    fn new(demand: &Demand) -> Self {
        Self {
            cpus: demand.cpus,
            nodes: demand.min_nodes,
            allowed: demand.max_nodes,
            least: demand.need.cpus.into(),
        }
    }

    /// Of the lightest runs, the smallest that is enough, or else the largest.
    fn best(&self, runs: &[Run], are_sorted: bool) -> usize {
        let large_enough = |run: &&Run| run.weight == runs[0].weight && run.cpus >= self.cpus;
        let contenders = match are_sorted {
            true => &runs[..runs.iter().take_while(large_enough).count()],
            false => runs,
        };
        let key = |run: &Run| match run.cpus >= self.cpus && run.len >= self.nodes {
            true => (run.weight, run.cpus, run.first),
            false => (run.weight, u64::MAX - run.cpus, run.first),
        };
        let best = (contenders.iter().enumerate()).min_by_key(|(_, run)| key(run));
        best.map_or(0, |(at, _)| at)
    }

    /// Takes from each offer in turn, leaving a little for each node to come. Whether that is enough.
    fn take_in_order(&mut self, offers: &[Pick], picks: &mut Vec<Pick>) -> bool {
        for offer in offers {
            let offered = u64::from(offer.cpus);
            if self.allowed == 0 || self.allowed == 1 && offered < self.cpus {
                continue;
            }
            self.nodes = self.nodes.saturating_sub(1);
            self.allowed -= 1;
            let wanted = self.cpus.saturating_sub(self.nodes as u64 * self.least);
            let cpus = offered.min(wanted.max(self.least));
            self.cpus = self.cpus.saturating_sub(cpus);
            picks.push(Pick {
                node: offer.node,
                cpus: cpus as u32,
            });
            if self.cpus == 0 && self.nodes == 0 {
                return true;
            }
        }
        false
    }
}
