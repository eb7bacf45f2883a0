#![doc = include_str!("../README.md")]

mod accounts;
mod allocation;
mod error;
mod job;
mod memory;
mod nodes;
#[cfg(feature = "readers")]
pub mod read;
mod reason;
mod replay;
mod schedule;
mod scheduler;
mod site;
mod totals;
mod tres;

pub use allocation::{NodeState, Share};
pub use cloud_types;
pub use error::Error;
pub use job::{After, Array, Dependency, Job, Request, Shape};
pub use memory::Memory;
pub use reason::{Never, Reason};
pub use replay::{Episode, Replay};
pub use schedule::{Ending, NodeUse, Record, Run, Schedule};
pub use scheduler::{Placement, Refusal, Scheduler, Start};
pub use sim_core::Simulate;
pub use site::{
    Access, Accounting, Association, Backfill, FairShare, Gpus, GroupLimits, JobLimits,
    Multifactor, Node, NodePower, Outage, Partition, PowerSaving, Qos, Reservation, Scheduling,
    Selection, Site, Unit,
};
pub use totals::Totals;
pub use tres::{Tres, TresCounts, TresWeights};
