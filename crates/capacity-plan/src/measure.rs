//! Ways of counting sizes under which whatever fits in a room counts for no more than the room.
//! If some items count for more than some rooms, they cannot be packed.

use itertools::Itertools;

/// The most sizes that are used as yardsticks.
const MAX_SIZES: usize = 16;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Measure {
    /// The amount of one resource.
    Amount(usize),
    /// How many whole times one resource holds a step.
    Steps { resource: usize, step: i64 },
    /// How many whole times every resource holds a size.
    Copies(Vec<i64>),
}

impl Measure {
    /// The amount of each resource, and then the measures that these sizes suggest. Sizes go from
    /// the largest down.
    pub(crate) fn all<'a>(dims: usize, sizes: impl Iterator<Item = &'a Vec<i64>>) -> Vec<Self> {
        let sizes = sizes.dedup().collect_vec();
        // Half are the largest, and half are spread over the rest.
        let (largest, rest) = sizes.split_at(sizes.len().min(MAX_SIZES / 2));
        let spread = rest
            .iter()
            .step_by(rest.len().div_ceil(MAX_SIZES / 2).max(1));
        let mut measures = (0..dims).map(Self::Amount).collect_vec();
        for &size in largest.iter().chain(spread) {
            let steps = size.iter().enumerate().filter(|&(_, &step)| step > 0);
            if steps.clone().count() > 1 {
                measures.push(Self::Copies(size.clone()));
            }
            measures.extend(steps.map(|(resource, &step)| Self::Steps { resource, step }));
        }
        measures.sort();
        measures.dedup();
        measures
    }

    /// The count of a size or a room, neither of which may be negative.
    pub(crate) fn of(&self, amounts: &[i64]) -> i64 {
        match self {
            Self::Amount(resource) => amounts[*resource],
            Self::Steps { resource, step } => amounts[*resource] / step,
            Self::Copies(size) => (amounts.iter().zip(size))
                .filter_map(|(amount, size)| amount.checked_div(*size))
                .min()
                .unwrap_or(0),
        }
    }
}
