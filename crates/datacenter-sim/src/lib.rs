#![doc = include_str!("../README.md")]

mod bound;
pub mod choice;
pub mod cloudsim;
mod consolidator;
mod constraints;
mod controller;
mod datacenter;
pub mod detector;
mod error;
mod event;
mod fit;
mod fleet;
mod forecast;
mod forecasting;
mod load;
mod moves;
mod power_mode;
#[cfg(feature = "readers")]
pub mod readers;
mod replay;
mod request;
mod results;
pub mod selector;
mod settings;
mod simulation;
pub mod workload;

pub use consolidator::{Consolidator, StaticPlacement};
pub use constraints::{Constraints, HostConstraints, VmConstraints};
pub use controller::Controller;
pub use datacenter::{Datacenter, Host, HostState, Vm};
pub use error::{Error, Refusal};
pub use event::{Event, EventKind};
pub use fit::StaticFit;
pub use fleet::{Fleet, HostType};
pub use forecast::Forecast;
pub use forecasting::ForecastConsolidator;
pub use load::{History, Load};
pub use power_mode::PowerMode;
pub use replay::Replay;
pub use request::{Length, Request, RequestId, Task, TaskId};
pub use results::{Migration, Period, Results, Shortage, Sla, TaskRecord, TaskState};
pub use settings::{Overcommit, Settings};
pub use sim_core::Simulate;
pub use simulation::{Episode, Simulation};
pub use {cloud_types, power_model};
