//! The three classic orders of nodes.

use crate::pool::Pool;

/// Which of the nodes that fit is preferred. Ties go to the earliest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Fit {
    /// The earliest.
    First,
    /// The one with the least GPU free, then the fewest cores, then the least memory.
    Best,
    /// The one with the most GPU free, then the most cores, then the most memory.
    Worst,
}

impl Fit {
    /// The node's key in an [`Index`](crate::Index) of this order.
    #[inline]
    pub fn key(self, pool: &Pool, node: usize) -> u128 {
        const MOST: u64 = (1 << 56) - 1;
        let free = pool.free(node);
        let room = u128::from(free.gpu_milli) << 112
            | u128::from(free.cpu_milli.min(MOST)) << 56
            | u128::from(free.memory_mib.min(MOST));
        match self {
            Self::First => 0,
            Self::Best => room,
            Self::Worst => !room,
        }
    }
}
