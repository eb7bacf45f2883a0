//! The one step: the greedy methods, and then the search.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use cloudlab_core::{Error, Live, Value};
use vm_placement_ga::{Greedy, HostUse, Placement, Solution, Solver};

use super::prepare::Setup;
use super::settings::Method;

/// A solution, with what it is compared to.
pub(super) struct Answer {
    pub(super) setup: Arc<Setup>,
    pub(super) solution: Solution,
    pub(super) hosts: Vec<HostUse>,
    /// Each greedy method, and its placement if it found one.
    pub(super) baselines: Vec<(Greedy, Option<Placement>)>,
}

pub(super) fn start(setup: &Arc<Setup>, _: &str, (): ()) -> Result<Live<Answer>, Error> {
    let setup = Arc::clone(setup);
    Ok(Live::one_step(move |progress| {
        let (start, problem) = (Instant::now(), &setup.instance.problem);
        let methods = Greedy::ALL
            .iter()
            .take_while(|_| !setup.stop.load(Ordering::Relaxed));
        let baselines = methods
            .map(|&method| (method, method.place(problem).ok()))
            .collect();
        let solution = solve(&setup, &solver(&setup, start), progress)?;
        Ok(Answer {
            hosts: (problem.host_use(&solution.placement.host_of)).map_err(Error::failed)?,
            setup,
            solution,
            baselines,
        })
    }))
}

/// The time limit covers reading, and the baselines since `start`.
fn solver(setup: &Setup, start: Instant) -> Solver {
    let settings = &setup.settings;
    let mut solver = Solver::default()
        .with_seed(setup.seed)
        .with_stop_flag(Arc::clone(&setup.stop))
        .with_sorting(setup.is_listed)
        .with_crossover(settings.crossover)
        .with_relaxations(settings.relaxations);
    if let Some(steps) = settings.steps {
        solver = solver.with_steps(steps);
    }
    if let Some(limit) = settings.time_limit {
        let limit = Duration::from_secs_f64(limit.as_secs_f64());
        solver = solver.with_time_limit(limit.saturating_sub(setup.reading + start.elapsed()));
    }
    solver
}

fn solve(setup: &Setup, solver: &Solver, progress: &dyn Fn(f64)) -> Result<Solution, Error> {
    let problem = &setup.instance.problem;
    let solution = match (setup.settings.method, &setup.current) {
        (Method::Hybrid | Method::Genetic, None) => solver.solve_with_progress(problem, progress),
        (Method::Hybrid | Method::Genetic, Some(current)) => {
            let allowed = setup.settings.max_migrations.unwrap_or(usize::MAX);
            solver.repack_with_progress(problem, &current.host_of, allowed, progress)
        }
        (Method::PlainGenetic, _) => solver.solve_plain(problem, progress),
        (Method::FirstFit, _) => Greedy::FirstFit.solve(problem),
        (Method::FirstFitEfficient, _) => Greedy::FirstFitEfficient.solve(problem),
        (Method::BestFit, _) => Greedy::BestFit.solve(problem),
        (Method::LeastCost, _) => Greedy::LeastCost.solve(problem),
    };
    solution.map_err(|error| setup.error(&error))
}

impl Answer {
    /// The unit of a cost.
    pub(super) fn unit(&self) -> &'static str {
        if self.setup.counts_hosts() { "" } else { "W" }
    }

    /// The share of a resource that is taken on the hosts that are on.
    pub(super) fn utilisation(&self, resource: usize) -> f64 {
        let problem = &self.setup.instance.problem;
        let demands = problem.vms().iter().map(|vm| vm.demand()[resource] as f64);
        let capacity = |on: &HostUse| problem.hosts()[on.host].capacity()[resource] as f64;
        demands.sum::<f64>() / self.hosts.iter().map(capacity).sum::<f64>().max(1.0)
    }

    pub(super) fn power(&self, watts: f64) -> Value {
        Value::or_undefined(
            self.setup.has_power().then_some(watts),
            "the hosts give no power figures",
        )
    }
}
