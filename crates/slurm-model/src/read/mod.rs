//! Reads a site's own files, and turns its job log into jobs.
//!
//! ```
//! use job_sched::LogReader;
//! use slurm_model::read::{SiteReader, Workload};
//!
//! let conf = "SelectType=select/cons_tres\n\
//!             NodeName=n[1-4] CPUs=8 RealMemory=32000\n\
//!             PartitionName=batch Nodes=ALL Default=YES\n";
//! let files = SiteReader::default().read(|name| Ok((name == "slurm.conf").then(|| conf.into())))?;
//! assert_eq!(files.site.nodes.len(), 4);
//!
//! let log = "JobID|User|Submit|Elapsed|Timelimit|NNodes|NCPUS\n\
//!            7|ada|2026-03-02T08:00:00|00:10:00|01:00:00|2|16\n";
//! let log = LogReader::default().with_sacct_fields().read(log.as_bytes())?;
//! let workload = Workload::new(&log, &files)?;
//! assert_eq!(workload.jobs[0].request.shape.nodes, Some(2));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod accounts;
mod conf;
mod error;
mod events;
mod folder;
mod limits;
mod qos;
mod reservations;
mod submit_line;
mod unmodelled;
mod values;
mod version;
mod workload;

pub use error::ReadError;
pub use folder::{SiteFiles, SiteReader};
pub use version::Version;
pub use workload::Workload;
