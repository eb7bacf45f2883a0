//! One small case for each of Slurm's rules, worked out by hand.

#[path = "../common/mod.rs"]
mod common;

mod calendar;
mod eligibility;
mod limits;
mod passes;
mod power;
mod priority;
mod selection;
