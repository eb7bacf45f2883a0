//! What ends the runs of a scenario early, and what their policies report.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use cloud_types::Time;

use crate::{CancelToken, Error, Metric, PolicyError, ReportedError, Value};

/// The first error that any policy of a scenario reported, with that policy's name.
pub(crate) type Reported = Arc<OnceLock<(String, ReportedError)>>;

/// Set once a policy needs its scenario's runs to be made one at a time, on the caller's thread: it
/// is not `Send`, or it has a reporter, whose reports go to the run in hand.
#[derive(Clone, Debug, Default)]
pub(crate) struct InTurn(Arc<AtomicBool>);

impl InTurn {
    pub(crate) fn set(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub(crate) fn is_set(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// What the policies of one scenario share.
#[derive(Clone, Debug, Default)]
pub(crate) struct Reports {
    pub(crate) error: Reported,
    pub(crate) metrics: MetricReporter,
    pub(crate) in_turn: InTurn,
}

/// How a policy says that it cannot go on. It comes from [`Parameters`](crate::Parameters).
///
/// The traits of policies return plain answers. So a policy that fails reports its error here and
/// gives any valid answer; the run ends after that step, with [`Error::Policy`].
#[derive(Clone, Debug)]
pub struct ErrorReporter {
    pub(crate) policy: String,
    pub(crate) reported: Reported,
}

impl ErrorReporter {
    /// Ends the run with `error`, unless one has been reported already.
    pub fn report(&self, error: impl Into<PolicyError>) {
        (self.reported).get_or_init(|| (self.policy.clone(), ReportedError::new(error.into())));
    }

    /// Whether an error has been reported, so that further answers no longer matter.
    pub fn has_reported(&self) -> bool {
        self.reported.get().is_some()
    }
}

/// How a policy adds metrics of its own to its run. It comes from
/// [`Parameters`](crate::Parameters).
///
/// A policy is dropped as its run ends, so `Drop` is the place to report.
#[derive(Clone, Debug, Default)]
pub struct MetricReporter(Arc<Mutex<Vec<Metric>>>);

impl MetricReporter {
    /// Adds `metric` to the run that is ending.
    ///
    /// If its key is reported twice in one run, as it is when each lease has a queue order of its
    /// own, it is undefined. The scenario fails if the run has a built-in metric of that key.
    pub fn report(&self, metric: Metric) {
        let mut metrics = self.lock();
        match metrics.iter_mut().find(|earlier| earlier.key == metric.key) {
            Some(earlier) => {
                earlier.value = Value::Undefined("several policies of this run report it".into());
            }
            None => metrics.push(metric),
        }
    }

    pub(crate) fn take(&self) -> Vec<Metric> {
        std::mem::take(&mut self.lock())
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Metric>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// What the runs of one scenario look at after each step.
#[derive(Clone)]
pub(crate) struct Signals {
    pub(crate) cancel: CancelToken,
    pub(crate) reports: Reports,
    /// The error that ended the scenario.
    pub(crate) failure: OnceLock<Error>,
    /// Points an error about a key at its line.
    pub(crate) locate: Arc<dyn Fn(Error) -> Error + Send + Sync>,
}

impl Signals {
    /// Whether [`check`](Self::check) would fail.
    #[inline]
    pub(crate) fn are_raised(&self) -> bool {
        self.cancel.is_cancelled()
            || self.reports.error.get().is_some()
            || self.failure.get().is_some()
    }

    /// Fails if the run labelled `run`, whose clock shows `time`, is not to go on.
    pub(crate) fn check(&self, run: &str, time: Time) -> Result<(), Error> {
        match self.are_raised() {
            true => Err(self.fail(run, time, Error::Cancelled)),
            false => Ok(()),
        }
    }

    /// Ends the scenario. A policy's own error comes before `error`, which it may have caused.
    pub(crate) fn fail(&self, run: &str, time: Time, error: Error) -> Error {
        let first = || match self.reports.error.get() {
            Some((policy, cause)) => Error::Policy {
                policy: policy.clone(),
                run: run.to_owned(),
                time,
                cause: cause.clone(),
            },
            None if self.cancel.is_cancelled() => Error::Cancelled,
            None => (self.locate)(error),
        };
        self.failure.get_or_init(first).clone()
    }
}
