//! What a catalogue is asked, and what it answers.

use crate::{Capacity, HostClass};

/// What to look for in a [`Catalogue`](super::Catalogue).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Query {
    /// The classes with exactly this capacity.
    Exactly(Capacity),
    /// The classes with at least this capacity that cost no more than this.
    AtLeast(Capacity, f64),
}

/// The answer to a [`Query`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Found {
    /// The classes that match, in ascending order.
    pub classes: Vec<usize>,
    /// How many classes, keys or tree nodes the query was compared with.
    pub comparisons: u64,
}

impl Query {
    #[inline]
    pub(super) fn matches(&self, class: &HostClass) -> bool {
        match self {
            Self::Exactly(capacity) => *capacity == class.capacity,
            Self::AtLeast(need, budget) => class.cost <= *budget && need.fits_in(&class.capacity),
        }
    }
}
