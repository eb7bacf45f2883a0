//! Where jobs wait: in one queue that all leased VMs serve, or each in the queue of its own lease.

use std::collections::{BTreeMap, BTreeSet};
use std::{fmt, mem};

use assign_route::{Balancer, TenantId};
use cloud_types::{JobId, Time, require};
use haizea_lease::LeaseId;
use job_sched::{Overrun, Policy, Request, Scheduler};
use sim_core::Streams;

use crate::layers::QueuePolicies;
use crate::{Error, Settings};

pub(super) struct Queues {
    pub(super) common: Scheduler,
    /// The queue of each lease that has started and not ended, if jobs belong to leases.
    own: Option<BTreeMap<LeaseId, Own>>,
    policies: QueuePolicies,
    /// The jobs that have no lease, and how many of the first have failed to find one since any changed.
    unowned: Vec<Request>,
    hopeless: usize,
    ended: Vec<LeaseId>,
    /// The queues that have been told anything since they last decided.
    changed: Vec<Option<LeaseId>>,
    /// When each lease's queue next wants to decide, though it is told nothing.
    due: BTreeSet<(Time, LeaseId)>,
    processes_per_core: u32,
    streams: Streams,
}

struct Own {
    scheduler: Scheduler,
    /// When its VMs were due to stop, as of its latest start.
    until: Time,
    jobs: BTreeSet<JobId>,
    /// Its entry in [`Queues::due`].
    due: Option<Time>,
}

impl Queues {
    pub(super) fn new(mut policies: QueuePolicies, settings: &Settings) -> Result<Self, Error> {
        Ok(Self {
            common: match settings.jobs_belong_to_leases {
                true => Scheduler::new(0, Policy::default())?,
                false => scheduler(&mut policies)?,
            },
            own: settings.jobs_belong_to_leases.then(BTreeMap::new),
            policies,
            unowned: Vec::new(),
            hopeless: 0,
            ended: Vec::new(),
            changed: Vec::new(),
            due: BTreeSet::new(),
            processes_per_core: settings.processes_per_core,
            streams: Streams::new(settings.seed),
        })
    }

    /// Who owns a lease's VMs, as the cluster knows it.
    pub(super) fn tenant(&self, lease: Option<LeaseId>) -> Option<TenantId> {
        lease.filter(|_| self.own.is_some()).map(tenant)
    }

    pub(super) fn start(&mut self, lease: LeaseId, until: Time) -> Result<(), Error> {
        if let Some(own) = &mut self.own {
            let queue = match own.remove(&lease) {
                Some(resumed) => Own { until, ..resumed },
                None => Own {
                    scheduler: scheduler(&mut self.policies)?,
                    until,
                    jobs: BTreeSet::new(),
                    due: None,
                },
            };
            own.insert(lease, queue);
        }
        Ok(())
    }

    pub(super) fn end(&mut self, lease: LeaseId) {
        self.ended.push(lease);
    }

    /// Closes the queues of the leases that have ended, whose VMs must be gone, and gives their jobs.
    pub(super) fn take_orphans(&mut self) -> Vec<JobId> {
        let ended = mem::take(&mut self.ended).into_iter();
        let closed = ended.filter_map(|lease| {
            let own = self.own.as_mut()?.remove(&lease)?;
            own.due.inspect(|&at| _ = self.due.remove(&(at, lease)));
            Some(own)
        });
        closed.flat_map(|own| own.jobs).collect()
    }

    /// Lets each queue use the virtual cores that now serve it. Of the leases' own, only those of
    /// `tenants` have changed.
    pub(super) fn count_cores(&mut self, balancer: &Balancer, tenants: &[TenantId]) {
        let capacity = |tenant| balancer.vm_count_of(tenant) as u32 * self.processes_per_core;
        self.common.set_capacity(capacity(None));
        self.changed.push(None);
        for &tenant in tenants {
            let (lease, capacity) = (LeaseId(tenant.0), capacity(Some(tenant)));
            if let Some(own) = self.own.as_mut().and_then(|own| own.get_mut(&lease))
                && own.scheduler.capacity() != capacity
            {
                own.scheduler.set_capacity(capacity);
                self.changed.push(Some(lease));
                self.hopeless = 0;
            }
        }
        let is_counted =
            |(&lease, own): (_, &Own)| own.scheduler.capacity() == capacity(Some(tenant(lease)));
        debug_assert!(self.own.iter().flatten().all(is_counted));
    }

    pub(super) fn submit(&mut self, lease: Option<LeaseId>, request: Request) -> Result<(), Error> {
        if lease.is_none() && self.own.is_some() {
            self.unowned.push(request);
            return Ok(());
        }
        if let Some(own) = self.of(lease) {
            own.jobs.insert(request.id);
        }
        Ok(self.tell(lease).submit(request)?)
    }

    pub(super) fn finish(&mut self, lease: Option<LeaseId>, job: JobId) -> Result<(), Error> {
        if let Some(own) = self.of(lease) {
            own.jobs.remove(&job);
        }
        Ok(self.tell(lease).finish(job)?)
    }

    /// Gives each job that has no lease to one that suits it, if any does, and returns those pairs.
    pub(super) fn find_leases(&mut self, now: Time) -> Result<Vec<(JobId, LeaseId)>, Error> {
        let mut found = Vec::new();
        for request in self.unowned.split_off(self.hopeless) {
            match self.draw_lease(&request, now) {
                Some(lease) => {
                    found.push((request.id, lease));
                    self.submit(Some(lease), request)?;
                }
                None => self.unowned.push(request),
            }
        }
        self.hopeless = self.unowned.len();
        Ok(found)
    }

    /// A job's draw is its own, so that it does not depend on how the others fared.
    fn draw_lease(&self, request: &Request, now: Time) -> Option<LeaseId> {
        let suitable = self.own.iter().flatten().filter_map(|(&lease, own)| {
            let cores = own.scheduler.capacity();
            let suits = cores >= request.width && own.until - now >= request.estimate;
            suits.then_some((lease, f64::from(cores)))
        });
        let total = suitable
            .clone()
            .map(|(_, cores)| cores)
            .reduce(|a, b| a + b)?;
        let mut left = total
            * self
                .streams
                .stream("leases of jobs", request.id.0)
                .uniform();
        suitable.into_iter().find_map(|(lease, cores)| {
            left -= cores;
            (left < 0.0).then_some(lease)
        })
    }

    /// The jobs that start now.
    pub(super) fn decide(&mut self, now: Time) -> Vec<JobId> {
        let is_common_due =
            self.changed.contains(&None) || self.common.next_decision().is_some_and(|at| at <= now);
        let due = self.due.iter().take_while(|&&(at, _)| at <= now);
        let due = due.map(|&(_, lease)| lease);
        let leases: BTreeSet<LeaseId> = self.changed.drain(..).flatten().chain(due).collect();
        let mut starting = Vec::new();
        for lease in leases {
            if let Some(own) = self.own.as_mut().and_then(|own| own.get_mut(&lease)) {
                starting.extend(own.scheduler.decide(now));
                if let Some(at) = mem::replace(&mut own.due, own.scheduler.next_decision()) {
                    self.due.remove(&(at, lease));
                }
                self.due.extend(own.due.map(|at| (at, lease)));
            }
        }
        if is_common_due {
            starting.extend(self.common.decide(now));
        }
        starting
    }

    pub(super) fn next_decision(&self) -> Option<Time> {
        let own = self.due.first().map(|&(at, _)| at);
        let next = own.into_iter().chain(self.common.next_decision()).min();
        debug_assert_eq!(next, self.all().filter_map(Scheduler::next_decision).min());
        next
    }

    pub(super) fn waiting(&self) -> usize {
        self.all().map(Scheduler::waiting).sum::<usize>() + self.unowned.len()
    }

    fn all(&self) -> impl Iterator<Item = &Scheduler> {
        let own = self.own.iter().flatten().map(|(_, own)| &own.scheduler);
        own.chain([&self.common])
    }

    fn of(&mut self, lease: Option<LeaseId>) -> Option<&mut Own> {
        self.own.as_mut()?.get_mut(&lease?)
    }

    /// The queue of a lease, which is about to be told something.
    fn tell(&mut self, lease: Option<LeaseId>) -> &mut Scheduler {
        if self.changed.last() != Some(&lease) {
            self.changed.push(lease);
        }
        let own = lease.and_then(|lease| self.own.as_mut()?.get_mut(&lease));
        own.map_or(&mut self.common, |own| &mut own.scheduler)
    }
}

fn tenant(lease: LeaseId) -> TenantId {
    TenantId(lease.0)
}

fn scheduler(policies: &mut QueuePolicies) -> Result<Scheduler, Error> {
    let policy = policies();
    let range = "one for each lease, from `Layers::with_queues`";
    require(policy.is_some(), "the number of queue policies", 1, range)?;
    Ok(Scheduler::new(
        0,
        policy.unwrap_or_default().with_overrun(Overrun::Allow),
    )?)
}

impl fmt::Debug for Queues {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Queues")
            .field("waiting", &self.waiting())
            .finish_non_exhaustive()
    }
}
