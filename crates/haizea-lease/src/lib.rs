#![doc = include_str!("../README.md")]

mod calendar;
mod capacity;
mod economy;
mod error;
#[cfg(feature = "readers")]
#[doc(alias = "readers")]
pub mod formats;
mod lease;
mod lease_id;
pub mod limits;
mod macros;
mod mix;
pub mod policy;
mod price;
mod record;
mod replay;
mod settings;
mod site;
mod summary;
mod tiles;

pub use calendar::Calendar;
pub use capacity::{Capacity, Resource};
pub use economy::{Billing, Catalogue, Economy, Found, Matching, Query, Search};
pub use error::{Error, OutOfRange};
pub use lease::{Choice, Image, Lease, LeaseKind, Start, VmGroup};
pub use lease_id::LeaseId;
pub use mix::Mix;
pub use price::Price;
pub use record::{Activity, Change, Event, Hold, Offer, Record, Rejection, Run, State, Stop};
pub use replay::{Replay, Request, StopWhen};
pub use settings::{
    Backfilling, Exclusion, Mechanism, Migration, Placement, Rules, Settings, Suspension, Transfers,
};
pub use sim_core::Simulate;
pub use site::{HostClass, NodeType, Site};
pub use summary::Summary;
pub use tiles::Tile;
pub use {cloud_types, sim_core};
