//! Overload detectors: when does a host have too much to do?

mod regression;
mod sorting;
mod spread;
mod threshold;

use std::fmt::Debug;

use cloud_types::require;

pub use self::regression::LocalRegression;
pub(crate) use self::regression::WINDOW as REGRESSION_WINDOW;
pub use self::spread::{InterquartileRange, MedianAbsoluteDeviation};
pub use self::threshold::Threshold;
use crate::{Error, History};

/// The static threshold that the adaptive detectors use until they have enough history.
pub const FALLBACK_THRESHOLD: f64 = 0.7;

/// Judges whether a host is overloaded. The same detector runs under both rule sets.
///
/// It is asked about hosts as they are, and about hosts as they would be with one more VM, so its
/// answer must depend on the [`HostLoad`] alone.
///
/// ```
/// use datacenter_sim::detector::{Detector, HostLoad};
///
/// /// Overloaded if any of the last three samples was over 90 %.
/// #[derive(Debug)]
/// struct RecentPeak;
///
/// impl Detector for RecentPeak {
///     fn is_overloaded(&self, host: &HostLoad) -> bool {
///         host.history.iter().take(3).any(|&load| load > 0.9)
///     }
/// }
///
/// assert!(RecentPeak.is_overloaded(&HostLoad::new(0.5, &[0.5, 0.95])));
/// ```
pub trait Detector: Debug + Send {
    /// Whether VMs should leave this host, and no more should come.
    fn is_overloaded(&self, host: &HostLoad) -> bool;

    /// Whether it reads [`HostLoad::history`]. If not, that is left empty, which saves time.
    fn needs_history(&self) -> bool {
        true
    }

    /// How many of the newest samples it reads, if not all. It may be shown no more, which saves time.
    fn samples_read(&self) -> usize {
        History::LENGTH
    }

    /// For a detector that calls a host overloaded whenever a weighted sum of its load and history is
    /// over 1: that sum. The weights may depend on the number of samples, and on nothing else.
    ///
    /// The score of a host with one more VM is then the sum of two, so a search can pass over the
    /// hosts that would be turned down, without asking. That saves time and changes no result. It is
    /// asked only with a lookahead of 1.
    fn linear_score(&self, _host: &HostLoad) -> Option<f64> {
        None
    }
}

/// Scores that add up to more than this are over 1 however they were rounded.
pub(crate) const SURE_SCORE: f64 = 1.0 + 1e-6;

/// How many samples of a history `detector` has to be shown.
pub(crate) fn samples_read(detector: &dyn Detector) -> usize {
    match detector.needs_history() {
        true => detector.samples_read().clamp(1, History::LENGTH),
        false => 0,
    }
}

/// What a [`Detector`] is shown of a host.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct HostLoad<'a> {
    /// The CPU that its VMs ask for, over what it has. It can be above 1.
    pub load: f64,
    /// The same for up to 30 samples, the present one first, summed over the VMs now there.
    pub history: &'a [f64],
    /// How many samples the longest migration from it would take, rounded up; at least 1.
    pub lookahead: f64,
}

impl<'a> HostLoad<'a> {
    /// A host whose migrations take at most one sample.
    pub fn new(load: f64, history: &'a [f64]) -> Self {
        Self {
            load,
            history,
            lookahead: 1.0,
        }
    }

    /// Sets how many samples a migration takes.
    pub fn with_lookahead(self, lookahead: f64) -> Self {
        Self { lookahead, ..self }
    }
}

pub(crate) fn check_safety(safety: f64) -> Result<f64, Error> {
    let sane = safety >= 0.0 && safety.is_finite();
    require(sane, "the safety parameter", safety, "0 or more")?;
    Ok(safety)
}
