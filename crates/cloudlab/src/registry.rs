//! Policies by name.

use std::fmt;

use cloudlab_core::{
    Cache, Calendar, CancelToken, Columns, Context, Options, PolicyTable, SharedParameters,
};
use cloudlab_kinds::Register;

use crate::{Error, Kind, Parameters, PolicyError, PolicyInfo, Role};

/// The policies that scenarios can name: the built-in ones, and any that you add.
pub struct Registry(pub(crate) PolicyTable);

impl Registry {
    /// The built-in policies.
    pub fn new() -> Self {
        let mut table = cloudlab_kinds::shared_policies();
        for kind in Kind::all() {
            (kind.0.register)(&mut table);
        }
        Self(table)
    }

    /// Adds a policy for the role `P`, replacing any of that name and role.
    ///
    /// `build` is called afresh for each run. Names are matched in any letter case.
    ///
    /// # Panics
    ///
    /// If `name` is empty or has anything but letters, digits, `-` and `_`.
    pub fn register<P: Role + ?Sized>(
        &mut self,
        name: &str,
        about: &str,
        build: impl Fn(&Parameters) -> Result<Box<P>, PolicyError> + Send + Sync + 'static,
    ) -> &mut Self {
        self.0.register(name, about, build);
        self
    }

    /// Every policy, in the order registered.
    pub fn policies(&self) -> impl Iterator<Item = &PolicyInfo> {
        self.0.policies()
    }

    /// Builds the policy of the role `P` that `text` names, as `NAME` or `NAME:KEY=VALUE`, for use
    /// outside a scenario. It draws any random numbers from `seed`.
    ///
    /// A controller may be a consolidation policy such as `lr-mmt`, which decides every five
    /// minutes.
    ///
    /// ```
    /// use cloudlab::Registry;
    /// use cloudlab::job_sched::{Policy, QueueOrder, Replay, paper_jobs};
    ///
    /// let order = Registry::new().build::<dyn QueueOrder>("k-backfill:sequence=2341", 1)?;
    /// let jobs = paper_jobs();
    /// let schedule = Replay::new(&jobs, 1, Policy::new(order))?.finish();
    /// assert_eq!(schedule.completions().len(), 10);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn build<P: Role + ?Sized>(&self, text: &str, seed: u64) -> Result<Box<P>, Error> {
        let (parameters, inputs) = (SharedParameters::new(), Cache::default());
        let context = Context::new(Options {
            policies: &self.0,
            parameters: &parameters,
            inputs: &inputs,
            calendar: Calendar::default(),
            columns: Columns::default(),
            seed,
            detail: false,
            stays_on_thread: false,
            cancel: CancelToken::new(),
        });
        context.build("policy", text, cloudlab_kinds::build_alone)
    }
}

impl Default for Registry {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
