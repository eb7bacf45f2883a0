//! What hosts, VMs and jobs are, apart from anything that happens to them.

use std::iter::Sum;
use std::ops::{Add, AddAssign, Sub, SubAssign};

use crate::{Bandwidth, Bytes, JobId, Mips, Span, SubnetId, Time};

/// Amounts of CPU, memory and disk: a capacity or a demand.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Resources {
    /// Processing speed, summed over cores.
    pub cpu: Mips,
    /// Memory.
    pub memory: Bytes,
    /// Disk space.
    pub disk: Bytes,
}

impl Resources {
    /// Nothing of anything.
    pub const ZERO: Self = Self::new(Mips::ZERO, Bytes::ZERO, Bytes::ZERO);

    /// The three amounts together.
    #[inline]
    pub const fn new(cpu: Mips, memory: Bytes, disk: Bytes) -> Self {
        Self { cpu, memory, disk }
    }

    /// Whether no amount is over that of `capacity`. An exact fit is a fit.
    #[inline]
    pub fn fits_in(self, capacity: Self) -> bool {
        self.cpu <= capacity.cpu && self.memory <= capacity.memory && self.disk <= capacity.disk
    }
}

impl Add for Resources {
    type Output = Self;
    #[inline]
    fn add(self, other: Self) -> Self {
        Self::new(
            self.cpu + other.cpu,
            self.memory + other.memory,
            self.disk + other.disk,
        )
    }
}

impl Sub for Resources {
    type Output = Self;
    #[inline]
    fn sub(self, other: Self) -> Self {
        Self::new(
            self.cpu - other.cpu,
            self.memory - other.memory,
            self.disk - other.disk,
        )
    }
}

impl AddAssign for Resources {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Resources {
    #[inline]
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

impl Sum for Resources {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::ZERO, Add::add)
    }
}

/// A physical machine.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct HostSpec {
    /// The number of cores.
    pub cores: u32,
    /// The speed of each core.
    pub core_speed: Mips,
    /// Memory.
    pub memory: Bytes,
    /// Disk space.
    pub disk: Bytes,
    /// The speed of its network link.
    pub bandwidth: Bandwidth,
    /// The subnet that it is in.
    pub subnet: SubnetId,
}

impl HostSpec {
    /// A host in subnet 0, with 1 TiB of disk and a 1 Gbit/s link.
    pub const fn new(cores: u32, core_speed: Mips, memory: Bytes) -> Self {
        Self {
            cores,
            core_speed,
            memory,
            disk: Bytes::from_gib(1024),
            bandwidth: Bandwidth::from_mbit_per_sec(1000.0),
            subnet: SubnetId(0),
        }
    }

    /// Sets the disk space.
    pub const fn with_disk(self, disk: Bytes) -> Self {
        Self { disk, ..self }
    }

    /// Sets the speed of the network link.
    pub const fn with_bandwidth(self, bandwidth: Bandwidth) -> Self {
        Self { bandwidth, ..self }
    }

    /// Sets the subnet.
    pub const fn with_subnet(self, subnet: SubnetId) -> Self {
        Self { subnet, ..self }
    }

    /// All that the host has.
    #[inline]
    pub fn capacity(&self) -> Resources {
        let cpu = self.core_speed * f64::from(self.cores);
        Resources::new(cpu, self.memory, self.disk)
    }

    /// Whether `vm` could run here at full speed if the host were empty.
    ///
    /// A virtual core cannot be faster than the real core under it.
    #[inline]
    pub fn can_hold(&self, vm: &VmSpec) -> bool {
        vm.cores <= self.cores
            && vm.core_speed <= self.core_speed
            && vm.demand().fits_in(self.capacity())
    }
}

/// The size of a virtual machine.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct VmSpec {
    /// The number of virtual cores.
    pub cores: u32,
    /// The speed of each at full use.
    pub core_speed: Mips,
    /// Memory.
    pub memory: Bytes,
    /// Disk space.
    pub disk: Bytes,
}

impl VmSpec {
    /// A VM with no disk.
    pub const fn new(cores: u32, core_speed: Mips, memory: Bytes) -> Self {
        Self {
            cores,
            core_speed,
            memory,
            disk: Bytes::ZERO,
        }
    }

    /// Sets the disk space.
    pub const fn with_disk(self, disk: Bytes) -> Self {
        Self { disk, ..self }
    }

    /// The most that the VM can ask for.
    #[inline]
    pub fn demand(&self) -> Resources {
        let cpu = self.core_speed * f64::from(self.cores);
        Resources::new(cpu, self.memory, self.disk)
    }
}

/// A batch job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Job {
    /// Its number.
    pub id: JobId,
    /// When it arrives.
    pub submit: Time,
    /// How long it really runs. Schedulers must not see this.
    pub run: Span,
    /// How long its owner says that it runs.
    pub estimate: Span,
    /// The processors that it needs, all at once.
    pub width: u32,
    /// Its priority class. Lower numbers come first.
    pub priority: u32,
}

impl Job {
    /// A one-processor job of priority 1, with an exact estimate.
    pub const fn new(id: JobId, submit: Time, run: Span) -> Self {
        Self {
            id,
            submit,
            run,
            estimate: run,
            width: 1,
            priority: 1,
        }
    }

    /// Sets the estimate.
    pub const fn with_estimate(self, estimate: Span) -> Self {
        Self { estimate, ..self }
    }

    /// Sets the number of processors.
    pub const fn with_width(self, width: u32) -> Self {
        Self { width, ..self }
    }

    /// Sets the priority class.
    pub const fn with_priority(self, priority: u32) -> Self {
        Self { priority, ..self }
    }
}
