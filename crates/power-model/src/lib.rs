#![doc = include_str!("../README.md")]

pub mod catalogue;
mod curve;
mod error;
mod meter;
#[cfg(feature = "readers")]
mod read;
mod specpower;
mod tariff;

#[cfg(feature = "readers")]
pub use cloud_tables;
pub use cloud_types;
pub use curve::{DEFAULT_IDLE_SHARE, Formula, PowerCurve, Shape, Table};
pub use error::Error;
pub use meter::{Meter, Reading};
#[cfg(feature = "readers")]
pub use read::{
    Calendar, CalendarError, Measure, Point, ReadError, Series, read_series, read_tariff,
};
pub use tariff::Tariff;
