//! Statistics gathered as a run goes. One that is undefined is `None`, never NaN.

use statrs::distribution::{ContinuousCDF, StudentsT};

/// The mean, spread and range of a series of observations, in constant memory.
///
/// ```
/// let stats: sim_core::RunningStats = [2.0, 4.0, 6.0].into_iter().collect();
/// assert_eq!(stats.mean(), Some(4.0));
/// assert_eq!(stats.deviation(), Some(2.0));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RunningStats {
    count: u64,
    mean: f64,
    /// The sum of squared differences from the mean, by Welford's method.
    squares: f64,
    range: Option<(f64, f64)>,
}

impl RunningStats {
    /// No observations yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an observation.
    #[inline]
    pub fn push(&mut self, value: f64) {
        self.count += 1;
        let difference = value - self.mean;
        self.mean += difference / self.count as f64;
        self.squares += difference * (value - self.mean);
        let (min, max) = self.range.unwrap_or((value, value));
        self.range = Some((min.min(value), max.max(value)));
    }

    /// The number of observations.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The mean, given one observation or more.
    pub fn mean(&self) -> Option<f64> {
        (self.count > 0).then_some(self.mean)
    }

    /// The smallest observation.
    pub fn min(&self) -> Option<f64> {
        self.range.map(|(min, _)| min)
    }

    /// The largest observation.
    pub fn max(&self) -> Option<f64> {
        self.range.map(|(_, max)| max)
    }

    /// The sample variance, given two observations or more.
    pub fn variance(&self) -> Option<f64> {
        (self.count > 1).then(|| self.squares / (self.count - 1) as f64)
    }

    /// The sample standard deviation, given two observations or more.
    pub fn deviation(&self) -> Option<f64> {
        self.variance().map(f64::sqrt)
    }

    /// Half the width of the 95 % confidence interval of the mean, by Student's t.
    ///
    /// The observations must be independent, such as one from each of several seeds.
    pub fn margin_95(&self) -> Option<f64> {
        // Past this many degrees of freedom t changes only in its sixth digit, and its inverse
        // becomes slow and inexact.
        const ENOUGH: u64 = 100_000;
        let standard_error = (self.variance()? / self.count as f64).sqrt();
        let t = StudentsT::new(0.0, 1.0, (self.count - 1).min(ENOUGH) as f64).ok()?;
        Some(t.inverse_cdf(0.975) * standard_error)
    }
}

impl Extend<f64> for RunningStats {
    fn extend<I: IntoIterator<Item = f64>>(&mut self, values: I) {
        values.into_iter().for_each(|value| self.push(value));
    }
}

impl FromIterator<f64> for RunningStats {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let mut stats = Self::new();
        stats.extend(values);
        stats
    }
}

/// A level that holds between changes, such as a queue's length, averaged over time.
///
/// ```
/// let mut length = sim_core::TimeWeighted::new(0.0, 0.0);
/// length.set(1.0, 4.0);
/// assert_eq!(length.mean_until(4.0), Some(3.0));
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TimeWeighted {
    start: f64,
    changed: f64,
    level: f64,
    area: f64,
    max: f64,
}

impl TimeWeighted {
    /// Starts at time `start` with the given level.
    pub fn new(start: f64, level: f64) -> Self {
        Self {
            start,
            changed: start,
            level,
            area: 0.0,
            max: level,
        }
    }

    /// Changes the level at `time`, which must not be before the last change.
    #[inline]
    pub fn set(&mut self, time: f64, level: f64) {
        self.area = self.integral_until(time);
        self.changed = time;
        self.level = level;
        self.max = self.max.max(level);
    }

    /// Adds `change` to the level at `time`.
    #[inline]
    pub fn add(&mut self, time: f64, change: f64) {
        self.set(time, self.level + change);
    }

    /// The present level.
    pub fn level(&self) -> f64 {
        self.level
    }

    /// The highest level so far.
    pub fn max(&self) -> f64 {
        self.max
    }

    /// The area under the level, up to `time`, which must not be before the last change.
    #[inline]
    pub fn integral_until(&self, time: f64) -> f64 {
        self.area + self.level * (time - self.changed)
    }

    /// The mean level up to `time`, if any time has passed.
    pub fn mean_until(&self, time: f64) -> Option<f64> {
        (time > self.start).then(|| self.integral_until(time) / (time - self.start))
    }
}

/// The value that `share` of the `sorted` values lie below, interpolating as R and NumPy do.
///
/// `None` if there are no values, or `share` is not from 0 to 1.
///
/// ```
/// assert_eq!(sim_core::quantile(&[1.0, 2.0, 3.0, 10.0], 0.5), Some(2.5));
/// ```
pub fn quantile(sorted: &[f64], share: f64) -> Option<f64> {
    if !(0.0..=1.0).contains(&share) {
        return None;
    }
    let rank = share * sorted.len().checked_sub(1)? as f64;
    let (below, above) = (sorted[rank.floor() as usize], sorted[rank.ceil() as usize]);
    Some(below + (above - below) * rank.fract())
}
