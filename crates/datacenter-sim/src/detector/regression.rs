//! Detectors that follow the trend of a host's load.

use std::array;

use super::spread::median;
use super::{Detector, FALLBACK_THRESHOLD, HostLoad, check_safety};
use crate::Error;

/// The samples through which the trend is fitted.
pub(crate) const WINDOW: usize = 10;

/// How many times the robust fit weighs its points again.
const ROBUST_ROUNDS: usize = 2;

/// LR and LRR: overloaded if the trend, times a safety factor, reaches full load by the time that
/// a migration could end. A host that is asked for more than it has now is overloaded too.
///
/// The trend is Cleveland's Loess at the newest of the last ten samples: a straight line under
/// tricube weights. The default safety is 1.2. With under ten samples it uses
/// [`FALLBACK_THRESHOLD`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LocalRegression {
    safety: f64,
    robust: bool,
}

impl LocalRegression {
    /// LR. A larger `safety` leaves more room.
    ///
    /// # Errors
    ///
    /// If `safety` is negative or not finite.
    pub fn new(safety: f64) -> Result<Self, Error> {
        let robust = false;
        check_safety(safety).map(|safety| Self { safety, robust })
    }

    /// LRR: starts from a line through medians and fits again with bisquare weights on the
    /// residuals, so that a lone spike is no trend.
    pub fn robust(self) -> Self {
        let robust = true;
        Self { robust, ..self }
    }

    fn trend(&self, samples: &[f64; WINDOW]) -> Line {
        let nearness: [f64; WINDOW] = array::from_fn(|age| {
            let cube = |x: f64| x * x * x;
            cube(1.0 - cube(age as f64 / (WINDOW - 1) as f64))
        });
        if !self.robust {
            return Line::fit(samples, &nearness).expect("nine samples have weight");
        }
        // The newest sample weighs so much that a least-squares start would bend to a spike there,
        // and its residual would not stand out.
        let mut line = Line::through_medians(samples);
        for _ in 0..ROBUST_ROUNDS {
            let residuals: [f64; WINDOW] =
                array::from_fn(|age| (samples[age] - line.at(age as f64)).abs());
            let cutoff = 6.0 * median_of(residuals);
            if cutoff < 1e-9 {
                break;
            }
            let weights = array::from_fn(|age| {
                let square = |x: f64| x * x;
                nearness[age] * square(1.0 - square((residuals[age] / cutoff).min(1.0)))
            });
            line = Line::fit(samples, &weights).unwrap_or(line);
        }
        line
    }
}

impl Default for LocalRegression {
    fn default() -> Self {
        Self {
            safety: 1.2,
            robust: false,
        }
    }
}

impl Detector for LocalRegression {
    fn is_overloaded(&self, host: &HostLoad) -> bool {
        let Some(samples) = host.history.first_chunk() else {
            return host.load > FALLBACK_THRESHOLD;
        };
        host.load > 1.0 || self.trend(samples).at(-host.lookahead) * self.safety >= 1.0
    }

    fn samples_read(&self) -> usize {
        WINDOW
    }

    fn linear_score(&self, host: &HostLoad) -> Option<f64> {
        match host.history.first_chunk() {
            None => Some(host.load / FALLBACK_THRESHOLD),
            Some(_) if self.robust => None,
            Some(samples) => Some(self.trend(samples).at(-1.0) * self.safety),
        }
    }
}

/// Load against the age of a sample, so the future is negative.
#[derive(Clone, Copy)]
struct Line {
    now: f64,
    slope: f64,
}

impl Line {
    /// Weighted least squares. `None` if the weight is all on one sample.
    // Inlined, the sums of constant weights are worked out when compiling.
    #[inline(always)]
    fn fit(samples: &[f64; WINDOW], weights: &[f64; WINDOW]) -> Option<Self> {
        let [mut w, mut x, mut xx, mut y, mut xy] = [0.0; 5];
        for (age, (sample, weight)) in samples.iter().zip(weights).enumerate() {
            let age = age as f64;
            w += weight;
            x += weight * age;
            xx += weight * age * age;
            y += weight * sample;
            xy += weight * age * sample;
        }
        let spread = w * xx - x * x;
        (spread > 1e-9).then(|| {
            let slope = (w * xy - x * y) / spread;
            let now = (y - slope * x) / w;
            Self { now, slope }
        })
    }

    /// Tukey's resistant line, through the medians of the newer and the older half.
    fn through_medians(samples: &[f64; WINDOW]) -> Self {
        const HALF: usize = WINDOW / 2;
        let half = |first: usize| median_of::<HALF>(array::from_fn(|age| samples[first + age]));
        let slope = (half(HALF) - half(0)) / HALF as f64;
        let now = median_of::<WINDOW>(array::from_fn(|age| samples[age] - slope * age as f64));
        Self { now, slope }
    }

    fn at(self, age: f64) -> f64 {
        self.now + self.slope * age
    }
}

/// Sorts by swapping neighbours, which for so few values is quickest, as it never branches.
#[inline]
fn median_of<const N: usize>(mut values: [f64; N]) -> f64 {
    for round in 0..N {
        for pair in values[round % 2..].chunks_exact_mut(2) {
            let (a, b) = (pair[0], pair[1]);
            pair[0] = if a < b { a } else { b };
            pair[1] = if a > b { a } else { b };
        }
    }
    median(&values)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_steady_rise_is_followed_to_the_end_of_a_migration() {
        // 0.75 now and rising by 0.05: 0.80 × 1.2 is under 1, and 0.85 × 1.2 is over.
        let history: [f64; WINDOW] = array::from_fn(|age| 0.75 - 0.05 * age as f64);
        let host = HostLoad::new(0.75, &history);
        for detector in [
            LocalRegression::default(),
            LocalRegression::default().robust(),
        ] {
            assert!(!detector.is_overloaded(&host));
            assert!(detector.is_overloaded(&host.with_lookahead(2.0)));
        }
    }

    #[test]
    fn old_samples_count_for_less_than_new_ones() {
        let effect = |age: usize| {
            let samples = array::from_fn(|other| f64::from(other == age));
            LocalRegression::default().trend(&samples).at(0.0)
        };
        // Unweighted, the effects would be 0.345 and -0.145.
        assert!(effect(0) > 0.42);
        assert_eq!(effect(WINDOW - 1), 0.0);
    }

    #[test]
    fn only_the_robust_fit_ignores_a_spike() {
        let level = [0.7, 0.71, 0.69, 0.7, 0.72, 0.7, 0.68, 0.7, 0.71, 0.7];
        for age in [0, 1] {
            let mut history = level;
            history[age] = 1.1;
            let host = HostLoad::new(f64::min(history[0], 1.0), &history);
            assert!(LocalRegression::default().is_overloaded(&host));
            assert!(!LocalRegression::default().robust().is_overloaded(&host));
        }
    }
}
