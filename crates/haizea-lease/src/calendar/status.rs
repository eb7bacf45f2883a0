//! How things stand, for the calendar's caller to read.

use cloud_types::Time;

use super::Calendar;
use crate::policy::Load;
use crate::{Catalogue, Hold, LeaseId, Price, Record, Settings, Site};

impl Calendar {
    /// The present time.
    pub fn now(&self) -> Time {
        self.now
    }

    /// How it schedules.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The hosts.
    pub fn site(&self) -> &Site {
        &self.table.site
    }

    /// The site's classes, with the demand that economy leases have shown for them.
    pub fn catalogue(&self) -> &Catalogue {
        self.market.catalogue()
    }

    /// Every change of price so far, in order of time. The classes are listed, from time zero, once
    /// an economy lease has been admitted; the pricing policy's rate once it has been above zero.
    pub fn prices(&self) -> &[Price] {
        &self.prices.changes
    }

    /// How busy the site is now.
    pub fn load(&self) -> Load {
        let (capacity, free) = (self.table.capacity(), self.table.free(self.now));
        Load {
            now: self.now,
            queued: self.queue.len(),
            capacity,
            free,
        }
    }

    /// How often a queued lease's future booking has been made again, because room came free.
    ///
    /// This is the work that grows with the square of the queue under
    /// [conservative](crate::Backfilling::Conservative) backfilling.
    pub fn rebookings(&self) -> u64 {
        self.rebookings
    }

    /// Whether more is booked at `time`, which is now or later, than the hosts that are up can hold.
    /// Only then may a lease lose its room on [reaching](Self::advance) that time.
    pub fn is_overbooked_at(&self, time: Time) -> bool {
        self.table.overbooked_lane(time.max(self.now)).is_some()
    }

    /// The record of a lease.
    pub fn record(&self, id: LeaseId) -> Option<&Record> {
        self.slots.get(&id).map(|&slot| &self.entries[slot].record)
    }

    /// The record of every lease, by id.
    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.slots.values().map(|&slot| &self.entries[slot].record)
    }

    /// Gives the calendar up for the record of every lease, by id.
    pub fn into_records(self) -> Vec<Record> {
        let mut records: Vec<_> = self.entries.into_iter().map(|entry| entry.record).collect();
        records.sort_by_key(|record| record.lease.id);
        records
    }

    /// All the room that is held now or booked for later, overheads included.
    pub fn holds(&self) -> Vec<Hold> {
        let booked = self.agenda.iter().flat_map(|&(_, slot)| {
            let bookings = self.entries[slot].bookings.iter();
            bookings
                .flat_map(|booking| booking.parts.iter())
                .map(move |part| (slot, part))
        });
        let parts = booked
            .chain(self.images.parts())
            .filter(|(_, part)| part.overlaps(self.now, Time::MAX));
        let holds = parts.flat_map(|(slot, part)| {
            let (lease, activity) = (self.entries[slot].lease().id, part.activity);
            let (from, to) = (part.from, part.to);
            let loads = (part.loads.iter())
                .flat_map(|&(lanes, amount)| lanes.each().map(move |host| (host, amount)));
            loads.map(move |(host, amount)| Hold {
                lease,
                activity,
                host,
                from,
                to,
                amount,
            })
        });
        holds.collect()
    }
}
