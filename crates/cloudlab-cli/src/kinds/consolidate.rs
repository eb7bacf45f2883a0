//! `cloudlab consolidate`.

use std::path::PathBuf;

#[derive(Debug, clap::Args, serde::Serialize)]
pub(crate) struct Keys {
    /// A folder of PlanetLab or Bitbrains traces, or a CSV file [default: a built-in day]
    traces: Option<PathBuf>,
    /// The policies to compare, such as thr-mmt,lr-mmt
    #[arg(long = "policy", value_name = "P,...", value_delimiter = ',')]
    policies: Option<Vec<String>>,
    /// The number of hosts
    #[arg(long, value_name = "N")]
    hosts: Option<u32>,
    /// The rules of the simulation
    #[arg(long, value_parser = ["physical", "cloudsim"])]
    rules: Option<String>,
}
