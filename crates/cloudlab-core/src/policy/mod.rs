//! Policies by name.

mod choice;
mod labels;
mod parameters;
mod table;

pub use choice::Choice;
pub use labels::Policies;
pub use parameters::{Parameters, SharedParameters};
pub use table::{PolicyInfo, PolicyTable};
