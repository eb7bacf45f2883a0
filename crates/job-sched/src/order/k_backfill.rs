use cloud_types::Time;

use crate::{Classes, QueueOrder, Rank, Request};

/// The paper's K-Backfill: by priority class; shortest first in the top class, and by arrival in
/// the others.
#[derive(Clone, Debug, Default)]
pub struct KBackfill {
    classes: Classes,
}

impl KBackfill {
    /// Serves the classes in this sequence.
    pub fn new(classes: Classes) -> Self {
        Self { classes }
    }
}

impl QueueOrder for KBackfill {
    fn rank(&mut self, job: &Request, _now: Time) -> Rank {
        let class = self.classes.place(job.priority);
        if self.classes.is_top(job.priority) {
            Rank::new(class, job.estimate.as_secs_f64())
        } else {
            Rank::new(class, 0.0)
        }
    }
}
