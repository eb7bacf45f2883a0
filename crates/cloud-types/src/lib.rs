#![doc = include_str!("../README.md")]

mod ids;
mod quantity;
mod range;
mod records;
#[cfg(feature = "serde")]
mod stored;
mod time;
mod units;

pub use ids::{HostId, JobId, SubnetId, VmId};
pub use quantity::QuantityError;
pub use range::{OutOfRange, require};
pub use records::{HostSpec, Job, Resources, VmSpec};
pub use time::{Span, Time};
pub use units::{Bandwidth, Bytes, Energy, Mips, Watts};
