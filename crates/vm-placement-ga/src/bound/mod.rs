//! Lower bounds on the cost, and proofs that there is no placement.

mod counting;

pub(crate) use counting::{by_counting, least_running_cost};
