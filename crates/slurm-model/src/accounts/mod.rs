//! Who a job belongs to: what that adds to its priority, and which limits it comes under.

mod amounts;
mod fair_share;
mod limits;
mod priority;
mod tree;

pub(crate) use amounts::Amounts;
pub(crate) use fair_share::Usage;
pub(crate) use limits::{Limits, Rules};
pub(crate) use priority::{Factors, Priorities};
pub(crate) use tree::Tree;
