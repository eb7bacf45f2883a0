//! Cases whose answers are known: recorded from CloudSim, or worked out by hand.

mod cloudsim;
mod consolidation;
#[cfg(feature = "readers")]
mod readers;
mod worked;
