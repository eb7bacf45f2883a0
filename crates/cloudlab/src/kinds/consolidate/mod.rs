//! The `consolidate` experiment.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Context, Error, Experiment, Findings};

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Settings {}

impl Experiment for Settings {
    const NAME: &str = "consolidate";
    const ABOUT: &str = "Energy and SLA of VM consolidation policies on a day of load";
    const TEMPLATE: &str = include_str!("template.toml");
    const PATHS: &[&str] = &[];

    fn run(&self, _context: &Context) -> Result<Findings, Error> {
        Err(Error::failed("this kind is not wired to its crates yet"))
    }
}
