#![doc = include_str!("../README.md")]

mod allocation;
mod error;
mod job;
mod memory;
#[cfg(feature = "readers")]
pub mod read;
mod reason;
mod schedule;
mod site;
mod tres;

pub use allocation::{NodeState, Share};
pub use cloud_types;
pub use error::Error;
pub use job::{After, Array, Dependency, Job, Request, Shape};
pub use memory::Memory;
pub use reason::{Never, Reason};
pub use schedule::{Ending, NodeUse, Record, Run, Schedule};
pub use sim_core::Simulate;
pub use site::{
    Access, Accounting, Association, Backfill, FairShare, Gpus, GroupLimits, JobLimits,
    Multifactor, Node, NodePower, Outage, Partition, PowerSaving, Qos, Reservation, Scheduling,
    Selection, Site, Unit,
};
pub use tres::{Tres, TresCounts, TresWeights};
