//! The `jobs` experiment.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Context, Error, Experiment, Findings};

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Settings {}

impl Experiment for Settings {
    const NAME: &str = "jobs";
    const ABOUT: &str = "Waiting times of queue orders and backfilling on a job log";
    const TEMPLATE: &str = include_str!("template.toml");
    const PATHS: &[&str] = &[];

    fn run(&self, _context: &Context) -> Result<Findings, Error> {
        Err(Error::failed("this kind is not wired to its crates yet"))
    }
}
