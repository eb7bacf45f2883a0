use std::cmp::Reverse;
use std::collections::HashMap;

use cloud_types::{JobId, VmId};
use sim_core::{Stream, Streams};

use crate::error::at_most;
use crate::offers::{Cause, Offers};
use crate::small_set::SmallSet;
use crate::{CoreId, Cores, Demand, Error, Policy, Settings, TenantId, VmView};

/// The decision layer. It is told what happened and answers what to do, and has no clock.
///
/// A job here is one sequential process, of unknown length. After any changes, call
/// [`rebalance`](Self::rebalance) and carry out its moves.
///
/// ```
/// use assign_route::{Balancer, Cost, Policy, Settings};
/// use assign_route::cloud_types::{JobId, VmId};
///
/// let mut balancer = Balancer::new(Policy::proportional(Cost::default()), Settings::default())?;
/// let first = balancer.add_core(1.0)?;
/// balancer.add_vm(VmId(0), first)?;
/// balancer.assign(JobId(1))?;
/// balancer.assign(JobId(2))?;
///
/// let second = balancer.add_core(1.0)?;
/// balancer.add_vm(VmId(1), second)?;
/// let moves = balancer.rebalance();
/// assert_eq!((moves.len(), moves[0].to), (1, VmId(1)));
/// # Ok::<(), assign_route::Error>(())
/// ```
#[derive(Debug)]
pub struct Balancer {
    cores: Cores,
    offers: Offers,
    random: Stream,
    /// How many jobs have been assigned.
    arrivals: u64,
    /// The different demands that they have had.
    demands: Vec<Demand>,
    /// Each VM's jobs. The first is the next to be moved.
    residents: Vec<SmallSet<(Rank, JobId)>>,
    /// Each job's VM. Never iterated.
    places: HashMap<JobId, (VmId, Rank)>,
}

/// A job's demand, and its place in the order of arrival.
type Rank = (Demand, Reverse<u64>);

/// A job that should continue on another VM.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Move {
    /// The job.
    pub job: JobId,
    /// The VM that it leaves.
    pub from: VmId,
    /// The VM that it joins.
    pub to: VmId,
}

impl Balancer {
    /// A balancer with no cores, VMs or jobs.
    ///
    /// # Errors
    ///
    /// If a setting is out of range, or the policy migrates VMs and the settings pin them.
    pub fn new(policy: Policy, settings: Settings) -> Result<Self, Error> {
        settings.validate()?;
        if policy.migrator.is_some() && settings.migration_cost.is_none() {
            return Err(Error::Pinned);
        }
        Ok(Self {
            cores: Cores::new(settings.interference),
            offers: Offers::new(policy),
            random: Streams::new(settings.seed).stream("balance ties", 0),
            arrivals: 0,
            demands: Vec::new(),
            residents: Vec::new(),
            places: HashMap::new(),
        })
    }

    /// Adds a core. A standard one has the `speed` 1; one with no VMs plays no part.
    ///
    /// # Errors
    ///
    /// Unless `speed` is from 0.001 to 1000, or past [`Cores::MAX`].
    pub fn add_core(&mut self, speed: f64) -> Result<CoreId, Error> {
        self.cores.add_core(speed)
    }

    /// Pins a new one-core VM to `core`. VM ids index tables, so keep them dense; the id of a
    /// removed VM may be used again.
    ///
    /// # Errors
    ///
    /// If the VM exists, the core does not, or a limit of [`Cores`] is passed.
    pub fn add_vm(&mut self, vm: VmId, core: CoreId) -> Result<(), Error> {
        self.add_vm_for(None, vm, core)
    }

    /// As [`add_vm`](Self::add_vm), for a VM that takes only the jobs of `tenant`.
    ///
    /// # Errors
    ///
    /// As for [`add_vm`](Self::add_vm), or if the dispatcher cannot serve tenants.
    pub fn add_vm_for(
        &mut self,
        tenant: Option<TenantId>,
        vm: VmId,
        core: CoreId,
    ) -> Result<(), Error> {
        self.cores.add_vm(vm, core)?;
        if let Some(Err(error)) = tenant.map(|tenant| self.offers.dispatchers.give(vm, tenant)) {
            return self.cores.remove_vm(vm).and(Err(error));
        }
        self.residents
            .resize_with(self.cores.next_vm_index(), SmallSet::default);
        self.offers.open(vm, core, 0, &self.cores);
        self.offers.review(Cause::Vms, &[core], &self.cores);
        Ok(())
    }

    /// Removes a VM and releases its jobs, which are returned to be assigned again or given up.
    ///
    /// # Errors
    ///
    /// If there is no such VM.
    pub fn remove_vm(&mut self, vm: VmId) -> Result<Vec<JobId>, Error> {
        let core = self.cores.remove_vm(vm)?;
        let jobs = self.jobs_on(vm);
        self.residents[vm.index()] = SmallSet::default();
        for job in &jobs {
            self.places.remove(job);
        }
        self.offers.update(vm, 0, &self.cores);
        self.offers.review(Cause::Vms, &[core], &self.cores);
        Ok(jobs)
    }

    /// Pins a VM, with its jobs, to another core.
    ///
    /// # Errors
    ///
    /// If there is no such VM or core, or the core is full.
    pub fn migrate_vm(&mut self, vm: VmId, to: CoreId) -> Result<(), Error> {
        if self.cores.core_of(vm) == Some(to) {
            return Ok(());
        }
        self.cores.check_room(to)?;
        let from = self.cores.remove_vm(vm)?;
        self.cores.add_vm(vm, to)?;
        for &((demand, _), _) in self.residents[vm.index()].iter().rev() {
            self.cores.add_job(vm, demand);
        }
        self.offers.open(vm, to, self.youngest(vm), &self.cores);
        self.offers.review(Cause::Vms, &[from, to], &self.cores);
        Ok(())
    }

    /// Chooses the VM for a new job that demands a whole core.
    ///
    /// # Errors
    ///
    /// If there is no VM, or the job is assigned already.
    pub fn assign(&mut self, job: JobId) -> Result<VmId, Error> {
        self.assign_with_demand(job, Demand::WHOLE)
    }

    /// Chooses the VM for a new job.
    ///
    /// # Errors
    ///
    /// As for [`assign`](Self::assign), or past [`Demand::MAX_DISTINCT`].
    pub fn assign_with_demand(&mut self, job: JobId, demand: Demand) -> Result<VmId, Error> {
        self.assign_for(None, job, demand)
    }

    /// Chooses among the VMs of `tenant` for a new job.
    ///
    /// # Errors
    ///
    /// As for [`assign_with_demand`](Self::assign_with_demand).
    pub fn assign_for(
        &mut self,
        tenant: Option<TenantId>,
        job: JobId,
        demand: Demand,
    ) -> Result<VmId, Error> {
        if self.places.contains_key(&job) {
            return Err(Error::DuplicateJob(job));
        }
        self.check_demand(demand)?;
        let vm = self
            .offers
            .dispatchers
            .choose(tenant, demand, &mut self.random)
            .ok_or(Error::NoVm)?;
        self.arrivals += 1;
        if !self.demands.contains(&demand) {
            self.demands.push(demand);
        }
        let core = self.put(job, (demand, Reverse(self.arrivals)), vm);
        self.offers.review(Cause::Jobs, &[core], &self.cores);
        Ok(vm)
    }

    /// Forgets a job that has finished or been aborted, and returns the VM that it was on.
    ///
    /// # Errors
    ///
    /// If the job is not assigned.
    pub fn release(&mut self, job: JobId) -> Result<VmId, Error> {
        let (vm, rank) = self.places.remove(&job).ok_or(Error::UnknownJob(job))?;
        let core = self.take(job, rank, vm);
        self.offers.review(Cause::Jobs, &[core], &self.cores);
        Ok(vm)
    }

    /// Moves jobs until the dispatcher is content, consulting the configurator after each move.
    /// The moves are returned in order, and a job may appear in several.
    ///
    /// It always ends: once a core has been cut eight times more than it has VMs, further cuts
    /// wait for the next job or VM to come or go.
    pub fn rebalance(&mut self) -> Vec<Move> {
        let mut moves = Vec::new();
        while let Some((from, to)) = self.offers.dispatchers.next_move(&mut self.random) {
            let youngest = self.residents[from.index()].first();
            let &(rank, job) = youngest.expect("a dispatcher moves a job from a VM that has one");
            let left = self.take(job, rank, from);
            let joined = self.put(job, rank, to);
            self.offers
                .review(Cause::Move, &[left, joined], &self.cores);
            moves.push(Move { job, from, to });
        }
        moves
    }

    /// A VM that the policy would now migrate, and where to. Carry that out with
    /// [`migrate_vm`](Self::migrate_vm) and ask again; the answers come to an end.
    pub fn next_migration(&self) -> Option<(VmId, CoreId)> {
        self.offers.next_migration(&self.cores)
    }

    /// The VM that `job` is on, if it is assigned.
    pub fn vm_of(&self, job: JobId) -> Option<VmId> {
        self.places.get(&job).map(|&(vm, _)| vm)
    }

    /// The tenant of `vm`, if it has one.
    pub fn tenant_of(&self, vm: VmId) -> Option<TenantId> {
        self.offers.dispatchers.tenant_of(vm)
    }

    /// How many VMs `tenant` has.
    pub fn vm_count_of(&self, tenant: Option<TenantId>) -> usize {
        (self.offers.dispatchers).vm_count(tenant, self.cores.vm_count())
    }

    /// What the dispatcher knows of `vm`, if there is such a VM.
    pub fn view(&self, vm: VmId) -> Option<VmView> {
        self.offers.view(vm, &self.cores)
    }

    /// The physical view.
    pub fn cores(&self) -> &Cores {
        &self.cores
    }

    /// How many times a core has had its advertised capacity cut as jobs came, went or moved.
    pub fn reconfigurations(&self) -> u64 {
        self.offers.reconfigurations()
    }

    pub(crate) fn jobs_on(&self, vm: VmId) -> Vec<JobId> {
        let residents = self.residents[vm.index()].iter().rev();
        residents.map(|&(_, job)| job).collect()
    }

    pub(crate) fn check_demand(&self, demand: Demand) -> Result<(), Error> {
        let distinct = self.demands.len() + usize::from(!self.demands.contains(&demand));
        at_most(
            distinct,
            Demand::MAX_DISTINCT,
            "demands",
            "different demands",
        )?;
        let rankings = distinct * self.cores.vm_count();
        at_most(
            rankings,
            Cores::MAX,
            "demands",
            "VMs, counted once for each demand,",
        )
    }

    fn put(&mut self, job: JobId, rank: Rank, vm: VmId) -> CoreId {
        let (demand, _) = rank;
        let core = self.cores.add_job(vm, demand);
        self.places.insert(job, (vm, rank));
        self.residents[vm.index()].insert((rank, job));
        self.offers.update(vm, self.youngest(vm), &self.cores);
        core
    }

    fn take(&mut self, job: JobId, rank: Rank, vm: VmId) -> CoreId {
        let (residents, (demand, _)) = (&mut self.residents[vm.index()], rank);
        residents.remove(&(rank, job));
        let lightest = residents.first().map(|&((least, _), _)| least);
        let core = self.cores.remove_job(vm, demand, lightest);
        self.offers.update(vm, self.youngest(vm), &self.cores);
        core
    }

    fn youngest(&self, vm: VmId) -> u64 {
        self.residents[vm.index()]
            .first()
            .map_or(0, |&((_, Reverse(arrival)), _)| arrival)
    }
}
