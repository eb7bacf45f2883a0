//! Which nodes a job gets: the choice of `select/cons_tres` where there is no topology.

use cloud_types::Time;

use super::cluster::Cluster;
use super::demand::Demand;
use super::need::Pick;
use super::set::NodeSet;

/// A time before any job's end, so that nodes are taken as they are.
pub(crate) const NOW: Time = Time::from_micros(i64::MIN);

/// More than twice what any cluster has.
const MOST_CPUS: u64 = 1 << 53;

/// Neighbours of one weight that all have room.
#[derive(Clone, Copy, Debug)]
struct Run {
    weight: u64,
    cpus: u64,
    first: usize,
    len: usize,
}

/// Chooses nodes. It keeps its lists between calls only to save allocating them.
#[derive(Debug, Default)]
pub(crate) struct Selector {
    runs: Vec<Run>,
    picks: Vec<Pick>,
}

/// A job, and the nodes as they will be once the jobs whose limits end by `time` have left.
#[derive(Clone, Copy)]
struct Offers<'a> {
    cluster: &'a Cluster,
    demand: &'a Demand,
    time: Time,
}

impl Selector {
    /// The job's nodes out of `among`, once the jobs whose limits end by `time` have left. Every
    /// node of `among` must have room by then.
    pub(crate) fn choose(
        &mut self,
        cluster: &Cluster,
        demand: &Demand,
        among: &NodeSet,
        time: Time,
    ) -> Option<&[Pick]> {
        self.choose_unsorted(cluster, demand, among, time)?;
        self.picks.sort_unstable_by_key(|pick| pick.node);
        Some(&self.picks)
    }

    /// The same, in the order of their choosing.
    pub(crate) fn choose_unsorted(
        &mut self,
        cluster: &Cluster,
        demand: &Demand,
        among: &NodeSet,
        time: Time,
    ) -> Option<&[Pick]> {
        let offers = Offers {
            cluster,
            demand,
            time,
        };
        let is_found = self.try_among(offers, among) || self.try_without_smallest(offers, among);
        is_found.then_some(&self.picks)
    }

    /// The same, where some of `among` may have no room now.
    pub(crate) fn choose_now(
        &mut self,
        cluster: &Cluster,
        demand: &Demand,
        among: &NodeSet,
    ) -> Option<&[Pick]> {
        let mut among = among.clone();
        among.retain(|node| cluster.offer(node, &demand.need, NOW) > 0);
        self.choose(cluster, demand, &among, NOW)
    }

    /// Small offers can use up the node count before the CPUs are found, so they go, a size at a time.
    fn try_without_smallest(&mut self, offers: Offers, among: &NodeSet) -> bool {
        let demand = offers.demand;
        let mut sorted: Vec<Pick> = among.iter().map(|node| offers.of(node)).collect();
        sorted.sort_by_key(|offer| offer.cpus);
        let largest = sorted.iter().rev().take(demand.max_nodes);
        if largest.map(|offer| u64::from(offer.cpus)).sum::<u64>() < demand.cpus {
            return false;
        }
        let (mut among, spare) = (among.clone(), sorted.len().saturating_sub(demand.min_nodes));
        sorted[..spare]
            .chunk_by(|a, b| a.cpus == b.cpus)
            .any(|smallest| {
                smallest.iter().for_each(|offer| among.remove(offer.node));
                self.try_among(offers, &among)
            })
    }

    fn try_among(&mut self, offers: Offers, among: &NodeSet) -> bool {
        self.picks.clear();
        let mut left = Left::new(offers.demand);
        if offers.demand.least_loaded {
            let mut nodes: Vec<usize> = among.iter().collect();
            nodes.sort_by_cached_key(|&node| (offers.weight(node), offers.load(node)));
            return left.take_in_order(nodes.into_iter().map(|it| offers.of(it)), &mut self.picks);
        }
        self.find_runs(offers, among);
        for taken in 0..self.runs.len() {
            // Most jobs are done with one run, and need no sorting.
            if taken == 1 {
                self.runs[1..].sort_unstable_by_key(Run::largest_first);
            }
            let best = taken + left.best(&self.runs[taken..], taken > 0);
            self.runs[taken..=best].rotate_right(1);
            let Run { first, len, .. } = self.runs[taken];
            let all = || (first..first + len).map(|node| offers.of(node));
            let tightest = (left.nodes <= 1).then(|| {
                let enough = all().filter(|offer| u64::from(offer.cpus) >= left.cpus);
                enough.min_by_key(|offer| offer.cpus)
            });
            let is_done = match tightest.flatten() {
                Some(offer) => left.take_in_order([offer].into_iter(), &mut self.picks),
                None => left.take_in_order(all(), &mut self.picks),
            };
            if is_done {
                return true;
            }
        }
        false
    }

    fn find_runs(&mut self, offers: Offers, among: &NodeSet) {
        let demand = offers.demand;
        let is_one_weight =
            demand.lightest == demand.heaviest && !among.shares(&offers.cluster.asleep, 1);
        self.runs.clear();
        for mut nodes in among.ranges() {
            while !nodes.is_empty() {
                let (first, weight) = (nodes.start, offers.weight(nodes.start));
                let len = match is_one_weight {
                    true => nodes.len(),
                    false => (nodes.clone().take_while(|&it| offers.weight(it) == weight)).count(),
                };
                nodes.start += len;
                let cpus = match demand.fixed_offer {
                    Some(each) => u64::from(each) * len as u64,
                    None => (first..nodes.start)
                        .map(|it| u64::from(offers.of(it).cpus))
                        .sum(),
                };
                let run = Run {
                    weight,
                    cpus,
                    first,
                    len,
                };
                // Nothing beats the first of the lightest runs that is just enough.
                if (weight, cpus, len) == (demand.lightest.into(), demand.cpus, demand.min_nodes) {
                    self.runs.clear();
                    return self.runs.push(run);
                }
                self.runs.push(run);
            }
        }
    }
}

impl Offers<'_> {
    #[inline]
    fn of(&self, node: usize) -> Pick {
        let offer = || self.cluster.offer(node, &self.demand.need, self.time);
        let cpus = self.demand.fixed_offer.unwrap_or_else(offer);
        Pick { node, cpus }
    }

    /// A node that is powered down is heavier than any other.
    #[inline]
    fn weight(&self, node: usize) -> u64 {
        u64::from(self.cluster.asleep.contains(node)) << 32 | u64::from(self.cluster.weights[node])
    }

    /// A number that grows with the share of the node's CPUs that are taken.
    fn load(&self, node: usize) -> u64 {
        (u64::from(self.cluster.load(node).0) << 32) / u64::from(self.cluster.sizes[node].cpus)
    }
}

impl Run {
    fn largest_first(&self) -> u128 {
        self.key(MOST_CPUS - self.cpus)
    }

    /// One number that sorts by weight, then by `size`, then by position.
    fn key(&self, size: u64) -> u128 {
        u128::from(self.weight) << 94 | u128::from(size) << 40 | self.first as u128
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
            true => run.key(run.cpus),
            false => run.largest_first(),
        };
        let best = (contenders.iter().enumerate()).min_by_key(|(_, run)| key(run));
        best.map_or(0, |(at, _)| at)
    }

    /// Takes from each offer in turn, leaving a little for each node to come. Whether that is enough.
    fn take_in_order(&mut self, offers: impl Iterator<Item = Pick>, picks: &mut Vec<Pick>) -> bool {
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
