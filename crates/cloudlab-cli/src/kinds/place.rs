//! `cloudlab place`.

use std::path::PathBuf;

#[derive(Debug, clap::Args, serde::Serialize)]
pub(crate) struct Keys {
    /// Hosts and VMs as a table, TOML or JSON, or a .vbp or BPPLIB file [default: 200 random VMs]
    instance: Option<PathBuf>,
    /// A table of hosts, when INSTANCE is a table of VMs alone
    #[arg(long, value_name = "FILE")]
    host_list: Option<PathBuf>,
    /// Columns that are resources besides cpu, ram, storage and gpu, such as iops
    #[arg(long, value_name = "COLUMN,...", value_delimiter = ',')]
    resources: Option<Vec<String>>,
    /// What to minimise: power or host-count [default: power, if the hosts give it]
    #[arg(long)]
    objective: Option<String>,
    /// hybrid, plain-genetic, first-fit, first-fit-efficient, best-fit or least-cost [default: hybrid]
    #[arg(long)]
    method: Option<String>,
    /// The work that the search may do, about a million steps a second [default: 2000000]
    #[arg(long, value_name = "N")]
    steps: Option<u64>,
    /// Search for this long instead, such as 2s; results may then differ from run to run
    #[arg(long, value_name = "TIME")]
    time_limit: Option<String>,
    /// Repack from an earlier run's placement.csv [default: each VM's `host`, if it has one]
    #[arg(long, value_name = "FILE")]
    current: Option<PathBuf>,
    /// The most VMs that may leave their current host
    #[arg(long, value_name = "N")]
    max_migrations: Option<u64>,
    /// Generate the problem: paper, catalogue, irregular, large, vectors or triplets
    #[arg(long, value_name = "KIND", conflicts_with = "instance")]
    #[serde(rename = "generate.sample")]
    sample: Option<String>,
    /// The number of VMs to generate
    #[arg(long, value_name = "N", conflicts_with = "instance")]
    #[serde(rename = "generate.vms")]
    vms: Option<u32>,
    /// The hosts: a table of them, or a TOML file with a fleet
    #[arg(long, value_name = "FILE")]
    fleet: Option<PathBuf>,
}
