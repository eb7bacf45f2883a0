//! The `place` experiment.

mod charts;
mod results;
mod source;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use cloud_types::Span;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use vm_placement_ga::{Greedy, Objective, Solution, Solver};

use crate::{Context, Error, Experiment, Findings};
use results::Answer;
use source::{Generate, Source};

/// About a day's work.
const MAX_STEPS: u64 = 100_000_000_000;
const MAX_TIME_LIMIT: Span = Span::from_days(1);

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Settings {
    /// The hosts and VMs as CSV, TOML or JSON, or a `.vbp` or BPPLIB benchmark. Without it, they
    /// are generated.
    instance: Option<PathBuf>,
    /// A CSV file of hosts, when `instance` is a CSV file of VMs alone.
    host_list: Option<PathBuf>,
    /// Columns of those CSV files that hold further resources, such as `gpu`.
    resources: Vec<String>,
    /// What to minimise. By default power, or hosts if the instance gives no power.
    objective: Option<Objective>,
    /// How to place the VMs. The greedy methods are always shown beside it.
    method: Method,
    /// The work that the search may do, about a million steps a second. By default 2,000,000, or
    /// as many as `time_limit` allows.
    steps: Option<u64>,
    /// Stops the search by the clock, so that results may differ from run to run.
    time_limit: Option<Span>,
    /// Whether a child may have two parents. Turn it off to see what it adds.
    crossover: bool,
    /// Whether linear relaxations found the population and tighten the bound.
    relaxations: bool,
    /// The `placement.csv` to repack from, in place of a `host` for each VM of the instance.
    current: Option<PathBuf>,
    /// The most VMs that may leave their current host. By default, all.
    max_migrations: Option<usize>,
    /// Random hosts and VMs, in place of an instance.
    generate: Option<Generate>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(rename = "PlacementMethod")]
enum Method {
    /// The genetic algorithm, started from the best of the others.
    Genetic,
    /// First fit decreasing.
    FirstFit,
    /// First fit decreasing, with the most efficient hosts first.
    FirstFitEfficient,
    /// Best fit decreasing.
    BestFit,
    /// Power-aware best fit decreasing.
    LeastCost,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            instance: None,
            host_list: None,
            resources: Vec::new(),
            objective: None,
            method: Method::Genetic,
            steps: None,
            time_limit: None,
            crossover: true,
            relaxations: true,
            current: None,
            max_migrations: None,
            generate: None,
        }
    }
}

impl Experiment for Settings {
    const NAME: &str = "place";
    const ABOUT: &str = "The least-power placement of VMs on hosts";
    const TEMPLATE: &str = include_str!("template.toml");
    const PATHS: &[&str] = &["instance", "host_list", "current"];

    fn run(&self, context: &Context) -> Result<Findings, Error> {
        let start = Instant::now();
        self.check_limits()?;
        let source = Source::load(self, context)?;
        let problem = &source.instance.problem;
        let baselines = (Greedy::ALL.iter())
            .map(|&method| (method, method.place(problem).ok()))
            .collect();
        let solution = self.solve(&source, &self.solver(context, start), context)?;
        let answer = Answer::new(&source, solution, baselines)?;
        let detail = context.wants_detail();
        Ok(Findings {
            summary: source.summary(),
            runs: vec![answer.run(detail)],
            charts: if detail {
                charts::all(&answer)
            } else {
                Vec::new()
            },
            notes: answer.notes(),
            ..Findings::default()
        })
    }
}

impl Settings {
    fn check_limits(&self) -> Result<(), Error> {
        if self.steps.is_some_and(|steps| steps > MAX_STEPS) {
            return Err(Error::setting("steps", format!("give at most {MAX_STEPS}")));
        }
        if (self.time_limit).is_some_and(|limit| !(Span::ZERO..=MAX_TIME_LIMIT).contains(&limit)) {
            return Err(Error::setting("time_limit", "give from 0 s to 1 day"));
        }
        if self.max_migrations.is_some() && self.method != Method::Genetic {
            let cause = "only the genetic method can keep to a number of migrations";
            return Err(Error::setting("max_migrations", cause));
        }
        Ok(())
    }

    /// The time limit counts from `start`, so it covers reading and the baselines.
    fn solver(&self, context: &Context, start: Instant) -> Solver {
        let mut solver = Solver::default()
            .with_seed(context.streams().seed())
            .with_crossover(self.crossover)
            .with_relaxations(self.relaxations);
        if let Some(steps) = self.steps {
            solver = solver.with_steps(steps);
        }
        if let Some(limit) = self.time_limit {
            let limit = Duration::from_secs_f64(limit.as_secs_f64());
            solver = solver.with_time_limit(limit.saturating_sub(start.elapsed()));
        }
        solver
    }

    fn solve(
        &self,
        source: &Source,
        solver: &Solver,
        context: &Context,
    ) -> Result<Solution, Error> {
        let problem = &source.instance.problem;
        let solution = match (self.method, &source.current) {
            (Method::Genetic, None) => {
                solver.solve_with_progress(problem, |share| context.progress(share))
            }
            (Method::Genetic, Some(current)) => {
                let allowed = self.max_migrations.unwrap_or(usize::MAX);
                solver.repack(problem, &current.host_of, allowed)
            }
            (Method::FirstFit, _) => Greedy::FirstFit.solve(problem),
            (Method::FirstFitEfficient, _) => Greedy::FirstFitEfficient.solve(problem),
            (Method::BestFit, _) => Greedy::BestFit.solve(problem),
            (Method::LeastCost, _) => Greedy::LeastCost.solve(problem),
        };
        solution.map_err(|error| source.error(&error))
    }
}
