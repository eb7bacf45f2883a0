//! FR inside `datacenter-sim`.

mod books;
mod controller;
mod failover;
mod measured;
mod random;
mod replay;
mod workload;

pub use controller::FrController;
pub use failover::{Failover, FailoverHost, Tenant};
pub use measured::ForecastController;
pub use random::RandomAllocation;
pub use replay::{Replay, Report};
pub use workload::{Usage, Workload};
