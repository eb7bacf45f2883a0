//! Running scenarios for the tasks.

use std::num::NonZero;
use std::sync::{LazyLock, OnceLock};

use anyhow::{Context, Result};
use cloudlab::Threads;
use cloudlab::sim_core::RunningStats;
use cloudlab::{Outcome, Registry, Runner, Scenario};
use itertools::Itertools;

static REGISTRY: LazyLock<Registry> = LazyLock::new(Registry::new);
/// How many threads each scenario is shared among, if more than one.
pub(crate) static THREADS: OnceLock<NonZero<usize>> = OnceLock::new();

/// A runner with the built-in policies that gives metrics and headline tables only.
pub(crate) fn runner() -> Runner<'static> {
    let threads = THREADS
        .get()
        .map_or_else(Threads::default, |&count| Threads::new(count));
    Runner::new(&REGISTRY)
        .with_detail(false)
        .with_threads(threads)
}

/// Applies `work` to each item on every core, and gives the results in order.
pub(crate) fn in_parallel<T: Sync, R: Send>(
    items: &[T],
    work: impl Fn(&T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    Threads::available().map(items, work).into_iter().collect()
}

/// One scenario's outcomes under the seeds 1, 2, 3 and so on.
pub(crate) struct Replicates(pub(crate) Vec<Outcome>);

impl Replicates {
    pub(crate) fn run(runner: &Runner, scenario: &Scenario, seeds: u64) -> Result<Self> {
        let run = |seed: &u64| Ok(runner.run(&scenario.clone().with("seed", seed)?)?);
        in_parallel(&(1..=seeds).collect_vec(), run).map(Self)
    }

    /// One metric of one policy, over the seeds.
    pub(crate) fn stats(&self, label: &str, key: &str) -> Result<RunningStats> {
        Ok(self.values(label, key)?.into_iter().collect())
    }

    /// One metric of a policy and of its baseline, compared seed by seed.
    pub(crate) fn paired(
        &self,
        [label, baseline]: [&str; 2],
        key: &str,
        compare: fn(f64, f64) -> f64,
    ) -> Result<RunningStats> {
        Ok(paired(
            &self.values(label, key)?,
            &self.values(baseline, key)?,
            compare,
        ))
    }

    fn values(&self, label: &str, key: &str) -> Result<Vec<f64>> {
        self.0.iter().map(|o| metric(o, label, key)).collect()
    }

    pub(crate) fn mean(&self, label: &str, key: &str) -> Result<f64> {
        self.stats(label, key)?.mean().context("no seed was run")
    }
}

/// Compares each value with the baseline's under the same seed.
pub(crate) fn paired(values: &[f64], bases: &[f64], compare: fn(f64, f64) -> f64) -> RunningStats {
    let pairs = values.iter().zip_eq(bases);
    pairs.map(|(&value, &base)| compare(value, base)).collect()
}

pub(crate) fn metric(outcome: &Outcome, label: &str, key: &str) -> Result<f64> {
    let value = outcome.run(label).and_then(|run| run.number(key));
    value.with_context(|| format!("`{label}` has no value for `{key}`"))
}
