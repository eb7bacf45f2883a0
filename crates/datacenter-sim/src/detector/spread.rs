//! Detectors that leave more room on a host whose load varies more.

use super::sorting::sorted;
use super::{Detector, FALLBACK_THRESHOLD, HostLoad, check_safety};
use crate::Error;

/// The fewest samples from which a spread is estimated.
const MIN_SAMPLES: usize = 12;

/// IQR: overloaded above 1 − safety × the interquartile range of the host's history.
///
/// The default safety is 1.5. With under 12 samples it uses [`FALLBACK_THRESHOLD`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct InterquartileRange {
    safety: f64,
}

/// MAD: overloaded above 1 − safety × the median absolute deviation of the host's history.
///
/// The default safety is 2.5. With under 12 samples it uses [`FALLBACK_THRESHOLD`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MedianAbsoluteDeviation {
    safety: f64,
}

impl InterquartileRange {
    /// A larger `safety` leaves more room.
    ///
    /// # Errors
    ///
    /// If `safety` is negative or not finite.
    pub fn new(safety: f64) -> Result<Self, Error> {
        check_safety(safety).map(|safety| Self { safety })
    }
}

impl MedianAbsoluteDeviation {
    /// A larger `safety` leaves more room.
    ///
    /// # Errors
    ///
    /// If `safety` is negative or not finite.
    pub fn new(safety: f64) -> Result<Self, Error> {
        check_safety(safety).map(|safety| Self { safety })
    }
}

impl Default for InterquartileRange {
    fn default() -> Self {
        Self { safety: 1.5 }
    }
}

impl Default for MedianAbsoluteDeviation {
    fn default() -> Self {
        Self { safety: 2.5 }
    }
}

impl Detector for InterquartileRange {
    fn is_overloaded(&self, host: &HostLoad) -> bool {
        exceeds_margin(host, self.safety, interquartile_range)
    }
}

impl Detector for MedianAbsoluteDeviation {
    fn is_overloaded(&self, host: &HostLoad) -> bool {
        exceeds_margin(host, self.safety, median_absolute_deviation)
    }
}

fn exceeds_margin(host: &HostLoad, safety: f64, spread: impl Fn(&[f64]) -> f64) -> bool {
    if host.history.len() < MIN_SAMPLES {
        return host.load > FALLBACK_THRESHOLD;
    }
    host.load > 1.0 || host.load > 1.0 - safety * spread(&sorted(host.history))
}

/// The quartiles are the values of rank (n + 1)/4 and 3(n + 1)/4, rounded to the nearest.
fn interquartile_range(sorted: &[f64]) -> f64 {
    let quartile = |number: usize| sorted[(number * (sorted.len() + 1) + 2) / 4 - 1];
    quartile(3) - quartile(1)
}

pub(super) fn median(sorted: &[f64]) -> f64 {
    midpoint(sorted[(sorted.len() - 1) / 2], sorted[sorted.len() / 2])
}

fn midpoint(lower: f64, upper: f64) -> f64 {
    lower + 0.5 * (upper - lower)
}

fn median_absolute_deviation(sorted: &[f64]) -> f64 {
    let centre = median(sorted);
    // The k values nearest the centre are neighbours in sorted order. So the k-th smallest
    // deviation is the least reach of any run of k, and no second sort is needed.
    let smallest_deviation = |rank: usize| {
        (sorted.iter().zip(&sorted[rank - 1..]))
            .map(|(first, last)| (centre - first).max(last - centre))
            .fold(f64::INFINITY, f64::min)
    };
    let count = sorted.len();
    midpoint(
        smallest_deviation(count.div_ceil(2)),
        smallest_deviation(count / 2 + 1),
    )
}

#[cfg(test)]
mod tests {
    use sim_core::Streams;

    use super::*;

    #[test]
    fn quartiles_of_thirty_are_the_eighth_and_twenty_third() {
        let ranks: Vec<f64> = (1..=30).map(f64::from).collect();
        assert_eq!(interquartile_range(&ranks), 15.0);
    }

    #[test]
    fn deviation_agrees_with_sorting_twice() {
        let mut stream = Streams::new(1).stream("loads", 0);
        for case in 0..2000 {
            let mut draw = || stream.below(2 + case % 50) as f64 / 37.0;
            let loads: Vec<f64> = (0..12 + case % 19).map(|_| draw()).collect();
            let centre = median(&sorted(&loads));
            let deviations: Vec<f64> = loads.iter().map(|load| (load - centre).abs()).collect();
            let plain = median(&sorted(&deviations));
            assert_eq!(median_absolute_deviation(&sorted(&loads)), plain);
        }
    }
}
