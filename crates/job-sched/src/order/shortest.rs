use cloud_types::Time;

use crate::{QueueOrder, Rank, Request};

/// Shortest job first, by estimate.
#[derive(Clone, Copy, Debug, Default)]
pub struct ShortestFirst;

impl QueueOrder for ShortestFirst {
    fn rank(&mut self, job: &Request, _now: Time) -> Rank {
        Rank::new(0, job.estimate.as_secs_f64())
    }
}
