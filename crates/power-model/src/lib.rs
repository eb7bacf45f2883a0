#![doc = include_str!("../README.md")]

pub mod catalogue;
mod curve;
mod error;
mod formula;
mod meter;
#[cfg(feature = "readers")]
mod read;
mod table;
mod tariff;

pub use cloud_types;
pub use curve::PowerCurve;
pub use error::Error;
pub use formula::{DEFAULT_IDLE_SHARE, Formula, Shape};
pub use meter::{Meter, Reading};
#[cfg(feature = "readers")]
pub use read::{ReadError, read_tariff};
pub use table::Table;
pub use tariff::Tariff;
