//! FR inside `datacenter-sim`.

mod controller;
mod workload;

pub use controller::FrController;
pub use workload::{Usage, Workload};
