#![doc = include_str!("../README.md")]

mod breach;
mod cloud;
mod demand;
mod error;
mod layers;
mod mechanism;
mod replay;
mod report;
mod settings;
mod site;
mod workload;

pub use breach::{Breach, Harm};
pub use cloud::{Cloud, LeasedVm, Status};
pub use demand::{JobDemand, LeaseDemand};
pub use error::Error;
pub use layers::{Layer, Layers};
pub use mechanism::Mechanism;
pub use replay::Replay;
pub use report::{JobRecord, JobState, Report};
pub use settings::Settings;
pub use sim_core::Simulate;
pub use site::{Class, Site};
pub use workload::Workload;
pub use {
    assign_route, cloud_types, datacenter_sim, failure_model, fr_supply, haizea_lease, job_sched,
    power_model, sim_core,
};
