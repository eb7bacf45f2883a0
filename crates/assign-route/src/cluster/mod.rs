mod processes;

use std::collections::HashMap;

use cloud_types::{Job, JobId, Span, Time, VmId};
use sim_core::Streams;

use crate::error::{at_most, check};
use crate::process_id::{MAX_PROCESSES, ProcessId};
use crate::running::Running;
use crate::sharing::Sharing;
use crate::{
    Aborted, Balancer, CoreId, Cores, Demand, Error, Finished, Policy, ProcessView, Settings,
    Synchronisation, TenantId,
};

/// Jobs running on VMs that share cores, under a [`Balancer`], driven by the caller's event loop.
///
/// A job starts as soon as it is submitted: each of its `width` processes goes to a VM with `run`
/// of work to do. A core is split evenly among its running VMs, and a VM among its running
/// processes. Every change happens at [`now`](Self::now), is followed by rebalancing, and may alter
/// [`next_event`](Self::next_event). So first [`advance_to`](Self::advance_to) the present, then
/// make changes, then ask when to come back.
///
/// ```
/// use assign_route::{Cluster, Policy, Settings};
/// use assign_route::cloud_types::{Job, JobId, Span, Time};
///
/// let mut cluster = Cluster::new(Policy::least_loaded(), Settings::default())?;
/// cluster.add_cores(1, 2)?;
/// for id in [1, 2] {
///     cluster.submit(Job::new(JobId(id), cluster.now(), Span::from_secs(10)))?;
/// }
/// // Two VMs halve the core, and their interference adds a tenth.
/// assert_eq!(cluster.next_event(), Some(Time::from_secs(22)));
///
/// assert!(cluster.advance_to(Time::from_secs(11)).is_empty());
/// assert_eq!(cluster.abort(JobId(1))?.work_done, Span::from_secs(5));
/// assert_eq!(cluster.advance_to(Time::from_secs(60))[0].end, Time::from_secs(16));
/// # Ok::<(), assign_route::Error>(())
/// ```
#[derive(Debug)]
pub struct Cluster {
    settings: Settings,
    balancer: Balancer,
    sharing: Sharing,
    slots: Vec<Option<Running>>,
    free_slots: Vec<u32>,
    /// Never iterated.
    slot_of: HashMap<JobId, u32>,
    /// Kept between rounds for its memory.
    ready: Vec<u32>,
    moves: u64,
    migrations: u64,
    /// Summed over every process so far.
    pub(crate) rounds_done: u64,
}

impl Cluster {
    /// The most processes at one time: ten million.
    pub const MAX_PROCESSES: usize = MAX_PROCESSES;

    /// A cluster with no cores, at time zero.
    ///
    /// # Errors
    ///
    /// As for [`Balancer::new`].
    pub fn new(policy: Policy, settings: Settings) -> Result<Self, Error> {
        Ok(Self {
            settings,
            balancer: Balancer::new(policy, settings)?,
            sharing: Sharing::default(),
            slots: Vec::new(),
            free_slots: Vec::new(),
            slot_of: HashMap::new(),
            ready: Vec::new(),
            moves: 0,
            migrations: 0,
            rounds_done: 0,
        })
    }

    /// Adds standard cores with `vms_per_core` VMs on each. The VMs take the next unused ids in
    /// a random order, so that an id gives nothing away.
    ///
    /// # Errors
    ///
    /// If either count is zero, or a limit of [`Cores`] is passed.
    pub fn add_cores(&mut self, cores: usize, vms_per_core: usize) -> Result<(), Error> {
        check(cores > 0, "cores", "at least 1", 0.0)?;
        check(vms_per_core > 0, "vms_per_core", "at least 1", 0.0)?;
        at_most(
            vms_per_core,
            Cores::MAX_VMS_PER_CORE,
            "vms_per_core",
            "VMs on a core",
        )?;
        at_most(
            cores.saturating_add(self.cores().count()),
            Cores::MAX,
            "cores",
            "cores",
        )?;
        let first = self.cores().next_vm_index();
        let end = first + cores * vms_per_core;
        at_most(end, Cores::MAX, "cores", "VMs")?;

        let mut vms: Vec<_> = (first..end).map(VmId::from_index).collect();
        Streams::new(self.settings.seed)
            .stream("balance pinning", first as u64)
            .shuffle(&mut vms);
        for siblings in vms.chunks(vms_per_core) {
            let core = self.add_core(1.0)?;
            siblings
                .iter()
                .try_for_each(|&vm| self.balancer.add_vm(vm, core))?;
        }
        self.rebalance();
        Ok(())
    }

    /// Adds a core with no VMs.
    ///
    /// # Errors
    ///
    /// As for [`Balancer::add_core`].
    pub fn add_core(&mut self, speed: f64) -> Result<CoreId, Error> {
        self.balancer.add_core(speed)
    }

    /// Pins a new VM to `core`.
    ///
    /// # Errors
    ///
    /// As for [`Balancer::add_vm`].
    pub fn add_vm(&mut self, vm: VmId, core: CoreId) -> Result<(), Error> {
        self.add_vm_for(None, vm, core)
    }

    /// Pins a new VM to `core`, which takes only the jobs of `tenant`.
    ///
    /// # Errors
    ///
    /// As for [`Balancer::add_vm_for`].
    pub fn add_vm_for(
        &mut self,
        tenant: Option<TenantId>,
        vm: VmId,
        core: CoreId,
    ) -> Result<(), Error> {
        self.balancer.add_vm_for(tenant, vm, core)?;
        self.rebalance();
        Ok(())
    }

    /// Pins a VM to another core. Its processes go with it and keep their progress.
    ///
    /// # Errors
    ///
    /// As for [`Balancer::migrate_vm`].
    pub fn migrate_vm(&mut self, vm: VmId, to: CoreId) -> Result<(), Error> {
        self.balancer.migrate_vm(vm, to)?;
        self.sharing.migrate(vm, to, self.balancer.cores());
        self.rebalance();
        Ok(())
    }

    /// Shuts a VM down in good order: its processes move to other VMs and keep their progress.
    /// If it was the last VM of its tenant, their jobs are aborted and returned.
    ///
    /// # Errors
    ///
    /// If there is no such VM.
    pub fn remove_vm(&mut self, vm: VmId) -> Result<Vec<Aborted>, Error> {
        let tenant = self.balancer.tenant_of(vm);
        if self.balancer.vm_count_of(tenant) == 1 {
            return self.fail_vms(&[vm]);
        }
        for process in self.balancer.remove_vm(vm)? {
            let demand = self.job(ProcessId::from(process).slot).demand;
            let to = self.balancer.assign_for(tenant, process, demand)?;
            self.move_process(process.into(), to);
        }
        self.rebalance();
        Ok(Vec::new())
    }

    /// Loses VMs, all at once, as when their host fails. Every job with a process on one of them
    /// is aborted and returned.
    ///
    /// # Errors
    ///
    /// If one of them does not exist.
    pub fn fail_vms(&mut self, vms: &[VmId]) -> Result<Vec<Aborted>, Error> {
        if let Some(&vm) = vms.iter().find(|&&vm| self.cores().core_of(vm).is_none()) {
            return Err(Error::UnknownVm(vm));
        }
        // Only a VM that is listed twice can be unknown now.
        let lost = vms
            .iter()
            .flat_map(|&vm| self.balancer.remove_vm(vm).unwrap_or_default());
        let mut slots: Vec<_> = lost.map(|process| ProcessId::from(process).slot).collect();
        slots.sort_unstable();
        slots.dedup();
        let aborted = slots
            .into_iter()
            .map(|slot| self.abort_slot(slot))
            .collect();
        self.rebalance();
        Ok(aborted)
    }

    /// Starts a job now, with processes that do not wait for each other. Its `submit` time, which
    /// may be earlier, serves only to measure its slowdown.
    ///
    /// # Errors
    ///
    /// If there is no VM, a job with its id is running, it has no processes or too many, or its
    /// length is negative or over a century.
    pub fn submit(&mut self, job: Job) -> Result<(), Error> {
        self.submit_synchronised(job, &Synchronisation::default())
    }

    /// Starts a job now, with processes that wait for each other.
    ///
    /// # Errors
    ///
    /// As for [`submit`](Self::submit), or if `rules` name a process that the job lacks.
    pub fn submit_synchronised(&mut self, job: Job, rules: &Synchronisation) -> Result<(), Error> {
        self.submit_with_demand(job, rules, Demand::WHOLE)
    }

    /// Starts a job now, whose processes each use only `demand`. Where more is asked of a core or a
    /// VM than it has, it is split in proportion to demand, and no VM counts for over a whole core.
    ///
    /// # Errors
    ///
    /// As for [`submit_synchronised`](Self::submit_synchronised), or past [`Demand::MAX_DISTINCT`].
    pub fn submit_with_demand(
        &mut self,
        job: Job,
        rules: &Synchronisation,
        demand: Demand,
    ) -> Result<(), Error> {
        self.start(None, job, rules, demand)
    }

    /// As [`submit`](Self::submit), on the VMs of `tenant` alone.
    ///
    /// # Errors
    ///
    /// As for [`submit`](Self::submit).
    pub fn submit_for(&mut self, tenant: Option<TenantId>, job: Job) -> Result<(), Error> {
        self.start(tenant, job, &Synchronisation::default(), Demand::WHOLE)
    }

    fn start(
        &mut self,
        tenant: Option<TenantId>,
        job: Job,
        rules: &Synchronisation,
        demand: Demand,
    ) -> Result<(), Error> {
        check_job(&job, rules)?;
        self.balancer.check_demand(demand)?;
        at_most(
            self.cores().jobs() + job.width as usize,
            Self::MAX_PROCESSES,
            "load",
            "processes at once",
        )?;
        if self.balancer.vm_count_of(tenant) == 0 {
            return Err(Error::NoVm);
        }
        if self.slot_of.contains_key(&job.id) {
            return Err(Error::DuplicateJob(job.id));
        }
        let slot = self.free_slots.pop().unwrap_or_else(|| {
            self.slots.push(None);
            self.slots.len() as u32 - 1
        });
        self.slot_of.insert(job.id, slot);
        self.slots[slot as usize] = Some(Running::new(job, demand, rules.clone()));
        for id in (0..job.width).map(|number| ProcessId { slot, number }) {
            self.process(id).vm = Some(self.balancer.assign_for(tenant, id.into(), demand)?);
            self.begin_round(id);
        }
        self.rebalance();
        Ok(())
    }

    /// Stops a job.
    ///
    /// # Errors
    ///
    /// If it is not running.
    pub fn abort(&mut self, job: JobId) -> Result<Aborted, Error> {
        let slot = *self.slot_of.get(&job).ok_or(Error::UnknownJob(job))?;
        let aborted = self.abort_slot(slot);
        self.rebalance();
        Ok(aborted)
    }

    /// Runs up to and including `time`, and returns the jobs that finished, in order. The clock
    /// never goes back, and stopping on the way changes nothing.
    pub fn advance_to(&mut self, time: Time) -> Vec<Finished> {
        let mut finished = Vec::new();
        while let Some(process) = self.sharing.pop_until(time) {
            finished.extend(self.end_round(process));
            // Rebalancing sooner would move processes that end at this same instant.
            if self.next_event() != Some(self.now()) {
                self.rebalance();
            }
        }
        finished
    }

    /// The time on the cluster's clock.
    pub fn now(&self) -> Time {
        self.sharing.now()
    }

    /// When a process will next end a round, if nothing changes; `None` if no job is running.
    pub fn next_event(&self) -> Option<Time> {
        self.sharing.next_time()
    }

    /// The number of jobs that are running.
    pub fn running(&self) -> usize {
        self.slot_of.len()
    }

    /// How each process of `job` stands, in order; nothing if the job is not running.
    pub fn processes(&self, job: JobId) -> impl Iterator<Item = ProcessView> {
        let running = self
            .slot_of
            .get(&job)
            .and_then(|&slot| self.slots[slot as usize].as_ref());
        running
            .into_iter()
            .flat_map(|running| &running.processes)
            .map(|process| ProcessView {
                vm: process.vm,
                rounds_done: process.rounds_done,
                running: process.mark.is_some(),
            })
    }

    /// The share of its core's time that `vm` is using, from 0 to 1.
    pub fn usage(&self, vm: VmId) -> f64 {
        self.sharing.share(vm, self.cores())
    }

    /// The cores on which a VM's [`usage`](Self::usage) may have changed since the last call, each
    /// once, in the order of their first change. A busy VM that migrates changes both its cores.
    pub fn take_changed_cores(&mut self) -> Vec<CoreId> {
        self.sharing.take_changed()
    }

    /// The decisions, which know each VM's tenant.
    pub fn balancer(&self) -> &Balancer {
        &self.balancer
    }

    /// The physical view.
    pub fn cores(&self) -> &Cores {
        self.balancer.cores()
    }

    /// How many times a process has moved.
    pub fn moves(&self) -> u64 {
        self.moves
    }

    /// How many times the policy has migrated a VM.
    pub fn migrations(&self) -> u64 {
        self.migrations
    }

    /// See [`Balancer::reconfigurations`].
    pub fn reconfigurations(&self) -> u64 {
        self.balancer.reconfigurations()
    }
}

pub(crate) fn check_job(job: &Job, rules: &Synchronisation) -> Result<(), Error> {
    let fault = if job.width == 0 {
        "has no processes"
    } else if job.run < Span::ZERO {
        "has a negative length"
    } else if job.run > Span::from_days(36_525) {
        "is over a century long"
    } else {
        at_most(
            job.width as usize,
            Cluster::MAX_PROCESSES,
            "width",
            "processes in a job",
        )?;
        return rules.check_fits(job);
    };
    Err(Error::BadJob { job: job.id, fault })
}
