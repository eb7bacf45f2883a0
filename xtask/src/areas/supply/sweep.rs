//! The runs behind Figures 4 to 7. Every strategy obeys the same rules.

use anyhow::{Context, Result};
use cloudlab::sim_core::RunningStats;
use cloudlab::{Outcome, Scenario};

use super::samples::{CPU, FR, IQR, LR, RANDOM, Samples};
use crate::runs::{Replicates, runner};

pub(super) const SEEDS: u64 = 5;
/// The number of tasks in Figure 4.
pub(super) const TIMELINE_TASKS: u32 = 300;
/// The number of tasks at which the paper gives its energies.
pub(super) const MOST_TASKS: u32 = 500;
/// The strategies of the paper's figures.
pub(super) const STRATEGIES: [&str; 3] = [FR, IQR, LR];

/// The sizes from 50 to 500 tasks.
#[derive(Default)]
pub(super) struct Sweep {
    pub(super) sizes: Vec<(u32, Samples)>,
    /// Each strategy's periods in Figure 4, until its shortest run ends.
    pub(super) timelines: Vec<(&'static str, Vec<Period>)>,
}

/// One reporting interval, over the seeds.
pub(super) struct Period {
    pub(super) end_s: f64,
    pub(super) vms: RunningStats,
    /// In per cent.
    pub(super) cpu_use: RunningStats,
}

/// The paper's experiment with so many tasks.
pub(super) fn batch(tasks: u32) -> Result<Scenario> {
    Ok(Scenario::new("supply")?.with("tasks", tasks)?)
}

impl Sweep {
    pub(super) fn run() -> Result<Self> {
        let mut sweep = Self::default();
        for tasks in (50..=MOST_TASKS).step_by(50) {
            let scenario = batch(tasks)?
                .with("policies", [FR, IQR, LR, RANDOM])?
                .with("report_interval", "10 min")?;
            let runner = runner().with_detail(tasks == TIMELINE_TASKS);
            let runs = Replicates::run(&runner, &scenario, SEEDS)?;
            for policy in STRATEGIES.into_iter().filter(|_| tasks == TIMELINE_TASKS) {
                let periods = periods(&runs.0, policy).context("no time series")?;
                sweep.timelines.push((policy, periods));
            }
            sweep.sizes.push((tasks, Samples::of(&runs)));
        }
        Ok(sweep)
    }

    pub(super) fn at(&self, tasks: u32) -> Result<&Samples> {
        let size = self.sizes.iter().find(|size| size.0 == tasks);
        Ok(&size
            .with_context(|| format!("{tasks} tasks were not run"))?
            .1)
    }

    /// A metric under each seed, as its mean over the sizes.
    pub(super) fn pooled(&self, policy: &str, key: &str) -> Result<Vec<f64>> {
        let mut means = Vec::new();
        for (_, samples) in &self.sizes {
            let values = samples.values(policy, key)?;
            means.resize(values.len(), 0.0);
            for (mean, value) in means.iter_mut().zip(values) {
                *mean += value / self.sizes.len() as f64;
            }
        }
        Ok(means)
    }

    /// The least and greatest CPU use of a strategy over the sizes, in per cent.
    pub(super) fn use_by_size(&self, policy: &str) -> Result<[f64; 2]> {
        let uses = self
            .sizes
            .iter()
            .map(|(_, size)| Ok(100.0 * size.mean(policy, CPU)?));
        range(uses.collect::<Result<_>>()?)
    }

    pub(super) fn timeline(&self, policy: &str) -> Result<&[Period]> {
        let timeline = self.timelines.iter().find(|timeline| timeline.0 == policy);
        Ok(&timeline.context("no time series")?.1)
    }

    /// The least and greatest CPU use of a strategy in Figure 4, until a tenth of the tasks are left.
    pub(super) fn use_over_time(&self, policy: &str) -> Result<[f64; 2]> {
        let is_busy = |period: &&Period| period.vms.mean() >= Some(0.1 * f64::from(TIMELINE_TASKS));
        let busy = self.timeline(policy)?.iter().take_while(is_busy);
        range(busy.filter_map(|period| period.cpu_use.mean()).collect())
    }
}

fn range(values: RunningStats) -> Result<[f64; 2]> {
    Ok(values.min().zip(values.max()).context("no value")?.into())
}

fn periods(outcomes: &[Outcome], policy: &str) -> Option<Vec<Period>> {
    let columns = |key| -> Option<Vec<Vec<f64>>> {
        let column = |outcome: &Outcome| {
            let cells = outcome.run(policy)?.table("timeline")?.column(key)?;
            Some(cells.map(|cell| cell.as_f64().unwrap_or(0.0)).collect())
        };
        outcomes.iter().map(column).collect()
    };
    let (vms, uses) = (columns("vms")?, columns(CPU)?);
    let ends = columns("end_s")?.into_iter().min_by_key(Vec::len)?;
    let period = |(index, end_s): (usize, f64)| Period {
        end_s,
        vms: vms.iter().map(|seed| seed[index]).collect(),
        cpu_use: uses.iter().map(|seed| 100.0 * seed[index]).collect(),
    };
    Some(ends.into_iter().enumerate().map(period).collect())
}
