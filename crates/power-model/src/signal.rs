use cloud_types::Time;
use sim_core::Streams;

use crate::{Error, Forecast, Tariff};

/// A forecast ends after this many steps: over two years of quarter hours.
const MAX_STEPS: usize = 100_000;

/// A price or a carbon intensity as a policy sees it: the present value, and a forecast.
///
/// ```
/// use cloud_types::{Span, Time};
/// use power_model::{Signal, Tariff};
///
/// let hour = Time::from_hours;
/// let carbon = Signal::new(Tariff::series([(hour(0), 400.0), (hour(10), 100.0)])?);
/// assert_eq!(carbon.at(hour(1)), 400.0);
///
/// // Three hours of work that arrive at 1:00, and are due at 12:00.
/// let forecast = carbon.forecast(hour(1), hour(12));
/// assert_eq!(forecast.best_start(Span::from_hours(3)), Some(hour(9)));
/// # Ok::<(), power_model::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Signal {
    tariff: Tariff,
    noise: Option<Noise>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
struct Noise {
    deviation: f64,
    /// A series that is never negative is never forecast to be.
    floor: f64,
    streams: Streams,
    purpose: &'static str,
}

impl Signal {
    /// A signal whose forecast is perfect.
    pub fn new(tariff: Tariff) -> Self {
        let noise = None;
        Self { tariff, noise }
    }

    /// Adds normal noise to the forecast of each step to come. Its standard deviation is `share`
    /// of the mean size of the tariff's values. A step's error is the same whenever it is asked for.
    ///
    /// # Errors
    ///
    /// If `share` is outside 0 to 10.
    pub fn with_error(self, share: f64, seed: u64) -> Result<Self, Error> {
        self.with_noise(share, seed, "forecast")
    }

    pub(crate) fn with_noise(
        self,
        share: f64,
        seed: u64,
        purpose: &'static str,
    ) -> Result<Self, Error> {
        let is_sane = (0.0..=10.0).contains(&share);
        Error::require(is_sane, "forecast_error", share, "from 0 to 10")?;
        let values = || self.tariff.values();
        let noise = (share > 0.0).then(|| Noise {
            deviation: share * values().map(f64::abs).sum::<f64>() / values().len() as f64,
            floor: match values().any(|value| value < 0.0) {
                true => f64::NEG_INFINITY,
                false => 0.0,
            },
            streams: Streams::new(seed),
            purpose,
        });
        Ok(Self { noise, ..self })
    }

    /// The true values, those to come included.
    pub fn tariff(&self) -> &Tariff {
        &self.tariff
    }

    /// The present value, which has no error.
    pub fn at(&self, now: Time) -> f64 {
        self.tariff.at(now)
    }

    /// What is expected at `now` of the time up to `until`, or of its first 100,000 steps.
    pub fn forecast(&self, now: Time, until: Time) -> Forecast {
        let mut steps = vec![(now, self.at(now))];
        let mut time = now;
        while let Some(next) = self.tariff.next_step(time).filter(|&next| next < until) {
            if steps.len() == MAX_STEPS {
                return Forecast::new(steps, next);
            }
            steps.push((next, self.expected(next)));
            time = next;
        }
        Forecast::new(steps, until.max(now))
    }

    fn expected(&self, time: Time) -> f64 {
        let value = self.tariff.at(time);
        self.noise.map_or(value, |noise| {
            let step = self.tariff.step_start(time).as_micros() as u64;
            let error = noise.streams.stream(noise.purpose, step).standard_normal();
            (value + noise.deviation * error).max(noise.floor)
        })
    }
}
