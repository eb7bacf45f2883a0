use cloud_types::Time;

use crate::{Classes, QueueOrder, Rank, Request};

/// What the paper calls "Backfill": the very first job, then the top class by arrival, then all
/// the rest by arrival.
///
/// It is a queue order, and has nothing to do with [`Backfill`](crate::Backfill).
#[derive(Clone, Debug, Default)]
pub struct PriorityBackfill {
    classes: Classes,
    first: Option<Request>,
}

impl PriorityBackfill {
    /// Takes the first of `classes` as the top class.
    pub fn new(classes: Classes) -> Self {
        Self {
            classes,
            first: None,
        }
    }
}

impl QueueOrder for PriorityBackfill {
    fn rank(&mut self, job: &Request, _now: Time) -> Rank {
        let is_first = self.first.get_or_insert(*job) == job;
        let in_front = is_first || self.classes.is_top(job.priority);
        Rank::new(u32::from(!in_front), 0.0)
    }
}
