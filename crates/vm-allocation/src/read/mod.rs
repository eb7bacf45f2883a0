//! Readers of request traces as they are published, and of lists of hosts.
//!
//! ```
//! use vm_allocation::policy::BestFit;
//! use vm_allocation::{Replay, Settings, Simulate, read};
//!
//! let options = read::Options::default();
//! let hosts = read::hosts("count,cores,memory (GiB)\n2,8,32\n".as_bytes(), &options)?.hosts;
//! let table = "arrival,lifetime,cores,memory\n0,1 h,6,8 GiB\n5,1 h,6,8 GiB\n9,1 h,6,8 GiB\n";
//! let trace = read::requests(table.as_bytes(), &options)?;
//!
//! let replay = Replay::from_stream(&hosts, trace.iter(), Box::new(BestFit), &Settings::default())?;
//! assert_eq!(replay.finish()?.summary.rejected, 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod cells;
mod events;
mod host_list;
mod layouts;
pub mod opendc;
mod packed;
mod request_rows;
mod request_table;
mod spool;
mod trace;

pub use cloud_tables::{Clock, Error, Options};
pub use host_list::{HostList, hosts};
pub use request_table::requests;
pub use trace::Trace;
