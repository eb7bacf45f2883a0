//! The queue of best-effort leases, and backfilling.

use cloud_types::{Span, Time};

use super::booking::Phase;
use super::entry::Entry;
use super::search::WindowSearch;
use super::{Calendar, Slot};
use crate::{Backfilling, Capacity, LeaseKind, State};

/// A lease in the queue, with enough about it for a pass to skip it unread.
#[derive(Clone, Copy, Debug)]
pub(super) struct Waiting {
    pub slot: Slot,
    /// It cannot be booked without a future booking unless this much CPU is free now.
    cpu: u64,
}

/// Where a lease to be booked comes from, which decides its threshold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Source {
    Queue,
    FutureBooking,
}

/// Identical VMs that want room now, uninterrupted.
#[derive(Clone, Copy, Debug)]
struct Block {
    vm: Capacity,
    count: usize,
    length: Span,
    node_type: Option<usize>,
    exclusive: bool,
}

impl Block {
    /// Whether finding no room for this means that there is none for `other`.
    fn rules_out(&self, other: &Self) -> bool {
        (self.node_type, self.exclusive) == (other.node_type, other.exclusive)
            && self.count <= other.count
            && self.length <= other.length
            && self.vm.fits_in(&other.vm)
    }
}

impl Calendar {
    /// Puts a lease without a booking in the queue, behind those that arrived no later.
    pub(super) fn enqueue(&mut self, slot: Slot) {
        self.drop_delivery(slot);
        let entry = &mut self.entries[slot];
        entry.record.state = State::Queued;
        if entry.record.runs.is_empty() && entry.lease().is_economy() {
            (entry.record.offer, entry.record.price) = (None, 0.0);
        }
        let entry = &self.entries[slot];
        let cpu = if self.starts_now(entry) {
            entry.shape.total.cpu()
        } else {
            0
        };
        let arrival = |slot: Slot| self.entries[slot].record.arrival;
        let place = self
            .queue
            .partition_point(|other| arrival(other.slot) <= arrival(slot));
        self.queue.insert(place, Waiting { slot, cpu });
    }

    /// Whether the lease has one shape, and nothing to wait for but room.
    fn starts_now(&self, entry: &Entry) -> bool {
        entry.parked.is_none() && entry.offers.is_empty() && self.image_of(entry).is_none()
    }

    fn may_book_ahead(&self) -> bool {
        self.ahead.len() < self.settings.backfilling.future_bookings()
    }

    /// One pass from head to tail.
    pub(super) fn serve_queue(&mut self) {
        let overtaking = self.settings.backfilling != Backfilling::Off;
        // Room only shrinks during a pass, so what did not fit stays ruled out.
        let mut misses: Vec<Block> = Vec::new();
        let mut next = 0;
        while next < self.queue.len() {
            let ahead = self.may_book_ahead();
            let free = self.table.free(self.now).cpu();
            if !ahead && free == 0 && self.table.capacity().cpu() > 0 {
                return;
            }
            if !ahead && overtaking {
                match self
                    .queue
                    .range(next..)
                    .position(|waiting| waiting.cpu <= free)
                {
                    Some(skipped) => next += skipped,
                    None => return,
                }
            }
            let slot = self.queue[next].slot;
            let block = self.block(&self.entries[slot]).filter(|_| !ahead);
            let hopeless =
                block.is_some_and(|block| misses.iter().any(|miss| miss.rules_out(&block)));
            if !hopeless && self.book_best_effort(slot, Source::Queue) {
                self.queue.remove(next);
            } else if overtaking {
                misses.extend(block.filter(|_| !hopeless));
                next += 1;
            } else {
                return;
            }
        }
    }

    fn block(&self, entry: &Entry) -> Option<Block> {
        let shape = &entry.shape;
        let simple = self.starts_now(entry) && !shape.suspendable && shape.fallback.is_none();
        simple.then(|| Block {
            vm: shape.least,
            count: shape.count,
            length: entry.unbooked() + shape.shutdown,
            node_type: entry.lease().node_type,
            exclusive: entry.lease().exclusive,
        })
    }

    /// Books each lease that holds a future booking again, now that room has come free.
    pub(super) fn rebook_ahead(&mut self) {
        for slot in self.ahead.values().copied().collect::<Vec<_>>() {
            let entry = &self.entries[slot];
            let idle = entry.phase() == Some(Phase::Waiting) && !self.images.is_sending_for(slot);
            if entry.kind() == LeaseKind::BestEffort && idle {
                self.drop_delivery(slot);
                self.replace(slot, Vec::new());
                if !self.book_best_effort(slot, Source::FutureBooking) {
                    self.enqueue(slot);
                }
            }
        }
    }

    /// Books the lease as soon as possible. An economy lease takes the best offer that can start
    /// at once or, failing that, the one that can start soonest.
    fn book_best_effort(&mut self, slot: Slot, source: Source) -> bool {
        let offers = self.entries[slot].offers.len().max(1);
        let mut best = (0..offers).find_map(|offer| {
            self.take_up(slot, offer);
            let readiness = self.readiness(&self.entries[slot]);
            Some((
                offer,
                readiness.first_fit(&self.window_search(slot, source), self.now)?,
            ))
        });
        if best.is_none() && self.may_book_ahead() {
            for offer in 0..offers {
                self.take_up(slot, offer);
                let ready = self.readiness(&self.entries[slot]).all;
                let sooner = best
                    .as_ref()
                    .map_or(Time::MAX, |(_, best)| best.begin - Span::from_micros(1));
                let booking = self.window_search(slot, source).after(ready, sooner);
                best = booking.map(|booking| (offer, booking)).or(best);
            }
        }
        let Some((offer, mut booking)) = best else {
            self.take_up(slot, 0);
            return false;
        };
        self.take_up(slot, offer);
        let entry = &self.entries[slot];
        let readiness = self.readiness(entry);
        if let Some(parked) = &entry.parked {
            self.add_migration(entry, parked, &mut booking);
        }
        self.replace(slot, vec![booking]);
        self.entries[slot].record.state = State::Booked;
        self.accept_offer(slot, offer);
        self.deliver(slot, &readiness);
        true
    }

    fn window_search(&self, slot: Slot, source: Source) -> WindowSearch<'_> {
        let entry = &self.entries[slot];
        WindowSearch::new(self, entry).or_part(source == Source::Queue && entry.parked.is_some())
    }
}
