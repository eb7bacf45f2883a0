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
        for sample in percent.iter() {
            let sane = (0.0..=100.0).contains(sample);
            require(sane, "a CPU sample", sample, "0 to 100 %")?;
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
        f64::from(self.percent[self.position(interval)]) / 100.0
    }

    pub(crate) fn varies(&self) -> bool {
        self.percent.len() > 1
    }

    #[inline]
    fn position(&self, interval: usize) -> usize {
        let count = self.percent.len();
        if interval < count {
            interval
        } else {
            interval % count
        }
    }
}

/// The samples of a varying [`Load`] around the present, copied out some at a time.
///
/// Whole traces lie far apart in memory, and reading each at every tick is most of what a large
/// fleet would cost.
#[derive(Clone, Debug)]
pub(crate) struct Window {
    /// In per cent, latest first.
    percent: [f32; History::LENGTH + Self::AHEAD],
    /// The interval of the first of them.
    latest: usize,
}

impl Window {
    const AHEAD: usize = 16;

    /// Before its arrival a VM is taken to have been as it first was, not idle: zeros would show
    /// a detector a rise that never happened.
    pub(crate) fn new(load: &Load, interval: usize) -> Self {
        let mut percent = [load.percent[0]; _];
        let latest = interval + Self::AHEAD;
        for (sample, interval) in percent.iter_mut().zip((0..=latest).rev()) {
            *sample = load.percent[load.position(interval)];
        }
        Self { percent, latest }
    }

    /// Moves on to `interval`, and returns the share in it.
    #[inline]
    pub(crate) fn advance(&mut self, load: &Load, interval: usize) -> f64 {
        if interval > self.latest {
            *self = Self::new(load, interval);
        }
        f64::from(self.percent[self.latest - interval]) / 100.0
    }

    /// Adds to `sum` the shares up to `interval`, which it has moved on to, each times `scale`.
    #[inline]
    pub(crate) fn add_history(&self, interval: usize, scale: f64, sum: &mut History) {
        let samples = &self.percent[self.latest - interval..][..History::LENGTH];
        let scale = scale / 100.0;
        for (value, sample) in sum.values.iter_mut().zip(samples) {
            *value += f64::from(*sample) * scale;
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

    /// Takes a new sample, and forgets the oldest if there is no room.
    #[inline]
    pub(crate) fn push(&mut self, sample: f64) {
        self.values.copy_within(..Self::LENGTH - 1, 1);
        self.values[0] = sample;
        self.len = Self::LENGTH.min(self.len + 1);
    }

    /// Adds another load, sample by sample.
    #[inline]
    pub(crate) fn add(&mut self, other: &Self) {
        for (value, more) in self.values.iter_mut().zip(&other.values) {
            *value += more;
        }
        self.len = self.len.max(other.len);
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
            let mut window = Window::new(&load, 0);
            for interval in (0..100).chain([150]) {
                assert_eq!(window.advance(&load, interval), load.at(interval));
                let mut history = History::default();
                window.add_history(interval, 1.0, &mut history);
                for (age, value) in history.values.iter().enumerate() {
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
