//! Inventories as they are exported: RVTools, Proxmox, Kubernetes, and plain tables.
//!
//! Each file is read into an [`Inventory`]. Several are joined, and then [imported](Inventory::import),
//! which finds each VM's host and refuses what does not agree.
//!
//! ```
//! use capacity_plan::read::{ImportOptions, Inventory, List};
//!
//! let hosts = "Host,Cluster,# CPU,Cores per CPU,# Memory\nesx1,lab,2,8,65536\n";
//! let vms = "VM,Powerstate,CPUs,Memory,Host\nweb,poweredOn,4,8192,esx1\nold,poweredOff,2,4096,esx1\n";
//! let read = |name: &str, text: &str, list| {
//!     Inventory::read(name.as_ref(), text.as_bytes(), Some(list), &[], &Default::default())
//! };
//! let inventory = read("vInfo.csv", vms, List::Vms)?.with(read("vHost.csv", hosts, List::Hosts)?);
//! let estate = inventory.import(&ImportOptions::default())?.estate;
//! assert_eq!(estate.hosts[0].capacity, [16.0, 65536.0]);
//! assert_eq!(estate.vms.len(), 1);
//! # Ok::<(), capacity_plan::read::ReadError>(())
//! ```

mod clusters;
mod error;
mod files;
mod host_names;
mod import;
mod inventory;
mod kubernetes;
mod options;
mod proxmox;
mod resources;
mod rows;
mod rvtools;
mod tables;
mod totals;

pub use error::ReadError;
pub use import::{HostDetails, Import, VmDetails};
pub use inventory::Inventory;
pub use options::{HostAlias, ImportOptions, Size, Unplaced, UnsizedVms};
pub use resources::Resource;
pub use rows::Source;
pub use totals::Totals;
pub use vm_placement_ga::read::List;
