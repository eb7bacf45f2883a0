//! What a search gives.

use crate::Placement;

/// A placement, how good it is known to be, and how it was reached.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Solution {
    /// The best placement found.
    pub placement: Placement,
    /// No valid placement has a lower [cost](Placement::cost).
    pub lower_bound: f64,
    /// The steps taken.
    pub steps: u64,
    /// The starting cost and each improvement on it.
    pub history: Vec<Progress>,
}

/// A moment at which the best cost fell.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// The steps taken until then.
    pub steps: u64,
    /// The new best cost.
    pub cost: f64,
}

impl Solution {
    /// Whether the placement is proved to be the cheapest, to one part in a hundred million.
    pub fn is_optimal(&self) -> bool {
        self.lower_bound >= self.placement.cost
    }
}
