#![doc = include_str!("../README.md")]

mod grid;
mod number;
mod text;

pub use number::readable;
pub use text::{outcome_text, table_text};
