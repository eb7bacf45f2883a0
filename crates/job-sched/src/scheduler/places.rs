//! Giving jobs their places in the queue, and keeping those up to date.

use cloud_types::Time;

use super::Scheduler;
use crate::Policy;
use crate::entry::Place;
use crate::register::{Record, State};

/// How a job's rank is kept up to date while it waits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Ranking {
    Once,
    /// The order is asked about every job at every decision.
    Again,
    /// The queue follows the order's formula. A [`State::Queued`] then has an old rank.
    Growing,
}

impl Scheduler {
    /// Gives each arrival its place, in `joining`, or parks it.
    #[inline(always)]
    pub(super) fn admit(&mut self) {
        self.joining.clear();
        for &ticket in &self.arriving {
            let job = &mut self.jobs[ticket];
            if job.request.width > self.machine.capacity {
                self.parked.push(ticket);
                continue;
            }
            let place = place(&mut self.policy, job, self.machine.now);
            job.state = State::Queued(place);
            if let Some(unsettled) = &mut self.unsettled {
                unsettled.insert(job.seniority(), ticket);
            }
            self.joining.push(job.entry(ticket, place));
        }
        self.arriving.clear();
    }

    /// Moves the jobs that have aged, and those whose rank has changed.
    #[inline(never)]
    pub(super) fn reorder(&mut self) {
        let now = self.machine.now;
        let Some(unsettled) = &mut self.unsettled else {
            return self.planner.reorder(&[], now);
        };
        let rank_again = self.ranking != Ranking::Growing && self.policy.order.changes_with_time();
        let mut moves = Vec::new();
        let mut aged = 0;
        for &ticket in unsettled.values() {
            let job = &mut self.jobs[ticket];
            if has_aged(&self.policy, job, now) {
                aged += 1;
            } else if !rank_again {
                break;
            }
            let next = place(&mut self.policy, job, now);
            if let State::Queued(current) = job.state
                && current != next
            {
                moves.push((job.entry(ticket, current), next));
                job.state = State::Queued(next);
            }
        }
        for _ in 0..aged {
            unsettled.pop_first();
        }
        if !moves.is_empty() || self.ranking == Ranking::Growing {
            self.planner.reorder(&moves, now);
        }
    }
}

fn has_aged(policy: &Policy, job: &Record, now: Time) -> bool {
    (policy.ageing).is_some_and(|wait| now - job.request.submit >= wait)
}

#[inline]
fn place(policy: &mut Policy, job: &Record, now: Time) -> Place {
    if has_aged(policy, job, now) {
        Place::aged(job.request.submit, job.serial)
    } else {
        Place::ranked(policy.order.rank(&job.request, now), job.serial)
    }
}
