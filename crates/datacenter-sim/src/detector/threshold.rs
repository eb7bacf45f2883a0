use cloud_types::require;

use super::{Detector, HostLoad};
use crate::Error;

/// THR: overloaded above a fixed load, by default 0.8.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Threshold(f64);

impl Threshold {
    /// Overloaded above `load`.
    ///
    /// # Errors
    ///
    /// Unless `load` is above 0 and at most 1.
    pub fn new(load: f64) -> Result<Self, Error> {
        let sane = load > 0.0 && load <= 1.0;
        require(sane, "the threshold", load, "above 0 and at most 1")?;
        Ok(Self(load))
    }
}

impl Default for Threshold {
    fn default() -> Self {
        Self(0.8)
    }
}

impl Detector for Threshold {
    fn is_overloaded(&self, host: &HostLoad) -> bool {
        host.load > self.0
    }

    fn needs_history(&self) -> bool {
        false
    }

    fn linear_score(&self, host: &HostLoad) -> Option<f64> {
        Some(host.load / self.0)
    }
}
