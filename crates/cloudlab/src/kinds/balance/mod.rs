//! `balance`: jobs spread over VMs that share cores.

mod charts;
mod policies;
mod results;
mod timeline;
mod workload;

use std::path::PathBuf;

use assign_route::{Cluster, Policy, Simulation};
use cloud_types::Span;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::charts::Charts;
use self::timeline::Timeline;
use self::workload::{Jobs, Peers, Waiting};
use crate::{Context, Error, Experiment, Findings, Policies, Registry, Run};

/// Spreads jobs over one-core VMs that share physical cores.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Settings {
    /// The policies to compare.
    policies: Policies,
    /// A job log (SWF, `sacct` or CSV) to run instead of the paper's workload.
    trace: Option<PathBuf>,
    /// The number of physical cores: 50, or with a log the size of its machine.
    cores: Option<u32>,
    /// The number of VMs pinned to each core.
    vms_per_core: usize,
    /// The work offered, as a share of what the cores can do: 0.9, or with a log its own.
    load: Option<f64>,
    /// The number of jobs: enough for 50 processes a VM, or with a log all of them.
    jobs: Option<usize>,
    /// The processes in each job of the paper's workload: 1, or 4 if they are synchronised.
    width: Option<u32>,
    /// Whom the processes of a job wait for after each round.
    synchronisation: Waiting,
    /// The number of rounds in a synchronised job.
    rounds: u32,
    /// Whom each process waits for, if `synchronisation` is `peers`: its two neighbours by default.
    peers: Option<Peers>,
    /// How much longer all work on a core takes for each busy VM beyond the first.
    interference: f64,
    /// The extra work that a process must do each time that it is moved.
    move_cost: Span,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            policies: Policies::of(&[
                "least-loaded",
                "unaware",
                "reconfigure",
                "proportional",
                "oracle",
            ]),
            trace: None,
            cores: None,
            vms_per_core: 2,
            load: None,
            jobs: None,
            width: None,
            synchronisation: Waiting::None,
            rounds: 10,
            peers: None,
            interference: 0.1,
            move_cost: Span::ZERO,
        }
    }
}

impl Experiment for Settings {
    const NAME: &str = "balance";
    const ABOUT: &str = "Slowdown of load balancers on VMs that share cores";
    const TEMPLATE: &str = include_str!("template.toml");
    const PATHS: &[&str] = &["trace"];

    fn register(registry: &mut Registry) {
        policies::register(registry);
    }

    fn run(&self, context: &Context) -> Result<Findings, Error> {
        let jobs = Jobs::of(self, context)?;
        let mut charts = context.wants_detail().then(Charts::default);
        let runs = context.each_policy(
            &self.policies,
            |choice| choice.build::<Policy>(choice.name()),
            |label, policy| {
                let mut simulation = self
                    .simulation(*policy, &jobs, context)
                    .map_err(|e| self.explain(e))?;
                let timeline = Timeline::follow(&mut simulation, &jobs, context)
                    .map_err(|e| self.explain(e))?;
                let report = simulation.finish().map_err(|e| self.explain(e))?;
                let slowdowns = results::sorted_slowdowns(&report);
                let run = Run::new(label, results::metrics(&report, &slowdowns, &jobs));
                let Some(charts) = &mut charts else {
                    return Ok(run);
                };
                charts.add(label, report.mean_slowdown(), &slowdowns, timeline);
                Ok(run.with_tables([results::jobs_table(&report, &jobs)]))
            },
        )?;
        Ok(Findings {
            summary: jobs.summary(self),
            runs,
            charts: charts.map(Charts::finish).unwrap_or_default(),
            notes: jobs.notes(),
            ..Findings::default()
        })
    }
}

impl Settings {
    fn simulation(
        &self,
        policy: Policy,
        jobs: &Jobs,
        context: &Context,
    ) -> Result<Simulation, assign_route::Error> {
        let settings = assign_route::Settings::default()
            .with_interference(self.interference)
            .with_move_cost(self.move_cost)
            .with_seed(context.streams().seed());
        let mut cluster = Cluster::new(policy, settings)?;
        cluster.add_cores(jobs.cores, self.vms_per_core)?;
        Simulation::synchronised(cluster, &jobs.list, jobs.rules.clone())
    }

    /// Lays an error at the door of the setting, or the log, that caused it.
    fn explain(&self, error: assign_route::Error) -> Error {
        use assign_route::Error::{OutOfRange, TooMany, UnknownPeer};
        match (&error, &self.trace) {
            (OutOfRange { name, range, value }, _) => {
                Error::setting(*name, format!("it must be {range}, but is {value}"))
            }
            (TooMany { name, .. }, _) => Error::setting(*name, error),
            (UnknownPeer { .. }, _) => Error::setting("peers", error),
            (_, Some(path)) => Error::input(path, error),
            (_, None) => Error::setting("load", error),
        }
    }
}
