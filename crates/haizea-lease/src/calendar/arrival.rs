//! What happens to a lease on arrival: admission, offers, a booking and a price.

use std::sync::Arc;

use cloud_types::{Span, Time};

use super::entry::Entry;
use super::images::Readiness;
use super::search::WindowSearch;
use super::{Calendar, Slot};
use crate::limits::MAX_SPAN;
use crate::{Change, Lease, LeaseKind, Rejection, Rules, State};

impl Calendar {
    /// Enters a valid lease with a new id, and queues, books or rejects it.
    pub(super) fn arrive(&mut self, lease: Lease) -> Slot {
        let slot = self.entries.len();
        self.slots.insert(lease.id, slot);
        self.entries.push(Entry::new(
            lease,
            self.now,
            &self.table.site,
            &self.settings,
        ));
        match self.accept(slot) {
            Ok(()) => self.report(slot, Change::Accepted),
            Err(rejection) => self.end(slot, State::Rejected(rejection)),
        }
        slot
    }

    fn accept(&mut self, slot: Slot) -> Result<(), Rejection> {
        let load = self.load();
        if !self
            .policies
            .admission
            .admit(self.entries[slot].lease(), &load)
        {
            return Err(Rejection::NotAdmitted);
        }
        let mut entry = self.entries.pop().expect("the newcomer is the last entry");
        let feasible = self.find_ways(&mut entry);
        if entry.lease().is_economy() {
            self.reprice(entry.offers.first().map(|best| best.class));
        }
        self.entries.push(entry);
        feasible?;
        if self.entries[slot].kind() == LeaseKind::BestEffort {
            self.take_up(slot, 0);
            self.agree_price(slot, &[])?;
            self.enqueue(slot);
            return Ok(());
        }
        let mut nearest = Rejection::TooLarge;
        for offer in 0..self.entries[slot].offers.len().max(1) {
            self.take_up(slot, offer);
            let savepoint = self.savepoint();
            match self.book_on_arrival(slot) {
                Ok(readiness) => {
                    self.accept_offer(slot, offer);
                    self.deliver(slot, &readiness);
                    self.commit();
                    return Ok(());
                }
                Err(rejection) => nearest = nearest.max(rejection),
            }
            self.roll_back(savepoint);
        }
        self.take_up(slot, 0);
        Err(nearest)
    }

    /// Lets prices follow an economy lease, which `wanted` this class most if it could afford any.
    fn reprice(&mut self, wanted: Option<usize>) {
        let site = &self.table.site;
        self.prices
            .open(site.classes().iter().map(|class| class.cost));
        let forgotten = wanted.and_then(|class| self.market.note_request(site, class));
        for class in wanted.into_iter().chain(forgotten) {
            self.prices
                .note_class(self.now, class, self.market.price(site, class));
        }
    }

    /// Finds the offers for an economy lease, or checks that another could ever fit.
    pub(super) fn find_ways(&self, entry: &mut Entry) -> Result<(), Rejection> {
        let shape = &entry.shape;
        if shape.suspend + shape.resume_allowance + shape.shutdown > MAX_SPAN {
            return Err(Rejection::TooLarge);
        }
        if entry.lease().is_economy() {
            entry.offers = self.market.offers(&self.table.site, entry.lease())?;
        } else if !shape.is_uniform() {
            let hosts = self.first_fit(entry).ok_or(Rejection::TooLarge)?;
            Arc::make_mut(&mut entry.shape).fallback = Some(hosts);
        } else if !self.could_hold(entry) {
            return Err(Rejection::TooLarge);
        }
        Ok(())
    }

    /// Makes an economy lease ask for one of its offers.
    pub(super) fn take_up(&mut self, slot: Slot, offer: usize) {
        let entry = &mut self.entries[slot];
        if let Some(&offer) = entry.offers.get(offer) {
            entry.adopt(&offer, &self.table.site, &self.settings);
        }
    }

    /// Records that an economy lease was booked on one of its offers.
    pub(super) fn accept_offer(&mut self, slot: Slot, offer: usize) {
        let entry = &mut self.entries[slot];
        if let Some(&offer) = entry.offers.get(offer) {
            (entry.record.offer, entry.record.price) = (Some(offer), offer.price);
        }
    }

    /// Amends the bookings to include a lease that never queues, and says how its image comes.
    fn book_on_arrival(&mut self, slot: Slot) -> Result<Readiness, Rejection> {
        let entry = &self.entries[slot];
        let (mut victims, readiness) = (Vec::new(), self.readiness(entry));
        let readiness = match entry.kind() {
            LeaseKind::Reservation => {
                let start = entry.lease().not_before();
                if start < self.now {
                    return Err(Rejection::StartInPast);
                }
                victims = self.book_exactly(slot, start).ok_or(Rejection::NoRoom)?;
                self.readiness_by_start(&self.entries[slot])
                    .ok_or(Rejection::ImageTooLate)?
            }
            LeaseKind::Immediate => {
                victims = self
                    .book_immediate(slot, &readiness)
                    .ok_or(Rejection::NoRoom)?;
                let entry = &self.entries[slot];
                if entry.bookings[0].end > entry.lease().deadline.unwrap_or(Time::MAX) {
                    return Err(Rejection::DeadlineTooSoon);
                }
                readiness
            }
            _ => {
                self.book_deadline(slot, readiness.all)
                    .ok_or(Rejection::DeadlineTooSoon)?;
                readiness
            }
        };
        self.agree_price(slot, &victims)?;
        Ok(readiness)
    }

    fn book_immediate(&mut self, slot: Slot, readiness: &Readiness) -> Option<Vec<Slot>> {
        let search = || WindowSearch::new(self, &self.entries[slot]);
        // Haizea first maps it as if it could be suspended, and gives up if that window is too short.
        let overlooked = self.settings.rules == Rules::Haizea
            && readiness
                .first_fit(&search().or_part(false), self.now)
                .is_none();
        match readiness
            .first_fit(&search(), self.now)
            .filter(|_| !overlooked)
        {
            Some(booking) => {
                self.append(slot, [booking]);
                Some(Vec::new())
            }
            None => self.book_by_preempting(slot, readiness.all),
        }
    }

    fn agree_price(&mut self, slot: Slot, victims: &[Slot]) -> Result<(), Rejection> {
        let lease = self.entries[slot].lease();
        if lease.is_economy() {
            return Ok(());
        }
        let shapes = victims.iter().map(|&victim| &self.entries[victim].shape);
        let disruption: Span = shapes
            .map(|shape| (shape.suspend + shape.resume) * shape.count as i64)
            .sum();
        let price = self
            .policies
            .pricing
            .quote(lease, disruption.as_hours_f64());
        self.prices.note_quote(self.now, price, lease.vm_hours());
        let accepted = lease
            .user_rate
            .is_none_or(|rate| price <= lease.vm_hours() * rate);
        self.policies.pricing.answered(lease, accepted);
        if !accepted {
            return Err(Rejection::PriceRefused);
        }
        self.entries[slot].record.price = price;
        Ok(())
    }
}
