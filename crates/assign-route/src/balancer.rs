use std::collections::{BTreeMap, HashMap};
use std::mem;

use cloud_types::{JobId, VmId};
use sim_core::{Stream, Streams};

use crate::offers::{Cause, Offers};
use crate::{CoreId, Cores, Error, Policy, Settings, VmView};

/// The decision layer. It is told what happened and answers what to do, and has no clock.
///
/// A job here is one sequential process, of unknown size. After any changes, call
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
    /// Each VM's jobs, by their place in the order of arrival.
    residents: Vec<BTreeMap<u64, JobId>>,
    /// Each job's VM, and its place in the order of arrival. Never iterated.
    places: HashMap<JobId, (VmId, u64)>,
}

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
    /// If a setting is out of range.
    pub fn new(policy: Policy, settings: Settings) -> Result<Self, Error> {
        settings.validate()?;
        Ok(Self {
            cores: Cores::new(settings.interference),
            offers: Offers::new(policy),
            random: Streams::new(settings.seed).stream("balance ties", 0),
            arrivals: 0,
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
        self.cores.add_vm(vm, core)?;
        self.residents
            .resize_with(self.cores.next_vm_index(), BTreeMap::new);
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
        let jobs: Vec<_> = mem::take(&mut self.residents[vm.index()])
            .into_values()
            .collect();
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
        for _ in &self.residents[vm.index()] {
            self.cores.add_job(vm);
        }
        self.offers.open(vm, to, self.youngest(vm), &self.cores);
        self.offers.review(Cause::Vms, &[from, to], &self.cores);
        Ok(())
    }

    /// Chooses the VM for a new job.
    ///
    /// # Errors
    ///
    /// If there is no VM, or the job is assigned already.
    pub fn assign(&mut self, job: JobId) -> Result<VmId, Error> {
        if self.places.contains_key(&job) {
            return Err(Error::DuplicateJob(job));
        }
        let vm = self
            .offers
            .dispatcher()
            .choose(&mut self.random)
            .ok_or(Error::NoVm)?;
        self.arrivals += 1;
        let core = self.put(job, self.arrivals, vm);
        self.offers.review(Cause::Jobs, &[core], &self.cores);
        Ok(vm)
    }

    /// Forgets a job that has finished or been aborted, and returns the VM that it was on.
    ///
    /// # Errors
    ///
    /// If the job is not assigned.
    pub fn release(&mut self, job: JobId) -> Result<VmId, Error> {
        let (vm, arrival) = self.places.remove(&job).ok_or(Error::UnknownJob(job))?;
        let core = self.take(arrival, vm);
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
        while let Some((from, to)) = self.offers.dispatcher().next_move(&mut self.random) {
            let youngest = self.residents[from.index()].last_key_value();
            let (&arrival, &job) =
                youngest.expect("a dispatcher moves a job from a VM that has one");
            let left = self.take(arrival, from);
            let joined = self.put(job, arrival, to);
            self.offers
                .review(Cause::Move, &[left, joined], &self.cores);
            moves.push(Move { job, from, to });
        }
        moves
    }

    /// The VM that `job` is on, if it is assigned.
    pub fn vm_of(&self, job: JobId) -> Option<VmId> {
        self.places.get(&job).map(|&(vm, _)| vm)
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

    fn put(&mut self, job: JobId, arrival: u64, vm: VmId) -> CoreId {
        let core = self.cores.add_job(vm);
        self.places.insert(job, (vm, arrival));
        self.residents[vm.index()].insert(arrival, job);
        self.offers.update(vm, self.youngest(vm), &self.cores);
        core
    }

    fn take(&mut self, arrival: u64, vm: VmId) -> CoreId {
        let core = self.cores.remove_job(vm);
        self.residents[vm.index()].remove(&arrival);
        self.offers.update(vm, self.youngest(vm), &self.cores);
        core
    }

    fn youngest(&self, vm: VmId) -> u64 {
        self.residents[vm.index()]
            .last_key_value()
            .map_or(0, |(&arrival, _)| arrival)
    }
}
