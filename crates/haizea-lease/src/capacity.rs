//! Amounts of resources, in Haizea's units.

use std::array;
use std::fmt;
use std::ops::{Add, AddAssign, Sub, SubAssign};

use cloud_types::{OutOfRange, require};

use crate::limits::MAX_AMOUNT;

/// A type of resource: one of Haizea's five, or one of three that a site may define.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Resource(u8);

impl Resource {
    /// Processor time, in percent of a core.
    pub const CPU: Self = Self(0);
    /// Memory, in MB.
    pub const MEMORY: Self = Self(1);
    /// Disk space, in MB.
    pub const DISK: Self = Self(2);
    /// Incoming bandwidth, in Mbit/s.
    pub const NET_IN: Self = Self(3);
    /// Outgoing bandwidth, in Mbit/s.
    pub const NET_OUT: Self = Self(4);
    /// Types that mean whatever the site says: GPUs, say, or licences.
    pub const CUSTOM: [Self; 3] = [Self(5), Self(6), Self(7)];

    pub(crate) const COUNT: usize = 8;
    #[cfg(feature = "readers")]
    pub(crate) const STANDARD_NAMES: [&str; 5] = ["CPU", "Memory", "Disk", "Net-in", "Net-out"];

    /// Every type, the standard ones first.
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        (0..Self::COUNT as u8).map(Self)
    }

    pub(crate) const fn index(self) -> usize {
        self.0 as usize
    }
}

/// An amount of each resource: what a host has, or what a VM needs.
///
/// ```
/// use haizea_lease::{Capacity, Resource};
///
/// let host = Capacity::new(400, 8192).with(Resource::DISK, 50_000);
/// assert!(Capacity::new(100, 1024).fits_in(&host));
/// ```
///
/// The order of `Ord` is that of a dictionary. Whether one is enough for another is
/// [`fits_in`](Self::fits_in).
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
// Signed, because a host that goes down may owe more than it has.
pub struct Capacity([i64; Resource::COUNT]);

impl Capacity {
    /// Nothing of any resource.
    pub const ZERO: Self = Self([0; Resource::COUNT]);

    /// So much CPU, in percent of a core, and so many MB of memory.
    pub fn new(cpu: u64, memory_mb: u64) -> Self {
        Self::ZERO
            .with(Resource::CPU, cpu)
            .with(Resource::MEMORY, memory_mb)
    }

    /// The same, with `amount` of `resource`.
    pub fn with(mut self, resource: Resource, amount: u64) -> Self {
        self.0[resource.index()] = i64::try_from(amount).unwrap_or(i64::MAX);
        self
    }

    /// The amount of `resource`.
    #[inline]
    pub fn get(&self, resource: Resource) -> u64 {
        self.0[resource.index()].max(0).unsigned_abs()
    }

    /// Whether `room` has at least as much of every resource.
    #[inline]
    pub fn fits_in(&self, room: &Self) -> bool {
        self.0.iter().zip(&room.0).all(|(need, have)| need <= have)
    }

    /// The same as `== ZERO`, without the call to `memcmp` that would slow every booking.
    #[inline]
    pub(crate) fn is_zero(&self) -> bool {
        self.0.iter().fold(0, |any, amount| any | amount) == 0
    }

    pub(crate) fn cpu(&self) -> u64 {
        self.get(Resource::CPU)
    }

    pub(crate) fn memory(&self) -> u64 {
        self.get(Resource::MEMORY)
    }

    pub(crate) fn times(&self, count: u32) -> Self {
        Self(self.0.map(|amount| amount * i64::from(count)))
    }

    #[inline]
    pub(crate) fn least(&self, other: &Self) -> Self {
        self.combine(other, i64::min)
    }

    pub(crate) fn most(&self, other: &Self) -> Self {
        self.combine(other, i64::max)
    }

    /// How many of these fit in `room`.
    pub(crate) fn copies_in(&self, room: &Self) -> u64 {
        let needed = Resource::all().filter(|&resource| self.get(resource) > 0);
        let copies = needed.map(|resource| room.get(resource) / self.get(resource));
        copies.min().unwrap_or(u64::MAX)
    }

    pub(crate) fn check(&self, name: &'static str) -> Result<(), OutOfRange> {
        let largest = Resource::all()
            .map(|resource| self.get(resource))
            .max()
            .unwrap_or(0);
        require(
            (1..=MAX_AMOUNT).contains(&largest),
            name,
            largest,
            "from 1 to 1e12",
        )
    }

    #[inline]
    fn combine(&self, other: &Self, operation: impl Fn(i64, i64) -> i64) -> Self {
        Self(array::from_fn(|index| {
            operation(self.0[index], other.0[index])
        }))
    }
}

impl fmt::Debug for Capacity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let used = self
            .0
            .iter()
            .rposition(|&amount| amount != 0)
            .map_or(0, |last| last + 1);
        write!(f, "Capacity{:?}", &self.0[..used])
    }
}

impl Add for Capacity {
    type Output = Self;
    #[inline]
    fn add(self, other: Self) -> Self {
        self.combine(&other, |a, b| a + b)
    }
}

impl Sub for Capacity {
    type Output = Self;
    #[inline]
    fn sub(self, other: Self) -> Self {
        self.combine(&other, |a, b| a - b)
    }
}

impl AddAssign for Capacity {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Capacity {
    #[inline]
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}
