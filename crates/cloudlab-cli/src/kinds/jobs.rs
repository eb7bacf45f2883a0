//! `cloudlab jobs`.

use std::path::PathBuf;

const SITE: &str = "A Slurm site";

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
    /// Stop the machine from FROM to TO, as dates or spans; on a site, add @NODES for only those
    #[arg(long, value_name = "FROM..TO")]
    maintenance: Option<Vec<String>>,
    /// Stop the machine for the outages that the log shows
    #[arg(long)]
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    recorded_outages: bool,
    /// A folder with slurm.conf and the site's listings; repeat it to compare [policies: slurm, slurm+ORDER]
    #[arg(long, value_name = "DIR", help_heading = SITE)]
    site: Option<Vec<PathBuf>>,
    /// Use a small built-in site
    #[arg(long, conflicts_with = "site", help_heading = SITE)]
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    example_site: bool,
    /// The release whose defaults apply [default: 22.05]
    #[arg(long, value_name = "YY.MM", help_heading = SITE)]
    slurm_version: Option<String>,
    /// Give the mean of this many seeds [default: 1, or several in a comparison]
    #[arg(long, value_name = "N", help_heading = SITE, value_parser = clap::value_parser!(u32).range(1..))]
    seeds: Option<u32>,
    /// This many times the jobs, such as 1.2
    #[arg(long, value_name = "FACTOR", help_heading = SITE)]
    demand: Option<f64>,
    /// No job may ask for longer; one that needs longer runs as a chain
    #[arg(long, value_name = "TIME", help_heading = SITE)]
    time_limit: Option<String>,
    /// Power a node down once it has been idle for this long
    #[arg(long, value_name = "TIME", help_heading = SITE)]
    power_down_after: Option<String>,
    /// How long a node takes to power up [default: 5min, or the site's ResumeTimeout]
    #[arg(long, value_name = "TIME", help_heading = SITE)]
    resume_time: Option<String>,
    /// The power curve of each node, or each processor if there are no nodes, such as linear:idle=150W:peak=450W
    #[arg(long, value_name = "CURVE")]
    power: Option<String>,
    /// Start no job that would take the nodes above this, such as 20kW
    #[arg(long, value_name = "POWER")]
    #[serde(rename = "energy.power_cap")]
    power_cap: Option<String>,
    /// Gives each job that has no deadline one that lets it wait this long, for easy+shift and the like
    #[arg(long, value_name = "SPAN")]
    slack: Option<String>,
}
