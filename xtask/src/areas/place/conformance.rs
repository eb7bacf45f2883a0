//! The checker, the baselines, the bounds and the search against the recorded values.

use std::fs;

use anyhow::{Context, Result, ensure};
use cloudlab::vm_placement_ga::{Greedy, Objective, Problem, Solver, read};

use super::benchmarks::{Case, Set};
use crate::conformance::{Checks, agree};
use crate::runs::in_parallel;

/// The recorded powers have three decimals.
const ROUNDING: f64 = 1e-6;
/// Vectors with the same sum are ordered by rounding, which changes first fit by a bin or two.
const TIES: f64 = 0.03;
/// Power seldom meets its bound, so its search is cut to a quarter of the default.
const POWER_STEPS: u64 = Solver::DEFAULT_STEPS / 4;

pub(super) fn check(checks: &mut Checks) -> Result<()> {
    for set in Set::all(&checks.path(""))? {
        let results = in_parallel(&set.cases, |case| {
            let problem = problem(case).with_context(|| case.name.clone())?;
            let steps = match problem.objective() {
                Objective::Power => POWER_STEPS,
                _ => Solver::DEFAULT_STEPS,
            };
            let solution = Solver::default()
                .with_seed(1)
                .with_steps(steps)
                .solve(&problem)?;
            let verdict = compare(
                case,
                &problem,
                solution.lower_bound,
                solution.placement.cost,
            );
            Ok((solution.placement.cost, verdict))
        })?;
        let (costs, verdicts): (Vec<f64>, Vec<_>) = results.into_iter().unzip();
        for (case, verdict) in set.cases.iter().zip(verdicts) {
            checks.record(
                &format!("place {}: baselines and bounds", case.name),
                verdict,
            );
        }
        let score = set.score(&costs);
        let verdict = score.is_met.then_some(());
        checks.record(
            &format!("place, {} set: {}", set.name, score.measured),
            verdict.with_context(|| format!("the target is {}", score.target)),
        );
    }
    Ok(())
}

fn problem(case: &Case) -> Result<Problem> {
    let text = fs::read_to_string(&case.path)?;
    let instance = match case.name.rsplit_once('.') {
        Some((_, "vbp")) => read::vbp(&text),
        Some(_) => read::bpplib(&text),
        None => read::json(&text)?.into_instance(),
    };
    Ok(instance?.problem)
}

fn compare(case: &Case, problem: &Problem, bound: f64, cost: f64) -> Result<()> {
    let (baselines, recorded_bound): (&[_], _) = match problem.objective() {
        Objective::Power => {
            let known = problem.check(&best_known_placement(case)?)?.power_w;
            agree("the best known power", known, case.best_known, ROUNDING)?;
            let baselines = &[
                (Greedy::FirstFit, "ffd_w"),
                (Greedy::FirstFitEfficient, "ffd_efficient_w"),
                (Greedy::LeastCost, "pabfd_w"),
            ];
            (baselines, "lower_bound_w")
        }
        _ => (&[(Greedy::FirstFit, "ffd")], "lower_bound"),
    };
    let has_ties = problem.objective() == Objective::HostCount && problem.resources() > 1;
    let tolerance = if has_ties { TIES } else { ROUNDING };
    for &(method, column) in baselines {
        match (method.place(problem), case.record.text(column)?) {
            (found, "") => ensure!(found.is_err(), "`{column}` was recorded to find nothing"),
            (found, recorded) => agree(column, found?.cost, recorded.parse()?, tolerance)?,
        }
    }
    let is_under = |low: f64, high: f64| low <= high * (1.0 + ROUNDING);
    ensure!(
        is_under(bound, case.best_known),
        "the bound, {bound}, is above a known placement"
    );
    ensure!(
        is_under(case.record.number(recorded_bound)?, cost),
        "the cost, {cost}, is under the recorded bound"
    );
    Ok(())
}

fn best_known_placement(case: &Case) -> Result<Vec<usize>> {
    let path = (case.path).with_file_name(format!("../solutions/{}.json", case.name));
    let mut solution: serde_json::Value = serde_json::from_slice(&fs::read(path)?)?;
    Ok(serde_json::from_value(solution["host_of_vm"].take())?)
}
