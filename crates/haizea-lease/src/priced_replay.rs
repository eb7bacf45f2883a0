//! A replay that gives its prices too.

use std::convert::Infallible;

use cloud_types::Time;
use sim_core::Simulate;

use crate::{Price, Record, Replay};

/// A [`Replay`] that ends with the calendar's [prices](crate::Calendar::prices) beside its records.
#[derive(Debug)]
pub struct PricedReplay(Replay);

impl PricedReplay {
    /// Takes over `replay`, wherever it stands.
    pub fn new(replay: Replay) -> Self {
        Self(replay)
    }
}

impl Simulate for PricedReplay {
    type Time = Time;
    type Output = (Vec<Record>, Vec<Price>);
    type Error = Infallible;

    fn now(&self) -> Time {
        self.0.now()
    }

    fn next_time(&self) -> Option<Time> {
        self.0.next_time()
    }

    fn step(&mut self) -> Result<Option<Time>, Infallible> {
        Simulate::step(&mut self.0)
    }

    fn progress(&self) -> Option<f64> {
        self.0.progress()
    }

    fn finish(mut self) -> Result<Self::Output, Infallible> {
        self.0.run_until(Time::MAX);
        let prices = self.0.calendar().prices().to_vec();
        Ok((self.0.finish(), prices))
    }
}
