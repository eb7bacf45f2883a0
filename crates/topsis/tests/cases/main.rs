//! Particular inputs with known answers.

mod edges;
#[cfg(feature = "readers")]
mod readers;
mod reference;
