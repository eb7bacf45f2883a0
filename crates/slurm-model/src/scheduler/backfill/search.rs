//! A waiting job's place in the plan.

use cloud_types::{Span, Time};

use super::plan::{Plan, Window};
use super::will_run::Batches;
use crate::nodes::{Cluster, Demand, NOW, NodeSet, Ready, Selector, Timetable};
use crate::scheduler::Scheduler;
use crate::scheduler::queue::{Bid, Entry};

/// `KillWait`'s default: how long past its limit a job is expected to linger.
const LINGER: Span = Span::from_secs(30);

/// The sets of one search. They are kept between searches only to save allocating them.
#[derive(Debug, Default)]
pub(super) struct Search {
    window: Window,
    /// The job's working nodes, those of them not reserved, and those not promised either.
    working: NodeSet,
    unreserved: NodeSet,
    free: NodeSet,
    /// The nodes that have room by the next time to try, going by time limits.
    ready: Ready,
    /// The same by the end of the batch in hand.
    in_batch: Ready,
    chosen: NodeSet,
}

impl Search {
    /// Finds when and where a job that cannot start now will, and adds that to the plan.
    ///
    /// It tries now, and then each time at which the plan or a reservation gives a node back, until
    /// the job would start before the next such time.
    pub(super) fn plan(
        &mut self,
        scheduler: &mut Scheduler,
        entry: &Entry,
        plan: &mut Plan,
        now: Time,
    ) -> Option<(Time, &NodeSet)> {
        let bid = scheduler.queue.bid(entry);
        let (demand, length) = (&bid.fitted.demand, bid.planned_time());
        self.working.copy(&scheduler.cluster.available);
        self.working.keep(&demand.nodes);
        scheduler.keep_own_reservation(bid, now, &mut self.working);
        self.unreserved.copy(&self.working);
        self.window.reset();
        self.ready.reset();
        scheduler
            .rooms
            .update_timetable(bid.rooms, &scheduler.cluster);
        let timetable = scheduler.rooms.timetable(bid.rooms);

        let (mut time, mut slice) = (now, 0);
        loop {
            let reopens = self.avoid_reservations(scheduler, bid, plan, &mut time, now);
            (time <= plan.horizon).then_some(())?;
            slice += plan.starts[slice + 1..]
                .iter()
                .take_while(|&&begin| begin <= time)
                .count();
            let mut steps = plan.slices[slice..].windows(2);
            let gives_back = steps.position(|two| two[0].exceeds(&two[1], &self.unreserved));
            let gives_back = gives_back.map(|steps| plan.starts[slice + steps + 1]);
            let next = gives_back.into_iter().chain(reopens).min();
            let latest = next.unwrap_or(plan.horizon);
            timetable.advance(&mut self.ready, latest);

            self.free.copy(&self.unreserved);
            self.free.subtract(&plan.slices[slice]);
            let mut start = None;
            if self.free.shares(&self.ready.nodes, demand.fewest_nodes) {
                (self.window).remove_promised(plan, slice, time + length, &mut self.free);
                let (cluster, selector) = (&scheduler.cluster, &mut scheduler.selector);
                start = self.will_run(cluster, selector, demand, timetable, latest);
            }
            let over = scheduler.settings.over_time_limit.min(Span::from_days(1));
            let start = start.map(|start| match start {
                NOW => time,
                end if end <= now => (end + over + LINGER)
                    .max(time)
                    .max(now + Span::from_secs(1)),
                end => end.max(time),
            });
            time = match start.filter(|&start| start <= latest) {
                Some(start)
                    if start > time && plan.collides(&self.chosen, start, start + length) =>
                {
                    start
                }
                Some(start) => {
                    return Some((plan.add(&self.chosen, start, start + length)?, &self.chosen));
                }
                None => next?,
            };
        }
    }

    /// Moves `time` past reservations of the whole partition, and takes the others' nodes out. It gives
    /// the time at which the first of those others gives them back.
    #[inline]
    fn avoid_reservations(
        &mut self,
        scheduler: &Scheduler,
        bid: &Bid,
        plan: &Plan,
        time: &mut Time,
        now: Time,
    ) -> Option<Time> {
        let (reservations, length) = (&scheduler.reservations, bid.planned_time());
        if reservations.is_empty() {
            return None;
        }
        let partition = &scheduler.partitions[bid.partition].nodes;
        let in_the_way = |time| reservations.in_the_way(bid.reservation, now, time, length);
        while *time <= plan.horizon
            && let Some(whole) = in_the_way(*time).find(|it| it.nodes.covers(partition))
        {
            *time = whole.plain.end;
        }
        self.unreserved.copy(&self.working);
        let ends = (in_the_way(*time).filter(|it| it.nodes.shares(partition, 1))).map(|it| {
            self.unreserved.subtract(&it.nodes);
            plan.round_up(it.plain.end) + Span::from_secs(1)
        });
        ends.min().filter(|&end| *time < end && end < plan.end)
    }

    /// When the job would have room on the free nodes, if that is by `latest`, with its nodes left in
    /// `chosen`. It is [`NOW`] if it has room on them already.
    fn will_run(
        &mut self,
        cluster: &Cluster,
        selector: &mut Selector,
        demand: &Demand,
        timetable: &Timetable,
        latest: Time,
    ) -> Option<Time> {
        if !self.free.shares(&self.ready.nodes, demand.fewest_nodes) {
            return None;
        }
        self.in_batch.reset();
        let tests = std::iter::once(NOW).chain(Batches::new(&cluster.ends, &self.free));
        for time in tests.take_while(|&time| time <= latest) {
            // Nodes that are only partly taken may also offer more as time goes on.
            let has_more = timetable.advance(&mut self.in_batch, time) || !demand.is_even;
            if !has_more || !self.free.shares(&self.in_batch.nodes, demand.fewest_nodes) {
                continue;
            }
            self.chosen.copy(&self.free);
            self.chosen.keep(&self.in_batch.nodes);
            // With no node to spare there is nothing to choose.
            if demand.is_even && self.chosen.len() == demand.min_nodes {
                return Some(time);
            }
            if let Some(picks) = selector.choose_unsorted(cluster, demand, &self.chosen, time) {
                self.chosen.clear();
                picks.iter().for_each(|pick| self.chosen.insert(pick.node));
                return Some(time);
            }
        }
        None
    }
}
