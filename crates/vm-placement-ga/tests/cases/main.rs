//! Worked cases.

#[cfg(feature = "readers")]
mod readers;
mod solving;
