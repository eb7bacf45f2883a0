//! A cluster and its configuration, as plain data. Each field names the setting that it stands for.

mod accounting;
mod calendar;
mod check;
mod node;
mod partition;
mod power;
mod priority;
mod scheduling;

use cloud_types::Time;

pub use accounting::{Accounting, Association, GroupLimits, JobLimits, Qos};
pub use calendar::{Outage, Reservation};
pub use node::{Gpus, Node};
pub use partition::{Access, Partition};
pub use power::{NodePower, PowerSaving};
pub use priority::{FairShare, Multifactor};
pub use scheduling::{Backfill, Scheduling, Selection, Unit};

/// Everything that decides what Slurm starts, but the jobs.
///
/// Start from `Site::default()`, which has no nodes and Slurm's defaults, and set fields.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Site {
    /// The nodes, in any order: like Slurm, the scheduler goes through them by name. Results name a
    /// node by its position here.
    pub nodes: Vec<Node>,
    /// The partitions.
    pub partitions: Vec<Partition>,
    /// How nodes are shared.
    pub selection: Selection,
    /// The main loop and backfill.
    pub scheduling: Scheduling,
    /// `priority/multifactor`, or `None` for `priority/basic`, which is the order of submission.
    pub priority: Option<Multifactor>,
    /// Accounts, users, QOS and their limits.
    pub accounting: Accounting,
    /// Advance reservations. One that repeats is listed once for each time.
    pub reservations: Vec<Reservation>,
    /// When nodes are down or drained. They may overlap.
    pub outages: Vec<Outage>,
    /// Powering idle nodes down.
    pub power_saving: Option<PowerSaving>,
    /// No job starts that would take the nodes' total draw above this. Every node then needs a
    /// [`power`](Node::power).
    pub power_cap: Option<cloud_types::Watts>,
    /// When the controller started, if that is known. Priorities are then recomputed at whole
    /// periods from it, whatever the seed.
    pub controller_start: Option<Time>,
}
