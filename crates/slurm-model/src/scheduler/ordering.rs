//! The order of the queue: by priority, or by a caller's own rule.

use cloud_types::{Span, Time};
use job_sched::{QueueOrder, Rank};

use super::Scheduler;
use super::queue::{Bid, Waiting};

impl Scheduler {
    /// Puts `order` in the place of the priority. Reservations and tiers still come before it.
    ///
    /// It sees a job's CPUs as its width, its time limit as its estimate, and
    /// [`Request::class`](crate::Request::class) as its priority.
    #[must_use]
    pub fn with_order(mut self, order: impl QueueOrder + 'static) -> Self {
        let mut order = Box::new(order);
        self.queue.reorder(|job, bid| {
            job.bids[bid].priority = u32::MAX;
            order.rank(&job.request, job.joined)
        });
        self.order = Some(order);
        self.multifactor = None;
        self
    }

    /// A waiting job's multifactor priority: the highest, if it waits in several partitions.
    pub fn priority(&self, job: usize) -> Option<u32> {
        self.multifactor.as_ref()?;
        (self.queue.find(job)?.bids.iter().map(|bid| bid.priority)).max()
    }

    /// Does what Slurm does every `PriorityCalcPeriod`: decays usage, charges the running jobs and
    /// works out every priority again. It tells whether the order of the queue changed.
    pub fn update_priorities(&mut self, now: Time) -> bool {
        let Some((priorities, usage)) = &mut self.multifactor else {
            return self.rank_again(now);
        };
        if priorities.settings.fair_share > 0 {
            let running = self.running.iter();
            let running = running.map(|job| (job.association, job.start, job.usage_rate));
            usage.follow(&self.tree);
            usage.update(&self.tree, running, now);
        }
        self.queue.reorder(|job, bid| {
            let bid = &mut job.bids[bid];
            let fair_share = usage.factor(bid.association);
            bid.priority = priorities.total(bid.fixed, fair_share, job.aged_from, now);
            highest_first(bid.priority)
        })
    }

    /// How often the order can change by itself.
    pub(crate) fn priority_period(&self) -> Option<Span> {
        match (&self.multifactor, &self.order) {
            (Some((priorities, _)), _) => Some(priorities.settings.period),
            (_, Some(order)) if order.changes_with_time() => Some(self.settings.interval),
            _ => None,
        }
    }

    /// Whether a job is old enough, and its priority high enough, for nodes to be kept for it.
    pub(super) fn is_protected(&self, job: &Waiting, bid: &Bid, now: Time) -> bool {
        self.settings.backfill.as_ref().is_none_or(|it| {
            now - job.joined >= it.min_age_to_plan && bid.priority >= it.min_priority_to_plan
        })
    }

    /// Asks an order that changes with time for every rank again.
    pub(super) fn rank_again(&mut self, now: Time) -> bool {
        let order = self.order.as_mut().filter(|it| it.changes_with_time());
        order.is_some_and(|order| self.queue.reorder(|job, _| order.rank(&job.request, now)))
    }

    /// The rank of a bid that joins the queue. Its fair share is that of the last update.
    pub(super) fn first_rank(
        &mut self,
        job: &Waiting,
        bid: &mut Bid,
        fixed: f64,
        now: Time,
    ) -> Rank {
        if let Some(order) = &mut self.order {
            return order.rank(&job.request, now);
        }
        let Some((priorities, usage)) = &mut self.multifactor else {
            return Rank::default();
        };
        usage.follow(&self.tree);
        bid.priority = priorities.total(fixed, usage.factor(bid.association), job.aged_from, now);
        highest_first(bid.priority)
    }
}

fn highest_first(priority: u32) -> Rank {
    Rank::new(0, -f64::from(priority))
}
