#![doc = include_str!("../README.md")]

mod bound;
mod budget;
mod check;
mod error;
mod exact;
mod greedy;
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
