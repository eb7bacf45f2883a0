//! `cloudlab inspect`.

use std::path::PathBuf;

#[derive(Debug, clap::Args, serde::Serialize)]
pub(crate) struct Keys {
    /// Any input, or a folder of traces [default: an example]
    file: Option<PathBuf>,
    /// What it holds: jobs, reservations, leases, prices, carbon, outages, traces, vms, hosts,
    /// requests, nodes or
    /// table [default: what its headings suggest]
    #[arg(long, alias = "as", value_name = "WHAT")]
    content: Option<String>,
    /// Which system to read, from a failure log of several
    #[arg(long, value_name = "S")]
    system: Option<String>,
}
