//! How much of a core a job can use.

use crate::error::{Error, check};

const PARTS: u32 = 1_000_000;

/// The share of a standard core that a process uses while nothing holds it back: the paper's `u`.
///
/// A job of demand 0.25 and length 60 s brings 15 s of work, and four of them fit a core without
/// slowing each other. It is held in millionths, so that sums are exact.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Demand(u32);

impl Demand {
    /// A whole core, which is what a job demands unless it is said otherwise.
    pub const WHOLE: Self = Self(PARTS);
    /// The most different demands in one run. The scheduler ranks the VMs once for each.
    pub const MAX_DISTINCT: usize = 16;

    /// That `share` of a core.
    ///
    /// # Errors
    ///
    /// Unless it is from 0.001 to 1.
    pub fn new(share: f64) -> Result<Self, Error> {
        check(
            (0.001..=1.0).contains(&share),
            "demands",
            "from 0.001 to 1",
            share,
        )?;
        Ok(Self((share * f64::from(PARTS)).round() as u32))
    }

    /// The share of a core.
    pub fn share(self) -> f64 {
        Total::from(self).cores()
    }

    /// What is left of `total`, a sum of shares, without this one. No rounding error remains.
    pub(crate) fn taken_from(self, total: f64) -> f64 {
        let parts = (total * f64::from(PARTS) + 0.5) as u64;
        Total(parts.saturating_sub(self.0.into())).cores()
    }
}

/// A sum of demands.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Total(pub(crate) u64);

impl Total {
    pub(crate) fn cores(self) -> f64 {
        self.0 as f64 / f64::from(PARTS)
    }

    /// As much of it as a one-core VM can ask of its core.
    pub(crate) fn capped(self) -> Self {
        self.min(Demand::WHOLE.into())
    }
}

impl From<Demand> for Total {
    fn from(demand: Demand) -> Self {
        Self(demand.0.into())
    }
}

impl std::ops::AddAssign for Total {
    fn add_assign(&mut self, other: Self) {
        self.0 += other.0;
    }
}

impl std::ops::SubAssign for Total {
    fn sub_assign(&mut self, other: Self) {
        self.0 -= other.0;
    }
}
