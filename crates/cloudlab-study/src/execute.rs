//! Making runs, and recording each as it ends.

use std::any::Any;
use std::iter;
use std::num::NonZero;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, PoisonError};

use cloudlab::{Outcome, Scenario, Threads};

use crate::design::Design;
use crate::journal::Journal;
use crate::record::Line;
use crate::{Counts, Error};

/// What makes one run of a sweep, in place of a [`Runner`](cloudlab::Runner): by handing it to
/// another process, say. It is called from several threads at once.
pub type MakeRun<'a> = dyn Fn(&Scenario) -> Result<Outcome, cloudlab::Error> + Sync + 'a;

/// What the threads take turns at.
struct Shared<'a, I> {
    journal: &'a mut Journal,
    runs: I,
    /// The first failure to write, or cancellation, which stops every thread.
    error: Option<Error>,
}

/// Makes and records each of `runs` that `journal` does not have as done.
pub(crate) fn execute(
    design: &Design,
    runs: impl Iterator<Item = usize> + Send,
    journal: &mut Journal,
    make: &MakeRun,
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
        let lines = attempt(make, design, &base, run);
        let mut shared = lock();
        shared.record(lines);
        progress(shared.journal.counts());
    };
    let runs = iter::from_fn(|| lock().next());
    Threads::new(threads).for_each(runs, work);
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

    fn record(&mut self, lines: Result<Vec<Line>, Error>) {
        let append = |lines: Vec<Line>| lines.into_iter().try_for_each(|l| self.journal.append(l));
        if let Err(error) = lines.and_then(append) {
            self.error.get_or_insert(error);
        }
    }
}

/// Fails only if the run is cancelled, which leaves it missing.
fn attempt(
    make: &MakeRun,
    design: &Design,
    base: &Scenario,
    run: usize,
) -> Result<Vec<Line>, Error> {
    // Runs share nothing but finished inputs, so a panic leaves nothing half-changed.
    let ended = catch_unwind(AssertUnwindSafe(|| {
        let outcome = make(&design.scenario(base, run)?)?;
        Ok(Line::done(run, outcome))
    }));
    match ended.unwrap_or_else(|panic| Err(panicked(&*panic))) {
        Ok(lines) => Ok(lines),
        Err(cloudlab::Error::Cancelled) => Err(cloudlab::Error::Cancelled.into()),
        Err(error) => Ok(vec![Line::failed(run, &error)]),
    }
}

fn panicked(panic: &(dyn Any + Send)) -> cloudlab::Error {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    let message = formatted.or(panic.downcast_ref::<&str>().copied());
    cloudlab::Error::failed(format!("panicked: {}", message.unwrap_or("no message")))
}
