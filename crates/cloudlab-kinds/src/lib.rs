#![doc = include_str!("../README.md")]

pub mod allocate;
pub mod balance;
pub mod cloud;
pub mod consolidate;
pub mod failures;
pub mod inspect;
pub mod jobs;
pub mod learning;
pub mod lease;
mod parts;
pub mod place;
pub mod rank;
pub mod supply;

pub use parts::policies::{Register, Role, build_alone, shared_policies};
