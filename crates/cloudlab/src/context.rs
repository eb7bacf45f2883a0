//! What an experiment is given: its seed, its files and its policies.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::fmt::Display;
use std::io::BufRead;
use std::path::Path;
use std::sync::Arc;

use sim_core::Streams;

use crate::inputs::{self, file};
use crate::registry::{Choice, Policies};
use crate::scenario::Common;
use crate::{Error, InputDigest, Runner};

/// How far an experiment is to go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Goal {
    Run,
    /// Only as far as building its policies.
    Check,
    /// That has been done, and the error that follows only ends the experiment.
    Checked,
}

pub(crate) struct Context<'a> {
    runner: &'a Runner<'a>,
    common: &'a Common,
    goal: &'a Cell<Goal>,
    inputs: RefCell<BTreeSet<InputDigest>>,
    /// The label of the run in hand, its position and the number of runs.
    stage: RefCell<(String, usize, usize)>,
}

impl<'a> Context<'a> {
    pub(crate) fn new(runner: &'a Runner<'a>, common: &'a Common, goal: &'a Cell<Goal>) -> Self {
        Self {
            runner,
            common,
            goal,
            inputs: RefCell::default(),
            stage: RefCell::new((String::new(), 0, 1)),
        }
    }

    pub(crate) fn streams(&self) -> Streams {
        Streams::new(self.common.seed)
    }

    /// Whether charts and long tables are wanted. Nothing else may depend on this.
    pub(crate) fn wants_detail(&self) -> bool {
        self.runner.detail
    }

    /// Reports the share of the present run that is done.
    pub(crate) fn progress(&self, share: f64) {
        let (label, position, runs) = &*self.stage.borrow();
        (self.runner.progress)(label, (*position as f64 + share) / *runs as f64);
    }

    /// Parses a file, or gives what an earlier run made of it. `options` must spell out every
    /// setting that `parse` depends on.
    pub(crate) fn read<T: Send + Sync + 'static, E: Display>(
        &self,
        path: &Path,
        options: &str,
        parse: impl FnOnce(&mut dyn BufRead) -> Result<T, E>,
    ) -> Result<Arc<T>, Error> {
        self.load(path, options, || file::read(path, parse))
    }

    /// As [`read`](Self::read), for formats that are parsed from their whole text.
    pub(crate) fn read_text<T: Send + Sync + 'static, E: Display>(
        &self,
        path: &Path,
        options: &str,
        parse: impl FnOnce(&str) -> Result<T, E>,
    ) -> Result<Arc<T>, Error> {
        self.read(path, options, |input| {
            parse(&file::text_of(input)?).map_err(|error| error.to_string())
        })
    }

    /// As [`read`](Self::read), for a folder: parses each file, in the byte order of their names,
    /// then assembles the results.
    pub(crate) fn read_folder<F, T: Send + Sync + 'static, E: Display>(
        &self,
        folder: &Path,
        options: &str,
        parse: impl FnMut(&Path, &mut dyn BufRead) -> Result<F, E>,
        assemble: impl FnOnce(Vec<F>) -> Result<T, Error>,
    ) -> Result<Arc<T>, Error> {
        self.load(folder, options, || {
            let (files, digest) = inputs::read_folder(folder, parse)?;
            Ok((assemble(files)?, digest))
        })
    }

    fn load<T: Send + Sync + 'static>(
        &self,
        path: &Path,
        options: &str,
        load: impl FnOnce() -> Result<(T, u128), Error>,
    ) -> Result<Arc<T>, Error> {
        let (value, digest) = self.runner.inputs.get(path, options, load)?;
        self.inputs.borrow_mut().insert(digest);
        Ok(value)
    }

    /// Builds the policy typed as `text`, which is the value of the setting `key`.
    pub(crate) fn build<P>(
        &self,
        key: &str,
        text: &str,
        build: impl FnOnce(&Choice) -> Result<P, Error>,
    ) -> Result<P, Error> {
        let (registry, shared) = (self.runner.registry, &self.common.parameters);
        let choice = Choice::parse(key, text, registry, shared, self.streams())?;
        let policy = build(&choice)?;
        choice.check_all_used()?;
        Ok(policy)
    }

    /// Builds every policy of the `policies` key, so that a misspelt one costs no wait, and then
    /// gives each to `run` with its label.
    pub(crate) fn each_policy<P, R>(
        &self,
        policies: &Policies,
        build: impl Fn(&Choice) -> Result<P, Error>,
        mut run: impl FnMut(&str, P) -> Result<R, Error>,
    ) -> Result<Vec<R>, Error> {
        let built: Vec<P> = policies
            .labels()
            .map(|label| self.build("policies", label, &build))
            .collect::<Result<_, _>>()?;
        if self.goal.get() != Goal::Run {
            self.goal.set(Goal::Checked);
            return Err(Error::failed("the policies were built, and not run"));
        }
        let runs = built.len();
        (policies.labels().zip(built).enumerate())
            .map(|(position, (label, policy))| {
                self.stage.replace((label.to_owned(), position, runs));
                self.progress(0.0);
                run(label, policy)
            })
            .collect()
    }

    pub(crate) fn into_inputs(self) -> Vec<InputDigest> {
        self.inputs.into_inner().into_iter().collect()
    }
}
