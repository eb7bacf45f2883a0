//! `cloudlab balance`.

use std::path::PathBuf;

#[derive(Debug, clap::Args, serde::Serialize)]
pub(crate) struct Keys {
    /// A job log: SWF, sacct or CSV [default: the paper's workload]
    trace: Option<PathBuf>,
    /// The policies to compare, such as unaware,reconfigure,proportional
    #[arg(long = "policy", value_name = "P,...", value_delimiter = ',')]
    policies: Option<Vec<String>>,
    /// The number of physical cores [default: 50, or the log's machine]
    #[arg(long, value_name = "M")]
    cores: Option<u32>,
    /// The number of VMs pinned to each core [default: 2]
    #[arg(long, value_name = "B")]
    vms_per_core: Option<u32>,
    /// The work offered, as a share of what the cores can do [default: 0.9, or the log's own]
    #[arg(long, value_name = "SHARE", allow_negative_numbers = true)]
    load: Option<f64>,
    /// The number of jobs [default: 50 processes a VM, or the whole log]
    #[arg(long, value_name = "N")]
    jobs: Option<u32>,
    /// Shares of a core, of which each job draws one, such as 0.25,0.5,1 [default: a whole core]
    #[arg(
        long,
        value_name = "SHARE,...",
        value_delimiter = ',',
        allow_negative_numbers = true
    )]
    demands: Option<Vec<f64>>,
    /// The extra work for a process each time that it is moved, such as 500ms [default: 0s]
    #[arg(long, value_name = "TIME")]
    move_cost: Option<String>,
    /// Whom the processes of a job wait for after each round [default: none]
    #[arg(long, alias = "synchronization", value_parser = ["none", "barrier", "peers"])]
    synchronisation: Option<String>,
    /// The hosts: a CSV file of them, or a TOML file with a fleet
    #[arg(long, value_name = "FILE")]
    fleet: Option<PathBuf>,
}
