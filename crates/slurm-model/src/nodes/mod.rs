//! The nodes: what is free on each, and which of them a job gets.
//!
//! Here a node is known by its place in the order of names, and not by its position in the site.

mod cluster;
mod demand;
mod holdings;
mod need;
mod reservations;
mod rooms;
mod selection;
mod set;
mod timetable;

pub(crate) use cluster::{Cluster, End};
pub(crate) use demand::Demand;
pub(crate) use holdings::Holder;
pub(crate) use reservations::Reservations;
pub(crate) use rooms::Rooms;
pub(crate) use selection::{NOW, Selector};
pub(crate) use set::NodeSet;
pub(crate) use timetable::{Ready, Timetable};
