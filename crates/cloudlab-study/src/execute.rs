//! Making runs on several threads.

use std::any::Any;
use std::num::NonZero;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::thread;

use cloudlab::{Runner, Scenario};

use crate::design::Design;
use crate::error::At;
use crate::journal::Journal;
use crate::record::Line;
use crate::{Counts, Error};

/// As much as the main thread has, so that what runs alone also runs in a sweep.
const STACK_BYTES: usize = 8 << 20;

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
    let threads = threads.get().min(design.runs() - journal.counts().done);
    let shared = Mutex::new(Shared {
        journal,
        runs,
        error: None,
    });
    let lock = || shared.lock().unwrap_or_else(PoisonError::into_inner);
    let next = || lock().next();
    let work = || {
        while let Some(run) = next() {
            let lines = attempt(runner, design, &base, run);
            let mut shared = lock();
            shared.record(lines);
            progress(shared.journal.counts());
        }
    };
    thread::scope(|scope| {
        let spawn = |_| {
            thread::Builder::new()
                .stack_size(STACK_BYTES)
                .spawn_scoped(scope, work)
        };
        // A system that grants fewer threads than were asked for only makes the sweep slower.
        let mut spawned = (0..threads).map(spawn);
        let first = spawned.next().transpose();
        spawned.map_while(Result::ok).for_each(drop);
        first.map(drop).at(Path::new("a new thread"))
    })?;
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
