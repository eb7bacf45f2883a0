//! `cloudlab consolidate`.

use std::convert::Infallible;
use std::path::PathBuf;

#[derive(Debug, clap::Args, serde::Serialize)]
pub(crate) struct Keys {
    /// A folder of PlanetLab or Bitbrains traces, a table of monitoring data, or an inventory
    /// [default: a built-in day]
    traces: Option<PathBuf>,
    /// The policies to compare, such as lr-mmt,forecast
    #[arg(long = "policy", value_name = "P,...", value_delimiter = ',')]
    policies: Option<Vec<String>>,
    /// The number of hosts [default: 800 for traces]
    #[arg(long, value_name = "N")]
    hosts: Option<u32>,
    /// The rules of the simulation [default: physical]
    #[arg(long, value_parser = ["physical", "cloudsim"])]
    rules: Option<String>,
    /// The number of VMs in the built-in day [default: 400]
    #[arg(long, value_name = "N", conflicts_with = "traces")]
    #[serde(rename = "generate.vms")]
    vms: Option<u32>,
    /// The vCPUs that a host may promise for each of its cores
    #[arg(long, value_name = "RATIO")]
    #[serde(rename = "datacenter.cpu_overcommit")]
    cpu_overcommit: Option<f64>,
    /// How many times its memory a host may promise, or unlimited, or unlimited-after-placement
    /// [default: 1]
    #[arg(long, value_name = "RATIO", value_parser = Overcommit::parse)]
    #[serde(rename = "datacenter.memory_overcommit")]
    memory_overcommit: Option<Overcommit>,
    /// The hosts: a CSV file of them, or a TOML file with a fleet
    #[arg(long, value_name = "FILE")]
    fleet: Option<PathBuf>,
    #[command(flatten)]
    #[serde(flatten)]
    inventory: super::inventory::Keys,
}

/// A number or a word. The scenario checks it.
#[derive(Clone, Debug, serde::Serialize)]
#[serde(untagged)]
enum Overcommit {
    Ratio(f64),
    Named(String),
}

impl Overcommit {
    fn parse(text: &str) -> Result<Self, Infallible> {
        Ok((text.parse()).map_or_else(|_| Self::Named(text.to_owned()), Self::Ratio))
    }
}
