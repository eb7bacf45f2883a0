#![doc = include_str!("../README.md")]

mod axis;
mod error;
mod matrix;
mod method;
mod ranking;
mod sensitivity;
#[cfg(feature = "readers")]
mod sheet;
mod weights;

pub use axis::{Criterion, Normalization};
pub use error::Error;
pub use matrix::Matrix;
pub use method::Topsis;
pub use ranking::Ranking;
pub use sensitivity::{Change, Sensitivity};
#[cfg(feature = "readers")]
pub use sheet::{ReadError, Sheet, SheetReader};
pub use weights::Weights;
