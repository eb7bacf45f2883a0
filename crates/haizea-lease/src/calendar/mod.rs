//! The lease calendar: who holds what, and when.

mod arrival;
mod backfill;
mod blocks;
mod booking;
mod cache;
mod deadline;
mod ends;
mod entry;
mod images;
mod journal;
mod lanes;
mod layout;
mod line;
mod mapping;
mod need;
mod openings;
mod outage;
mod preempt;
mod progress;
mod queue;
mod search;
mod status;
mod steps;
mod table;
mod timeline;
#[cfg(test)]
mod twins;
mod unplaced;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use cloud_types::{HostId, Span, Time, require};

use self::booking::{Booking, Phase};
use self::ends::Ends;
use self::entry::{Entry, Shape};
use self::images::Images;
use self::openings::Openings;
use self::queue::Queue;
use self::search::WindowSearch;
use self::table::Table;
use crate::economy::Market;
use crate::limits::HORIZON;
use crate::policy::Policies;
use crate::price::History;
use crate::{Error, Event, Lease, LeaseId, Record, Settings, Site, State};

/// A lease's place among the entries, which is its order of arrival.
type Slot = usize;

/// The decision layer: it is told of requests, outages and the time, and books leases.
///
/// It has no clock of its own. Ask for [`next_change`](Self::next_change), move to that time or an
/// earlier one with [`advance`](Self::advance), and read what happened from
/// [`events`](Self::events). Every other call acts at the present time, and leaves nothing due.
///
/// ```
/// use haizea_lease::cloud_types::{Span, Time};
/// use haizea_lease::{Calendar, Capacity, Lease, LeaseId, Settings, Site, State};
///
/// let vm = Capacity::new(100, 1024);
/// let mut calendar = Calendar::new(Site::uniform(4, vm)?, Settings::default())?;
/// let lease = |id| Lease::new(LeaseId(id), 3, vm, Span::from_hours(1));
///
/// assert_eq!(calendar.request(lease(1))?.state, State::Running);
/// assert_eq!(calendar.earliest_start(&lease(2))?, Some(Time::from_hours(1)));
/// assert_eq!(calendar.request(lease(2))?.state, State::Booked);
///
/// calendar.advance(Time::from_mins(20))?;
/// calendar.cancel(LeaseId(1))?;
/// assert_eq!(calendar.next_change(), Some(Time::from_mins(80)));
/// # Ok::<(), haizea_lease::Error>(())
/// ```
#[derive(Debug)]
pub struct Calendar {
    settings: Settings,
    policies: Policies,
    now: Time,
    table: Table,
    market: Market,
    prices: History,
    images: Images,
    entries: Vec<Entry>,
    no_shape: Arc<Shape>,
    slots: BTreeMap<LeaseId, Slot>,
    queue: Queue,
    /// When something next happens to each lease that has a booking.
    agenda: BTreeSet<(Time, Slot)>,
    ends: Ends,
    openings: Openings,
    serials: u64,
    rebookings: u64,
    /// The leases that count against the limit on future bookings.
    ahead: BTreeMap<LeaseId, Slot>,
    /// The leases with deadlines whose last booking has yet to run.
    deadlines: BTreeMap<LeaseId, Slot>,
    /// Those of them that could have been booked for sooner, had there been room.
    delayed: BTreeMap<LeaseId, Slot>,
    /// The bookings that leases had before each amendment since the last commit.
    journal: Vec<(Slot, Vec<Booking>)>,
    /// Room for listing the leases that are due.
    due: Vec<Slot>,
    pub(crate) events: Vec<Event>,
}

impl Calendar {
    /// An empty calendar at time zero, with the default [`Policies`].
    ///
    /// # Errors
    /// If a setting is out of range.
    pub fn new(site: Site, settings: Settings) -> Result<Self, Error> {
        settings.validate()?;
        Ok(Self {
            policies: Policies::default(),
            now: Time::ZERO,
            market: Market::new(&site, settings.economy),
            prices: History::default(),
            table: Table::new(site, settings.placement),
            settings,
            images: Images::default(),
            entries: Vec::new(),
            no_shape: Arc::default(),
            slots: BTreeMap::new(),
            queue: Queue::default(),
            agenda: BTreeSet::new(),
            ends: Ends::default(),
            openings: Openings::default(),
            serials: 0,
            rebookings: 0,
            ahead: BTreeMap::new(),
            deadlines: BTreeMap::new(),
            delayed: BTreeMap::new(),
            journal: Vec::new(),
            due: Vec::new(),
            events: Vec::new(),
        })
    }

    /// Sets the policies.
    pub fn with_policies(self, policies: Policies) -> Self {
        Self { policies, ..self }
    }

    /// Asks for a lease now. Its record says whether it was started, booked, queued or rejected.
    ///
    /// # Errors
    /// If the lease is invalid or its id is taken.
    pub fn request(&mut self, lease: Lease) -> Result<&Record, Error> {
        self.check_new(std::slice::from_ref(&lease))?;
        let slot = self.arrive(lease);
        if !self.entries[slot].record.state.is_final() {
            self.settle();
        }
        Ok(&self.entries[slot].record)
    }

    /// Moves to `time` and asks for `leases` in order, before the queue gets that instant's room.
    ///
    /// This is how Haizea treats arrivals. After [`advance`](Self::advance), the queue has been served.
    ///
    /// # Errors
    /// If `time` has passed, or a lease is invalid or its id is taken. Nothing changes then.
    pub fn request_at(&mut self, time: Time, leases: Vec<Lease>) -> Result<(), Error> {
        self.check_new(&leases)?;
        self.check_time(time)?;
        self.receive(time, leases);
        Ok(())
    }

    /// The same, for a time and leases that have been checked.
    pub(crate) fn receive(&mut self, time: Time, leases: impl IntoIterator<Item = Lease>) {
        self.run_through(time - Span::from_micros(1));
        self.now = time;
        self.progress();
        for lease in leases {
            self.arrive(lease);
        }
        self.settle();
    }

    /// Makes room for so many more leases.
    pub(crate) fn reserve(&mut self, leases: usize) {
        self.entries.reserve_exact(leases);
    }

    /// Moves to `time`, carrying out everything that is due until then and at it.
    ///
    /// # Errors
    /// If `time` has passed, or is more than 100,000 years away.
    pub fn advance(&mut self, time: Time) -> Result<(), Error> {
        self.check_time(time)?;
        self.run_through(time);
        self.now = time;
        Ok(())
    }

    /// When something is next due to happen, if anything is booked.
    pub fn next_change(&self) -> Option<Time> {
        let booked = self.agenda.first().map(|&(time, _)| time);
        booked.into_iter().chain(self.images.next_change()).min()
    }

    /// What has happened since this was last called, in order.
    pub fn events(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.events)
    }

    /// The first time from which `lease` could run to its end without disturbing any booking.
    ///
    /// Its own earliest start and deadline count; the queue and the policies' consent do not.
    /// `None` if there is no such time.
    ///
    /// # Errors
    /// If the lease is invalid.
    pub fn earliest_start(&self, lease: &Lease) -> Result<Option<Time>, Error> {
        lease.validate()?;
        let mut entry = Entry::new(lease.clone(), self.now, &self.table.site, &self.settings);
        if self.find_ways(&mut entry).is_err() {
            return Ok(None);
        }
        let starts = (0..entry.offers.len().max(1)).filter_map(|offer| {
            if let Some(&offer) = entry.offers.get(offer) {
                entry.adopt(&offer, &self.table.site, &self.settings);
            }
            let (search, readiness) = (WindowSearch::new(self, &entry), self.readiness(&entry));
            let deadline = lease.deadline.unwrap_or(Time::MAX);
            let at_once =
                (lease.not_before() <= self.now).then(|| readiness.first_fit(&search, self.now));
            let at_once = at_once.flatten().filter(|booking| booking.end <= deadline);
            at_once.or_else(|| search.between(readiness.all.max(lease.not_before()), deadline))
        });
        Ok(starts.map(|booking| booking.from).min())
    }

    /// Withdraws a lease at its customer's wish. Does nothing to one that has ended.
    ///
    /// # Errors
    /// If there is no such lease.
    pub fn cancel(&mut self, id: LeaseId) -> Result<(), Error> {
        self.withdraw(id, State::Cancelled)
    }

    /// Ends a lease as [`Failed`](State::Failed). Does nothing to one that has ended.
    ///
    /// # Errors
    /// If there is no such lease.
    pub fn abort(&mut self, id: LeaseId) -> Result<(), Error> {
        self.withdraw(id, State::Failed)
    }

    /// Ends a lease as [`Done`](State::Done), since its work is complete sooner than it was booked for.
    /// Does nothing to one that has ended.
    ///
    /// # Errors
    /// If there is no such lease.
    pub fn finish(&mut self, id: LeaseId) -> Result<(), Error> {
        let slot = self.slot(id)?;
        if self.entries[slot].phase() != Some(Phase::Running) {
            return self.withdraw(id, State::Done);
        }
        self.finish_early(slot);
        self.settle();
        Ok(())
    }

    /// Reports that a running lease's VMs were lost, with the work of this run. Does nothing to others.
    ///
    /// A best-effort lease queues again. One with a deadline is booked again, and a reservation or
    /// immediate lease gets the rest of its time, if there is room; otherwise they fail.
    ///
    /// # Errors
    /// If there is no such lease.
    pub fn interrupt(&mut self, id: LeaseId) -> Result<(), Error> {
        let slot = self.slot(id)?;
        if self.entries[slot].phase() == Some(Phase::Running) {
            self.lose(slot);
            self.settle();
        }
        Ok(())
    }

    /// Takes a host away until [`host_up`](Self::host_up).
    ///
    /// The leases on it are [interrupted](Self::interrupt); in a pool, only as many as no longer fit,
    /// best-effort ones and the youngest first. Future bookings move if they can. The others stand,
    /// and fail if the room is still missing when they are to start.
    ///
    /// # Errors
    /// If there is no such host.
    pub fn host_down(&mut self, host: HostId) -> Result<(), Error> {
        self.site().class_of(host).ok_or(Error::UnknownHost(host))?;
        if self.table.set_up(host, false, self.now) {
            self.openings.forget();
            self.evict_overbooked();
            self.move_away_from(self.table.lane_of(host));
            self.settle();
        }
        Ok(())
    }

    /// Gives back a host that was down.
    ///
    /// # Errors
    /// If there is no such host.
    pub fn host_up(&mut self, host: HostId) -> Result<(), Error> {
        self.site().class_of(host).ok_or(Error::UnknownHost(host))?;
        if self.table.set_up(host, true, self.now) {
            self.openings.forget();
            self.use_freed_room();
            self.settle();
        }
        Ok(())
    }

    fn run_through(&mut self, last: Time) {
        while let Some(next) = self.next_change().filter(|&next| next <= last) {
            self.now = next;
            self.progress();
            self.settle();
        }
    }

    fn withdraw(&mut self, id: LeaseId, state: State) -> Result<(), Error> {
        let slot = self.slot(id)?;
        if !self.entries[slot].record.state.is_final() {
            self.dequeue(slot);
            self.end(slot, state);
            self.use_freed_room();
            self.settle();
        }
        Ok(())
    }

    fn slot(&self, id: LeaseId) -> Result<Slot, Error> {
        self.slots.get(&id).copied().ok_or(Error::UnknownLease(id))
    }

    fn check_time(&self, time: Time) -> Result<(), Error> {
        if time < self.now {
            return Err(Error::TimeReversed {
                now: self.now,
                to: time,
            });
        }
        Ok(require(
            time <= HORIZON,
            "the time",
            time,
            "at most 100,000 years",
        )?)
    }

    pub(crate) fn check_new<'a>(
        &self,
        leases: impl IntoIterator<Item = &'a Lease> + Clone,
    ) -> Result<(), Error> {
        let rising = (leases.clone().into_iter()).is_sorted_by(|a, b| a.id < b.id);
        let mut ids = BTreeSet::new();
        for lease in leases {
            lease.validate()?;
            if self.slots.contains_key(&lease.id) || !(rising || ids.insert(lease.id)) {
                return Err(Error::DuplicateLease(lease.id));
            }
        }
        Ok(())
    }
}
