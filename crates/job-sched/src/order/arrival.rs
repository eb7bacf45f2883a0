use cloud_types::Time;

use crate::{QueueOrder, Rank, Request};

/// First come, first served.
#[derive(Clone, Copy, Debug, Default)]
pub struct ArrivalOrder;

impl QueueOrder for ArrivalOrder {
    fn rank(&mut self, _job: &Request, _now: Time) -> Rank {
        Rank::default()
    }
}
