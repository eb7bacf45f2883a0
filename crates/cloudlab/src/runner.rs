//! Running scenarios.

use std::cell::Cell;
use std::fmt;

use crate::context::{Context, Goal};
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
        let outcome = self.attempt(scenario, &Cell::new(Goal::Run));
        outcome.map_err(|error| scenario.locate(error))
    }

    /// Validates `scenario`, reads its inputs and builds its policies, but runs none of them.
    ///
    /// A kind that has no policies is run in full.
    pub fn check(&self, scenario: &Scenario) -> Result<(), Error> {
        let goal = Cell::new(Goal::Check);
        match self.attempt(scenario, &goal) {
            Err(error) if goal.get() != Goal::Checked => Err(scenario.locate(error)),
            _ => Ok(()),
        }
    }

    fn attempt(&self, scenario: &Scenario, goal: &Cell<Goal>) -> Result<Outcome, Error> {
        let full = scenario.full_table()?;
        let common = scenario.common()?;
        self.registry.check_names(&common.parameters)?;
        let context = Context::new(self, &common, goal);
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
