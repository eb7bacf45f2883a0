//! The calendar, set to let slots.

use std::collections::BTreeMap;
use std::mem;

use cloud_types::{HostId, Time, VmSpec};
use haizea_lease::policy::{Policies, Pricing};
use haizea_lease::{
    Billing, Calendar, Capacity, HostClass, Lease, LeaseId, Placement, Record, Request, Resource,
};

use super::input::Input;
use crate::{Error, Layers, Site, Workload};

/// Each slot has one of these, and each VM needs one. Counting VMs is what guarantees that pooled
/// capacity can be placed: some host then has a slot free, whatever the sizes.
const SLOT: Resource = Resource::CUSTOM[2];

#[derive(Debug)]
pub(super) struct Leasing<'a> {
    pub(super) calendar: Calendar,
    site: Input<'a, Site>,
    workload: Input<'a, Workload>,
    /// The number of its leases that have arrived.
    arrived: usize,
    backups: u32,
    ranks_offers: bool,
    /// The slots of each class that the calendar may use.
    usable: Vec<usize>,
    /// The classes in which each lease held room just before this instant, if any might lose it.
    held: BTreeMap<LeaseId, Vec<usize>>,
}

impl<'a> Leasing<'a> {
    pub(super) fn new(
        site: Input<'a, Site>,
        workload: Input<'a, Workload>,
        layers: &mut Layers,
    ) -> Result<Self, Error> {
        workload
            .leases()
            .iter()
            .try_for_each(|request| request.lease.validate())?;
        let mut classes = site.on_offer(layers.backups)?.classes().to_vec();
        for class in &mut classes {
            class.capacity = class.capacity.with(SLOT, 1);
        }
        let mut settings = layers.calendar.clone().with_placement(Placement::Pooled);
        settings.economy.billing = Billing::PerHour;
        let mut policies = Policies::default().with_pricing(ListPrices(classes.clone()));
        mem::swap(&mut policies.admission, &mut layers.admission);
        mem::swap(&mut policies.preemption, &mut layers.preemption);
        Ok(Self {
            usable: classes.iter().map(|class| class.hosts as usize).collect(),
            calendar: Calendar::new(haizea_lease::Site::new(classes)?, settings)?
                .with_policies(policies),
            site,
            workload,
            arrived: 0,
            backups: layers.backups,
            ranks_offers: layers.ranks_offers,
            held: BTreeMap::new(),
        })
    }

    pub(super) fn next_time(&self) -> Option<Time> {
        let arrival = self.to_come().first().map(|request| request.arrival);
        arrival.into_iter().chain(self.calendar.next_change()).min()
    }

    /// Moves to `now`, and asks for the leases that arrive.
    pub(super) fn advance(&mut self, now: Time) -> Result<(), Error> {
        self.held.clear();
        if self.next_time().is_none_or(|next| next > now) {
            return Ok(());
        }
        if self.calendar.is_overbooked_at(now) {
            for hold in self.calendar.holds() {
                let class = self.class_of(hold.host);
                self.held.entry(hold.lease).or_default().push(class);
            }
        }
        let to_come = self.to_come();
        let arriving = to_come.partition_point(|request| request.arrival <= now);
        let leases = to_come[..arriving]
            .iter()
            .map(|request| self.in_slots(&request.lease))
            .collect();
        self.arrived += arriving;
        Ok(self.calendar.request_at(now, leases)?)
    }

    /// Leaves the calendar the slots that `hosts` hosts of `class` have room for.
    pub(super) fn set_hosts_up(
        &mut self,
        now: Time,
        class: usize,
        hosts: usize,
    ) -> Result<(), Error> {
        self.calendar.advance(now)?;
        let usable = self.site.classes()[class].room(hosts, self.backups);
        let before = mem::replace(&mut self.usable[class], usable);
        let first = self.calendar.site().hosts_of(class).start;
        for slot in usable..before {
            self.calendar.host_down(HostId::from_index(first + slot))?;
        }
        for slot in before..usable {
            self.calendar.host_up(HostId::from_index(first + slot))?;
        }
        Ok(())
    }

    pub(super) fn record(&self, lease: LeaseId) -> &Record {
        self.calendar
            .record(lease)
            .expect("the calendar reports only its own leases")
    }

    /// The class and size of each VM of a lease that has started on `slots`. An economy lease
    /// chose its class, and gets whole slots; another gets what it asked for.
    pub(super) fn vms_of(&self, lease: LeaseId, slots: &[HostId]) -> Vec<(usize, VmSpec)> {
        let lease = &self.record(lease).lease;
        let vm = |(&slot, &asked): (&HostId, &Capacity)| {
            let number = self.class_of(slot);
            let class = &self.site.classes()[number];
            (
                number,
                class.vm(if lease.is_economy() {
                    class.slot()
                } else {
                    asked
                }),
            )
        };
        slots.iter().zip(lease.each_vm()).map(vm).collect()
    }

    pub(super) fn classes_held(&self, lease: LeaseId) -> &[usize] {
        self.held.get(&lease).map_or(&[], Vec::as_slice)
    }

    fn to_come(&self) -> &[Request] {
        &self.workload.leases()[self.arrived..]
    }

    fn class_of(&self, slot: HostId) -> usize {
        self.calendar
            .site()
            .class_of(slot)
            .expect("the calendar books only its own slots")
    }

    fn in_slots(&self, lease: &Lease) -> Lease {
        let mut lease = lease.clone();
        let choices = lease.choices.iter_mut().map(|choice| &mut choice.vms);
        for group in lease.vms.iter_mut().chain(choices) {
            group.capacity = group.capacity.with(SLOT, group.capacity.get(SLOT).max(1));
        }
        if !self.ranks_offers {
            // With no weights, price alone decides.
            lease
                .choices
                .iter_mut()
                .for_each(|choice| choice.weights.clear());
        }
        lease
    }
}

/// Charges each VM the price of the cheapest class that could hold it.
struct ListPrices(Vec<HostClass>);

impl Pricing for ListPrices {
    fn quote(&mut self, lease: &Lease, _: f64) -> f64 {
        let hourly = lease.vms.iter().map(|group| {
            let large_enough = self
                .0
                .iter()
                .filter(|class| group.capacity.fits_in(&class.capacity));
            let cheapest = large_enough.map(|class| class.cost).reduce(f64::min);
            cheapest.unwrap_or(0.0) * f64::from(group.count)
        });
        hourly.sum::<f64>() * lease.duration.as_hours_f64()
    }
}
