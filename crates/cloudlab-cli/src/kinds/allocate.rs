//! `cloudlab allocate`.

use std::path::PathBuf;

#[derive(Debug, clap::Args, serde::Serialize)]
pub(crate) struct Keys {
    /// A trace of Azure, Huawei or Alibaba, a table of requests, or an OpenDC workload's folder
    /// [default: a built-in workload]
    requests: Option<PathBuf>,
    /// The hosts: Alibaba's node list, or a table of them
    #[arg(long, value_name = "FILE")]
    host_list: Option<PathBuf>,
    /// The hosts: an OpenDC topology, with its carbon trace and battery
    #[arg(long, value_name = "FILE")]
    topology: Option<PathBuf>,
    /// The hosts: a CSV file of them, or a TOML file with a fleet
    #[arg(long, value_name = "FILE")]
    fleet: Option<PathBuf>,
    /// The number of like hosts, whose size is set as in --set host.cores=96 [default: a tenth
    /// more than the peak demand needs]
    #[arg(long, value_name = "N")]
    hosts: Option<u32>,
    /// The policies to compare, such as best-fit,least-waste,best-fit+shift
    #[arg(long = "policy", value_name = "P,...", value_delimiter = ',')]
    policies: Option<Vec<String>>,
    /// What becomes of a request that finds no room [default: reject, or wait for OpenDC's files]
    #[arg(long, value_parser = ["reject", "wait", "overtake"])]
    when_full: Option<String>,
    /// How many times over a host's cores may be allocated [default: 1]
    #[arg(long, value_name = "RATIO")]
    cpu_overcommit: Option<f64>,
    /// How many times over its memory may be [default: 1]
    #[arg(long, value_name = "RATIO")]
    memory_overcommit: Option<f64>,
    /// Gives each request that has no deadline one that lets it wait this long, such as 12h
    #[arg(long, value_name = "SPAN")]
    slack: Option<String>,
    /// The fragments of an OpenDC workload, if they are not beside its tasks
    #[arg(long, value_name = "FILE")]
    fragments: Option<PathBuf>,
}
