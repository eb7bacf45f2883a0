//! The size of the largest problem, which errors quote.

pub(crate) const MAX_COUNT: usize = 100_000;
pub(crate) const MAX_RESOURCES: usize = 64;
