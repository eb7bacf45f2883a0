use cloud_types::VmId;

use crate::CoreId;
use crate::error::{Error, at_most, check};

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
}

#[derive(Debug, Clone, Default)]
struct Core {
    speed: f64,
    vms: Vec<VmId>,
    busy_vms: usize,
    jobs: usize,
}

#[derive(Debug, Clone, Copy)]
struct Vm {
    core: CoreId,
    jobs: usize,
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

    /// The core that `vm` is pinned to, if there is such a VM.
    pub fn core_of(&self, vm: VmId) -> Option<CoreId> {
        self.vm(vm).map(|vm| vm.core)
    }

    /// The speed of each VM on `core` while `busy` of them, at least one, share it and interfere.
    pub fn vm_speed(&self, core: CoreId, busy: usize) -> f64 {
        self.speed(core) / (busy.max(1) as f64 * (1.0 + self.interference_among(busy)))
    }

    /// The paper's load of `core`, in jobs: those of its VMs, plus a term for their interference.
    pub fn load(&self, core: CoreId) -> f64 {
        // A term that grew with the jobs would make one job weigh more than the stability
        // condition allows, and cores that differ by one job would pass it to and fro.
        self.jobs_on_core(core) as f64 + self.interference_among(self.busy_vms(core))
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
        self.vms[vm.index()] = Some(Vm { core, jobs: 0 });
        self.cores[core.index()].vms.push(vm);
        self.vm_count += 1;
        Ok(())
    }

    /// Removes `vm` with its jobs, and returns the core that it was on.
    pub(crate) fn remove_vm(&mut self, vm: VmId) -> Result<CoreId, Error> {
        let Vm { core, jobs } = self.vm(vm).ok_or(Error::UnknownVm(vm))?;
        for _ in 0..jobs {
            self.remove_job(vm);
        }
        self.vms[vm.index()] = None;
        self.cores[core.index()].vms.retain(|&other| other != vm);
        self.vm_count -= 1;
        Ok(core)
    }

    /// Counts one more job on `vm`, and returns its core.
    pub(crate) fn add_job(&mut self, vm: VmId) -> CoreId {
        let vm = self.vms[vm.index()]
            .as_mut()
            .expect("a dispatcher chooses a VM that exists");
        let core = &mut self.cores[vm.core.index()];
        match self.fuller_than.get_mut(core.jobs) {
            Some(count) => *count += 1,
            None => self.fuller_than.push(1),
        }
        core.busy_vms += usize::from(vm.jobs == 0);
        core.jobs += 1;
        vm.jobs += 1;
        self.jobs += 1;
        vm.core
    }

    /// Counts one job fewer on `vm`, and returns its core.
    pub(crate) fn remove_job(&mut self, vm: VmId) -> CoreId {
        let vm = self.vms[vm.index()]
            .as_mut()
            .expect("a VM with a job exists");
        let core = &mut self.cores[vm.core.index()];
        self.jobs -= 1;
        vm.jobs -= 1;
        core.jobs -= 1;
        core.busy_vms -= usize::from(vm.jobs == 0);
        self.fuller_than[core.jobs] -= 1;
        self.fuller_than.pop_if(|count| *count == 0);
        vm.core
    }

    fn vm(&self, vm: VmId) -> Option<Vm> {
        *self.vms.get(vm.index())?
    }
}
