//! One policy's run, and the loop that drives it.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use cloud_types::Time;

use crate::live::{AnyResults, Driver, SlowNote};
use crate::signals::Signals;
use crate::{Error, Listener, Notice};

/// Progress is reported each time that it has grown by this share of a run.
const PROGRESS_STEP: f64 = 0.002;
/// A run is looked at after each step at first, and then after this many at most. Where there are
/// millions, looking after each would add a twentieth to their time.
const MOST_STEPS_UNSEEN: u64 = 64;

/// One policy's run, which can be stepped and looked at. Where it pauses changes no result.
///
/// Once a run has failed or been cancelled, every run of its scenario gives that error.
pub struct LiveRun {
    pub(crate) label: String,
    pub(crate) driver: Box<dyn Driver>,
    pub(crate) slow_note: Option<SlowNote>,
    pub(crate) signals: Arc<Signals>,
}

impl LiveRun {
    /// The policy as typed, or the kind's name where there is no policy.
    pub fn label(&self) -> &str {
        &self.label
    }

    /// The time on the simulation's clock.
    pub fn now(&self) -> Time {
        self.driver.now()
    }

    /// When the next [`step`](Self::step) happens, which may be now. `None` once the run is over.
    pub fn next_time(&self) -> Option<Time> {
        self.driver.next_time()
    }

    /// Roughly how much of the run is done, from 0 to 1.
    pub fn progress(&self) -> f64 {
        match self.next_time() {
            Some(_) => self.driver.progress().unwrap_or(0.0),
            None => 1.0,
        }
    }

    /// Deals with the next instant at which something happens and returns it, or returns `None`
    /// once the run is over. `place`, `rank` and `failures` take one step.
    pub fn step(&mut self) -> Result<Option<Time>, Error> {
        self.check()?;
        self.advance(&|_| {})
    }

    /// Deals with everything up to and including `time`.
    pub fn run_until(&mut self, time: Time) -> Result<(), Error> {
        self.drive(Some(time), &|_| {}, Listener::default())?;
        (self.driver.pause_at(time)).map_err(|error| self.fail(error))
    }

    /// The simulator itself, if it is an `S`. The `cloudlab` crate's front page lists each kind's.
    pub fn simulation<S: Any>(&self) -> Option<&S> {
        self.driver.simulation().downcast_ref()
    }

    /// The simulator, for acting on it between steps as a learning agent does.
    pub fn simulation_mut<S: Any>(&mut self) -> Option<&mut S> {
        self.driver.simulation_mut().downcast_mut()
    }

    /// Runs to the end, telling `progress` the share that is done.
    pub(crate) fn finish(
        mut self,
        progress: &dyn Fn(f64),
        listener: Listener,
    ) -> Result<AnyResults, Error> {
        self.drive(None, progress, listener)?;
        let (label, now, signals) = (&self.label, self.driver.now(), &self.signals);
        let results = (self.driver.finish()).map_err(|error| signals.fail(label, now, error))?;
        signals.check(label, now)?;
        Ok(results)
    }

    /// The loop that drives every kind: to the end, or through the instant `limit`.
    fn drive(
        &mut self,
        limit: Option<Time>,
        progress: &dyn Fn(f64),
        listener: Listener,
    ) -> Result<(), Error> {
        self.check()?;
        let (mut due, mut steps, mut next_look) = (0.0, 0, 0);
        while limit.is_none_or(|limit| self.next_time().is_some_and(|next| next <= limit))
            && self.advance(progress)?.is_some()
        {
            steps += 1;
            if steps < next_look {
                continue;
            }
            next_look = steps + MOST_STEPS_UNSEEN.min(steps / 1000);
            if let Some(share) = self.driver.progress().filter(|&share| share >= due) {
                progress(share.min(1.0));
                due = share + PROGRESS_STEP;
            }
            self.say_if_slow(listener);
        }
        Ok(())
    }

    fn say_if_slow(&mut self, Listener(tell): Listener) {
        let note = self.slow_note.as_ref();
        if let Some(note) = note.and_then(|note| note(self.driver.simulation())) {
            let (run, note) = (&self.label, &note);
            tell(Notice::Slow { run, note });
            self.slow_note = None;
        }
    }

    #[inline]
    fn advance(&mut self, progress: &dyn Fn(f64)) -> Result<Option<Time>, Error> {
        let time = (self.driver.step(progress)).map_err(|error| self.fail(error))?;
        if self.signals.are_raised() {
            self.check()?;
        }
        Ok(time)
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        self.signals.check(&self.label, self.now())
    }

    fn fail(&self, error: Error) -> Error {
        self.signals.fail(&self.label, self.now(), error)
    }
}

impl fmt::Debug for LiveRun {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LiveRun")
            .field("label", &self.label)
            .field("now", &self.now())
            .finish_non_exhaustive()
    }
}
