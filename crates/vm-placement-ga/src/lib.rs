#![doc = include_str!("../README.md")]

mod bound;
mod budget;
mod check;
mod error;
mod exact;
mod genetic;
mod greedy;
mod record;
mod relax;
mod model;
mod packing;
mod problem;
mod repack;
mod solver;

pub use check::{Placement, Violation};
pub use error::{Error, Proof};
pub use greedy::Greedy;
pub use problem::{Host, Objective, Problem, Vm};
pub use solver::{Progress, Solution, Solver};

/// The source of every random choice.
type Random = rand_chacha::ChaCha8Rng;

