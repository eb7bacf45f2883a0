//! `cloudlab supply`.

use std::path::PathBuf;

#[derive(Debug, clap::Args, serde::Serialize)]
pub(crate) struct Keys {
    /// Today's hosts and VMs, as `place` takes them, to see what each spare host buys
    #[arg(value_name = "INVENTORY", conflicts_with = "inventory")]
    #[serde(rename = "inventory.file", skip_serializing_if = "Option::is_none")]
    export: Option<PathBuf>,
    /// The policies to compare: fr, fr-hazard, fr-forecast, blind, random, or any of `consolidate`
    #[arg(long = "policy", value_name = "P,...", value_delimiter = ',')]
    policies: Option<Vec<String>>,
    /// The number of hosts [default: 300, or the log's fleet]
    #[arg(long, value_name = "N")]
    hosts: Option<u32>,
    /// Outages to replay: a table of node, down and up, sacctmgr's events, or a public log
    #[arg(long, value_name = "FILE")]
    failure_log: Option<PathBuf>,
    /// Which system to read, from a log of several
    #[arg(long, value_name = "S")]
    system: Option<String>,
    /// The share of the fleet to keep requested, backups included [default with a log: 0.5]
    #[arg(long, value_name = "SHARE", allow_negative_numbers = true)]
    load: Option<f64>,
    /// The number of tasks, in place of --load [default without a log: 300]
    #[arg(long, value_name = "N")]
    tasks: Option<u32>,
    /// The backups of each task [default: 0]
    #[arg(long, value_name = "B")]
    backups: Option<u32>,
    /// How many times its CPU a host may promise to VMs at their full size [default: 1, or for an
    /// inventory as in `place`]
    #[arg(long, value_name = "R", allow_negative_numbers = true)]
    cpu_overcommit: Option<f64>,
    /// Racks of this many consecutive hosts [default: the fleet's, or those of a failure's scope]
    #[arg(long, value_name = "N")]
    hosts_per_rack: Option<u32>,
    /// The hosts: a CSV file of them, or a TOML file with a fleet
    #[arg(long, value_name = "FILE")]
    fleet: Option<PathBuf>,
    /// The most spare hosts to try in each cluster [default: 2]
    #[arg(long, value_name = "N", help_heading = "Inventory")]
    spare: Option<u32>,
    /// How many times its memory a host may give out [default: 1]
    #[arg(
        long,
        value_name = "R",
        help_heading = "Inventory",
        allow_negative_numbers = true
    )]
    memory_overcommit: Option<f64>,
    #[command(flatten)]
    #[serde(flatten)]
    inventory_keys: super::inventory::Keys,
}
