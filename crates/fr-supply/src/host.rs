//! Hosts and VMs in the solver's terms.

use cloud_types::{Bytes, HostSpec, Mips, OutOfRange, Resources, VmSpec, Watts, require};
use vm_placement_ga as ga;

/// Half of the thousandth of a MIPS that the solver counts in. Less than this is only what sums
/// and differences of floats leave behind.
const HALF_CPU_UNIT: Mips = Mips(0.0005);

/// A machine that VMs can be supplied from.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Host {
    /// Its size and subnet.
    pub spec: HostSpec,
    /// What it draws when on and idle.
    pub idle: Watts,
    /// What it draws at full load. Placement takes power as linear between the two.
    pub peak: Watts,
    /// How many times its CPU the maximum demands of its VMs may add up to. The paper's is 1.
    pub cpu_overcommit: f64,
}

impl Host {
    /// A host that draws from `idle` to `peak`.
    pub const fn new(spec: HostSpec, idle: Watts, peak: Watts) -> Self {
        Self {
            spec,
            idle,
            peak,
            cpu_overcommit: 1.0,
        }
    }

    /// Sets how many times its CPU it may promise. A VM must still fit its cores.
    pub const fn with_cpu_overcommit(self, cpu_overcommit: f64) -> Self {
        Self {
            cpu_overcommit,
            ..self
        }
    }

    /// What it may promise.
    pub(crate) fn capacity(&self) -> Resources {
        overcommitted(&self.spec, self.cpu_overcommit)
    }

    /// Whether `vm` fits, at its maximum demand, beside what is `reserved`.
    pub(crate) fn has_room(&self, vm: &VmSpec, reserved: Resources) -> bool {
        Limits::of(&self.spec, self.cpu_overcommit).admit(vm, reserved)
    }

    /// The host, empty and off, for the solver.
    pub(crate) fn for_solver(&self) -> ga::Host {
        ga::Host::new(amounts(self.capacity()))
            .with_power(self.idle.0, self.peak.0)
            .with_core_speed(whole_cpu(self.spec.core_speed))
    }
}

/// What a host can hold, in the form that is quickest to test.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Limits {
    capacity: Resources,
    cores: u32,
    core_speed: Mips,
}

impl Limits {
    pub(crate) fn of(spec: &HostSpec, cpu_overcommit: f64) -> Self {
        let mut capacity = overcommitted(spec, cpu_overcommit);
        capacity.cpu += HALF_CPU_UNIT;
        Self {
            capacity,
            cores: spec.cores,
            core_speed: spec.core_speed,
        }
    }

    /// Whether `vm` fits, at its maximum demand, beside what is `reserved`.
    #[inline]
    pub(crate) fn admit(&self, vm: &VmSpec, reserved: Resources) -> bool {
        self.hold(reserved + vm.demand())
            & (vm.cores <= self.cores)
            & (vm.core_speed <= self.core_speed)
    }

    #[inline]
    pub(crate) fn hold(&self, wanted: Resources) -> bool {
        // Which hosts are full is as good as random, so branching on each test would be slow.
        (wanted.memory <= self.capacity.memory)
            & (wanted.disk <= self.capacity.disk)
            & (wanted.cpu < self.capacity.cpu)
    }
}

pub(crate) fn check_overcommit(ratio: f64) -> Result<(), OutOfRange> {
    require(
        (1.0..=1e6).contains(&ratio),
        "the CPU overcommit",
        ratio,
        "from 1 to 1,000,000",
    )
}

fn overcommitted(spec: &HostSpec, cpu_overcommit: f64) -> Resources {
    let mut capacity = spec.capacity();
    capacity.cpu = capacity.cpu * cpu_overcommit;
    capacity
}

/// A copy of `task` for the solver.
pub(crate) fn vm_for_solver(spec: &VmSpec, task: u64) -> ga::Vm {
    ga::Vm::new(amounts(spec.demand()))
        .with_core_speed(whole_cpu(spec.core_speed))
        .with_group(task)
}

/// CPU, memory and disk as whole numbers.
#[inline]
pub(crate) fn amounts(resources: Resources) -> [u64; 3] {
    let cpu = whole_cpu(resources.cpu);
    [cpu, resources.memory.0, resources.disk.0]
}

/// Whether a host on which this much is reserved holds no VM.
#[inline]
pub(crate) fn is_empty(reserved: Resources) -> bool {
    reserved.fits_in(Resources::new(HALF_CPU_UNIT, Bytes::ZERO, Bytes::ZERO))
}

#[inline]
fn whole_cpu(speed: Mips) -> u64 {
    (speed.0 * 1000.0).round() as u64
}
