#![doc = include_str!("../README.md")]

mod batch;
mod binding;
mod containers;
mod dates;
mod description;
mod error;
mod header;
mod headings;
mod host_list;
mod layout;
mod numbers;
mod options;
mod spans;
mod table;
mod zone;

pub use cloud_types;
pub use containers::{Container, sheet_names};
pub use description::{ColumnUse, Description};
pub use error::Error;
pub use host_list::expand_hosts;
pub use layout::{Field, Layout};
pub use options::Options;
pub use table::{Clock, Column, Instant, Row, Rows, Table, open, open_any, open_numbers};
pub use zone::{TimeZone, UnknownZone};
