use crate::Error;
use crate::detector::{Detector, FALLBACK_THRESHOLD, HostLoad, REGRESSION_WINDOW, check_safety};

/// What CloudSim 4.0 runs for both LR and LRR: an unweighted line through the last ten samples.
///
/// It computes the Loess weights and then does not apply them.
/// [`LocalRegression`](crate::detector::LocalRegression) does. The default safety is 1.2.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PlainRegression {
    safety: f64,
}

impl PlainRegression {
    /// A larger `safety` leaves more room.
    ///
    /// # Errors
    ///
    /// If `safety` is negative or not finite.
    pub fn new(safety: f64) -> Result<Self, Error> {
        check_safety(safety).map(|safety| Self { safety })
    }

    /// The load expected `lookahead` samples on, times the safety.
    #[inline]
    fn expected(&self, samples: &[f64; REGRESSION_WINDOW], lookahead: f64) -> f64 {
        // For x = 1 to 10, oldest first: the mean is 5.5, the sum 55, and the squared
        // deviations add up to 82.5.
        let (mut sum, mut moment) = (0.0, 0.0);
        for (x, sample) in (1..).zip(samples.iter().rev()) {
            sum += sample;
            moment += (f64::from(x) - 5.5) * sample;
        }
        let slope = moment / 82.5;
        let intercept = (sum - slope * 55.0) / 10.0;
        (intercept + slope * (10.0 + lookahead)) * self.safety
    }
}

impl Default for PlainRegression {
    fn default() -> Self {
        Self { safety: 1.2 }
    }
}

impl Detector for PlainRegression {
    fn is_overloaded(&self, host: &HostLoad) -> bool {
        match host.history.first_chunk() {
            None => host.load > FALLBACK_THRESHOLD,
            Some(samples) => self.expected(samples, host.lookahead) >= 1.0,
        }
    }

    fn samples_read(&self) -> usize {
        REGRESSION_WINDOW
    }

    fn linear_score(&self, host: &HostLoad) -> Option<f64> {
        Some(match host.history.first_chunk() {
            None => host.load / FALLBACK_THRESHOLD,
            Some(samples) => self.expected(samples, 1.0),
        })
    }
}
