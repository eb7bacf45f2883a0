//! `cloudlab cloud`.

use std::path::PathBuf;

#[derive(Debug, clap::Args, serde::Serialize)]
pub(crate) struct Keys {
    /// The variants to compare, such as full,plain-queue,fr-hazard+sjf [default: full, and each
    /// layer plain in turn]
    #[arg(long = "policy", value_name = "P,...", value_delimiter = ',')]
    policies: Option<Vec<String>>,
    /// Compare the full cloud with each mechanism removed in turn
    #[arg(long, conflicts_with = "policies")]
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    ablate: bool,
    /// Give each lease its own jobs and queue, in place of one queue for all
    #[arg(long)]
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    jobs_belong_to_leases: bool,
    /// Refund a VM's downtime at this multiple of its price [default: 0]
    #[arg(long, value_name = "TIMES")]
    downtime_refund: Option<f64>,
    /// The time simulated [default: 3d, or as long as the files need]
    #[arg(long, value_name = "TIME")]
    duration: Option<String>,
    /// The number of hosts, shared among the classes [default: 32]
    #[arg(long, value_name = "N")]
    hosts: Option<u32>,
    /// The backups of each VM [default: 1]
    #[arg(long, value_name = "B")]
    backups: Option<u32>,
    /// The VMs that random leases ask for, as a share of those on offer [default: 0.8]
    #[arg(long, value_name = "SHARE", conflicts_with = "workload")]
    #[serde(rename = "leases.load")]
    lease_load: Option<f64>,
    /// The work of random jobs, as a share of the CPU on offer [default: 0.35]
    #[arg(long, value_name = "SHARE", conflicts_with = "trace")]
    #[serde(rename = "jobs.load")]
    job_load: Option<f64>,
    /// An LWF file of leases, in place of random ones
    #[arg(long, value_name = "FILE")]
    workload: Option<PathBuf>,
    /// An SWF log, sacct output or a CSV job list, in place of random jobs
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Outages to replay, in place of random ones
    #[arg(long, value_name = "FILE")]
    failure_log: Option<PathBuf>,
    /// Which system to read, from a failure log of several
    #[arg(long, value_name = "S", requires = "failure_log")]
    system: Option<String>,
    /// Hosts never fail
    #[arg(long, conflicts_with = "failure_log")]
    #[serde(
        rename = "failures",
        skip_serializing_if = "std::ops::Not::not",
        serialize_with = "empty_list"
    )]
    no_failures: bool,
    /// The hosts: a CSV file of them, or a TOML file with a fleet
    #[arg(long, value_name = "FILE")]
    fleet: Option<PathBuf>,
}

fn empty_list<S: serde::Serializer>(_: &bool, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq([(); 0])
}
