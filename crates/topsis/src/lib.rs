#![doc = include_str!("../README.md")]

mod axis;
mod error;
mod matrix;
mod method;
mod ranking;
mod sensitivity;
mod weights;

pub use axis::{Criterion, Normalization};
pub use error::Error;
pub use matrix::Matrix;
pub use method::Topsis;
pub use ranking::Ranking;
pub use sensitivity::{Change, Sensitivity};
pub use weights::Weights;
