//! FR inside `datacenter-sim`.

mod controller;
mod replay;
mod workload;

pub use controller::FrController;
pub use replay::{Replay, Report};
pub use workload::{Usage, Workload};
