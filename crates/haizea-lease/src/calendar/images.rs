//! The image server's transfers, and the hosts' caches.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use cloud_types::{HostId, Span, Time};
use itertools::Itertools;

use super::booking::{Booking, Part};
use super::cache::Caches;
use super::entry::Entry;
use super::search::WindowSearch;
use super::timeline::Direction;
use super::{Calendar, Slot};
use crate::{Activity, Image, LeaseKind, Mechanism, Rules};

#[derive(Debug, Default)]
pub(super) struct Images {
    /// In order of time; no two overlap.
    transfers: VecDeque<Transfer>,
    pub caches: Caches,
}

#[derive(Debug)]
struct Transfer {
    image: Image,
    part: Part,
    /// The lease that it was planned for.
    owner: Slot,
    /// The leases that need it, with their hosts.
    riders: BTreeMap<Slot, Vec<HostId>>,
    begun: bool,
}

/// When the hosts could have what a lease needs in order to start.
#[derive(Clone, Debug)]
pub(super) struct Readiness {
    /// The hosts that are ready now, in ascending order.
    cached: Vec<HostId>,
    /// When the others are.
    pub all: Time,
    source: Option<Source>,
}

#[derive(Clone, Copy, Debug)]
enum Source {
    /// A new transfer that begins then.
    New(Time),
    /// The planned transfer with this index.
    Shared(usize),
}

impl Readiness {
    pub(super) fn at(all: Time) -> Self {
        Self {
            cached: Vec::new(),
            all,
            source: None,
        }
    }

    /// A booking now on the hosts that are ready, or else as soon as all are.
    pub(super) fn first_fit(&self, search: &WindowSearch<'_>, now: Time) -> Option<Booking> {
        let early = self.early(now).and_then(|hosts| search.among(hosts, now));
        early.or_else(|| search.at(self.all))
    }

    /// The hosts that are ready `now`, if some are and the others are not.
    pub(super) fn early(&self, now: Time) -> Option<&[HostId]> {
        (!self.cached.is_empty() && now < self.all).then_some(&self.cached)
    }
}

impl Images {
    pub(super) fn next_change(&self) -> Option<Time> {
        let first = self.transfers.front()?;
        Some(if first.begun {
            first.part.to
        } else {
            first.part.from
        })
    }

    pub(super) fn is_sending_for(&self, slot: Slot) -> bool {
        self.transfers
            .front()
            .is_some_and(|first| first.begun && first.owner == slot)
    }

    /// Each transfer that its owner still needs.
    pub(super) fn parts(&self) -> impl Iterator<Item = (Slot, &Part)> {
        let needed = self
            .transfers
            .iter()
            .filter(|transfer| transfer.riders.contains_key(&transfer.owner));
        needed.map(|transfer| (transfer.owner, &transfer.part))
    }

    /// The start of the first gap of `length`.
    fn first_gap(&self, now: Time, length: Span) -> Time {
        let mut start = now;
        for transfer in &self.transfers {
            if start + length <= transfer.part.from {
                break;
            }
            start = start.max(transfer.part.to);
        }
        start
    }

    /// The latest start for a transfer of `length` that ends by `due`.
    fn last_gap(&self, due: Time, length: Span, rules: Rules) -> Option<Time> {
        let mut end = due;
        for transfer in self.transfers.iter().rev() {
            if transfer.part.to + length <= end {
                return Some(end - length);
            }
            end = end.min(transfer.part.from);
        }
        // Haizea does not look for a gap before the first transfer, unless `due` is there too.
        (end == due || rules == Rules::Improved).then(|| end - length)
    }
}

impl Calendar {
    /// The lease's image, if images have to be sent.
    pub(super) fn image_of<'a>(&self, entry: &'a Entry) -> Option<&'a Image> {
        self.settings.transfers.and(entry.lease().image.as_ref())
    }

    fn transfer_time(&self, image: &Image, vms: usize) -> Span {
        let transfers = self.settings.transfers;
        let fixed = transfers.and_then(|transfers| transfers.fixed_time);
        let once = fixed.unwrap_or_else(|| self.settings.network_time(image.size_mb));
        let unicast = transfers.is_some_and(|transfers| transfers.mechanism == Mechanism::Unicast);
        once * if unicast { vms as i64 } else { 1 }
    }

    /// How soon the lease could start, were there room.
    pub(super) fn readiness(&self, entry: &Entry) -> Readiness {
        if let Some(parked) = &entry.parked {
            return Readiness::at(self.now + self.migration_allowance(entry, parked));
        }
        match self.image_of(entry) {
            Some(image) => self.readiness_of(image, entry.shape.count),
            None => Readiness::at(self.now),
        }
    }

    /// How soon so many VMs could have `image`.
    pub(super) fn readiness_of(&self, image: &Image, vms: usize) -> Readiness {
        let Some(settings) = self.settings.transfers else {
            return Readiness::at(self.now);
        };
        let cached = self.images.caches.hosts_with(&image.name, Time::ZERO);
        if cached.len() == self.table.lane_count() {
            return Readiness {
                cached,
                all: self.now,
                source: Some(Source::New(self.now)),
            };
        }
        let length = self.transfer_time(image, vms);
        let start = self.images.first_gap(self.now, length);
        let shared = self
            .images
            .transfers
            .iter()
            .enumerate()
            .find(|(_, transfer)| {
                let joinable =
                    settings.share && settings.mechanism == Mechanism::Multicast && !transfer.begun;
                joinable && transfer.image.name == image.name && transfer.part.to < start + length
            });
        let (all, source) = match shared {
            Some((index, transfer)) => (transfer.part.to, Source::Shared(index)),
            None => (start + length, Source::New(start)),
        };
        Readiness {
            cached,
            all,
            source: Some(source),
        }
    }

    /// How a reservation's image would reach the hosts that it was given, as late as possible.
    pub(super) fn readiness_by_start(&self, entry: &Entry) -> Option<Readiness> {
        let booking = entry.bookings.first()?;
        let Some(image) = self.image_of(entry) else {
            return Some(Readiness::at(booking.from));
        };
        let cached = self.images.caches.hosts_with(&image.name, booking.from);
        let start = match booking
            .hosts
            .iter()
            .filter(|host| cached.binary_search(host).is_err())
            .count()
        {
            0 => self.now,
            vms => self.images.last_gap(
                booking.from,
                self.transfer_time(image, vms),
                self.settings.rules,
            )?,
        };
        (start >= self.now).then_some(Readiness {
            cached,
            all: booking.from,
            source: Some(Source::New(start)),
        })
    }

    /// Arranges for the lease's image to be on the hosts of its booking.
    pub(super) fn deliver(&mut self, slot: Slot, readiness: &Readiness) {
        let entry = &self.entries[slot];
        let (Some(image), Some(source)) = (self.image_of(entry), readiness.source) else {
            return;
        };
        let booking = &entry.bookings[0];
        let (have, lack): (Vec<HostId>, Vec<HostId>) = booking
            .hosts
            .iter()
            .partition(|host| readiness.cached.binary_search(host).is_ok());
        let wanted_until = if entry.kind() == LeaseKind::Reservation {
            booking.from
        } else {
            booking.to
        };
        for host in have {
            self.images
                .caches
                .pin(host, &image.name, slot, wanted_until);
        }
        let length = self.transfer_time(image, lack.len());
        let lanes = lack.into_iter().sorted_unstable().dedup().collect_vec();
        match source {
            _ if lanes.is_empty() => {}
            Source::Shared(index) => drop(self.images.transfers[index].riders.insert(slot, lanes)),
            Source::New(from) => {
                let part = Part::traffic(
                    Activity::Receive,
                    from,
                    from + length,
                    lanes.iter().copied(),
                );
                self.table.apply(slot, &part, Direction::Take, self.now);
                let transfers = &mut self.images.transfers;
                let place = transfers.partition_point(|other| other.part.to <= from);
                let riders = BTreeMap::from([(slot, lanes)]);
                transfers.insert(
                    place,
                    Transfer {
                        image: image.clone(),
                        part,
                        owner: slot,
                        riders,
                        begun: false,
                    },
                );
            }
        }
    }

    /// Withdraws the lease from its transfer and the caches. A suspended lease keeps its disks.
    pub(super) fn drop_delivery(&mut self, slot: Slot) {
        let entry = &self.entries[slot];
        if self.image_of(entry).is_none() || entry.parked.is_some() {
            return;
        }
        self.images.caches.unpin(slot);
        let transfers = &mut self.images.transfers;
        if let Some(index) = transfers
            .iter_mut()
            .position(|transfer| transfer.riders.remove(&slot).is_some())
            && transfers[index].riders.is_empty()
            && let Some(unwanted) = transfers.remove(index)
        {
            self.table
                .apply(unwanted.owner, &unwanted.part, Direction::Return, self.now);
        }
    }

    /// Begins and ends the transfers that are due.
    pub(super) fn progress_transfers(&mut self) {
        while let Some(first) = self.images.transfers.front_mut()
            && first.part.from <= self.now
        {
            first.begun = true;
            if first.part.to > self.now {
                return;
            }
            let limit = self
                .settings
                .transfers
                .and_then(|transfers| transfers.cache_mb);
            if let (Some(done), Some(limit)) = (self.images.transfers.pop_front(), limit) {
                self.cache(&done, limit);
            }
        }
    }

    fn cache(&mut self, transfer: &Transfer, limit_mb: u64) {
        let caches = &mut self.images.caches;
        for &host in transfer.riders.values().flatten().collect::<BTreeSet<_>>() {
            caches.store(host, &transfer.image, limit_mb);
        }
        for (&slot, hosts) in &transfer.riders {
            let until = self.entries[slot]
                .bookings
                .last()
                .map_or(self.now, |booking| booking.end);
            hosts
                .iter()
                .for_each(|&host| caches.pin(host, &transfer.image.name, slot, until));
        }
    }
}
