#![doc = include_str!("../README.md")]

mod conservative;
mod entry;
mod error;
mod features;
mod greedy;
mod machine;
mod measurement;
mod order;
mod planner;
mod policy;
mod power;
mod queue;
#[cfg(feature = "readers")]
mod readers;
mod recorded;
mod register;
mod replay;
mod request;
mod schedule;
mod scheduler;
mod shift;
mod sorted;
mod summary;
mod tiles;
mod timeline;
mod workload;

pub use cloud_types;
pub use error::Error;
pub use measurement::Measurement;
pub use order::{
    ArrivalOrder, Classes, F1, KBackfill, PBackfill, PriorityBackfill, QueueOrder, Rank,
    ShortestFirst, Unicep, Wfp3,
};
pub use policy::{Backfill, Overrun, Policy};
pub use power::PoolPower;
pub use power_model;
#[cfg(feature = "readers")]
pub use readers::{ClassField, DropReason, Format, Log, LogReader, Opening, ReadError, SacctField};
pub use recorded::{Delay, RecordedJob, RecordedWaits};
pub use replay::{Episode, OwnedReplay, OwnedSchedule, Picking, Replay};
pub use request::Request;
pub use schedule::{Completion, Schedule, Slice};
pub use scheduler::Scheduler;
pub use shift::{Shifting, Terms};
pub use sim_core::Simulate;
pub use summary::{Spread, Summary};
pub use tiles::Tile;
pub use timeline::Period;
pub use workload::{Synthetic, paper_jobs};
