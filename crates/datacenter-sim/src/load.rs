//! How busy a VM is over time.

use std::ops::Deref;
use std::sync::Arc;

use cloud_types::require;

use crate::Error;

/// The share of its own CPU that a VM asks for in each sampling interval.
///
/// The first sample applies in the interval in which the VM arrives. After the last, the samples
/// repeat. Clones share their samples.
#[derive(Clone, Debug, PartialEq)]
pub struct Load {
    /// Per cent rather than shares, so that the whole numbers of a trace stay exact in 32 bits.
    percent: Arc<[f32]>,
}

impl Load {
    /// Always 100 %.
    pub fn full() -> Self {
        let percent = Arc::new([100.0]);
        Self { percent }
    }

    /// One sample for each interval, in per cent. A single sample is a constant load, which
    /// costs the simulation no events.
    ///
    /// # Errors
    ///
    /// If there is no sample, or one is outside 0 to 100.
    pub fn from_percent(samples: impl IntoIterator<Item = f32>) -> Result<Self, Error> {
        let percent: Arc<[f32]> = samples.into_iter().collect();
        let count = percent.len();
        require(count > 0, "the number of samples", count, "at least 1")?;
        // All are checked with no branch, before the first at fault is looked for.
        let is_sane = |sample: &f32| (*sample >= 0.0) & (*sample <= 100.0);
        if !percent
            .iter()
            .fold(true, |all, sample| all & is_sane(sample))
        {
            for sample in percent.iter() {
                require(is_sane(sample), "a CPU sample", sample, "0 to 100 %")?;
            }
        }
        Ok(Self { percent })
    }

    /// The samples, in per cent.
    pub fn percent(&self) -> &[f32] {
        &self.percent
    }

    /// The share, from 0 to 1, in the given interval.
    #[inline]
    pub fn at(&self, interval: usize) -> f64 {
        f64::from(self.percent_at(interval)) / 100.0
    }

    pub(crate) fn varies(&self) -> bool {
        self.percent.len() > 1
    }

    #[inline]
    pub(crate) fn percent_at(&self, interval: usize) -> f32 {
        let repeated = || self.percent[interval % self.percent.len()];
        self.percent.get(interval).copied().unwrap_or_else(repeated)
    }

    /// Adds to `sums` the shares back from `interval`, each times `scale`.
    ///
    /// Before its arrival a VM is taken to have been as it first was, not idle: zeros would show
    /// a detector a rise that never happened.
    #[inline]
    pub(crate) fn add_history(&self, interval: usize, scale: f64, sums: &mut [f64]) {
        let scale = scale / 100.0;
        let oldest = (interval + 1).checked_sub(sums.len());
        match oldest.and_then(|oldest| self.percent.get(oldest..interval + 1)) {
            Some(samples) => {
                for (sum, sample) in sums.iter_mut().zip(samples.iter().rev()) {
                    *sum += f64::from(*sample) * scale;
                }
            }
            None => {
                for (age, sum) in sums.iter_mut().enumerate() {
                    *sum += f64::from(self.percent_at(interval.saturating_sub(age))) * scale;
                }
            }
        }
    }
}

/// The latest samples of a load, newest first, as a slice of shares.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct History {
    pub(crate) values: [f64; Self::LENGTH],
    pub(crate) len: usize,
}

impl History {
    /// The most samples kept.
    pub const LENGTH: usize = 30;

    /// Adds another load, sample by sample.
    #[inline]
    pub(crate) fn add(&mut self, other: &[f64]) {
        for (value, more) in self.values.iter_mut().zip(other) {
            *value += more;
        }
        self.len = self.len.max(other.len());
    }
}

/// Takes the first 30 values, which are the newest.
impl FromIterator<f64> for History {
    fn from_iter<I: IntoIterator<Item = f64>>(newest_first: I) -> Self {
        let mut history = Self::default();
        for (slot, value) in history.values.iter_mut().zip(newest_first) {
            *slot = value;
            history.len += 1;
        }
        history
    }
}

impl Deref for History {
    type Target = [f64];

    #[inline]
    fn deref(&self) -> &[f64] {
        &self.values[..self.len]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn history_is_the_past_samples_newest_first_across_repeats() {
        for count in [1, 2, 7, 30, 45] {
            let load = Load::from_percent((0..count).map(|k| k as f32 + 1.0)).unwrap();
            for interval in (0..100).chain([150]) {
                let mut history = [0.0; History::LENGTH];
                load.add_history(interval, 1.0, &mut history);
                for (age, value) in history.iter().enumerate() {
                    assert!((value - load.at(interval.saturating_sub(age))).abs() < 1e-12);
                }
            }
        }
    }

    #[test]
    fn samples_outside_the_range_are_refused() {
        for bad in [-1.0, 100.5, f32::NAN] {
            assert!(Load::from_percent([50.0, bad]).is_err());
        }
        assert!(Load::from_percent([]).is_err());
    }
}
