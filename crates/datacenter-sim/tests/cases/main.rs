//! Cases whose answers are known: recorded from CloudSim, or worked out by hand.

mod bound;
mod cloudsim;
mod consolidation;
mod forecast;
#[cfg(feature = "readers")]
mod readers;
mod shortcuts;
mod worked;
