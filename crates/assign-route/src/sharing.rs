use std::mem;

use cloud_types::{Span, Time, VmId};
use sim_core::{EventId, EventQueue};

use crate::demand::Total;
use crate::process_id::ProcessId;
use crate::small_set::SmallSet;
use crate::{CoreId, Cores, Demand};

/// Processor sharing: a core that is asked for more than it has is split among its VMs in
/// proportion to what they ask, each at most the whole core, and a VM among its runnable processes
/// in proportion to their demands. Work is in microseconds of unhindered running.
///
/// All the processes of a VM progress alike, so the VM keeps one odometer and each process a
/// [`Mark`] on it. A change then costs nothing for the processes that it does not concern.
#[derive(Debug, Default)]
pub(crate) struct Sharing {
    /// For each busy core, the process that will be first to reach its mark.
    events: EventQueue<Time, (CoreId, ProcessId)>,
    cores: Vec<Core>,
    vms: Vec<Vm>,
    /// The cores whose active VMs have changed since this was last taken.
    changed: Vec<CoreId>,
}

/// The odometer reading at which a process has done its work. It holds the bits of a float that
/// is not negative, which sort as the float does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Mark(u64);

#[derive(Debug, Default)]
struct Core {
    /// When the odometers were last brought up to date.
    updated: Time,
    active: Vec<VmId>,
    /// What those ask of it.
    asked: Total,
    event: Option<EventId<Time>>,
    /// Whether it is listed as changed.
    changed: bool,
}

#[derive(Debug, Default)]
struct Vm {
    /// Kept here too, so that the processes of a VM that has just been removed can be stopped.
    core: CoreId,
    odometer: f64,
    runnable: SmallSet<(Mark, ProcessId)>,
    /// That of the runnable processes.
    demand: Total,
}

impl Core {
    fn speed(&self, id: CoreId, cores: &Cores) -> f64 {
        cores.shared_speed(id, self.active.len(), self.asked.cores())
    }
}

impl Vm {
    /// How many times more its processes demand than it can give them, and at least 1.
    fn crowding(&self) -> f64 {
        self.demand.cores().max(1.0)
    }

    fn remaining(&self, mark: Mark) -> f64 {
        (f64::from_bits(mark.0) - self.odometer).max(0.0)
    }
}

impl Sharing {
    pub(crate) fn now(&self) -> Time {
        self.events.now()
    }

    pub(crate) fn next_time(&self) -> Option<Time> {
        self.events.next_time()
    }

    /// Moves the clock to the next process that reaches its mark, which must then be stopped, or
    /// else to `limit`.
    pub(crate) fn pop_until(&mut self, limit: Time) -> Option<ProcessId> {
        let (_, (core, process)) = self.events.pop_until(limit)?;
        self.cores[core.index()].event = None;
        Some(process)
    }

    pub(crate) fn start(
        &mut self,
        (process, demand): (ProcessId, Demand),
        vm: VmId,
        work: f64,
        cores: &Cores,
    ) -> Mark {
        let core = cores.core_of(vm).expect("processes run on VMs that exist");
        self.vms.resize_with(cores.next_vm_index(), Vm::default);
        self.update(core, cores);
        let state = &mut self.vms[vm.index()];
        if state.runnable.is_empty() {
            // Starting again from zero keeps the readings small, and so precise.
            state.odometer = 0.0;
            state.core = core;
            self.edit_active(core).push(vm);
        }
        let state = &mut self.vms[vm.index()];
        let mark = Mark((state.odometer + work).to_bits());
        state.runnable.insert((mark, process));
        self.edit_demand(vm, |total| *total += demand.into());
        self.schedule(core, cores);
        mark
    }

    /// Takes a process off `vm`, and returns the work that it has left.
    pub(crate) fn stop(
        &mut self,
        (process, demand): (ProcessId, Demand),
        vm: VmId,
        mark: Mark,
        cores: &Cores,
    ) -> f64 {
        let core = self.vms[vm.index()].core;
        self.update(core, cores);
        let state = &mut self.vms[vm.index()];
        state.runnable.remove(&(mark, process));
        let remaining = state.remaining(mark);
        if state.runnable.is_empty() {
            self.edit_active(core).retain(|&other| other != vm);
        }
        self.edit_demand(vm, |total| *total -= demand.into());
        self.schedule(core, cores);
        remaining
    }

    /// Follows `vm` to another core.
    pub(crate) fn migrate(&mut self, vm: VmId, to: CoreId, cores: &Cores) {
        if self.is_active(vm) {
            let from = mem::replace(&mut self.vms[vm.index()].core, to);
            self.update(from, cores);
            self.update(to, cores);
            self.edit_active(from).retain(|&other| other != vm);
            self.edit_active(to).push(vm);
            let asked = self.vms[vm.index()].demand.capped();
            self.cores[from.index()].asked -= asked;
            self.cores[to.index()].asked += asked;
            self.schedule(from, cores);
            self.schedule(to, cores);
        }
    }

    /// The share of its core's time that `vm` is getting.
    pub(crate) fn share(&self, vm: VmId, cores: &Cores) -> f64 {
        match cores.core_of(vm) {
            Some(core) if self.is_active(vm) => {
                let all = self.cores[core.index()].asked.cores();
                self.vms[vm.index()].demand.capped().cores() / all.max(1.0)
            }
            _ => 0.0,
        }
    }

    /// The work that a process of `vm` will have left at `time`, if nothing changes until then.
    pub(crate) fn remaining_at(&self, vm: VmId, mark: Mark, time: Time, cores: &Cores) -> f64 {
        let vm = &self.vms[vm.index()];
        let core = &self.cores[vm.core.index()];
        let elapsed = (time - core.updated).as_micros() as f64;
        let work = elapsed * core.speed(vm.core, cores);
        (vm.remaining(mark) - work / vm.crowding()).max(0.0)
    }

    pub(crate) fn take_changed(&mut self) -> Vec<CoreId> {
        for core in &self.changed {
            self.cores[core.index()].changed = false;
        }
        mem::take(&mut self.changed)
    }

    fn edit_active(&mut self, core: CoreId) -> &mut Vec<VmId> {
        let state = &mut self.cores[core.index()];
        if !mem::replace(&mut state.changed, true) {
            self.changed.push(core);
        }
        &mut state.active
    }

    fn edit_demand(&mut self, vm: VmId, edit: impl FnOnce(&mut Total)) {
        let vm = &mut self.vms[vm.index()];
        let before = vm.demand.capped();
        edit(&mut vm.demand);
        let (core, after) = (vm.core, vm.demand.capped());
        if after != before {
            self.edit_active(core);
            self.cores[core.index()].asked -= before;
            self.cores[core.index()].asked += after;
        }
    }

    fn is_active(&self, vm: VmId) -> bool {
        self.vms
            .get(vm.index())
            .is_some_and(|vm| !vm.runnable.is_empty())
    }

    fn update(&mut self, core: CoreId, cores: &Cores) {
        self.cores.resize_with(cores.count(), Core::default);
        let now = self.now();
        let state = &mut self.cores[core.index()];
        let elapsed = (now - state.updated).as_micros() as f64;
        let work = elapsed * state.speed(core, cores);
        state.updated = now;
        for vm in &state.active {
            let vm = &mut self.vms[vm.index()];
            vm.odometer += work / vm.crowding();
        }
    }

    fn schedule(&mut self, core: CoreId, cores: &Cores) {
        let state = &mut self.cores[core.index()];
        if let Some(event) = state.event.take() {
            self.events.cancel(event);
        }
        let firsts = state.active.iter().filter_map(|vm| {
            let vm = &self.vms[vm.index()];
            let &(mark, process) = vm.runnable.first()?;
            Some((vm.remaining(mark) * vm.crowding(), process))
        });
        if let Some((work, process)) = firsts.min_by(|a, b| a.0.total_cmp(&b.0)) {
            let micros = work / state.speed(core, cores);
            let delay = Span::from_micros(micros.round() as i64);
            state.event = Some(self.events.schedule(state.updated + delay, (core, process)));
        }
    }
}
