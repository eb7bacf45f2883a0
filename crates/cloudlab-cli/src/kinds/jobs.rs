//! `cloudlab jobs`.

use std::path::PathBuf;

#[derive(Debug, clap::Args, serde::Serialize)]
pub(crate) struct Keys {
    /// An SWF log, sacct output, Batsim's jobs or a job list [default: the paper's ten jobs]
    trace: Option<PathBuf>,
    /// The policies to compare: a queue order, a mode or both, such as sjf,easy,k-backfill+easy
    #[arg(long = "policy", value_name = "P,...", value_delimiter = ',')]
    policies: Option<Vec<String>>,
    /// The number of processors [default: an SWF log's own, or 1 for a job list]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    procs: Option<u32>,
    /// The mode of policies that name only an order: none, easy, easy-sjbf or conservative
    #[arg(long, value_name = "MODE")]
    backfill: Option<String>,
    /// A job that has waited this long, such as 12h, is passed by no later arrival
    #[arg(long, alias = "aging", value_name = "TIME")]
    ageing: Option<String>,
    /// The time slice of rr [default: 4s, or longer for a long log]
    #[arg(long, value_name = "TIME")]
    quantum: Option<String>,
    /// What becomes of a job that reaches its estimate [default: kill]
    #[arg(long, value_parser = ["kill", "allow"])]
    overrun: Option<String>,
    /// The field of the log that gives each job its priority class
    #[arg(long, value_name = "FIELD", value_parser = ["priority", "queue", "partition", "qos"])]
    priority_from: Option<String>,
    /// The values of that field, highest class first, such as express,high,normal,low
    #[arg(long, value_name = "C,...", value_delimiter = ',')]
    classes: Option<Vec<String>>,
    /// Run this many random jobs in place of a log
    #[arg(long, value_name = "JOBS", conflicts_with = "trace")]
    #[serde(rename = "synthetic.jobs")]
    synthetic: Option<u32>,
    /// The load that random jobs offer [default: 0.8]
    #[arg(long, value_name = "SHARE", conflicts_with = "trace")]
    #[serde(rename = "synthetic.load")]
    load: Option<f64>,
    /// The hosts: a CSV file of them, or a TOML file with a fleet
    #[arg(long, value_name = "FILE")]
    fleet: Option<PathBuf>,
}
