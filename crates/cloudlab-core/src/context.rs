//! What an experiment is given while it is prepared: its seed, its files and its policies.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fmt::Display;
use std::io::BufRead;
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

use sim_core::Streams;

use crate::inputs::{self, file};
use crate::signals::{Reported, Signals};
use crate::{
    Cache, CancelToken, Choice, Error, InputDigest, Plan, Policies, PolicyTable, Prepared,
    Provenance, SharedParameters, TomlFile,
};

/// How a scenario is to be prepared, apart from the keys of its kind.
#[derive(Debug)]
pub struct Options<'a> {
    /// The policies that it can name.
    pub policies: &'a PolicyTable,
    /// Its `[parameters.NAME]` tables.
    pub parameters: &'a SharedParameters,
    /// The files that have been read so far.
    pub inputs: &'a Cache,
    /// Its seed.
    pub seed: u64,
    /// Whether charts and long tables are wanted.
    pub detail: bool,
    /// Whether its runs will stay on this thread, so that a policy need not be `Send`.
    pub stays_on_thread: bool,
    /// What cancels its runs.
    pub cancel: CancelToken,
}

/// What an experiment is given while it is prepared.
#[derive(Debug)]
pub struct Context<'a> {
    options: Options<'a>,
    inputs: RefCell<BTreeSet<InputDigest>>,
    reported: Reported,
}

impl<'a> Context<'a> {
    /// A context in which nothing has been read.
    pub fn new(options: Options<'a>) -> Self {
        Self {
            options,
            inputs: RefCell::default(),
            reported: Reported::default(),
        }
    }

    /// The random streams of the scenario's seed.
    pub fn streams(&self) -> Streams {
        Streams::new(self.options.seed)
    }

    /// Whether charts and long tables are wanted. Nothing else may depend on this.
    pub fn wants_detail(&self) -> bool {
        self.options.detail
    }

    /// Whether the runs will stay on this thread, so that a policy need not be `Send`.
    pub fn stays_on_thread(&self) -> bool {
        self.options.stays_on_thread
    }

    /// The flag that is set on cancelling, for work that takes one long step.
    pub fn stop_flag(&self) -> Arc<AtomicBool> {
        Arc::clone(&self.options.cancel.0)
    }

    /// Parses a file, or gives what an earlier run made of it. `options` must spell out every
    /// setting that `parse` depends on.
    pub fn read<T: Send + Sync + 'static, E: Display>(
        &self,
        path: &Path,
        options: &str,
        parse: impl FnOnce(&mut dyn BufRead) -> Result<T, E>,
    ) -> Result<Arc<T>, Error> {
        self.load(path, options, || file::read(path, parse))
    }

    /// As [`read`](Self::read), for formats that are parsed from their whole text.
    pub fn read_text<T: Send + Sync + 'static, E: Display>(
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
    pub fn read_folder<F, T: Send + Sync + 'static, E: Display>(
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

    /// As [`read`](Self::read), for a TOML file.
    pub fn read_toml(&self, path: &Path) -> Result<Arc<TomlFile>, Error> {
        self.load(path, "", || {
            let (text, digest) = file::read(path, file::text_of)?;
            Ok((TomlFile::parse(text, path)?, digest))
        })
    }

    fn load<T: Send + Sync + 'static>(
        &self,
        path: &Path,
        options: &str,
        load: impl FnOnce() -> Result<(T, u128), Error>,
    ) -> Result<Arc<T>, Error> {
        let (value, digest) = self.options.inputs.get(path, options, load)?;
        self.inputs.borrow_mut().insert(digest);
        Ok(value)
    }

    /// Builds the policy typed as `text`, which is the value of the setting `key`.
    pub fn build<P>(
        &self,
        key: &str,
        text: &str,
        build: impl FnOnce(&Choice) -> Result<P, Error>,
    ) -> Result<P, Error> {
        let (table, shared) = (self.options.policies, self.options.parameters);
        let choice = Choice::parse(key, text, table, shared, self.streams(), &self.reported)?;
        let policy = build(&choice)?;
        choice.check_all_used()?;
        Ok(policy)
    }

    /// Builds every policy of the `policies` key, and gives each with its label.
    pub fn build_each<P>(
        &self,
        policies: &Policies,
        build: impl Fn(&Choice) -> Result<P, Error>,
    ) -> Result<Vec<(String, P)>, Error> {
        let built = |label: &str| Ok((label.to_owned(), self.build("policies", label, &build)?));
        policies.labels().map(built).collect()
    }

    /// Joins the `plan` of a `kind` to how it was made: the full `scenario` and the files read.
    /// `locate` points a later error about a key at its line.
    pub fn into_prepared(
        self,
        kind: &'static str,
        plan: Plan,
        scenario: toml::Table,
        locate: impl Fn(Error) -> Error + Send + Sync + 'static,
    ) -> Result<Prepared, Error> {
        let provenance = Provenance {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            seed: self.options.seed,
            scenario,
            inputs: self.inputs.into_inner().into_iter().collect(),
        };
        let signals = Signals {
            cancel: self.options.cancel,
            reported: self.reported,
            failure: OnceLock::new(),
            locate: Box::new(locate),
        };
        Prepared::new(kind, plan, provenance, signals)
    }
}
