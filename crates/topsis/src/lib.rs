#![doc = include_str!("../README.md")]

mod axis;
mod error;
mod matrix;
mod method;
mod ranking;
#[cfg(feature = "readers")]
mod readers;
mod sensitivity;
mod weights;

pub use axis::{Criterion, Normalization};
pub use error::Error;
pub use matrix::Matrix;
pub use method::Topsis;
pub use ranking::Ranking;
#[cfg(feature = "readers")]
pub use readers::{ReadError, Sheet, SheetReader};
pub use sensitivity::{Change, Sensitivity};
pub use weights::Weights;
