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
            .filter_map(|request| self.dequeue(datacenter, request))
            .map(|(rank, _)| rank)
            .collect();
        datacenter.pending.offered = fresh.iter().map(|rank| rank.request).collect();
        fresh.sort_unstable();

        let mut reached = None;
        if std::mem::take(&mut datacenter.pending.room_freed) {
            self.queue.extend(&fresh);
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
        let Some((_, before)) = self.dequeue(datacenter, request) else {
            return true;
        };
        controller.supply(datacenter, request);
        let Some((rank, after)) = lack(datacenter, request) else {
            return true;
        };
        self.queue.insert(rank);
        after < before
    }

    /// Takes a request out of the queue, and returns its [`lack`].
    fn dequeue(&mut self, datacenter: &Datacenter, request: RequestId) -> Option<(Rank, usize)> {
        for priority in [Priority::Interrupted, Priority::Ordinary] {
            self.queue.remove(&Rank::of(datacenter, request, priority));
        }
        lack(datacenter, request)
    }
}

impl Rank {
    fn of(datacenter: &Datacenter, request: RequestId, priority: Priority) -> Self {
        Self {
            priority,
            arrival: datacenter.arrival(request),
            request,
        }
    }
}

/// Where a request now belongs, and the number of VMs that it lacks hosts for, unless there are none.
fn lack(datacenter: &Datacenter, request: RequestId) -> Option<(Rank, usize)> {
    let (mut priority, mut count) = (Priority::Ordinary, 0);
    for vm in datacenter.waiting_vms(request).map(|vm| datacenter.vm(vm)) {
        count += 1;
        if !vm.is_backup() && datacenter.state(vm.task()) == TaskState::Interrupted {
            priority = Priority::Interrupted;
        }
    }
    (count > 0).then(|| (Rank::of(datacenter, request, priority), count))
}
