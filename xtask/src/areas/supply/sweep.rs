//! The runs behind Figures 4 to 7.

use anyhow::{Context, Result};
use cloudlab::sim_core::RunningStats;
use cloudlab::{Run, Scenario};

use crate::runs::{Replicates, runner};

pub(super) const SEEDS: u64 = 5;
/// The number of tasks in Figure 4.
pub(super) const TIMELINE_TASKS: u32 = 300;

/// One line of the figures.
#[derive(Clone, Copy)]
pub(super) struct Strategy {
    pub(super) name: &'static str,
    policy: &'static str,
    /// Whether memory is ignored after a VM's first placement, as it is in CloudSim.
    overcommit: bool,
}

const fn strategy(name: &'static str, policy: &'static str, overcommit: bool) -> Strategy {
    Strategy {
        name,
        policy,
        overcommit,
    }
}

pub(super) const FR: Strategy = strategy("FR", "fr", false);
pub(super) const IQR: Strategy = strategy("IQR", "iqr-mmt", true);
pub(super) const LR: Strategy = strategy("LR", "lr-mmt", true);
pub(super) const IQR_ENFORCED: Strategy = strategy("IQR, memory enforced", "iqr-mmt", false);
pub(super) const LR_ENFORCED: Strategy = strategy("LR, memory enforced", "lr-mmt", false);
pub(super) const STRATEGIES: [Strategy; 5] = [FR, IQR, LR, IQR_ENFORCED, LR_ENFORCED];

/// Every strategy under every seed, at one number of tasks.
pub(super) struct Size {
    pub(super) tasks: u32,
    enforced: Replicates,
    overcommitted: Replicates,
}

/// The sizes from 50 to 500 tasks.
pub(super) struct Sweep(pub(super) Vec<Size>);

impl Sweep {
    pub(super) fn run() -> Result<Self> {
        let sizes = (50..=500).step_by(50).map(Size::run);
        sizes.collect::<Result<_>>().map(Self)
    }

    pub(super) fn at(&self, tasks: u32) -> Result<&Size> {
        let size = self.0.iter().find(|size| size.tasks == tasks);
        size.with_context(|| format!("{tasks} tasks were not run"))
    }
}

impl Size {
    fn run(tasks: u32) -> Result<Self> {
        let runner = runner().with_detail(tasks == TIMELINE_TASKS);
        let replicates = |overcommit: bool| {
            let chosen = STRATEGIES.iter().filter(|s| s.overcommit == overcommit);
            let mut scenario = Scenario::new("supply")?
                .with("policies", Vec::from_iter(chosen.map(|s| s.policy)))?
                .with("report_interval", "10 min")?
                .with("tasks", tasks)?;
            if overcommit {
                scenario =
                    scenario.with("datacenter.memory_overcommit", "unlimited-after-placement")?;
            }
            Replicates::run(&runner, &scenario, SEEDS)
        };
        Ok(Self {
            tasks,
            enforced: replicates(false)?,
            overcommitted: replicates(true)?,
        })
    }

    /// The strategy's run under each seed.
    pub(super) fn runs(&self, strategy: Strategy) -> impl Iterator<Item = &Run> {
        let Replicates(outcomes) = match strategy.overcommit {
            true => &self.overcommitted,
            false => &self.enforced,
        };
        (outcomes.iter()).filter_map(move |outcome| outcome.run(strategy.policy))
    }

    /// One metric under each seed.
    pub(super) fn values(&self, strategy: Strategy, key: &str) -> Result<Vec<f64>> {
        let values: Option<_> = self.runs(strategy).map(|run| run.number(key)).collect();
        values.with_context(|| format!("{} has no `{key}`", strategy.name))
    }

    pub(super) fn mean(&self, strategy: Strategy, key: &str) -> Result<f64> {
        let stats = RunningStats::from_iter(self.values(strategy, key)?);
        stats.mean().context("no seed was run")
    }

    /// One column of the time series, as each period's end and its values over the seeds. It stops
    /// where the shortest run does.
    pub(super) fn timeline(
        &self,
        strategy: Strategy,
        key: &str,
    ) -> Result<Vec<(f64, RunningStats)>> {
        let column = |run: &Run, key| {
            let cells = run.table("timeline")?.column(key)?;
            Some(Vec::from_iter(
                cells.map(|cell| cell.as_f64().unwrap_or(0.0)),
            ))
        };
        let columns = |key| self.runs(strategy).map(move |run| column(run, key));
        let seeds: Vec<_> = columns(key)
            .collect::<Option<_>>()
            .context("no time series")?;
        let ends = columns("end_s").flatten().min_by_key(Vec::len);
        let period = |(index, end)| {
            (
                end,
                seeds.iter().map(|seed: &Vec<f64>| seed[index]).collect(),
            )
        };
        Ok(ends.into_iter().flatten().enumerate().map(period).collect())
    }
}
