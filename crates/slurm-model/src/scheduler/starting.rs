//! Where a job would go now, and starting and finishing it.

use std::sync::Arc;

use cloud_types::{Span, Time};

use super::Scheduler;
use super::power::Promise;
use super::queue::{Bid, Entry, Waiting};
use crate::accounts::{Amounts, Rules};
use crate::nodes::{Demand, Holder, NOW, NodeSet};
use crate::{Error, Reason, Share};

/// Where a waiting job would go. It is good until a job starts or ends, or a node changes.
#[derive(Clone, Debug)]
pub struct Placement {
    entry: Entry,
    shares: Vec<Share>,
    amounts: Amounts,
    changes: u64,
}

impl Placement {
    /// What the job would hold of each node, in the order of their names.
    pub fn shares(&self) -> &[Share] {
        &self.shares
    }
}

/// A job that has been given its nodes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Start {
    /// The job.
    pub job: usize,
    /// When it begins to run, which is later than now if a node must power up.
    pub time: Time,
    /// When its time limit ends. [`Time::MAX`] if it has none.
    pub limit: Time,
    /// When its reservation ends, if it cannot outlast that.
    pub reserved_until: Option<Time>,
    /// The position of its partition in [`Site::partitions`](crate::Site::partitions).
    pub partition: usize,
    /// What it holds of each node, in the order of their names.
    pub shares: Vec<Share>,
    /// How long it waited for each reason.
    pub waits: Vec<(Reason, Span)>,
}

#[derive(Debug)]
pub(super) struct Running {
    pub(super) association: usize,
    pub(super) start: Time,
    /// What it adds to usage each second.
    pub(super) usage_rate: f64,
    holder: Holder,
    shares: Vec<Share>,
    amounts: Amounts,
    rules: Arc<Rules>,
    /// The rules under which it counts as submitted.
    submitted: Arc<Rules>,
    /// What its start added to the draw, in milliwatts.
    draw: i64,
}

/// Why a job that has been tried cannot start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Obstacle {
    NoRoom,
    Limit(Reason),
    Power,
}

impl Scheduler {
    /// Where a waiting job would go if it were first in the queue, if it could start now. This keeps
    /// every limit and reservation, and changes nothing.
    pub fn place(&mut self, job: usize, now: Time) -> Option<Placement> {
        let (entries, mut among) = (self.queue.entries_of(job), NodeSet::default());
        (entries.iter()).find_map(|entry| self.place_entry(entry, &mut among, now))
    }

    /// The same in one partition. `among` is only space to work in.
    pub(super) fn place_entry(
        &mut self,
        entry: &Entry,
        among: &mut NodeSet,
        now: Time,
    ) -> Option<Placement> {
        among.copy(&self.cluster.available);
        self.keep_usable(self.queue.bid(entry), now, among);
        let is_held = self.held_by_limit(self.queue.bid(entry), now).is_some();
        (!is_held).then(|| self.try_place(entry, among, &mut None, now).ok())?
    }

    /// A waiting job on exactly these nodes, if they have room for it. No other rule is kept.
    pub fn place_on(&mut self, job: usize, nodes: &[usize]) -> Option<Placement> {
        let known = nodes
            .iter()
            .filter_map(|&node| self.cluster.from_site.get(node));
        let among = NodeSet::of(self.cluster.len(), known.copied());
        self.queue.entries_of(job).into_iter().find_map(|entry| {
            let bid = self.queue.bid(&entry);
            let demand = Demand {
                min_nodes: nodes.len(),
                max_nodes: nodes.len(),
                ..bid.fitted.demand.clone()
            };
            demand.nodes.covers(&among).then_some(())?;
            let picks = self.selector.choose_now(&self.cluster, &demand, &among)?;
            let shares = self.cluster.shares(&demand.need, picks);
            Some(self.placement(entry, shares))
        })
    }

    /// Starts a job where it was placed.
    ///
    /// # Errors
    ///
    /// If the placement is no longer good.
    pub fn start(&mut self, placement: Placement, now: Time) -> Result<Start, Error> {
        if placement.changes != self.changes {
            let (job, fault) = (placement.entry.key.job, "was placed before things changed");
            return Err(Error::Job { job, fault });
        }
        Ok(self.launch(placement, now))
    }

    /// Takes back the nodes of a job that has ended, and tells whether it was running.
    pub fn finish(&mut self, job: usize, now: Time) -> bool {
        let Some(at) = self.running_at.remove(&job) else {
            return false;
        };
        let job = self.running.swap_remove(at);
        if let Some(moved) = self.running.get(at) {
            self.running_at.insert(moved.holder.job, at);
        }
        self.cluster.give_back(job.holder, &job.shares);
        for share in &job.shares {
            (self.power).update(self.cluster.from_site[share.node], &self.cluster);
        }
        (self.limits).count_running(&job.rules, (&job.amounts, &job.shares), job.holder.end, -1);
        self.limits.count_submitted(&job.submitted, -1);
        if let Some((_, usage)) = &mut self.multifactor {
            let amount = job.usage_rate * usage.seconds(job.start, now);
            usage.charge(&self.tree, job.association, amount);
        }
        self.changes += 1;
        true
    }

    pub(super) fn dequeue(&mut self, job: usize) -> Option<Waiting> {
        let waiting = self.queue.remove(job)?;
        (waiting.bids.iter()).for_each(|bid| self.rooms.release(bid.rooms));
        self.changes += 1;
        Some(waiting)
    }

    /// How long a job would hold its nodes if it started now, with the time to wake any.
    pub(super) fn stay(&self, bid: &Bid, now: Time) -> Span {
        let may_sleep = self.power.resume_time > Span::ZERO
            && (self.power.all_up_at > now
                || self.cluster.asleep.shares(&bid.fitted.demand.nodes, 1));
        bid.planned_time()
            + if may_sleep {
                self.power.resume_time
            } else {
                Span::ZERO
            }
    }

    /// Cuts `nodes` down to those that suit the job, and that no reservation keeps from it now.
    pub(super) fn keep_usable(&self, bid: &Bid, now: Time, nodes: &mut NodeSet) {
        nodes.keep(&bid.fitted.demand.nodes);
        self.keep_own_reservation(bid, now, nodes);
        if !self.reservations.is_empty() {
            let others =
                (self.reservations).in_the_way(bid.reservation, now, now, self.stay(bid, now));
            others.for_each(|reservation| nodes.subtract(&reservation.nodes));
        }
    }

    pub(super) fn keep_own_reservation(&self, bid: &Bid, now: Time, nodes: &mut NodeSet) {
        if let Some(name) = bid
            .reservation
            .filter(|&it| !self.reservations.is_flexible(it))
        {
            match self.reservations.next_of(name, now) {
                Some(own) if own.plain.start <= now => nodes.keep(&own.nodes),
                _ => nodes.clear(),
            }
        }
    }

    /// The kind of limit that holds a job back before its nodes are chosen, and whether time alone
    /// may lift it.
    #[inline]
    pub(super) fn held_by_limit(&self, bid: &Bid, now: Time) -> Option<(Reason, bool)> {
        let time = (now, bid.planned_time());
        (self
            .limits
            .holds_any(&bid.rules)
            .map(|reason| (reason, false)))
        .or_else(|| (self.limits).holds(&bid.rules, &bid.fitted.estimate, None, time))
    }

    /// Chooses the job's nodes out of `among`, which it may cut down, and tests what depends on them.
    pub(super) fn try_place(
        &mut self,
        entry: &Entry,
        among: &mut NodeSet,
        promise: &mut Option<Promise>,
        now: Time,
    ) -> Result<Placement, Obstacle> {
        let bid = self.queue.bid(entry);
        let demand = &bid.fitted.demand;
        among.keep(self.rooms.fits(bid.rooms, &self.cluster));
        let mut obstacle = Obstacle::NoRoom;
        // A job whose limit on nodes is spent can still share those that count against it.
        if let Some((held, reason)) = self.limits.nodes_held(&bid.rules, demand.fewest_nodes) {
            let held = held.map(|node| self.cluster.from_site[node]);
            among.keep(&NodeSet::of(self.cluster.len(), held));
            obstacle = Obstacle::Limit(reason);
        }
        if among.len() < demand.fewest_nodes {
            return Err(obstacle);
        }
        let picks = self.selector.choose(&self.cluster, demand, among, NOW);
        let shares = self.cluster.shares(&demand.need, picks.ok_or(obstacle)?);
        let placement = self.placement(*entry, shares);

        let (amounts, shares) = (&placement.amounts, &*placement.shares);
        let limit = bid.planned_time();
        if let Some((reason, _)) =
            (self.limits).holds(&bid.rules, amounts, Some(shares), (now, limit))
        {
            return Err(Obstacle::Limit(reason));
        }
        let added = (self.power.added(shares, &self.cluster), now + limit);
        let running = self.running.iter().map(|job| (job.holder.end, job.draw));
        match self.power.admits(added, promise, running) {
            true => Ok(placement),
            false => Err(Obstacle::Power),
        }
    }

    fn placement(&self, entry: Entry, shares: Vec<Share>) -> Placement {
        let bid = self.queue.bid(&entry);
        Placement {
            entry,
            amounts: self.amounts(&bid.fitted.demand, bid.partition, &shares, true),
            shares,
            changes: self.changes,
        }
    }

    /// What shares come to. Unless they are `free` now, GPUs are of the model asked for or of none.
    pub(super) fn amounts(
        &self,
        demand: &Demand,
        partition: usize,
        shares: &[Share],
        free: bool,
    ) -> Amounts {
        let mut amounts = Amounts::default();
        for share in shares {
            amounts.add_node(share.cpus, share.memory, share.gpus);
            if free && share.gpus > 0 {
                let gpus = self.cluster.gpus_for(&demand.need, share);
                amounts
                    .add_gpus((self.cluster).models_of(self.cluster.from_site[share.node], gpus));
            }
        }
        if let (Some(model), false) = (demand.need.model, free) {
            amounts.add_gpus([(&*self.cluster.models[model], amounts.gpus)].into_iter());
        }
        amounts.billed(
            &self.partitions[partition].plain.billing,
            self.bills_largest,
        )
    }

    pub(super) fn launch(&mut self, placement: Placement, now: Time) -> Start {
        let Placement {
            entry,
            shares,
            amounts,
            ..
        } = placement;
        let job = entry.key.job;
        let mut waiting = self.dequeue(job).expect("a placed job is waiting");
        let bid = &waiting.bids[entry.key.bid as usize];
        let draw = self.power.added(&shares, &self.cluster);
        let start = self.power.wake(&shares, &mut self.cluster, now);
        let holder = Holder {
            job,
            partition: bid.partition,
            end: start + bid.planned_time(),
        };
        self.cluster.take(holder, &bid.fitted.demand.need, &shares);
        for share in &shares {
            (self.power).update(self.cluster.from_site[share.node], &self.cluster);
        }
        (self.limits).count_running(&bid.rules, (&amounts, &shares), holder.end, 1);
        self.running_at.insert(job, self.running.len());
        self.running.push(Running {
            association: bid.association,
            start,
            usage_rate: amounts.billing * self.tree.qos[bid.qos].usage_factor,
            holder,
            shares: shares.clone(),
            amounts,
            rules: Arc::clone(&bid.rules),
            submitted: Arc::clone(&waiting.bids[0].rules),
            draw,
        });
        let own = (bid.reservation).and_then(|name| self.reservations.next_of(name, now));
        waiting.waits.set(Reason::PowerUp, now);
        Start {
            job,
            time: start,
            limit: if bid.time_limit == Span::MAX {
                Time::MAX
            } else {
                start + bid.time_limit
            },
            reserved_until: (own.filter(|own| !own.plain.flexible)).map(|own| own.plain.end),
            partition: bid.partition,
            shares,
            waits: waiting.waits.until(start),
        }
    }
}
