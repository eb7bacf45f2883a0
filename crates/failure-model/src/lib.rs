#![doc = include_str!("../README.md")]

mod assemble;
mod error;
mod fit;
mod lifetime;
mod log;
mod model;
mod normal;
mod outage;
mod racks;
#[cfg(feature = "readers")]
mod read;
mod sample;
mod scope;

pub use assemble::{Machines, assemble};
#[cfg(feature = "readers")]
pub use cloud_tables;
pub use error::Error;
pub use fit::Fit;
pub use lifetime::Lifetime;
pub use log::{FailureLog, MAX_FLEET};
pub use model::{Cause, MAX_OUTAGES, generate};
pub use outage::{Outage, merge};
pub use racks::Racks;
#[cfg(feature = "readers")]
pub use read::{LogFile, ReadError, read_log, read_log_with};
pub use sample::Sample;
pub use scope::Scope;
pub use {cloud_types, sim_core};
