//! Backfill: a fresh plan of whole nodes for the waiting jobs, and the start of any that it lets in.
//!
//! A pass starts just what Slurm's would, but plans only as far as it must. The plan only ever takes
//! nodes away, so a job with no room under part of it has none under the whole. The jobs ahead of one
//! that has room are therefore planned one by one until it loses that room, or all are planned and
//! it starts. Behind the last job that has room, nobody is planned.

mod depth;
mod plan;
mod search;
#[cfg(test)]
mod tests;
mod will_run;

use std::collections::VecDeque;

use cloud_types::Time;

use super::Scheduler;
use super::queue::Entry;
use super::starting::{Obstacle, Start};
use crate::nodes::{NOW, NodeSet};
use crate::{Backfill, Reason};

/// What a pass works with. It is kept between passes only to save allocating it.
#[derive(Debug, Default)]
pub(super) struct Planner {
    plan: plan::Plan,
    search: search::Search,
    /// Jobs that cannot start, and have yet to be planned.
    unplanned: VecDeque<Entry>,
    /// The nodes on which the job in hand could still start.
    room: NodeSet,
}

impl Scheduler {
    /// One pass of backfill. Under `sched/builtin` it starts nothing.
    pub fn backfill_pass(&mut self, now: Time) -> Vec<Start> {
        let Some(settings) = self.settings.backfill.clone() else {
            return Vec::new();
        };
        self.reservations.advance(now);
        self.rank_again(now);
        let mut planner = std::mem::take(&mut self.planner);
        planner.plan.reset(self.cluster.len(), &settings, now);
        planner.unplanned.clear();
        let starts = self.backfill(&mut planner, &settings, now);
        self.planner = planner;
        starts
    }

    fn backfill(&mut self, planner: &mut Planner, settings: &Backfill, now: Time) -> Vec<Start> {
        let mut depth = depth::Depth::new(settings);
        let (mut starts, mut promise, mut at) = (Vec::new(), None, 0);
        while let Some(&entry) = self.queue.entries.get(at).filter(|_| !depth.is_reached()) {
            at += 1;
            let (job, bid) = (self.queue.job(&entry), self.queue.bid(&entry));
            let demand = &bid.fitted.demand;
            if self.limits.holds_any(&bid.rules).is_some()
                || !depth.admits(job, bid)
                || !self
                    .cluster
                    .available
                    .shares(&demand.nodes, demand.min_nodes)
            {
                continue;
            }
            depth.count_test();
            if let Some((_, passes)) = self.held_by_limit(bid, now) {
                depth.refuse(job, bid);
                self.retry_by(passes.then(|| now + super::MINUTES_RETRY));
                continue;
            }
            let is_planned = self.is_protected(job, bid, now) && !self.tree.qos[bid.qos].no_reserve;
            let placed = match self.keeps_room(&entry, planner, now) {
                true => self.try_place(&entry, &mut planner.room, &mut promise, now),
                false => Err(Obstacle::NoRoom),
            };
            match placed {
                Ok(placement) => {
                    starts.push(self.launch(placement, now));
                    depth.count_start();
                    at = self.queue.after(entry.key);
                }
                Err(Obstacle::NoRoom) if is_planned => {
                    depth.count_plan(self.queue.job(&entry), self.queue.bid(&entry));
                    planner.unplanned.push_back(entry);
                }
                Err(obstacle) => {
                    depth.refuse(self.queue.job(&entry), self.queue.bid(&entry));
                    if obstacle == Obstacle::Power {
                        self.queue.explain(&entry, Reason::PowerCap, now);
                    }
                }
            }
        }
        starts
    }

    /// Whether the job has enough nodes now, left in `planner.room`, once all ahead of it are planned.
    fn keeps_room(&mut self, entry: &Entry, planner: &mut Planner, now: Time) -> bool {
        let bid = self.queue.bid(entry);
        let fewest = bid.fitted.demand.fewest_nodes;
        let fits = self.rooms.fits(bid.rooms, &self.cluster);
        if !fits.shares(&bid.fitted.demand.nodes, fewest) {
            return false;
        }
        planner.room.copy(fits);
        planner.room.keep(&self.cluster.available);
        self.keep_usable(bid, now, &mut planner.room);
        let end = now + bid.planned_time();
        planner.plan.keep_free_until(end, &mut planner.room);
        let mut left = usize::MAX;
        loop {
            let (demand, count) = (&self.queue.bid(entry).fitted.demand, planner.room.len());
            if count < fewest {
                return false;
            }
            if std::mem::replace(&mut left, count) > count && !demand.is_even {
                let offer = |node| u64::from(self.cluster.offer(node, &demand.need, NOW));
                if planner.room.iter().map(offer).sum::<u64>() < demand.cpus {
                    return false;
                }
            }
            let Some(ahead) = planner.unplanned.pop_front() else {
                return true;
            };
            if let Some((start, nodes)) = planner.search.plan(self, &ahead, &mut planner.plan, now)
                && start <= end
            {
                planner.room.subtract(nodes);
            }
        }
    }
}
