//! `cloudlab place`.

use std::path::PathBuf;

#[derive(Debug, clap::Args, serde::Serialize)]
pub(crate) struct Keys {
    /// An export of RVTools, Proxmox or Kubernetes; hosts and VMs as a table, TOML or JSON; or a .vbp
    /// or BPPLIB file [default: 200 random VMs]
    instance: Option<PathBuf>,
    /// A table of hosts, when INSTANCE is a table of VMs alone
    #[arg(long, value_name = "FILE")]
    host_list: Option<PathBuf>,
    /// Columns that are resources besides cpu, ram, storage and gpu, such as iops
    #[arg(long, value_name = "COLUMN,...", value_delimiter = ',')]
    resources: Option<Vec<String>>,
    /// What to minimise: power, host-count or moves [default: moves for a drain or a growth; else
    /// power, if the hosts give it]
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
    #[command(flatten)]
    #[serde(flatten)]
    rules: Rules,
    #[command(flatten)]
    #[serde(flatten)]
    growth: Growth,
    #[command(flatten)]
    #[serde(flatten)]
    load: Load,
    #[command(flatten)]
    #[serde(flatten)]
    inventory: super::inventory::Options,
}

#[derive(Debug, clap::Args, serde::Serialize)]
struct Rules {
    /// The vCPUs that a host may give out for each core [default: 1, or what an export runs at]
    #[arg(long, value_name = "R", help_heading = "Rules")]
    cpu_overcommit: Option<f64>,
    /// How many times its memory a host may give out [default: 1]
    #[arg(long, value_name = "R", help_heading = "Rules")]
    memory_overcommit: Option<f64>,
    /// The share of each host that stays free, also after a failure, such as 0.1 or 10% [default: 0]
    #[arg(long, value_name = "SHARE", value_parser = share, help_heading = "Rules")]
    headroom: Option<f64>,
    /// Survive any N failed hosts in each cluster [default: 0]
    #[arg(long, value_name = "N", help_heading = "Rules")]
    spare: Option<u32>,
    /// Another number of spares for one cluster; repeatable
    #[arg(
        long = "cluster-spare",
        value_name = "CLUSTER=N",
        help_heading = "Rules"
    )]
    cluster_spares: Option<Vec<String>>,
    /// Keep the spares that vCluster's HA settings ask for
    #[arg(long, help_heading = "Rules")]
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    spare_from_ha: bool,
    /// Where the spares are impossible, keep as many as can be kept, and say so
    #[arg(long, help_heading = "Rules")]
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    spare_where_possible: bool,
    /// Empty this host and take it out of service; repeatable, and * matches any text
    #[arg(
        long,
        value_name = "HOST",
        value_delimiter = ',',
        help_heading = "Rules"
    )]
    drain: Option<Vec<String>>,
    /// This host is out of service already, so it absorbs no failure today; repeatable
    #[arg(
        long,
        value_name = "HOST",
        value_delimiter = ',',
        help_heading = "Rules"
    )]
    maintenance: Option<Vec<String>>,
    /// Never move this VM; repeatable
    #[arg(long, value_name = "VM", value_delimiter = ',', help_heading = "Rules")]
    pin: Option<Vec<String>>,
    /// Keep these VMs on different hosts; repeatable
    #[arg(long, value_name = "VM,...", help_heading = "Rules")]
    apart: Option<Vec<String>>,
    /// Keep these VMs on one host; repeatable
    #[arg(long, value_name = "VM,...", help_heading = "Rules")]
    together: Option<Vec<String>>,
}

#[derive(Debug, clap::Args, serde::Serialize)]
struct Growth {
    /// How many more VMs of this size fit: such as 4,16GiB or cpu=4,ram=16GiB,gpu=1
    #[arg(long, value_name = "SIZE", help_heading = "Growth")]
    grow_vm: Option<String>,
    /// How many more hosts it takes to run this share more VMs, such as 0.3 or 30%
    #[arg(long, value_name = "SHARE", value_parser = share, help_heading = "Growth")]
    grow_by: Option<f64>,
    /// The hosts to add: like this host, or of a size such as 32,512GiB [default: the commonest]
    #[arg(long, value_name = "HOST|SIZE", help_heading = "Growth")]
    new_host: Option<String>,
}

#[derive(Debug, clap::Args, serde::Serialize)]
struct Load {
    /// The VMs' measured CPU use, as `consolidate` reads it: to pack by, and to take watts from
    #[arg(long, value_name = "PATH", help_heading = "Load and energy")]
    usage: Option<PathBuf>,
    /// The percentile of each VM's use to pack by [default: 95]
    #[arg(long, value_name = "P", help_heading = "Load and energy")]
    percentile: Option<f64>,
    /// The price of a kilowatt-hour
    #[arg(long, help_heading = "Load and energy")]
    #[serde(rename = "energy.price")]
    price: Option<f64>,
    /// The grams of CO₂ in a kilowatt-hour
    #[arg(long, value_name = "GRAMS", help_heading = "Load and energy")]
    #[serde(rename = "energy.carbon")]
    carbon: Option<f64>,
    /// The facility's energy over the hosts' [default: 1]
    #[arg(long, help_heading = "Load and energy")]
    #[serde(rename = "energy.pue")]
    pue: Option<f64>,
}

fn share(text: &str) -> Result<f64, String> {
    let (number, whole) = text.strip_suffix('%').map_or((text, 1.0), |n| (n, 100.0));
    let number = number.trim().parse::<f64>();
    (number.map(|number| number / whole)).map_err(|_| "give a share such as 0.1 or 10%".to_owned())
}
