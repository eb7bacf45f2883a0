//! Running scenarios.

use std::fmt;

use cloudlab_core::{Cache, Columns, Context, Listener, Options};

use crate::{CancelToken, Error, Notice, Outcome, Prepared, Registry, Scenario, Threads};

/// Told the label of the run in hand, and the share of the scenario that is done.
type Progress<'a> = dyn Fn(&str, f64) + Sync + 'a;

/// Runs scenarios with a registry's policies. It can be shared between threads.
///
/// Each input file is read once and kept for as long as the runner lives.
pub struct Runner<'a> {
    registry: &'a Registry,
    inputs: Cache,
    detail: bool,
    progress: &'a Progress<'a>,
    listener: Listener<'a>,
    cancel: Option<CancelToken>,
    threads: Threads,
}

impl<'a> Runner<'a> {
    /// A runner that gives every table and chart, on the caller's thread.
    pub fn new(registry: &'a Registry) -> Self {
        Self {
            registry,
            inputs: Cache::default(),
            detail: true,
            progress: &|_, _| {},
            listener: Listener::default(),
            cancel: None,
            threads: Threads::default(),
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

    /// Tells `listener` how far the reading of a large input has got, and of a run that is slow.
    pub fn with_notices(self, listener: &'a (dyn Fn(Notice) + Sync)) -> Self {
        let listener = Listener(listener);
        Self { listener, ..self }
    }

    /// Shares each scenario among `threads`, unless its key `threads` gives another number: its
    /// policies, the reading of its inputs, and the ticks of a large fleet. No result changes.
    pub fn with_threads(self, threads: Threads) -> Self {
        Self { threads, ..self }
    }

    /// Lets `token` stop whatever this runner runs or prepares.
    pub fn with_cancel(self, token: CancelToken) -> Self {
        let cancel = Some(token);
        Self { cancel, ..self }
    }

    /// Prepares `scenario`, runs it and presents its results.
    pub fn run(&self, scenario: &Scenario) -> Result<Outcome, Error> {
        (self.prepare_for(scenario, true)?).present_to(self.progress, self.listener)
    }

    /// Validates `scenario`, reads its inputs and builds its policies, for a program that steps or
    /// inspects the runs itself.
    ///
    /// A controller must have been registered as `dyn Controller + Send`. One that is a plain
    /// `dyn Controller` is refused here, and runs under [`run`](Self::run).
    pub fn prepare(&self, scenario: &Scenario) -> Result<Prepared, Error> {
        self.prepare_for(scenario, false)
    }

    /// Prepares `scenario` as [`run`](Self::run) would, but runs nothing.
    pub fn check(&self, scenario: &Scenario) -> Result<(), Error> {
        self.prepare_for(scenario, true).map(drop)
    }

    fn prepare_for(&self, scenario: &Scenario, stays_on_thread: bool) -> Result<Prepared, Error> {
        let locate = |error| scenario.locate(error);
        let full = scenario.full_table().map_err(locate)?;
        let common = scenario.common().map_err(locate)?;
        let (kind, policies) = (&scenario.kind().0, &self.registry.0);
        policies.check_names(&common.parameters).map_err(locate)?;
        let context = Context::new(Options {
            policies,
            parameters: &common.parameters,
            inputs: &self.inputs,
            calendar: common.calendar().map_err(locate)?,
            columns: Columns::new(common.columns.clone()),
            seed: common.seed,
            detail: self.detail,
            stays_on_thread,
            cancel: self.cancel.clone().unwrap_or_default(),
        });
        let threads = (common.threads).map_or_else(|| self.threads.clone(), Threads::new);
        let context = context.with_threads(threads).with_listener(self.listener);
        let plan = (kind.prepare)(scenario.settings(), &context)
            .map_err(|error| locate(context.explain(error)))?;
        let scenario = scenario.clone();
        context.into_prepared(kind.name, plan, full, move |error| scenario.locate(error))
    }
}

impl Scenario {
    /// Runs the scenario with the built-in policies. [`Runner`] gives more control.
    pub fn run(&self) -> Result<Outcome, Error> {
        Runner::new(&Registry::new()).run(self)
    }
}

impl fmt::Debug for Runner<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Runner")
            .field("detail", &self.detail)
            .finish_non_exhaustive()
    }
}
