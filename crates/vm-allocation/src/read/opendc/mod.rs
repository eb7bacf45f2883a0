//! OpenDC's workloads and topologies.
//!
//! ```
//! use vm_allocation::read::{Options, opendc};
//!
//! let fragments = "id,duration,cpu_usage\n7,30000,2100\n7,30000,4200\n";
//! let tasks = "id,submission_time,duration,cpu_count,cpu_capacity,mem_capacity\n\
//!              7,1665093600000,60000,2,4200,100000\n";
//! let options = Options::default();
//! let fragments = opendc::fragments(fragments.as_bytes(), &options)?;
//! let workload = opendc::tasks(tasks.as_bytes(), &options)?.with_fragments(&fragments)?;
//! assert_eq!(workload.requests[0].size.cpu_milli, 2_000);
//! # Ok::<(), vm_allocation::read::Error>(())
//! ```

mod curves;
mod fragments;
mod tasks;
mod topology;
mod units;

pub use fragments::{Fragments, fragments};
pub use tasks::{Tasks, Workload, tasks};
pub use topology::{Topology, topology};
