//! Worked cases.

#[cfg(feature = "readers")]
mod fleet;
mod plain;
#[cfg(feature = "readers")]
mod readers;
mod solving;
mod stopping;
