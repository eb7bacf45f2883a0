//! What a kind has prepared: a way to start each run, and one to present them all.

use std::fmt;
use std::sync::Arc;

use crate::live::{AnyResults, Started};
use crate::{Error, Findings, Live};

pub(crate) type Start = Box<dyn FnOnce() -> Result<Started, Error> + Send>;
pub(crate) type Present = Box<dyn FnOnce(Labelled<AnyResults>) -> Result<Findings, Error> + Send>;
/// Something for each run, with its label.
type Labelled<T> = Vec<(String, T)>;

/// The runs of a scenario, before any has started.
pub struct Plan {
    pub(crate) runs: Labelled<Start>,
    pub(crate) present: Present,
}

impl Plan {
    /// A run for each of the labelled `policies`, which all face the same `setup`.
    pub fn new<S: Send + Sync + 'static, P: Send + 'static, R: Send + 'static>(
        setup: S,
        policies: Labelled<P>,
        start: impl Fn(&Arc<S>, &str, P) -> Result<Live<R>, Error> + Copy + Send + 'static,
        present: impl FnOnce(&S, Labelled<R>) -> Result<Findings, Error> + Send + 'static,
    ) -> Self {
        let setup = Arc::new(setup);
        let run = |(label, policy): (String, P)| {
            let (setup, name) = (Arc::clone(&setup), label.clone());
            let start: Start = Box::new(move || Ok(start(&setup, &name, policy)?.started));
            (label, start)
        };
        let typed = |(label, results): (String, AnyResults)| {
            (label, *results.downcast().expect("a Live<R> gives an R"))
        };
        Self {
            runs: policies.into_iter().map(run).collect(),
            present: Box::new(move |runs| present(&setup, runs.into_iter().map(typed).collect())),
        }
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Plan").finish_non_exhaustive()
    }
}
