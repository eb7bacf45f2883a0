//! The main loop, which starts jobs in order until one does not fit.

use cloud_types::Time;

use super::power::Promise;
use super::queue::{Bid, Entry};
use super::starting::{Obstacle, Placement, Start};
use super::{MINUTES_RETRY, Scheduler};
use crate::Reason;
use crate::nodes::{NOW, NodeSet};

/// How many jobs a pass over the whole queue gives a reason once none of the rest can start.
const EXPLAINED: usize = 1_000;

/// What one pass has found so far.
struct Pass {
    now: Time,
    /// The nodes that no job ahead is waiting for.
    open: NodeSet,
    closed_partitions: Vec<bool>,
    closed_reservations: Vec<usize>,
    /// How many entries are still to come in each partition, and in all that are open.
    to_come: Vec<usize>,
    open_to_come: usize,
    promise: Option<Promise>,
    among: NodeSet,
}

impl Scheduler {
    /// One pass of the main loop, which starts jobs in order. The first that does not fit closes its
    /// partition. Unless it is to go through the `whole_queue`, it stops at `default_queue_depth`.
    pub fn main_pass(&mut self, now: Time, whole_queue: bool) -> Vec<Start> {
        self.main_pass_to(now, whole_queue).0
    }

    /// The same, and whether it saw every job that could have started.
    pub(crate) fn main_pass_to(&mut self, now: Time, whole_queue: bool) -> (Vec<Start>, bool) {
        self.reservations.advance(now);
        self.rank_again(now);
        let mut pass = Pass {
            now,
            open: self.cluster.available.clone(),
            closed_partitions: vec![false; self.partitions.len()],
            closed_reservations: Vec::new(),
            to_come: self.queue.by_partition.clone(),
            open_to_come: self.queue.entries.len(),
            promise: None,
            among: NodeSet::default(),
        };
        let most = |setting: Option<u32>| setting.map_or(usize::MAX, |most| most as usize);
        let (mut starts, mut tried) = (Vec::new(), vec![0; self.partitions.len()]);
        let (mut at, mut depth) = (0, 0);
        let mut refused: Option<((u64, usize), Reason)> = None;
        while let Some(&entry) = self.queue.entries.get(at) {
            let is_deep = match whole_queue {
                true => pass.open_to_come == 0 && at >= EXPLAINED,
                false => depth > self.settings.queue_depth as usize,
            };
            let is_spent = pass.open_to_come == 0 && at > self.settings.queue_depth as usize;
            if is_deep || is_spent && !whole_queue || starts.len() >= most(self.settings.max_starts)
            {
                break;
            }
            at += 1;
            let partition = self.queue.bid(&entry).partition;
            pass.to_come[partition] -= 1;
            pass.open_to_come -= usize::from(!pass.closed_partitions[partition]);

            // Once a task of an array has failed, the rest are passed over and not counted.
            let array = self.queue.job(&entry).array.map(|array| (array, partition));
            if let Some((_, reason)) = refused.filter(|&(last, _)| Some(last) == array) {
                self.queue.explain(&entry, reason, now);
                continue;
            }
            tried[partition] += 1;
            let outcome = match tried[partition] > most(self.settings.partition_depth) {
                true => Err(self.reason_behind(self.queue.bid(&entry), now)),
                false => {
                    depth += 1;
                    self.consider(&entry, &mut pass)
                }
            };
            match outcome {
                Ok(placement) => {
                    starts.push(self.launch(placement, now));
                    at = self.queue.after(entry.key);
                }
                Err(reason) => {
                    refused = array.map(|array| (array, reason));
                    self.queue.explain(&entry, reason, now);
                }
            }
        }
        self.explain_fresh(now);
        (
            starts,
            pass.open_to_come == 0 || at >= self.queue.entries.len(),
        )
    }

    fn consider(&mut self, entry: &Entry, pass: &mut Pass) -> Result<Placement, Reason> {
        let (bid, now) = (self.queue.bid(entry), pass.now);
        let is_closed = match bid.reservation {
            Some(name) => pass.closed_reservations.contains(&name),
            None => pass.closed_partitions[bid.partition],
        };
        if is_closed {
            return Err(self.reason_behind(bid, now));
        }
        if let Some(reason) = self.limits.holds_any(&bid.rules) {
            return Err(self.held(entry, pass, (reason, false)));
        }
        let members = &self.partitions[bid.partition].nodes;
        if !pass.open.shares(members, bid.fitted.demand.min_nodes) {
            pass.close(bid.partition, members);
            return Err(self.reason_behind(bid, now));
        }
        if let Some(limit) = self.held_by_limit(bid, now) {
            return Err(self.held(entry, pass, limit));
        }
        pass.among.copy(&pass.open);
        self.keep_usable(bid, now, &mut pass.among);
        match self.try_place(entry, &mut pass.among, &mut pass.promise, now) {
            Ok(placement) => Ok(placement),
            Err(Obstacle::Limit(reason)) => Err(self.held(entry, pass, (reason, false))),
            Err(Obstacle::Power) => {
                self.block(entry, pass);
                Err(Reason::PowerCap)
            }
            Err(Obstacle::NoRoom) => Err(self.lacks_room(entry, pass)),
        }
    }

    /// A job that a limit holds closes nothing, unless the site says so.
    fn held(&mut self, entry: &Entry, pass: &mut Pass, (reason, passes): (Reason, bool)) -> Reason {
        self.retry_by(passes.then(|| pass.now + MINUTES_RETRY));
        if self.settings.limit_stops {
            self.block(entry, pass);
        }
        reason
    }

    /// A job that running jobs keep waiting blocks those behind it. One that could not have its nodes
    /// even if they were empty does not, unless a job holds one of them whole.
    fn lacks_room(&mut self, entry: &Entry, pass: &mut Pass) -> Reason {
        let (bid, now, cluster) = (self.queue.bid(entry), pass.now, &self.cluster);
        let demand = &bid.fitted.demand;
        let (mut open, mut unreserved) = (pass.open.clone(), cluster.in_service.clone());
        self.keep_usable(bid, now, &mut open);
        self.keep_usable(bid, now, &mut unreserved);
        let mut in_service = cluster.in_service.clone();
        in_service.keep(&demand.nodes);
        let is_crowded_out = bid.reservation.is_none() && unreserved != in_service;

        let with_room = self.rooms.fits(bid.rooms, cluster);
        let mut fits = |nodes: &NodeSet, time: Time| {
            let mut nodes = nodes.clone();
            if time == NOW {
                nodes.keep(with_room);
            }
            nodes.len() >= demand.fewest_nodes
                && (demand.is_even
                    || time == Time::MAX && nodes == demand.nodes
                    || self
                        .selector
                        .choose(cluster, demand, &nodes, time)
                        .is_some())
        };
        let could_run = fits(&open, Time::MAX);
        let reason = if !fits(&in_service, Time::MAX) {
            Reason::NodesDown
        } else if !fits(&unreserved, Time::MAX) || is_crowded_out && fits(&in_service, NOW) {
            Reason::Reservation
        } else if pass.open != cluster.available && (!could_run || fits(&unreserved, NOW)) {
            Reason::Priority
        } else {
            Reason::Resources
        };
        let held = if demand.need.whole {
            &cluster.busy
        } else {
            &cluster.held_whole
        };
        if could_run || open.shares(held, 1) {
            self.block(entry, pass);
        }
        reason
    }

    /// Keeps the jobs behind this one off what it is waiting for.
    fn block(&mut self, entry: &Entry, pass: &mut Pass) {
        let (job, bid) = (self.queue.job(entry), self.queue.bid(entry));
        if bid.fitted.demand.is_pinned {
            pass.open.subtract(&bid.fitted.demand.nodes);
        } else if let Some(name) = bid.reservation {
            pass.closed_reservations.push(name);
        } else if self.is_protected(job, bid, pass.now) {
            pass.close(bid.partition, &self.partitions[bid.partition].nodes);
            self.retry_by(
                self.reservations
                    .next_crossing(pass.now, bid.planned_time()),
            );
        }
    }

    /// Why a job waits that is not tried.
    #[inline]
    fn reason_behind(&self, bid: &Bid, now: Time) -> Reason {
        let demand = &bid.fitted.demand;
        match self.held_by_limit(bid, now) {
            Some((reason, _)) => reason,
            None if self
                .cluster
                .in_service
                .shares(&demand.nodes, demand.fewest_nodes) =>
            {
                Reason::Priority
            }
            None => Reason::NodesDown,
        }
    }

    /// Gives a reason to the newcomers that stand too deep for the pass.
    fn explain_fresh(&mut self, now: Time) {
        while let Some(job) = self.queue.fresh.pop() {
            if self.reason(job) == Some(Reason::NextPass) {
                let entry = self.queue.entries_of(job)[0];
                let reason = self.reason_behind(self.queue.bid(&entry), now);
                self.queue.explain(&entry, reason, now);
            }
        }
    }
}

impl Pass {
    fn close(&mut self, partition: usize, nodes: &NodeSet) {
        if !std::mem::replace(&mut self.closed_partitions[partition], true) {
            self.open.subtract(nodes);
            self.open_to_come -= self.to_come[partition];
        }
    }
}
