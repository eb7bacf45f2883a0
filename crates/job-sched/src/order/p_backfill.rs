use cloud_types::Time;

use crate::{Classes, QueueOrder, Rank, Request};

/// The paper's P-Backfill: by priority class, then by arrival.
#[derive(Clone, Debug, Default)]
pub struct PBackfill {
    classes: Classes,
}

impl PBackfill {
    /// Serves the classes in this sequence.
    pub fn new(classes: Classes) -> Self {
        Self { classes }
    }
}

impl QueueOrder for PBackfill {
    fn rank(&mut self, job: &Request, _now: Time) -> Rank {
        Rank::new(self.classes.place(job.priority), 0.0)
    }
}
