//! The layers on one clock.

mod batch;
mod guests;
mod hosting;
mod input;
mod leasing;
mod ledger;
mod queues;
mod zone;

use std::sync::Arc;

use assign_route::Cluster;
use cloud_types::{HostId, Time, VmId, Watts};
use datacenter_sim::{Datacenter, TaskId};
use haizea_lease::{Calendar, Change, LeaseId, State, Stop};
use job_sched::Scheduler;
use sim_core::Simulate;

use self::batch::Batch;
use self::hosting::Hosting;
use self::input::Input;
use self::leasing::Leasing;
use self::ledger::Ledger;
use crate::{Error, Harm, Layers, Report, Settings, Site, Workload};

/// A run of a whole cloud. It can be stepped, and where it pauses changes nothing.
///
/// Within one instant, jobs end first. Then leases end, arrive and start, and their VMs are
/// placed; hosts fail and return, and the calendar is told; and last, jobs arrive and start on the
/// VMs that are then running.
#[derive(Debug)]
pub struct Cloud<'a> {
    now: Time,
    warm_up_end: Time,
    /// The processes that were moved before then.
    early_moves: u64,
    leasing: Leasing<'a>,
    hosting: Hosting<'a>,
    batch: Batch<'a>,
    ledger: Ledger<'a>,
}

/// A VM of a running lease, as each layer knows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LeasedVm<'a> {
    /// Its lease in the [calendar](Cloud::calendar).
    pub lease: LeaseId,
    /// Its class.
    pub class: usize,
    /// Its task in that class's [data centre](Cloud::datacenters).
    pub task: TaskId,
    /// The site's host that it runs on. `None` while it starts or recovers.
    pub host: Option<HostId>,
    /// Its virtual cores, while it runs. Each is a VM of the [cluster](Cloud::cluster).
    pub cores: &'a [VmId],
}

/// A cloud at one instant, in a few numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Status {
    /// The instant.
    pub time: Time,
    /// What the hosts draw.
    pub power: Watts,
    /// The hosts that are switched on.
    pub hosts_on: usize,
    /// The hosts that have failed.
    pub hosts_down: usize,
    /// The VMs of running leases, without their backups.
    pub vms: usize,
    /// The leases in the calendar's queue.
    pub leases_queued: usize,
    /// The jobs that wait.
    pub jobs_waiting: usize,
    /// The jobs that run.
    pub jobs_running: usize,
}

/// A leased VM's name among the layers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct VmKey {
    class: usize,
    task: TaskId,
}

impl Cloud<'static> {
    /// As [`new`](Self::new), but it borrows nothing, so it can be stored or sent to a thread.
    ///
    /// # Errors
    ///
    /// As for [`new`](Self::new).
    pub fn owning(
        site: Arc<Site>,
        workload: Arc<Workload>,
        layers: Layers,
        settings: Settings,
    ) -> Result<Self, Error> {
        Self::build(
            Input::Shared(site),
            Input::Shared(workload),
            layers,
            settings,
        )
    }
}

impl<'a> Cloud<'a> {
    /// An idle cloud at time zero.
    ///
    /// # Errors
    ///
    /// If a setting or a lease is out of range, a class has too few hosts for the backups, or an
    /// outage names a host that the site lacks.
    pub fn new(
        site: &'a Site,
        workload: &'a Workload,
        layers: Layers,
        settings: Settings,
    ) -> Result<Self, Error> {
        Self::build(
            Input::Borrowed(site),
            Input::Borrowed(workload),
            layers,
            settings,
        )
    }

    fn build(
        site: Input<'a, Site>,
        workload: Input<'a, Workload>,
        mut layers: Layers,
        settings: Settings,
    ) -> Result<Self, Error> {
        settings.validate()?;
        Ok(Self {
            now: Time::ZERO,
            warm_up_end: Time::ZERO + settings.datacenter.warm_up,
            early_moves: 0,
            ledger: Ledger::new(&site, workload.clone())?,
            leasing: Leasing::new(site.clone(), workload.clone(), &mut layers)?,
            hosting: Hosting::new(site.clone(), workload.outages(), &mut layers, &settings)?,
            batch: Batch::new(&site, workload, layers, &settings)?,
        })
    }

    /// When the next [`step`](Self::step) happens, which may be now. `None` if nothing ever will;
    /// with repacking, something always does.
    pub fn next_time(&self) -> Option<Time> {
        let times = [
            self.leasing.next_time(),
            self.hosting.next_time(),
            self.batch.next_time(),
        ];
        times
            .into_iter()
            .flatten()
            .min()
            .map(|next| next.max(self.now))
    }

    /// Deals with the next instant at which something happens, and returns it.
    ///
    /// # Errors
    ///
    /// If a layer refuses a lease or a job. The run cannot continue.
    pub fn step(&mut self) -> Result<Option<Time>, Error> {
        let Some(now) = self.next_time() else {
            return Ok(None);
        };
        self.now = now;
        self.batch.finish_jobs(now)?;
        self.hosting.run_before(now);
        self.leasing.advance(now)?;
        self.follow_calendar(None)?;
        while self.hosting.next_time().is_some_and(|next| next <= now) {
            for change in self.hosting.run_until(now, &mut self.ledger) {
                self.leasing
                    .set_hosts_up(now, change.class, change.hosts_up)?;
                self.follow_calendar(Some(change.outage))?;
            }
        }
        self.batch
            .follow_vms(self.hosting.take_changes(), &mut self.ledger)?;
        self.batch.start_jobs(now)?;
        for (vm, cores) in self.batch.take_usage() {
            self.hosting.set_usage(vm, cores);
        }
        if now < self.warm_up_end {
            self.early_moves = self.batch.cluster.moves();
        }
        Ok(Some(now))
    }

    /// Deals with everything up to and including `time`, and leaves the clock there.
    ///
    /// # Errors
    ///
    /// As for [`step`](Self::step).
    pub fn run_until(&mut self, time: Time) -> Result<(), Error> {
        while self.next_time().is_some_and(|next| next <= time) {
            self.step()?;
        }
        self.now = self.now.max(time);
        Ok(())
    }

    /// Runs until `end`, and accounts for everything that has arrived.
    ///
    /// # Errors
    ///
    /// As for [`step`](Self::step).
    pub fn finish(mut self, end: Time) -> Result<Report, Error> {
        self.run_until(end)?;
        self.hosting.meter_until(self.now);
        let bill = self.hosting.bill();
        let classes = self.hosting.finish(self.now, &mut self.ledger);
        let (outages, breaches) = self.ledger.finish(self.now);
        Ok(Report {
            start: self.warm_up_end.min(self.now),
            end: self.now,
            leases: self.leasing.calendar.into_records(),
            moves: self.batch.cluster.moves() - self.early_moves,
            jobs: self.batch.into_records(self.now),
            outages,
            breaches,
            classes,
            bill,
        })
    }

    /// The time on the clock.
    pub fn now(&self) -> Time {
        self.now
    }

    /// How things stand.
    pub fn status(&self) -> Status {
        let hosts = || self.hosting.datacenters().flat_map(Datacenter::hosts);
        Status {
            time: self.now,
            power: hosts().map(|host| host.power()).sum(),
            hosts_on: hosts().filter(|host| host.is_on()).count(),
            hosts_down: hosts().filter(|host| host.is_down()).count(),
            vms: self.hosting.datacenters().map(Datacenter::live_tasks).sum(),
            leases_queued: self.calendar().load().queued,
            jobs_waiting: self.batch.queues.waiting(),
            jobs_running: self.cluster().running(),
        }
    }

    /// The VMs of the running leases.
    pub fn vms(&self) -> impl Iterator<Item = LeasedVm<'_>> {
        self.hosting.vms().map(|(key, lease, host)| LeasedVm {
            lease,
            class: key.class,
            task: key.task,
            host,
            cores: self.batch.guests.cores_of(key),
        })
    }

    /// The lease calendar. Its hosts are the VMs [on offer](Site::on_offer).
    pub fn calendar(&self) -> &Calendar {
        &self.leasing.calendar
    }

    /// The hosts of each class, which count from 0 within it, and the VMs on them.
    pub fn datacenters(&self) -> impl Iterator<Item = &Datacenter> {
        self.hosting.datacenters()
    }

    /// The job queue. Its ids are positions in [`Workload::jobs`]. It stays empty if
    /// [jobs belong to leases](Settings::jobs_belong_to_leases).
    pub fn scheduler(&self) -> &Scheduler {
        &self.batch.queues.common
    }

    /// The running jobs, by the same ids. Its cores are the site's, host after host.
    pub fn cluster(&self) -> &Cluster {
        &self.batch.cluster
    }

    /// Starts and stops VMs as the calendar says. `cause` is an outage that it was just told of.
    fn follow_calendar(&mut self, cause: Option<usize>) -> Result<(), Error> {
        for event in self.leasing.calendar.events() {
            let lease = event.lease;
            if let Change::Ended(_) = event.change {
                self.batch.queues.end(lease);
            }
            let harm = match event.change {
                Change::Started(slots) => {
                    let run = self.leasing.record(lease).runs.last();
                    self.batch
                        .queues
                        .start(lease, run.map_or(self.now, |run| run.to))?;
                    self.hosting
                        .start(lease, self.leasing.vms_of(lease, &slots))?;
                    None
                }
                Change::Stopped(stop) => {
                    self.hosting.stop(lease, &mut self.ledger);
                    let goes_on = self.leasing.record(lease).state != State::Failed;
                    (stop == Stop::Lost && goes_on).then_some(Harm::LeaseEvicted(lease))
                }
                Change::Ended(State::Failed) => Some(Harm::LeaseFailed(lease)),
                _ => None,
            };
            if let Some(harm) = harm {
                let outage = cause
                    .unwrap_or_else(|| self.ledger.latest_open(self.leasing.classes_held(lease)));
                self.ledger.record(self.now, outage, harm);
            }
        }
        Ok(())
    }
}

/// A cloud has no end of its own: with repacking there is always a next step. So
/// [`Simulate::finish`] covers the time up to and including the clock's, and no more. For a run
/// that ends, use a [`Replay`](crate::Replay).
impl Simulate for Cloud<'_> {
    type Time = Time;
    type Output = Report;
    type Error = Error;

    fn now(&self) -> Time {
        self.now
    }

    fn next_time(&self) -> Option<Time> {
        self.next_time()
    }

    fn step(&mut self) -> Result<Option<Time>, Error> {
        self.step()
    }

    fn run_until(&mut self, time: Time) -> Result<(), Error> {
        self.run_until(time)
    }

    fn finish(self) -> Result<Report, Error> {
        let now = self.now;
        self.finish(now)
    }
}
