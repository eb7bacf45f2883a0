//! Worked cases.

#[cfg(feature = "readers")]
mod fleet;
#[cfg(feature = "readers")]
mod readers;
mod solving;
mod stopping;
