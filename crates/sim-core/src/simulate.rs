//! One set of names for stepping a simulation.

/// A simulation that can be stepped and paused. Where it pauses changes nothing in its results.
///
/// A simulator may have methods of its own under these names, which say more or cannot fail. Code
/// that is generic over this trait drives them all alike.
pub trait Simulate {
    /// An instant on its clock.
    type Time: Copy + Ord;
    /// What a finished run gives.
    type Output;
    /// Why a run cannot go on: [`Infallible`](std::convert::Infallible) if it always can.
    type Error;

    /// The time on the clock.
    fn now(&self) -> Self::Time;

    /// When the next [`step`](Self::step) happens, which may be now. `None` once the run is over.
    fn next_time(&self) -> Option<Self::Time>;

    /// Deals with the next instant at which something happens and returns it, or returns `None`
    /// once the run is over.
    ///
    /// # Errors
    ///
    /// If the run cannot go on.
    fn step(&mut self) -> Result<Option<Self::Time>, Self::Error>;

    /// Deals with everything up to and including `time`. The clock is left at the last step or,
    /// in a simulator whose state changes between steps, at `time` if the run goes on past it.
    ///
    /// # Errors
    ///
    /// As for [`step`](Self::step).
    fn run_until(&mut self, time: Self::Time) -> Result<(), Self::Error> {
        while self.next_time().is_some_and(|next| next <= time) {
            self.step()?;
        }
        Ok(())
    }

    /// Roughly how much of the run is done, from 0 to 1, if that can be told. It is cheap enough to
    /// ask after every step.
    fn progress(&self) -> Option<f64> {
        None
    }

    /// Runs to the end, and gives the results.
    ///
    /// # Errors
    ///
    /// As for [`step`](Self::step).
    fn finish(self) -> Result<Self::Output, Self::Error>;
}
