#![doc = include_str!("../README.md")]

mod context;
mod error;
mod experiment;
mod inputs;
mod kinds;
mod outcome;
mod registry;
mod runner;
mod scenario;
mod toml_file;

pub use error::Error;
pub use experiment::{Kind, scenario_schema};
pub use inputs::InputDigest;
pub use outcome::{
    Axis, Better, Block, Blocks, Chart, Heatmap, Mark, Metric, Outcome, Plot, Point, Provenance,
    Run, Series, Snippet, Table, Value,
};
pub use registry::{Parameters, PolicyError, PolicyInfo, Registry, Role};
pub use runner::Runner;
pub use scenario::Scenario;
pub use toml_file::TomlFile;
pub use {
    assign_route, cloud_types, datacenter_sim, failure_model, fr_supply, haizea_lease, job_sched,
    power_model, sim_core, toml, topsis, vm_placement_ga, whole_cloud,
};

use context::Context;
use experiment::Experiment;
use outcome::Findings;
use registry::{Choice, Policies};
