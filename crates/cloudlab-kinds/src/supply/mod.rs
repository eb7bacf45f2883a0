//! `supply`: tasks with backups on hosts that fail.

mod charts;
mod prepare;
mod present;
mod run;
mod settings;
mod tables;

use cloudlab_core::{Context, Definition, Error, Experiment, Plan, PolicyTable};

use self::prepare::Setup;
use self::settings::Settings;
use crate::parts::{energy, fleet};

/// This kind, for the list of kinds.
pub const KIND: Definition = Definition::of::<Settings>();

impl Experiment for Settings {
    const NAME: &str = "supply";
    const ABOUT: &str = "Availability and energy of VM supply policies when hosts fail";
    const TEMPLATE: &str = include_str!("template.toml");
    const PATHS: &[&[&str]] = &[&["failure_log"], fleet::PATHS, energy::PATHS];

    fn register(policies: &mut PolicyTable) {
        run::register(policies);
    }

    fn prepare(self, context: &Context) -> Result<Plan, Error> {
        let mut setup = Setup::new(self, context)?;
        let policies = run::policies(&mut setup, context)?;
        Ok(Plan::new(setup, policies, run::start, present::findings))
    }
}
