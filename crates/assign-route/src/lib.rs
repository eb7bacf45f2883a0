#![doc = include_str!("../README.md")]

mod balancer;
mod cluster;
mod configure;
mod cores;
mod cost;
mod dispatch;
mod error;
mod offers;
mod policy;
mod report;
mod running;
mod settings;
mod sharing;
mod simulation;
mod synchronisation;
mod tournament;
mod workload;

pub use balancer::{Balancer, Move};
pub use cluster::Cluster;
pub use configure::{Advert, Configurator, Oracle, Proportional, Reconfigure};
pub use cores::{CoreId, Cores};
pub use cost::Cost;
pub use dispatch::{AssignRoute, Dispatcher, LeastLoaded, Random, RoundRobin, VmView};
pub use error::Error;
pub use policy::Policy;
pub use report::Report;
pub use running::{Aborted, Finished, ProcessView};
pub use settings::Settings;
pub use simulation::Simulation;
pub use synchronisation::Synchronisation;
pub use workload::{Workload, offered_load, set_load};
pub use {cloud_types, sim_core};
