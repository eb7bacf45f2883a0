//! `cloudlab lease`.

use std::path::PathBuf;

#[derive(Debug, clap::Args, serde::Serialize)]
pub(crate) struct Keys {
    /// An LWF file, a table of reservations or a job log [default: the configuration's, or random leases]
    workload: Option<PathBuf>,
    /// A Haizea configuration file
    #[arg(short, long, visible_alias = "conf", value_name = "HAIZEA.conf")]
    config: Option<PathBuf>,
    /// Variants to compare, such as by-priority,no-preemption+conservative
    #[arg(long = "policy", value_name = "P,...", value_delimiter = ',')]
    policies: Option<Vec<String>>,
    /// An XML file with the site, in place of the workload's
    #[arg(long, value_name = "FILE", conflicts_with = "hosts")]
    site: Option<PathBuf>,
    /// So many hosts of one core and 1024 MB, in place of the workload's site
    #[arg(long, value_name = "N")]
    hosts: Option<u32>,
    /// The hosts: a table of them, or a TOML file with a fleet
    #[arg(long, value_name = "FILE")]
    fleet: Option<PathBuf>,
}
