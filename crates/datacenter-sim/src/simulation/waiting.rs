//! Requests that lack hosts.

use std::collections::BTreeSet;
use std::ops::Bound::{Excluded, Unbounded};

use cloud_types::Time;

use crate::{Controller, Datacenter, RequestId, TaskState};

/// A round of offers ends after this many have gained nothing, so that a long queue does not make
/// every departure slow.
const MAX_FAILED_OFFERS: usize = 64;

/// A request's place in the queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    priority: Priority,
    arrival: Time,
    request: RequestId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Priority {
    Interrupted,
    Ordinary,
}

#[derive(Debug, Default)]
pub(super) struct Waiting {
    /// A request that has been served in another way is dropped when its turn comes.
    queue: BTreeSet<Rank>,
}

impl Waiting {
    pub(super) fn requests(&self) -> impl Iterator<Item = RequestId> {
        self.queue.iter().map(|rank| rank.request)
    }

    /// Offers the controller each request that is new or has lost a VM, and the older ones too if
    /// room has been freed.
    pub(super) fn offer(&mut self, datacenter: &mut Datacenter, controller: &mut impl Controller) {
        let mut requests = std::mem::take(&mut datacenter.pending.requests);
        requests.sort_unstable();
        requests.dedup();
        let mut fresh: Vec<Rank> = (requests.into_iter())
            .filter_map(|request| self.requeue(datacenter, request))
            .map(|(rank, _)| rank)
            .collect();
        fresh.sort_unstable();

        datacenter.pending.offered = fresh.iter().map(|rank| rank.request).collect();
        datacenter.pending.offered.sort_unstable();

        let mut reached = None;
        if std::mem::take(&mut datacenter.pending.room_freed) {
            let mut failed_offers = 0;
            while failed_offers < MAX_FAILED_OFFERS
                && let Some(rank) = self.after(reached)
            {
                reached = Some(rank);
                failed_offers += usize::from(!self.offer_one(datacenter, controller, rank.request));
            }
        }
        for rank in fresh.into_iter().filter(|&rank| Some(rank) > reached) {
            self.offer_one(datacenter, controller, rank.request);
        }
    }

    fn after(&self, rank: Option<Rank>) -> Option<Rank> {
        let start = rank.map_or(Unbounded, Excluded);
        self.queue.range((start, Unbounded)).next().copied()
    }

    /// Returns false if the request needed hosts and got none.
    fn offer_one(
        &mut self,
        datacenter: &mut Datacenter,
        controller: &mut impl Controller,
        request: RequestId,
    ) -> bool {
        let Some((_, before)) = self.requeue(datacenter, request) else {
            return true;
        };
        controller.supply(datacenter, request);
        (self.requeue(datacenter, request)).is_none_or(|(_, after)| after < before)
    }

    /// Puts a request where it now belongs. Returns that place and the number of VMs that it
    /// lacks hosts for, unless there are none.
    fn requeue(&mut self, datacenter: &Datacenter, request: RequestId) -> Option<(Rank, usize)> {
        let arrival = datacenter.arrival(request);
        let rank = |priority| Rank {
            priority,
            arrival,
            request,
        };
        self.queue.remove(&rank(Priority::Interrupted));
        self.queue.remove(&rank(Priority::Ordinary));
        let unplaced = datacenter.unplaced(request);
        let priorities = unplaced.iter().map(|&vm| datacenter.vm(vm)).map(|vm| {
            match datacenter.task(vm.task()).state {
                TaskState::Interrupted if !vm.is_backup() => Priority::Interrupted,
                _ => Priority::Ordinary,
            }
        });
        let rank = rank(priorities.min()?);
        self.queue.insert(rank);
        Some((rank, unplaced.len()))
    }
}
