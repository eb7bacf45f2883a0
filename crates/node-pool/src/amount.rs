//! So much of each resource.

use std::iter::Sum;
use std::ops::{Add, AddAssign, Sub, SubAssign};

/// One GPU, in the thousandths that GPUs are shared in.
pub const WHOLE_GPU: u16 = 1_000;

/// Cores, memory and GPUs added up, wherever they are. Arithmetic saturates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Amount {
    /// Thousandths of a core.
    pub cpu_milli: u64,
    /// Memory, in MiB.
    pub memory_mib: u64,
    /// Thousandths of a GPU.
    pub gpu_milli: u64,
}

impl Amount {
    /// Thousandths of a core, MiB, and thousandths of a GPU.
    #[inline]
    pub const fn new(cpu_milli: u64, memory_mib: u64, gpu_milli: u64) -> Self {
        Self {
            cpu_milli,
            memory_mib,
            gpu_milli,
        }
    }

    /// Whether this has at least as much of everything as `other`.
    #[inline]
    pub const fn covers(self, other: Self) -> bool {
        self.cpu_milli >= other.cpu_milli
            && self.memory_mib >= other.memory_mib
            && self.gpu_milli >= other.gpu_milli
    }

    /// The cores and memory of one of `count` even parts. The first parts take the remainders.
    #[inline]
    pub(crate) fn part(self, index: u32, count: u32) -> Self {
        if count == 1 {
            return Self::new(self.cpu_milli, self.memory_mib, 0);
        }
        let (index, count) = (u64::from(index), u64::from(count));
        let part = |whole: u64| whole / count + u64::from(index < whole % count);
        Self::new(part(self.cpu_milli), part(self.memory_mib), 0)
    }

    #[inline]
    fn zip(self, other: Self, join: impl Fn(u64, u64) -> u64) -> Self {
        Self::new(
            join(self.cpu_milli, other.cpu_milli),
            join(self.memory_mib, other.memory_mib),
            join(self.gpu_milli, other.gpu_milli),
        )
    }

    /// The greater of each resource.
    #[inline]
    pub fn max(self, other: Self) -> Self {
        self.zip(other, u64::max)
    }

    /// The lesser of each resource.
    #[inline]
    pub fn min(self, other: Self) -> Self {
        self.zip(other, u64::min)
    }
}

impl Add for Amount {
    type Output = Self;
    #[inline]
    fn add(self, other: Self) -> Self {
        self.zip(other, u64::saturating_add)
    }
}

impl Sub for Amount {
    type Output = Self;
    #[inline]
    fn sub(self, other: Self) -> Self {
        self.zip(other, u64::saturating_sub)
    }
}

impl AddAssign for Amount {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Amount {
    #[inline]
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

impl Sum for Amount {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::default(), Add::add)
    }
}
