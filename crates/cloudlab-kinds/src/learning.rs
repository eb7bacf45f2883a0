//! Scenarios as environments for learning agents.

use cloudlab_core::{Context, Definition, Error, PolicyTable, SharedParameters};

use crate::parts::learning::Source;
pub use crate::parts::learning::{
    Agent, Batch, Environment, Length, Part, Rules, Settings, Start, VectorEnvironment,
};
use crate::{allocate, consolidate, jobs};

/// A scenario whose inputs have been read.
pub struct Episodes(Box<dyn Source>);

impl Episodes {
    /// Checks the `keys` of a scenario of this `kind`, and reads its inputs.
    pub fn prepare(kind: &Definition, keys: toml::Table, context: &Context) -> Result<Self, Error> {
        Ok(Self(match kind.name {
            "allocate" => allocate::source(keys, context)?,
            "jobs" => jobs::source(keys, context)?,
            "consolidate" => consolidate::source(keys, context)?,
            other => {
                let cause =
                    format!("only allocate, jobs and consolidate are environments, not {other}");
                return Err(Error::setting("kind", cause));
            }
        }))
    }

    /// Teachers are built from the `policies`, with the scenario's parameters and seed.
    pub fn into_environment(
        self,
        teachers: (PolicyTable, SharedParameters, u64),
        settings: &Settings,
    ) -> Result<Environment, Error> {
        Environment::new(self.0, teachers, settings)
    }
}

impl std::fmt::Debug for Episodes {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.shape().fmt(f)
    }
}
