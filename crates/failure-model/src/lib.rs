#![doc = include_str!("../README.md")]

mod assemble;
mod error;
mod fit;
mod lifetime;
mod log;
mod model;
mod normal;
mod outage;
#[cfg(feature = "readers")]
mod read;
mod sample;

pub use assemble::assemble;
#[cfg(feature = "readers")]
pub use cloud_tables;
pub use error::Error;
pub use fit::Fit;
pub use lifetime::Lifetime;
pub use log::{FailureLog, MAX_FLEET};
pub use model::{Cause, MAX_OUTAGES, Scope, generate};
pub use outage::{Outage, merge};
#[cfg(feature = "readers")]
pub use read::{LogFile, ReadError, read_log, read_log_with};
pub use sample::Sample;
pub use {cloud_types, sim_core};
