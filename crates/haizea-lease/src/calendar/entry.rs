//! What the calendar knows of each lease.

use std::sync::Arc;

use cloud_types::{HostId, Span, Time};

use super::booking::{Booking, Phase};
use super::line::Place;
use crate::settings::CopyRate;
use crate::{
    Capacity, Exclusion, Lease, LeaseKind, Offer, Record, Resource, Rules, Settings, Site, State,
    Suspension, VmGroup,
};

#[derive(Debug)]
pub(super) struct Entry {
    pub record: Record,
    /// The leases that have ended share an empty one, which keeps a long run's memory down.
    pub shape: Arc<Shape>,
    /// The class that an economy lease is held to.
    pub class: Option<usize>,
    /// The running time after which the work ends, kept out of the policies' sight.
    pub real_duration: Option<Span>,
    /// The offers that an economy lease can still take, best first.
    pub offers: Vec<Offer>,
    /// The running time of the bookings that are over.
    pub worked: Span,
    /// Set if the next booking must resume the lease.
    pub parked: Option<Box<Parked>>,
    /// In order of time. Only a lease with a deadline has more than one.
    pub bookings: Vec<Booking>,
    /// Its place in the agenda.
    pub wake: Option<Time>,
    /// Which of the calendar's [lists](Self::lists) it is in.
    pub listed: [bool; 3],
    /// Its place in the queue.
    pub place: Option<Place>,
}

/// Where a suspended lease's VMs are, by VM number.
#[derive(Debug)]
pub(super) struct Parked {
    pub ran_on: Arc<[HostId]>,
    pub memory: Vec<HostId>,
    pub disks: Vec<HostId>,
}

/// What follows from a lease's VMs, worked out once.
#[derive(Clone, Debug, Default)]
pub(super) struct Shape {
    /// The largest VMs first, each group with the number of its first VM.
    pub groups: Vec<(usize, VmGroup)>,
    pub count: usize,
    /// No VM needs less of any resource.
    pub least: Capacity,
    pub total: Capacity,
    pub suspendable: bool,
    /// An estimate, for thresholds, ranks and prices.
    pub suspend: Span,
    /// An estimate, for thresholds, ranks and prices.
    pub resume: Span,
    /// What a window allows for resuming.
    pub resume_allowance: Span,
    pub shutdown: Span,
    /// For VMs of several sizes, a placement that fits the empty site.
    pub fallback: Option<Arc<[HostId]>>,
}

impl Entry {
    pub(super) fn new(mut lease: Lease, arrival: Time, site: &Site, settings: &Settings) -> Self {
        let real_duration = lease.real_duration.take();
        Self {
            shape: Arc::new(Shape::new(&lease, site, settings)),
            class: None,
            record: Record {
                lease,
                arrival,
                state: State::Queued,
                runs: Vec::new(),
                end: None,
                price: 0.0,
                offer: None,
            },
            real_duration,
            offers: Vec::new(),
            worked: Span::ZERO,
            parked: None,
            bookings: Vec::new(),
            wake: None,
            listed: [false; 3],
            place: None,
        }
    }

    pub(super) fn lease(&self) -> &Lease {
        &self.record.lease
    }

    pub(super) fn kind(&self) -> LeaseKind {
        self.lease().kind()
    }

    /// Makes the lease ask for the choice and class of `offer`.
    pub(super) fn adopt(&mut self, offer: &Offer, site: &Site, settings: &Settings) {
        let lease = &mut self.record.lease;
        let choice = &lease.choices[offer.choice];
        if lease.vms != [choice.vms] || lease.duration != choice.duration {
            (lease.vms, lease.duration) = (vec![choice.vms], choice.duration);
            self.shape = Arc::new(Shape::new(lease, site, settings));
        }
        self.class = Some(offer.class);
    }

    /// The running time that is left at `time`, if the bookings stand.
    pub(super) fn remaining_at(&self, time: Time) -> Span {
        let run = |booking: &Booking| time.clamp(booking.from, booking.to) - booking.from;
        self.lease().duration - self.worked - self.bookings.iter().map(run).sum()
    }

    /// The running time that no booking covers.
    pub(super) fn unbooked(&self) -> Span {
        self.remaining_at(Time::MAX)
    }

    /// The hosts that a further booking would resume from, if it would resume.
    pub(super) fn resumes_from(&self) -> Option<&Arc<[HostId]>> {
        let booked = self.bookings.last().map(|booking| &booking.hosts);
        booked.or(self.parked.as_ref().map(|parked| &parked.ran_on))
    }

    pub(super) fn phase(&self) -> Option<Phase> {
        self.bookings.first().map(|booking| booking.phase)
    }

    /// Whether it belongs in the calendar's `ahead`, `deadlines` and `delayed`.
    pub(super) fn lists(&self) -> [bool; 3] {
        let last = self.bookings.last().filter(|_| self.kind().has_deadline());
        let unbegun = last.filter(|last| last.phase < Phase::Running);
        [
            self.bookings.iter().any(Booking::is_future),
            unbegun.is_some(),
            unbegun.is_some_and(|last| last.from != self.lease().not_before()),
        ]
    }

    /// When the work will really end, if that is in the current run and before it was to end.
    pub(super) fn early_end(&self) -> Option<Time> {
        let real = self
            .real_duration
            .filter(|&real| real < self.lease().duration)?;
        let booking = self
            .bookings
            .first()
            .filter(|first| first.phase == Phase::Running)?;
        let end = booking.from + (real - self.worked).max(Span::ZERO);
        (end <= booking.to).then_some(end)
    }

    /// When something next happens to it, which may be `now`.
    pub(super) fn next_wake(&self, now: Time) -> Option<Time> {
        let next = self.bookings.first()?.next_change(now);
        Some(self.early_end().map_or(next, |end| end.min(next)))
    }
}

impl Shape {
    fn new(lease: &Lease, site: &Site, settings: &Settings) -> Self {
        let count = lease.vm_count();
        let sizes = lease.vms.iter().map(|group| group.capacity);
        let least = sizes.clone().reduce(|a, b| a.least(&b)).unwrap_or_default();
        let most = sizes.fold(Capacity::ZERO, |a, b| a.most(&b));
        let mut groups = Vec::with_capacity(lease.vms.len());
        let (mut first, mut total) = (0, Capacity::ZERO);
        for &group in &lease.vms {
            groups.push((first, group));
            first += group.count as usize;
            total += group.capacity.times(group.count);
        }
        groups.sort_by(|a, b| size(&b.1.capacity, &most).total_cmp(&size(&a.1.capacity, &most)));

        // Under Haizea's rules an immediate lease is first mapped as if it could be suspended.
        let suspendable = (lease.preemptible || lease.kind() == LeaseKind::Immediate)
            && match settings.suspension {
                Suspension::None => false,
                Suspension::SerialOnly => count == 1,
                Suspension::All => true,
            };
        let enactment = settings.enactment_overhead * count.into();
        let longest = |pace: CopyRate| match pace.fixed {
            _ if !suspendable => Span::ZERO,
            Some(fixed) if settings.exclusion == Exclusion::Local => {
                let on_one_host = site
                    .classes()
                    .iter()
                    .map(|class| least.copies_in(&class.capacity));
                fixed * on_one_host.max().unwrap_or(0).min(count.into()) as i64 + enactment
            }
            _ => {
                let time =
                    |group: &VmGroup| pace.time(group.capacity.memory()) * group.count.into();
                lease.vms.iter().map(time).sum::<Span>() + enactment
            }
        };
        // Haizea takes a fixed time for that of the whole lease, though its VMs may take turns.
        let estimate = |pace: CopyRate| match pace.fixed {
            Some(fixed) if suspendable && settings.rules == Rules::Haizea => fixed,
            _ => longest(pace),
        };
        Self {
            groups,
            count: count as usize,
            least,
            total,
            suspendable,
            suspend: estimate(settings.suspending()),
            resume: estimate(settings.resuming()),
            // Too little costs a deadline lease a way to be booked again, as in Haizea. It would
            // have a best-effort lease suspend over and over, perhaps for no work.
            resume_allowance: match lease.kind() {
                LeaseKind::Deadline => estimate(settings.resuming()),
                _ => longest(settings.resuming()),
            },
            shutdown: settings.shutdown_time + enactment,
            fallback: None,
        }
    }

    /// Whether all its VMs are alike.
    pub(super) fn is_uniform(&self) -> bool {
        self.groups
            .iter()
            .all(|(_, group)| group.capacity == self.least)
    }

    /// No placement of its VMs is suspended sooner.
    pub(super) fn shortest_suspension(&self, settings: &Settings) -> Span {
        let turns = match settings.exclusion {
            Exclusion::Local => 1,
            Exclusion::Global => self.count as i64,
        };
        settings.suspending().time(self.least.memory()) * turns
            + settings.enactment_overhead * self.count as i64
    }

    /// The shortest window worth a suspension, with or without a resumption before it.
    pub(super) fn threshold(&self, settings: &Settings, resuming: bool) -> Span {
        let overheads = self.suspend + if resuming { self.resume } else { Span::ZERO };
        settings
            .threshold
            .unwrap_or(overheads + overheads.mul_f64(settings.threshold_factor))
    }
}

/// A VM's amounts as shares of the largest in its lease, added up.
fn size(vm: &Capacity, most: &Capacity) -> f64 {
    Resource::all()
        .map(|resource| vm.get(resource) as f64 / most.get(resource).max(1) as f64)
        .sum()
}
