//! Making runs, and recording each as it ends.

use std::any::Any;
use std::iter;
use std::num::NonZero;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use cloudlab::{Runner, Scenario};

use crate::design::Design;
use crate::error::At;
use crate::journal::Journal;
use crate::record::Line;
use crate::{Counts, Error, for_each_parallel};

/// What the threads take turns at.
struct Shared<'a, I> {
    journal: &'a mut Journal,
    runs: I,
    /// The first failure to write, which stops every thread.
    error: Option<Error>,
}

/// Makes and records each of `runs` that `journal` does not have as done.
pub(crate) fn execute(
    design: &Design,
    runs: impl Iterator<Item = usize> + Send,
    journal: &mut Journal,
    runner: &Runner,
    threads: NonZero<usize>,
    progress: &(dyn Fn(Counts) + Sync),
) -> Result<(), Error> {
    let base = design.base()?;
    let left = NonZero::new(design.runs() - journal.counts().done);
    let threads = threads.min(left.unwrap_or(NonZero::<usize>::MIN));
    let shared = Mutex::new(Shared {
        journal,
        runs,
        error: None,
    });
    let lock = || shared.lock().unwrap_or_else(PoisonError::into_inner);
    let work = |run| {
        let lines = attempt(runner, design, &base, run);
        let mut shared = lock();
        shared.record(lines);
        progress(shared.journal.counts());
    };
    let runs = iter::from_fn(|| lock().next());
    for_each_parallel(runs, threads, work).at(Path::new("a new thread"))?;
    let mut shared = lock();
    let synced = shared.journal.sync();
    shared.error.take().map_or(synced, Err)
}

impl<I: Iterator<Item = usize>> Shared<'_, I> {
    fn next(&mut self) -> Option<usize> {
        match self.error {
            None => self.runs.find(|&run| !self.journal.is_done(run)),
            Some(_) => None,
        }
    }

    fn record(&mut self, lines: Vec<Line>) {
        if let Err(error) = lines.into_iter().try_for_each(|l| self.journal.append(l)) {
            self.error.get_or_insert(error);
        }
    }
}

fn attempt(runner: &Runner, design: &Design, base: &Scenario, run: usize) -> Vec<Line> {
    // Runs share nothing but finished inputs, so a panic leaves nothing half-changed.
    let ended = catch_unwind(AssertUnwindSafe(|| {
        let outcome = runner.run(&design.scenario(base, run)?)?;
        Ok(Line::done(run, outcome))
    }));
    ended
        .unwrap_or_else(|panic| Err(panicked(&*panic)))
        .unwrap_or_else(|error| vec![Line::failed(run, &error)])
}

fn panicked(panic: &(dyn Any + Send)) -> cloudlab::Error {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    let message = formatted.or(panic.downcast_ref::<&str>().copied());
    cloudlab::Error::failed(format!("panicked: {}", message.unwrap_or("no message")))
}
