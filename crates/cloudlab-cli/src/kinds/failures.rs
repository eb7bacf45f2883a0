//! `cloudlab failures`.

use std::path::PathBuf;

#[derive(Debug, clap::Args, serde::Serialize)]
pub(crate) struct Keys {
    /// A table of node, down and up, sacctmgr's events, or a public log [default: an example]
    log: Option<PathBuf>,
    /// Which system or cluster to read, from a log of several
    #[arg(long, value_name = "S")]
    system: Option<String>,
    /// The size of the fleet, with the hosts that never failed
    #[arg(long, value_name = "N")]
    hosts: Option<u32>,
    /// The hosts: a CSV file of them, or a TOML file with a fleet
    #[arg(long, value_name = "FILE")]
    fleet: Option<PathBuf>,
}
