//! Running scenarios.

use std::fmt;

use crate::context::Context;
use crate::inputs::Cache;
use crate::{Error, Outcome, Provenance, Registry, Scenario};

/// Told the label of the run in hand, and the share of the scenario that is done.
type Progress<'a> = dyn Fn(&str, f64) + Sync + 'a;

/// Runs scenarios with a registry's policies. It can be shared between threads.
///
/// Each input file is read once and kept for as long as the runner lives.
pub struct Runner<'a> {
    pub(crate) registry: &'a Registry,
    pub(crate) inputs: Cache,
    pub(crate) detail: bool,
    pub(crate) progress: &'a Progress<'a>,
}

impl<'a> Runner<'a> {
    /// A runner that gives every table and chart.
    pub fn new(registry: &'a Registry) -> Self {
        Self {
            registry,
            inputs: Cache::default(),
            detail: true,
            progress: &|_, _| {},
        }
    }

    /// Whether to make charts and long tables. The metrics are the same, and sooner without.
    pub fn with_detail(self, detail: bool) -> Self {
        Self { detail, ..self }
    }

    /// Calls `progress` now and then with a run's label and the share of the scenario done.
    pub fn with_progress(self, progress: &'a (dyn Fn(&str, f64) + Sync)) -> Self {
        Self { progress, ..self }
    }

    /// Validates and runs `scenario`.
    pub fn run(&self, scenario: &Scenario) -> Result<Outcome, Error> {
        self.attempt(scenario).map_err(|e| scenario.locate(e))
    }

    fn attempt(&self, scenario: &Scenario) -> Result<Outcome, Error> {
        let full = scenario.full_table()?;
        let common = scenario.common()?;
        self.registry.check_names(&common.parameters)?;
        let context = Context::new(self, &common);
        let findings = (scenario.kind().run)(scenario.settings(), &context)?;
        let provenance = Provenance {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            seed: common.seed,
            scenario: full,
            inputs: context.into_inputs(),
        };
        Ok(Outcome::new(scenario.kind().name(), findings, provenance))
    }
}

impl fmt::Debug for Runner<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Runner")
            .field("detail", &self.detail)
            .finish_non_exhaustive()
    }
}
