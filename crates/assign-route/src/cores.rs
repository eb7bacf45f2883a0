use cloud_types::VmId;

use crate::demand::Total;
use crate::error::{Error, at_most, check};
use crate::tournament::Tournament;
use crate::{CoreId, Demand};

/// The physical view: which VMs share each core, and how many jobs each has.
///
/// Each process of a parallel job counts as a job. Methods that take a [`CoreId`] panic if there
/// is no such core.
#[derive(Debug, Clone)]
pub struct Cores {
    interference: f64,
    cores: Vec<Core>,
    vms: Vec<Option<Vm>>,
    vm_count: usize,
    jobs: usize,
    /// Entry `n` is the number of cores with more than `n` jobs. The last is never zero.
    fuller_than: Vec<usize>,
    demand: Total,
    /// The demand on each core, negated. It is kept once that may differ from its number of jobs.
    heaviest: Option<Tournament>,
}

#[derive(Debug, Clone, Default)]
struct Core {
    speed: f64,
    vms: Vec<VmId>,
    busy_vms: usize,
    jobs: usize,
    demand: Total,
    /// What its VMs ask of it, each at most a whole core.
    asked: Total,
}

#[derive(Debug, Clone, Copy)]
struct Vm {
    core: CoreId,
    jobs: usize,
    demand: Total,
    lightest: Option<Demand>,
}

impl Cores {
    /// The most cores, and one more than the highest VM id.
    pub const MAX: usize = 4_000_000;
    /// The most VMs on one core.
    pub const MAX_VMS_PER_CORE: usize = 256;

    /// The number of cores, with or without VMs.
    pub fn count(&self) -> usize {
        self.cores.len()
    }

    /// Every core's id, in order.
    pub fn ids(&self) -> impl Iterator<Item = CoreId> + use<> {
        (0..self.count()).map(CoreId::from_index)
    }

    /// The number of VMs.
    pub fn vm_count(&self) -> usize {
        self.vm_count
    }

    /// The number of jobs on all cores.
    pub fn jobs(&self) -> usize {
        self.jobs
    }

    /// The number of jobs on the fullest core.
    pub fn max_jobs(&self) -> usize {
        self.fuller_than.len()
    }

    /// The speed of `core`, where a standard core is 1.
    pub fn speed(&self, core: CoreId) -> f64 {
        self.cores[core.index()].speed
    }

    /// The VMs on `core`, in the order that they came.
    pub fn vms_on(&self, core: CoreId) -> &[VmId] {
        &self.cores[core.index()].vms
    }

    /// How many VMs on `core` have a job.
    pub fn busy_vms(&self, core: CoreId) -> usize {
        self.cores[core.index()].busy_vms
    }

    /// The number of jobs on all the VMs of `core`.
    pub fn jobs_on_core(&self, core: CoreId) -> usize {
        self.cores[core.index()].jobs
    }

    /// The number of jobs on `vm`; 0 if there is no such VM.
    pub fn jobs_on_vm(&self, vm: VmId) -> usize {
        self.vm(vm).map_or(0, |vm| vm.jobs)
    }

    /// The sum of the demands of the jobs on `core`, in cores.
    pub fn demand_on_core(&self, core: CoreId) -> f64 {
        self.cores[core.index()].demand.cores()
    }

    /// The sum of the demands of the jobs on `vm`, in cores; 0 if there is no such VM.
    pub fn demand_on_vm(&self, vm: VmId) -> f64 {
        self.vm(vm).map_or(0.0, |vm| vm.demand.cores())
    }

    /// The core that `vm` is pinned to, if there is such a VM.
    pub fn core_of(&self, vm: VmId) -> Option<CoreId> {
        self.vm(vm).map(|vm| vm.core)
    }

    /// The speed of each VM on `core` while `busy` of them, at least one, share it and interfere.
    pub fn vm_speed(&self, core: CoreId, busy: usize) -> f64 {
        self.shared_speed(core, busy, busy as f64)
    }

    /// The paper's load of `core`, in whole jobs: the demand on its VMs, plus a term for their interference.
    pub fn load(&self, core: CoreId) -> f64 {
        // A term that grew with the jobs would make one job weigh more than the stability
        // condition allows, and cores that differ by one job would pass it to and fro.
        self.demand_on_core(core) + self.interference_among(self.busy_vms(core))
    }

    /// The demand on all cores together, and on the core that has most.
    pub(crate) fn total_and_max_demand(&self) -> (f64, f64) {
        let heaviest = self.heaviest.as_ref().and_then(Tournament::least);
        (
            self.demand.cores(),
            heaviest.map_or(self.max_jobs() as f64, f64::abs),
        )
    }

    pub(crate) fn lightest_on_vm(&self, vm: VmId) -> Option<Demand> {
        self.vm(vm)?.lightest
    }

    /// What a VM of `core` gets for each core that it asks for, while `busy` VMs ask for `asked`.
    pub(crate) fn shared_speed(&self, core: CoreId, busy: usize, asked: f64) -> f64 {
        self.speed(core) / (asked.max(1.0) * (1.0 + self.interference_among(busy)))
    }

    /// The speed that `vm` would get if it asked for the whole of its `core`.
    pub(crate) fn speed_on_offer(&self, vm: VmId, core: CoreId) -> f64 {
        let own = self.vm(vm).map_or(Total::default(), |vm| vm.demand);
        let Core {
            busy_vms,
            mut asked,
            ..
        } = self.cores[core.index()];
        asked -= own.capped();
        let busy = busy_vms + usize::from(own == Total::default());
        self.shared_speed(core, busy, asked.cores() + 1.0)
    }

    fn interference_among(&self, busy_vms: usize) -> f64 {
        self.interference * busy_vms.saturating_sub(1) as f64
    }

    pub(crate) fn new(interference: f64) -> Self {
        Self {
            interference,
            cores: Vec::new(),
            vms: Vec::new(),
            vm_count: 0,
            jobs: 0,
            fuller_than: Vec::new(),
            demand: Total::default(),
            heaviest: None,
        }
    }

    /// One more than the highest VM id so far.
    pub(crate) fn next_vm_index(&self) -> usize {
        self.vms.len()
    }

    pub(crate) fn add_core(&mut self, speed: f64) -> Result<CoreId, Error> {
        check(
            (0.001..=1000.0).contains(&speed),
            "speed",
            "from 0.001 to 1000",
            speed,
        )?;
        at_most(self.count() + 1, Self::MAX, "cores", "cores")?;
        self.cores.push(Core {
            speed,
            ..Core::default()
        });
        Ok(CoreId::from_index(self.count() - 1))
    }

    pub(crate) fn check_room(&self, core: CoreId) -> Result<(), Error> {
        let core = self
            .cores
            .get(core.index())
            .ok_or(Error::UnknownCore(core))?;
        at_most(
            core.vms.len() + 1,
            Self::MAX_VMS_PER_CORE,
            "vms_per_core",
            "VMs on a core",
        )
    }

    pub(crate) fn add_vm(&mut self, vm: VmId, core: CoreId) -> Result<(), Error> {
        self.check_room(core)?;
        at_most(vm.index().saturating_add(1), Self::MAX, "vm", "VM ids")?;
        if self.vm(vm).is_some() {
            return Err(Error::DuplicateVm(vm));
        }
        self.vms.resize(self.vms.len().max(vm.index() + 1), None);
        self.vms[vm.index()] = Some(Vm {
            core,
            jobs: 0,
            demand: Total::default(),
            lightest: None,
        });
        self.cores[core.index()].vms.push(vm);
        self.vm_count += 1;
        Ok(())
    }

    /// Removes `vm` with its jobs, and returns the core that it was on.
    pub(crate) fn remove_vm(&mut self, vm: VmId) -> Result<CoreId, Error> {
        let Vm { core, jobs, .. } = self.vm(vm).ok_or(Error::UnknownVm(vm))?;
        for _ in 0..jobs {
            self.count_out(vm);
        }
        self.set_demand(vm, Total::default(), None);
        self.vms[vm.index()] = None;
        self.cores[core.index()].vms.retain(|&other| other != vm);
        self.vm_count -= 1;
        Ok(core)
    }

    /// Counts one more job on `vm`, and returns its core.
    pub(crate) fn add_job(&mut self, vm: VmId, demand: Demand) -> CoreId {
        let state = self.vm(vm).expect("a dispatcher chooses a VM that exists");
        if demand != Demand::WHOLE && self.heaviest.is_none() {
            let heaviest = self.heaviest.insert(Tournament::default());
            for (slot, core) in self.cores.iter().enumerate() {
                heaviest.set(slot, Some(-core.demand.cores()));
            }
        }
        let mut total = state.demand;
        total += demand.into();
        let lightest = state.lightest.map_or(demand, |least| least.min(demand));
        self.set_demand(vm, total, Some(lightest));
        self.count_in(vm);
        state.core
    }

    /// Counts one job fewer on `vm`, of which the `lightest` is left, and returns its core.
    pub(crate) fn remove_job(
        &mut self,
        vm: VmId,
        demand: Demand,
        lightest: Option<Demand>,
    ) -> CoreId {
        let mut state = self.vm(vm).expect("a VM with a job exists");
        state.demand -= demand.into();
        self.set_demand(vm, state.demand, lightest);
        self.count_out(vm);
        state.core
    }

    fn set_demand(&mut self, vm: VmId, demand: Total, lightest: Option<Demand>) {
        let vm = self.vms[vm.index()].as_mut().expect("the VM exists");
        let core = &mut self.cores[vm.core.index()];
        core.demand -= vm.demand;
        core.demand += demand;
        core.asked -= vm.demand.capped();
        core.asked += demand.capped();
        self.demand -= vm.demand;
        self.demand += demand;
        if let Some(heaviest) = &mut self.heaviest {
            heaviest.set(vm.core.index(), Some(-core.demand.cores()));
        }
        (vm.demand, vm.lightest) = (demand, lightest);
    }

    fn count_in(&mut self, vm: VmId) {
        let vm = self.vms[vm.index()].as_mut().expect("the VM exists");
        let core = &mut self.cores[vm.core.index()];
        match self.fuller_than.get_mut(core.jobs) {
            Some(count) => *count += 1,
            None => self.fuller_than.push(1),
        }
        core.busy_vms += usize::from(vm.jobs == 0);
        core.jobs += 1;
        vm.jobs += 1;
        self.jobs += 1;
    }

    fn count_out(&mut self, vm: VmId) {
        let vm = self.vms[vm.index()].as_mut().expect("the VM exists");
        let core = &mut self.cores[vm.core.index()];
        self.jobs -= 1;
        vm.jobs -= 1;
        core.jobs -= 1;
        core.busy_vms -= usize::from(vm.jobs == 0);
        self.fuller_than[core.jobs] -= 1;
        self.fuller_than.pop_if(|count| *count == 0);
    }

    fn vm(&self, vm: VmId) -> Option<Vm> {
        *self.vms.get(vm.index())?
    }
}
