//! Metrics under each seed, and their paired differences.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use anyhow::{Context, Result};
use cloudlab::Scenario;
use cloudlab::sim_core::RunningStats;

use crate::runs::{Replicates, paired, runner};

pub(super) const FR: &str = "fr";
pub(super) const IQR: &str = "iqr-mmt";
pub(super) const LR: &str = "lr-mmt";
pub(super) const RANDOM: &str = "random";
pub(super) const BLIND: &str = "blind";
pub(super) const HAZARD: &str = "fr-hazard";
pub(super) const FORECAST: &str = "fr-forecast";

pub(super) const CPU: &str = "cpu_utilisation";
pub(super) const DENIED: &str = "sla_overall";
pub(super) const DOWNTIME: &str = "downtime_s";
pub(super) const ENERGY: &str = "energy_kwh";
pub(super) const INTERRUPTIONS: &str = "interruptions";
pub(super) const TIME: &str = "mean_process_time_s";

/// The values of each policy's metrics, in the order of the seeds.
#[derive(Clone, Default)]
pub(super) struct Samples(BTreeMap<(String, String), Vec<f64>>);

/// A difference in per cent of the baseline's mean, with its paired 95 % margin.
#[derive(Clone, Copy)]
pub(super) struct Change {
    pub(super) mean: f64,
    pub(super) margin: f64,
}

impl Samples {
    /// Runs `policies` under the seeds from 1 to `seeds`.
    pub(super) fn run(scenario: Scenario, policies: &[&str], seeds: u64) -> Result<Self> {
        let scenario = scenario.with("policies", policies)?;
        Ok(Self::of(&Replicates::run(&runner(), &scenario, seeds)?))
    }

    pub(super) fn of(replicates: &Replicates) -> Self {
        let mut samples = Self::default();
        for run in replicates.0.iter().flat_map(|outcome| &outcome.runs) {
            for metric in &run.metrics {
                samples.push(
                    &run.label,
                    &metric.key,
                    metric.value.as_f64().unwrap_or(f64::NAN),
                );
            }
        }
        samples
    }

    pub(super) fn push(&mut self, policy: &str, key: &str, value: f64) {
        self.0
            .entry((policy.to_owned(), key.to_owned()))
            .or_default()
            .push(value);
    }

    pub(super) fn values(&self, policy: &str, key: &str) -> Result<&[f64]> {
        let values = self.0.get(&(policy.to_owned(), key.to_owned()));
        let values = values.filter(|values| values.iter().all(|value| value.is_finite()));
        Ok(values.with_context(|| format!("`{policy}` has no value for `{key}`"))?)
    }

    /// A metric over the seeds, each value times `scale`.
    pub(super) fn stats(&self, policy: &str, key: &str, scale: f64) -> Result<RunningStats> {
        Ok(self
            .values(policy, key)?
            .iter()
            .map(|value| scale * value)
            .collect())
    }

    pub(super) fn mean(&self, policy: &str, key: &str) -> Result<f64> {
        self.stats(policy, key, 1.0)?
            .mean()
            .context("no seed was run")
    }

    /// How far a policy's metric is above its baseline's.
    pub(super) fn change(&self, policy: &str, baseline: &str, key: &str) -> Result<Change> {
        Change::between(self.values(policy, key)?, self.values(baseline, key)?)
    }
}

impl Change {
    pub(super) fn between(values: &[f64], bases: &[f64]) -> Result<Self> {
        let gaps = paired(values, bases, |value, base| value - base);
        let (gap, margin) = gaps.mean().zip(gaps.margin_95()).context("too few seeds")?;
        let per_cent = 100.0 * bases.len() as f64 / bases.iter().sum::<f64>();
        Ok(Self {
            mean: gap * per_cent,
            margin: margin * per_cent,
        })
    }

    /// Whether its whole interval is above zero.
    pub(super) fn is_rise(self) -> bool {
        self.mean > self.margin
    }

    /// Whether its whole interval is below zero.
    pub(super) fn is_fall(self) -> bool {
        self.mean < -self.margin
    }
}

impl Display for Change {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{:+.1} ± {:.1} %", self.mean, self.margin)
    }
}
