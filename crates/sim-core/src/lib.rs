#![doc = include_str!("../README.md")]

mod distribution;
mod ladder;
mod queue;
mod simulate;
mod stats;
mod stream;
mod threads;

pub use distribution::{Distribution, Error};
pub use queue::{EventId, EventQueue};
pub use simulate::Simulate;
pub use stats::{RunningStats, TimeWeighted, quantile};
pub use stream::{Stream, Streams};
pub use threads::Threads;

/// A floating-point time with a total order. `RealTime::from(1.5)` makes one and `*time` reads it.
pub type RealTime = ordered_float::OrderedFloat<f64>;
