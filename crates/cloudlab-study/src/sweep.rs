//! A study at work in its folder.

use std::fs;
use std::num::NonZero;
use std::path::Path;

use cloudlab::{InputDigest, Runner, TomlFile};
use itertools::Itertools;
use serde::Serialize;

use crate::error::At;
use crate::execute::execute;
use crate::folder::{Folder, Lock, or_absent};
use crate::journal::Journal;
use crate::plan::Plan;
use crate::slurm::{self, Batch, SlurmEvent, Waiting};
use crate::{Error, Results, Study};

/// A study's runs, kept in a folder as they finish. While it exists, no other can use the folder.
#[derive(Debug)]
pub struct Sweep {
    pub(crate) folder: Folder,
    pub(crate) plan: Plan,
    pub(crate) journal: Journal,
    pub(crate) slurm: slurm::Settings,
    /// The study's file, for the lines in messages.
    file: Option<TomlFile>,
    lock: Lock,
}

/// How far a sweep has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Counts {
    /// The runs of the study.
    pub total: usize,
    /// Those that have results.
    pub done: usize,
    /// Those that ended in an error or a panic.
    pub failed: usize,
}

impl Counts {
    pub(crate) fn none_of(total: usize) -> Self {
        let (done, failed) = (0, 0);
        Self {
            total,
            done,
            failed,
        }
    }

    /// The runs that have yet to be made.
    pub fn missing(&self) -> usize {
        self.total - self.done - self.failed
    }
}

impl Sweep {
    /// Starts the study in `folder`, or takes it up where it stopped.
    ///
    /// Results that another design, input or executable made give [`Error::Stale`], and are left
    /// as they are. A change of baseline, weights, metrics or Slurm settings keeps the runs.
    pub fn open(study: &Study, folder: impl AsRef<Path>) -> Result<Self, Error> {
        let folder = Folder::new(folder.as_ref());
        let lock = folder.lock()?;
        let Some(plan) = Plan::read(&folder.plan())? else {
            return Self::begin(study, folder, lock);
        };
        let mut sweep = Self::resume(plan, folder, lock)?;
        let checked = sweep.check_design(study);
        match checked.and_then(|()| sweep.check_fresh()) {
            Ok(()) => sweep.adopt(study).map(|()| sweep),
            // With no result to lose, a corrected study can simply take the folder over.
            Err(Error::Stale { .. }) if sweep.counts().done == 0 => {
                Self::begin(study, sweep.folder, sweep.lock)
            }
            Err(error) => Err(error),
        }
    }

    /// Starts the study in `folder`, discarding any runs that are there.
    pub fn restart(study: &Study, folder: impl AsRef<Path>) -> Result<Self, Error> {
        let folder = Folder::new(folder.as_ref());
        let lock = folder.lock()?;
        Self::begin(study, folder, lock)
    }

    /// Whether a sweep has been started in `folder`.
    pub fn is_in(folder: impl AsRef<Path>) -> bool {
        Folder::new(folder.as_ref()).plan().exists()
    }

    /// Opens the sweep in `folder` as it stands, whichever release or executable made it.
    ///
    /// Its results can be read, but runs are added only if nothing has changed.
    pub fn load(folder: impl AsRef<Path>) -> Result<Self, Error> {
        let folder = Folder::new(folder.as_ref());
        let absent = || Error::unreadable(&folder.root, "there is no sweep in this folder");
        if !Self::is_in(&folder.root) {
            return Err(absent());
        }
        let lock = folder.lock()?;
        let plan = Plan::read(&folder.plan())?.ok_or_else(absent)?;
        Self::resume(plan, folder, lock)
    }

    /// Takes the baseline, weights, metrics and Slurm settings of a study that has the same runs.
    pub fn adopt(&mut self, study: &Study) -> Result<(), Error> {
        self.check_design(study)?;
        self.slurm = study.slurm.clone();
        self.file = Some(study.file.clone());
        if self.plan.analysis != study.analysis {
            self.plan.analysis = study.analysis.clone();
            self.plan.write(&self.folder.plan())?;
        }
        Ok(())
    }

    /// How far the sweep has come.
    pub fn counts(&self) -> Counts {
        self.journal.counts()
    }

    /// Makes every run that is missing or has failed, and calls `progress` after each.
    ///
    /// A run that fails or panics is recorded, and the others go on. Only metrics are kept, so
    /// the runner need give no [detail](Runner::with_detail).
    pub fn run(
        &mut self,
        runner: &Runner,
        threads: NonZero<usize>,
        progress: &(dyn Fn(Counts) + Sync),
    ) -> Result<(), Error> {
        if let Some(batch) = slurm::check_idle(&self.folder)? {
            batch.close(&mut self.journal)?;
        }
        slurm::remove_executable(&self.folder)?;
        self.check_fresh()?;
        let (design, journal) = (&self.plan.design, &mut self.journal);
        let runs = 0..design.runs();
        execute(design, runs, journal, runner, threads, progress)
    }

    /// Submits what is missing or has failed to Slurm, or follows what was submitted before.
    /// Gives whether every run has ended, which it has unless `waiting` is to detach.
    ///
    /// The tasks run a copy of this executable, which must answer to
    /// [`TASK_COMMAND`](crate::TASK_COMMAND).
    pub fn run_on_slurm(
        &mut self,
        waiting: Waiting,
        tell: &mut dyn FnMut(SlurmEvent),
    ) -> Result<bool, Error> {
        self.check_fresh()?;
        slurm::drive(self, waiting, tell)
    }

    /// The results so far.
    pub fn results(&self) -> Result<Results<'_>, Error> {
        let inputs = self.journal.inputs();
        if let Some(path) = inputs.iter().map(|input| &input.path).duplicates().next() {
            let change = format!("{} changed between its runs", path.display());
            return Err(self.folder.stale(change));
        }
        Results::new(self)
    }

    /// Points an error about a key of the study at its line.
    pub(crate) fn locate(&self, error: cloudlab::Error) -> cloudlab::Error {
        match &self.file {
            Some(file) => file.locate(error),
            None => error,
        }
    }

    /// Fails unless a run made now would be like those already made.
    fn check_fresh(&self) -> Result<(), Error> {
        self.plan.check_executable(&self.folder)?;
        for input in self.journal.inputs() {
            let change = match InputDigest::of(&input.path) {
                Ok(now) if now.digest == input.digest => continue,
                Ok(_) => format!("the input {} has changed", input.path.display()),
                Err(error) => format!("an input cannot be read now ({error})"),
            };
            return Err(self.folder.stale(change));
        }
        Ok(())
    }

    fn check_design(&self, study: &Study) -> Result<(), Error> {
        match self.plan.design.difference(&study.design) {
            None => Ok(()),
            Some(part) => Err(self
                .folder
                .stale(format!("the study has changed in `{part}`"))),
        }
    }

    fn begin(study: &Study, folder: Folder, lock: Lock) -> Result<Self, Error> {
        let plan = Plan::new(study)?;
        slurm::check_idle(&folder)?;
        // The plan goes first, so that whatever a kill leaves behind is cleared by the next start.
        for path in [folder.plan(), folder.journal()] {
            or_absent(fs::remove_file(&path)).at(&path)?;
        }
        or_absent(fs::remove_dir_all(folder.slurm())).at(&folder.slurm())?;
        plan.write(&folder.plan())?;
        let mut sweep = Self::resume(plan, folder, lock)?;
        sweep.adopt(study).map(|()| sweep)
    }

    fn resume(plan: Plan, folder: Folder, lock: Lock) -> Result<Self, Error> {
        let mut journal = Journal::open(&folder.journal(), &plan)?;
        if let Some(mut batch) = Batch::open(&folder)? {
            batch.gather(&mut journal)?;
        }
        Ok(Self {
            folder,
            plan,
            journal,
            slurm: slurm::Settings::default(),
            file: None,
            lock,
        })
    }
}
