//! Scenarios as environments for learning agents, and trained [`Agent`]s as policies.
//!
//! ```
//! use cloudlab::Scenario;
//! use cloudlab::learning::{Settings, Start};
//!
//! let scenario = Scenario::new("allocate")?.with("hosts", 4)?;
//! let mut environment = scenario.environment(&Settings::default())?;
//! environment.reset(&Start::default())?;
//! let mut total = 0.0;
//! while let Some(action) = environment.advice() {
//!     total += environment.step(action as i64)?;
//! }
//! let rejected = environment.finish()?.into_iter().find(|metric| metric.key == "rejected");
//! assert_eq!(rejected.and_then(|metric| metric.value.as_f64()), Some(-total));
//! # Ok::<(), cloudlab::Error>(())
//! ```

use cloudlab_core::{Cache, CancelToken, Columns, Context, Options};
use cloudlab_kinds::learning::Episodes;
pub use cloudlab_kinds::learning::{
    Agent, Batch, Environment, Length, Part, Rules, Settings, Start, VectorEnvironment,
};

use crate::{Error, Registry, Scenario};

impl Scenario {
    /// Reads the inputs of an `allocate`, `jobs` or `consolidate` scenario, to cut episodes from.
    /// Its `policies` play no part.
    pub fn environment(&self, settings: &Settings) -> Result<Environment, Error> {
        let build = || {
            let (common, Registry(policies)) = (self.common()?, Registry::new());
            let inputs = Cache::default();
            let context = Context::new(Options {
                policies: &policies,
                parameters: &common.parameters,
                inputs: &inputs,
                calendar: common.calendar()?,
                columns: Columns::new(common.columns.clone()),
                seed: common.seed,
                detail: false,
                stays_on_thread: false,
                cancel: CancelToken::new(),
            });
            let episodes = Episodes::prepare(&self.kind().0, self.settings(), &context)
                .map_err(|error| context.explain(error))?;
            context.check_all_used(self.kind().name())?;
            episodes.into_environment((policies, common.parameters, common.seed), settings)
        };
        build().map_err(|error| self.locate(error))
    }
}
