//! Running scenarios for the tasks.

use std::num::NonZero;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use anyhow::{Context, Result};
use cloudlab::sim_core::RunningStats;
use cloudlab::{Outcome, Registry, Runner, Scenario};
use itertools::Itertools;

static REGISTRY: LazyLock<Registry> = LazyLock::new(Registry::new);

/// A runner with the built-in policies that gives metrics and headline tables only.
pub(crate) fn runner() -> Runner<'static> {
    Runner::new(&REGISTRY).with_detail(false)
}

/// Applies `work` to each item on every core, and gives the results in order.
pub(crate) fn in_parallel<T: Sync, R: Send>(
    items: &[T],
    work: impl Fn(&T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let next = AtomicUsize::new(0);
    let worker = || {
        std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
            .map_while(|index| Some((index, work(items.get(index)?))))
            .collect_vec()
    };
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    thread::scope(|scope| {
        let workers = (0..cores).map(|_| scope.spawn(worker)).collect_vec();
        workers
            .into_iter()
            .flat_map(|worker| worker.join().expect("a worker panicked"))
            .sorted_by_key(|(index, _)| *index)
            .map(|(_, result)| result)
            .collect()
    })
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
        self.0.iter().map(|o| metric(o, label, key)).collect()
    }

    pub(crate) fn mean(&self, label: &str, key: &str) -> Result<f64> {
        self.stats(label, key)?.mean().context("no seed was run")
    }
}

pub(crate) fn metric(outcome: &Outcome, label: &str, key: &str) -> Result<f64> {
    let value = outcome.run(label).and_then(|run| run.number(key));
    value.with_context(|| format!("`{label}` has no value for `{key}`"))
}
