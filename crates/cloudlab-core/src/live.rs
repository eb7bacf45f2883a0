//! Any simulation, in the one form that the driving loop knows.

use std::any::Any;
use std::fmt;
use std::marker::PhantomData;

use cloud_types::Time;
use sim_core::Simulate;

use crate::Error;

/// A kind's results of one run, whose type only that kind knows.
pub(crate) type AnyResults = Box<dyn Any + Send>;

/// A simulation that has started.
pub(crate) struct Started {
    pub(crate) driver: Box<dyn Driver>,
    /// Given the simulator, says why the run is heading for minutes, if it is.
    pub(crate) slow_note: Option<SlowNote>,
}

pub(crate) type SlowNote = Box<dyn Fn(&dyn Any) -> Option<String> + Send>;

/// A simulation that has started, and will give an `R`.
pub struct Live<R> {
    pub(crate) started: Started,
    results: PhantomData<R>,
}

impl<R: Send + 'static> Live<R> {
    /// A simulation that is stepped. `blame` finds the key or file behind its errors, and
    /// `conclude` keeps as much of its output as will be presented.
    pub fn new<S: Simulate<Time = Time> + Send + 'static>(
        simulation: S,
        blame: impl Fn(S::Error) -> Error + Send + 'static,
        conclude: impl FnOnce(S::Output) -> Result<R, Error> + Send + 'static,
    ) -> Self {
        Self::of(Stepped {
            simulation,
            blame,
            conclude: |simulation: S, blame| conclude(simulation.finish().map_err(blame)?),
        })
    }

    /// As [`new`](Self::new), where `conclude` needs more of the simulation than its output.
    pub fn concluding<S: Simulate<Time = Time> + Send + 'static>(
        simulation: S,
        blame: impl Fn(S::Error) -> Error + Send + 'static,
        conclude: impl FnOnce(S) -> Result<R, Error> + Send + 'static,
    ) -> Self {
        Self::of(Stepped {
            simulation,
            blame,
            conclude: |simulation, _| conclude(simulation),
        })
    }

    /// Work that takes one step, at time zero. It is given a function to report its progress to.
    pub fn one_step(work: impl FnOnce(&dyn Fn(f64)) -> Result<R, Error> + Send + 'static) -> Self {
        Self::of(OneStep {
            work: Some(work),
            results: None,
        })
    }

    /// Has `note` asked now and then whether the simulation, an `S`, is heading for minutes.
    pub fn with_slow_note<S: Any>(
        mut self,
        note: impl Fn(&S) -> Option<String> + Send + 'static,
    ) -> Self {
        debug_assert!(self.started.driver.simulation().is::<S>());
        self.started.slow_note = Some(Box::new(move |any| note(any.downcast_ref()?)));
        self
    }

    fn of(driver: impl Driver + 'static) -> Self {
        let started = Started {
            driver: Box::new(driver),
            slow_note: None,
        };
        let results = PhantomData;
        Self { started, results }
    }
}

impl<R> fmt::Debug for Live<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Live").finish_non_exhaustive()
    }
}

/// [`Simulate`], with no types of its own.
pub(crate) trait Driver: Send {
    fn now(&self) -> Time;
    fn next_time(&self) -> Option<Time>;
    /// A long step may report the share of the run that is done.
    fn step(&mut self, progress: &dyn Fn(f64)) -> Result<Option<Time>, Error>;
    /// Moves the clock towards `time`, by which no step is due.
    fn pause_at(&mut self, time: Time) -> Result<(), Error>;
    fn progress(&self) -> Option<f64>;
    fn simulation(&self) -> &dyn Any;
    fn simulation_mut(&mut self) -> &mut dyn Any;
    /// Gives the results, once every step has been taken.
    fn finish(self: Box<Self>) -> Result<AnyResults, Error>;
}

struct Stepped<S, B, C> {
    simulation: S,
    blame: B,
    conclude: C,
}

impl<S, B, C, R> Driver for Stepped<S, B, C>
where
    S: Simulate<Time = Time> + Send + 'static,
    B: Fn(S::Error) -> Error + Send,
    C: FnOnce(S, B) -> Result<R, Error> + Send,
    R: Send + 'static,
{
    fn now(&self) -> Time {
        self.simulation.now()
    }

    fn next_time(&self) -> Option<Time> {
        self.simulation.next_time()
    }

    fn step(&mut self, _: &dyn Fn(f64)) -> Result<Option<Time>, Error> {
        self.simulation.step().map_err(&self.blame)
    }

    fn pause_at(&mut self, time: Time) -> Result<(), Error> {
        self.simulation.run_until(time).map_err(&self.blame)
    }

    fn progress(&self) -> Option<f64> {
        self.simulation.progress()
    }

    fn simulation(&self) -> &dyn Any {
        &self.simulation
    }

    fn simulation_mut(&mut self) -> &mut dyn Any {
        &mut self.simulation
    }

    fn finish(self: Box<Self>) -> Result<AnyResults, Error> {
        Ok(Box::new((self.conclude)(self.simulation, self.blame)?))
    }
}

struct OneStep<W, R> {
    work: Option<W>,
    results: Option<R>,
}

impl<W, R> Driver for OneStep<W, R>
where
    W: FnOnce(&dyn Fn(f64)) -> Result<R, Error> + Send + 'static,
    R: Send + 'static,
{
    fn now(&self) -> Time {
        Time::ZERO
    }

    fn next_time(&self) -> Option<Time> {
        self.work.is_some().then_some(Time::ZERO)
    }

    fn step(&mut self, progress: &dyn Fn(f64)) -> Result<Option<Time>, Error> {
        let Some(work) = self.work.take() else {
            return Ok(None);
        };
        self.results = Some(work(progress)?);
        Ok(Some(Time::ZERO))
    }

    fn pause_at(&mut self, _: Time) -> Result<(), Error> {
        Ok(())
    }

    fn progress(&self) -> Option<f64> {
        None
    }

    fn simulation(&self) -> &dyn Any {
        self
    }

    fn simulation_mut(&mut self) -> &mut dyn Any {
        self
    }

    fn finish(self: Box<Self>) -> Result<AnyResults, Error> {
        Ok(Box::new(self.results.expect("the step has been taken")))
    }
}
