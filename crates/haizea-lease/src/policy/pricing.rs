//! What a lease costs. Economy leases pay the site's costs instead.

use std::collections::BTreeMap;

use cloud_types::require;
use sim_core::{Stream, Streams};

use crate::limits::{MAX_NUMBER, check_number};
use crate::{Error, Lease};

/// Prices leases. A user who has a [`user_rate`](Lease::user_rate) refuses a higher price.
pub trait Pricing: Send {
    /// The price of `lease`, whose victims would spend `disruption` VM-hours suspending and resuming.
    fn quote(&mut self, lease: &Lease, disruption: f64) -> f64;

    /// Told whether the user took the last quote.
    fn answered(&mut self, _lease: &Lease, _accepted: bool) {}
}

fn at_rate(rate: f64, lease: &Lease, disruption: f64) -> f64 {
    lease.vm_hours() * rate + disruption * rate
}

/// Charges nothing: Haizea's `free`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Free;

impl Pricing for Free {
    fn quote(&mut self, _: &Lease, _: f64) -> f64 {
        0.0
    }
}

/// One rate for each VM-hour, those of the disruption included: Haizea's `constant`.
#[derive(Clone, Copy, Debug)]
pub struct ConstantRate(f64);

impl ConstantRate {
    /// Charges `rate` for a VM-hour.
    ///
    /// # Errors
    /// If the rate is negative, huge or NaN.
    pub fn new(rate: f64) -> Result<Self, Error> {
        check_number("the rate", rate)?;
        Ok(Self(rate))
    }
}

impl Pricing for ConstantRate {
    fn quote(&mut self, lease: &Lease, disruption: f64) -> f64 {
        at_rate(self.0, lease, disruption)
    }
}

/// Charges each user the most that they would pay, if they say: Haizea's `maximum`.
#[derive(Clone, Copy, Debug, Default)]
pub struct MaximumRate;

impl Pricing for MaximumRate {
    fn quote(&mut self, lease: &Lease, _: f64) -> f64 {
        lease.vm_hours() * lease.user_rate.unwrap_or(0.0)
    }
}

/// A rate drawn uniformly for each lease: Haizea's `random`, though not with Python's draws.
#[derive(Clone, Debug)]
pub struct RandomRate {
    least: f64,
    most: f64,
    stream: Stream,
}

impl RandomRate {
    /// Draws rates between `least` and `most`.
    ///
    /// # Errors
    /// If a rate is negative, huge or NaN, or they are the wrong way round.
    pub fn new(least: f64, most: f64, streams: Streams) -> Result<Self, Error> {
        check_number("the least rate", least)?;
        check_number("the greatest rate", most)?;
        require(
            least <= most,
            "the least rate",
            least,
            "at most the greatest",
        )?;
        Ok(Self {
            least,
            most,
            stream: streams.stream("lease rates", 0),
        })
    }
}

impl Pricing for RandomRate {
    fn quote(&mut self, lease: &Lease, disruption: f64) -> f64 {
        let rate = self.least + (self.most - self.least) * self.stream.uniform();
        at_rate(rate, lease, disruption)
    }
}

/// Guesses each user's limit from their answers, and charges the median guess: Haizea's `adaptive`.
#[derive(Clone, Debug)]
pub struct AdaptiveRate {
    rate: f64,
    users: BTreeMap<Option<u64>, Answers>,
    /// One for each user, in ascending order.
    guesses: Vec<f64>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Answers {
    highest_taken: Option<f64>,
    lowest_refused: Option<f64>,
    /// Set once the user takes a rate that was guessed from both sides.
    settled: bool,
}

impl Answers {
    fn guess(&self) -> Option<f64> {
        match (self.highest_taken, self.lowest_refused) {
            (Some(taken), Some(refused)) => Some((taken + refused) / 2.0),
            (Some(taken), None) => Some((taken * 1.5).min(MAX_NUMBER)),
            (None, refused) => refused.map(|rate| rate * 0.5),
        }
    }

    fn note(&mut self, rate: f64, accepted: bool) {
        if self.settled {
            return;
        }
        if !accepted {
            self.lowest_refused = Some(self.lowest_refused.map_or(rate, |old| old.min(rate)));
        } else if self.highest_taken.is_some() && self.lowest_refused.is_some() {
            self.settled = true;
        } else {
            self.highest_taken = Some(self.highest_taken.map_or(rate, |old| old.max(rate)));
        }
    }
}

impl AdaptiveRate {
    /// Starts from `rate` for a VM-hour.
    ///
    /// # Errors
    /// If the rate is negative, huge or NaN.
    pub fn new(rate: f64) -> Result<Self, Error> {
        check_number("the rate", rate)?;
        Ok(Self {
            rate,
            users: BTreeMap::new(),
            guesses: Vec::new(),
        })
    }
}

impl Pricing for AdaptiveRate {
    fn quote(&mut self, lease: &Lease, disruption: f64) -> f64 {
        at_rate(self.rate, lease, disruption)
    }

    fn answered(&mut self, lease: &Lease, accepted: bool) {
        // A user with no limit takes any rate, and would drive it up for ever.
        if lease.user_rate.is_none() {
            return;
        }
        let answers = self.users.entry(lease.user).or_default();
        let place = |guesses: &[f64], guess| guesses.partition_point(|&other| other < guess);
        if let Some(old) = answers.guess() {
            self.guesses.remove(place(&self.guesses, old));
        }
        answers.note(self.rate, accepted);
        if let Some(new) = answers.guess() {
            self.guesses.insert(place(&self.guesses, new), new);
            self.rate = self.guesses[self.guesses.len() / 2];
        }
    }
}
