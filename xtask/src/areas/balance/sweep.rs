//! The paper's experiment, with one setting varied.

use anyhow::{Context, Result};
use cloudlab::{Axis, Chart, Mark, Scenario, Series};
use itertools::Itertools;

use super::{over_ten_seeds, paper};
use crate::estimate::Estimate;
use crate::runs::Replicates;

pub(super) const USUAL_LOAD: f64 = 0.9;
pub(super) const SLOWDOWN: &str = "mean_slowdown";
const MOVE_COSTS_S: [f64; 6] = [0.0, 0.1, 0.25, 0.5, 0.75, 1.0];

pub(super) struct Sweep {
    axis: Axis,
    runs: Vec<(f64, Replicates)>,
}

impl Sweep {
    /// Runs the `policies` with each of the `values`, which `set` puts in the scenario.
    pub(super) fn run(
        policies: &[&str],
        axis: Axis,
        values: &[f64],
        set: impl Fn(Scenario, f64) -> Result<Scenario, cloudlab::Error>,
    ) -> Result<Self> {
        let run =
            |&x: &f64| anyhow::Ok((x, over_ten_seeds(&set(paper(policies, USUAL_LOAD)?, x)?)?));
        let runs = values.iter().map(run).try_collect()?;
        Ok(Self { axis, runs })
    }

    /// Varies the cost of a move. A VM's migration costs each of its jobs `ratio` times as much.
    pub(super) fn of_move_cost(policies: &[&str], ratio: f64) -> Result<Self> {
        let axis = Axis::new("Cost of a move", "s");
        Self::run(policies, axis, &MOVE_COSTS_S, |scenario, secs| {
            let scenario = scenario.with("move_cost", format!("{secs} s"))?;
            scenario.with("migration_cost", format!("{} s", ratio * secs))
        })
    }

    pub(super) fn at(&self, x: f64) -> Result<&Replicates> {
        let found = self.runs.iter().find(|(value, _)| *value == x);
        Ok(&found.with_context(|| format!("{x} was not run"))?.1)
    }

    pub(super) fn slowdown(&self, label: &str, x: f64) -> Result<f64> {
        self.at(x)?.mean(label, SLOWDOWN)
    }

    /// A policy's line, of a quantity that cannot be negative.
    pub(super) fn line(
        &self,
        label: &str,
        quantity: impl Fn(&Replicates) -> Result<Estimate>,
    ) -> Result<Series> {
        let point = |(x, runs): &(f64, Replicates)| {
            let mut point = quantity(runs)?.at(*x);
            point.interval = point.interval.map(|(low, high)| (low.max(0.0), high));
            anyhow::Ok(point)
        };
        let points: Vec<_> = self.runs.iter().map(point).try_collect()?;
        Ok(Series::new(label, Mark::LineAndDots, points))
    }

    /// Each policy's line of the metric `key`.
    pub(super) fn lines(&self, labels: &[&str], key: &str) -> Result<Vec<Series>> {
        let line =
            |label: &&str| self.line(label, |runs| Estimate::from_stats(&runs.stats(label, key)?));
        labels.iter().map(line).collect()
    }

    pub(super) fn chart(&self, name: &str, title: &str, y: Axis, lines: Vec<Series>) -> Chart {
        Chart::new(
            format!("assign-route-{name}"),
            title,
            self.axis.clone(),
            y,
            lines,
        )
    }
}

pub(super) fn slowdown_axis() -> Axis {
    Axis::new("Mean slowdown", "").including(1.0)
}
