#![doc = include_str!("../README.md")]

mod battery;
pub mod catalogue;
mod curve;
mod embodied;
mod error;
mod forecast;
mod meter;
#[cfg(feature = "readers")]
mod read;
mod signal;
mod specpower;
mod tariff;

pub use battery::{Battery, BatteryReading, BatteryRule};
#[cfg(feature = "readers")]
pub use cloud_tables;
pub use cloud_types;
pub use curve::{DEFAULT_IDLE_SHARE, Formula, PowerCurve, Shape, Table};
pub use embodied::Embodied;
pub use error::Error;
pub use forecast::Forecast;
pub use meter::{Excess, Meter, Reading};
#[cfg(feature = "readers")]
pub use read::{
    Calendar, CalendarError, Measure, Point, ReadError, Series, read_series, read_tariff,
};
pub use signal::Signal;
pub use tariff::Tariff;
