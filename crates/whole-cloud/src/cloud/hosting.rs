//! Leased VMs on hosts: a data centre under FR for each class, since a VM never leaves its class.

use std::collections::BTreeMap;
use std::mem;

use cloud_types::{HostId, Span, Time, VmSpec};
use datacenter_sim::{Datacenter, EventKind, Fleet, Load, Request, Results, Simulation, Task};
use failure_model::Outage;
use fr_supply::FrController;
use haizea_lease::LeaseId;
use power_model::{Meter, Reading};

use super::VmKey;
use super::input::Input;
use super::ledger::Ledger;
use super::zone::{Vm, Zone};
use crate::{Error, Harm, Layers, Settings, Site};

#[derive(Debug)]
pub(super) struct Hosting<'a> {
    site: Input<'a, Site>,
    backups: u32,
    idle: Load,
    zones: Vec<Zone>,
    by_lease: BTreeMap<LeaseId, Vec<VmKey>>,
    changes: BTreeMap<VmKey, VmChange>,
    /// For all classes together, which share the battery and the cap.
    meter: Meter,
    metered_until: Time,
}

/// What the jobs' layers must be told of a VM, at the end of an instant.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct VmChange {
    /// The outage that destroyed what ran on it.
    pub(super) wiped_by: Option<usize>,
    /// Its host and its number of virtual cores, if it runs.
    pub(super) runs_on: Option<(HostId, u32)>,
    /// Its lease, if it runs.
    pub(super) lease: Option<LeaseId>,
}

/// A host has failed or returned.
#[derive(Clone, Copy, Debug)]
pub(super) struct HostChange {
    pub(super) class: usize,
    pub(super) hosts_up: usize,
    pub(super) outage: usize,
}

impl<'a> Hosting<'a> {
    pub(super) fn new(
        site: Input<'a, Site>,
        outages: &[Outage],
        layers: &mut Layers,
        settings: &Settings,
    ) -> Result<Self, Error> {
        let mut zones = Vec::new();
        let meter = settings.datacenter.meter.clone();
        let of_class = settings.datacenter.clone().with_meter(meter.submeter());
        for (number, class) in site.classes().iter().enumerate() {
            let fleet = Fleet::new([(class.host.clone(), class.hosts)])?;
            let search = layers.search.with_seed(settings.seed);
            let controller = FrController::new(&fleet, (layers.ranking)(), search)?
                .with_repack_interval(layers.repack_interval);
            let hosts = site.hosts_of(number);
            let first_host = hosts.start as u32;
            let outages = (outages.iter())
                .filter(|outage| hosts.contains(&outage.host.index()))
                .map(|outage| (HostId(outage.host.0 - first_host), outage.down, outage.up));
            let simulation =
                Simulation::with_outages(fleet, of_class.clone(), controller, outages)?;
            zones.push(Zone::new(simulation, first_host));
        }
        Ok(Self {
            site,
            backups: layers.backups,
            idle: Load::from_percent([0.0])?,
            zones,
            by_lease: BTreeMap::new(),
            changes: BTreeMap::new(),
            meter,
            metered_until: Time::ZERO + settings.datacenter.warm_up,
        })
    }

    pub(super) fn datacenters(&self) -> impl Iterator<Item = &Datacenter> {
        self.zones.iter().map(|zone| zone.simulation.datacenter())
    }

    pub(super) fn vms(&self) -> impl Iterator<Item = (VmKey, LeaseId, Option<HostId>)> {
        self.zones.iter().enumerate().flat_map(|(class, zone)| {
            zone.vms
                .iter()
                .map(move |(&task, vm)| (VmKey { class, task }, vm.lease, vm.host))
        })
    }

    pub(super) fn next_time(&self) -> Option<Time> {
        self.zones
            .iter()
            .filter_map(|zone| zone.simulation.next_event_time())
            .min()
    }

    /// Brings the clocks to `now`, with what is due then still to come.
    pub(super) fn run_before(&mut self, now: Time) {
        self.meter_until(now);
        for zone in &mut self.zones {
            zone.simulation.run_before(now);
        }
    }

    /// Meters the draw since the last instant at which anything happened.
    pub(super) fn meter_until(&mut self, now: Time) {
        let power = self.datacenters().map(Datacenter::power).sum();
        self.meter.record(self.metered_until, now, power);
        self.metered_until = self.metered_until.max(now);
    }

    pub(super) fn bill(&self) -> Reading {
        self.meter.reading()
    }

    /// Asks for a lease's VMs, given by class and size. Those of one class are placed together.
    pub(super) fn start(
        &mut self,
        lease: LeaseId,
        mut vms: Vec<(usize, VmSpec)>,
    ) -> Result<(), Error> {
        vms.sort_by_key(|&(class, _)| class);
        for together in vms.chunk_by(|a, b| a.0 == b.0) {
            let class = together[0].0;
            let zone = &mut self.zones[class];
            let task = |&(_, size): &(usize, VmSpec)| {
                Task::new(size)
                    .with_load(self.idle.clone())
                    .with_backups(self.backups)
            };
            let request = Request::new(zone.simulation.now(), together.iter().map(task));
            let request = zone.simulation.submit(request)?;
            for task in zone.simulation.datacenter().tasks_of(request) {
                zone.vms.insert(
                    task,
                    Vm {
                        lease,
                        host: None,
                        breach: None,
                    },
                );
                self.by_lease
                    .entry(lease)
                    .or_default()
                    .push(VmKey { class, task });
            }
            let slots = zone.hosts_up * self.site.classes()[class].vms_per_host as usize;
            let taken = zone.vms.len() * (self.backups as usize + 1);
            zone.limit_migrations(slots.saturating_sub(taken));
        }
        Ok(())
    }

    pub(super) fn stop(&mut self, lease: LeaseId, ledger: &mut Ledger) {
        for key in self.by_lease.remove(&lease).unwrap_or_default() {
            let zone = &mut self.zones[key.class];
            zone.simulation.cancel_task(key.task);
            if let Some(breach) = zone.vms.remove(&key.task).and_then(|vm| vm.breach) {
                ledger.end_downtime(breach, zone.simulation.now());
            }
            self.changes.entry(key).or_default().runs_on = None;
        }
    }

    /// Carries out what is due at `now`, and returns the failures and repairs.
    pub(super) fn run_until(&mut self, now: Time, ledger: &mut Ledger) -> Vec<HostChange> {
        let mut host_changes = Vec::new();
        for class in 0..self.zones.len() {
            let simulation = &mut self.zones[class].simulation;
            if simulation.next_event_time().is_some_and(|next| next <= now) {
                simulation.run_until(now);
                let events = simulation.take_events();
                for event in &events {
                    host_changes.extend(self.handle_event(now, class, event.kind, ledger));
                }
                self.zones[class].follow_primaries(&events, |task, lease, runs_on| {
                    let change = self.changes.entry(VmKey { class, task }).or_default();
                    (change.runs_on, change.lease) = (runs_on, Some(lease));
                });
            }
        }
        host_changes
    }

    pub(super) fn take_changes(&mut self) -> BTreeMap<VmKey, VmChange> {
        mem::take(&mut self.changes)
    }

    /// Has a VM draw the power of so many busy cores. It may be more than it is promised.
    pub(super) fn set_usage(&mut self, VmKey { class, task }: VmKey, cores: f64) {
        let used = self.site.classes()[class].host.spec().core_speed * cores;
        let datacenter = self.zones[class].simulation.datacenter_mut();
        let promised = datacenter.vm(datacenter.primary(task)).spec().demand().cpu;
        datacenter.set_load(task, used / promised);
    }

    pub(super) fn finish(self, end: Time, ledger: &mut Ledger) -> Vec<Results> {
        let results = |mut zone: Zone| {
            for breach in zone.vms.values().filter_map(|vm| vm.breach) {
                ledger.end_downtime(breach, end);
            }
            zone.simulation.run_until(end);
            zone.simulation.results()
        };
        self.zones.into_iter().map(results).collect()
    }

    fn handle_event(
        &mut self,
        now: Time,
        class: usize,
        event: EventKind,
        ledger: &mut Ledger,
    ) -> Option<HostChange> {
        let zone = &mut self.zones[class];
        let in_site = |host: HostId| HostId(zone.first_host + host.0);
        let outage = match event {
            EventKind::HostFailed(host) => {
                zone.hosts_up -= 1;
                ledger.open(now, class, in_site(host))
            }
            EventKind::HostRepaired(host) => {
                zone.hosts_up += 1;
                ledger.close(in_site(host))
            }
            EventKind::Interrupted {
                task,
                host,
                takeover,
            } => {
                let (vm, outage) = (zone.vms.get_mut(&task)?, ledger.outage_of(in_site(host)));
                let harm = Harm::VmStopped {
                    lease: vm.lease,
                    takeover,
                    downtime: Span::ZERO,
                };
                (vm.host, vm.breach) = (None, Some(ledger.record(now, outage, harm)));
                zone.simulation.datacenter_mut().set_load(task, 0.0);
                let change = self.changes.entry(VmKey { class, task }).or_default();
                change.runs_on = None;
                change.wiped_by = change.wiped_by.or((!takeover).then_some(outage));
                return None;
            }
            EventKind::Resumed(task, _) => {
                ledger.end_downtime(zone.vms.get_mut(&task)?.breach.take()?, now);
                return None;
            }
            _ => return None,
        };
        Some(HostChange {
            class,
            hosts_up: zone.hosts_up,
            outage,
        })
    }
}
