//! The `jobs` experiment.

mod charts;
mod policies;
mod results;
mod workload;

use std::num::NonZeroU32;
use std::path::PathBuf;

use cloud_types::Span;
use job_sched::{Overrun, Replay, Schedule};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Context, Error, Experiment, Findings, Policies, Registry};
use charts::Charts;
use policies::Rules;
use results::Reporter;
use workload::{ClassSource, SyntheticJobs, Workload};
pub(crate) use workload::{log_notes, read_log};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Settings {
    /// A job log: SWF, the output of `sacct --parsable2`, or a CSV job list, plain or gzipped.
    /// Without it or `synthetic`, the K-Backfill paper's ten jobs.
    trace: Option<PathBuf>,
    /// The policies to compare: a queue order, a mode, or both, as in `k-backfill+easy`. By
    /// default the paper's six on one processor, and arrival order under each mode on more.
    policies: Option<Policies>,
    /// The number of processors. By default an SWF log's own, 1 for a job list, and 128 for
    /// synthetic jobs. Wider jobs are dropped, and counted.
    procs: Option<NonZeroU32>,
    /// The mode of each policy that names only a queue order: `none`, `easy`, `easy-sjbf` or
    /// `conservative`.
    backfill: String,
    /// A job that has waited this long is passed in the queue by no later arrival.
    ageing: Option<Span>,
    /// The time slice of `rr`. By default 4 s, doubled as often as a long log needs.
    quantum: Option<Span>,
    /// What becomes of a job that reaches its estimate.
    overrun: OverrunRule,
    /// The field of the log that gives each job its priority class.
    priority_from: ClassSource,
    /// The values of that field, highest class first. All other jobs form one last class.
    classes: Vec<ClassName>,
    /// Random jobs in place of a log.
    synthetic: Option<SyntheticJobs>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum OverrunRule {
    /// It is killed.
    Kill,
    /// It runs on.
    Allow,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a class's name or number")]
enum ClassName {
    Name(String),
    Number(i64),
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            trace: None,
            policies: None,
            procs: None,
            backfill: "none".to_owned(),
            ageing: None,
            quantum: None,
            overrun: OverrunRule::Kill,
            priority_from: ClassSource::Priority,
            classes: Vec::new(),
            synthetic: None,
        }
    }
}

impl Experiment for Settings {
    const NAME: &str = "jobs";
    const ABOUT: &str = "Waiting times of queue orders and backfilling on a job log";
    const TEMPLATE: &str = include_str!("template.toml");
    const PATHS: &[&str] = &["trace"];

    fn register(registry: &mut Registry) {
        policies::register(registry);
    }

    fn run(&self, context: &Context) -> Result<Findings, Error> {
        let mode = policies::mode_named(context, &self.backfill)?;
        let workload = Workload::load(self, context)?;
        let policies = match (&self.policies, workload.processors) {
            (Some(policies), _) => policies.clone(),
            (None, 1) => Policies::of(&policies::OF_THE_PAPER),
            (None, _) => Policies::of(&policies::PARALLEL),
        };
        let mut reporter = Reporter::new(&workload, context.wants_detail());
        let mut charts = context.wants_detail().then(|| Charts::new(&workload));
        let runs = context.each_policy(
            &policies,
            |choice| Rules::build(choice, &mode),
            |label, rules| {
                let (schedule, quantum) = self.replay(&workload, rules, context)?;
                if let Some(charts) = &mut charts {
                    charts.add(label, &schedule);
                }
                reporter.run(label, &schedule, quantum)
            },
        )?;
        Ok(Findings {
            summary: workload.summary(),
            runs,
            charts: charts.map(Charts::finish).unwrap_or_default(),
            notes: reporter.into_notes(),
            ..Findings::default()
        })
    }
}

impl Settings {
    /// Runs one policy. Also gives the quantum, if it had one.
    fn replay<'a>(
        &self,
        workload: &'a Workload,
        Rules { order, mode }: Rules,
        context: &Context,
    ) -> Result<(Schedule<'a>, Option<Span>), Error> {
        const PROGRESS_REPORTS: usize = 100;
        let (jobs, processors) = (workload.jobs(), workload.processors);
        let mut policy = job_sched::Policy::new(order)
            .with_backfill(mode.backfill)
            .with_overrun(match self.overrun {
                OverrunRule::Kill => Overrun::Kill,
                OverrunRule::Allow => Overrun::Allow,
            });
        if let Some(wait) = mode.ageing.or(self.ageing) {
            policy = policy.with_ageing(wait);
        }
        let quantum = mode.is_sliced.then(|| {
            let chosen = mode.quantum.or(self.quantum);
            chosen.unwrap_or_else(|| Replay::default_quantum(jobs))
        });
        let replay = match quantum {
            Some(quantum) => Replay::sliced(jobs, processors, policy, quantum),
            None => Replay::new(jobs, processors, policy),
        };
        let mut replay = replay.map_err(|error| match (&error, &self.trace) {
            (job_sched::Error::NoQuantum(_) | job_sched::Error::TooManySlices { .. }, _) => {
                Error::setting("quantum", error)
            }
            (_, Some(path)) => Error::input(path, error),
            (_, None) => Error::setting("synthetic", error),
        })?;
        let stride = jobs.len().div_ceil(PROGRESS_REPORTS);
        for (position, job) in jobs.iter().enumerate().step_by(stride) {
            replay.run_until(job.submit);
            let ended = position.saturating_sub(replay.scheduler().waiting());
            context.progress(ended as f64 / jobs.len() as f64);
        }
        Ok((replay.finish(), quantum))
    }
}
