//! What some VMs need of a host.

use std::iter::Sum;
use std::ops::{Add, Sub};

use cloud_types::Mips;

use crate::Forecast;

/// Amounts of memory, disk and virtual cores.
pub(super) type Held = [u64; 3];

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Need {
    pub(super) vms: usize,
    pub(super) forecast: Forecast,
    /// The MIPS asked for now.
    pub(super) demand: f64,
    pub(super) held: Held,
}

impl Need {
    /// The CPU that VMs need, from the forecast and the demand of each.
    #[inline]
    pub(super) fn of_loads(loads: impl Iterator<Item = (Forecast, Mips)>) -> Self {
        loads.fold(Self::default(), |sum, (forecast, demand)| Self {
            vms: sum.vms + 1,
            forecast: sum.forecast + forecast,
            demand: sum.demand + demand.0,
            ..sum
        })
    }

    /// How much it takes of the resource `held`, or else of the CPU.
    #[inline]
    pub(super) fn size(&self, held: Option<usize>) -> f64 {
        held.map_or(self.mean(), |resource| self.held[resource] as f64)
    }

    /// The MIPS expected.
    #[inline]
    pub(super) fn mean(&self) -> f64 {
        self.forecast.mean().0
    }
}

impl Add for Need {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self {
            vms: self.vms + other.vms,
            forecast: self.forecast + other.forecast,
            demand: self.demand + other.demand,
            held: std::array::from_fn(|k| self.held[k].saturating_add(other.held[k])),
        }
    }
}

/// Takes away a part.
impl Sub for Need {
    type Output = Self;

    #[inline]
    fn sub(self, part: Self) -> Self {
        Self {
            vms: self.vms - part.vms,
            forecast: self.forecast.without(part.forecast),
            demand: self.demand - part.demand,
            held: std::array::from_fn(|k| self.held[k].saturating_sub(part.held[k])),
        }
    }
}

impl Sum for Need {
    fn sum<I: Iterator<Item = Self>>(needs: I) -> Self {
        needs.fold(Self::default(), Add::add)
    }
}
