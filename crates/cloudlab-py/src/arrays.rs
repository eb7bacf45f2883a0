//! TOPSIS, placement and failure fitting, on plain numbers.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use cloudlab::cloud_types::Span;
use cloudlab::failure_model::{Fit, Lifetime, Sample};
use cloudlab::topsis::{Criterion, Matrix, Normalization, Topsis, Weights};
use cloudlab::vm_placement_ga::{Host, Objective, Problem, Solver, Vm};
use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;

use crate::error::bad_input;
use crate::waiting::Background;

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(topsis, module)?)?;
    module.add_function(wrap_pyfunction!(place, module)?)?;
    module.add_function(wrap_pyfunction!(fit_lifetimes, module)?)
}

#[derive(FromPyObject)]
enum Weighting {
    Derived(String),
    Given(Vec<f64>),
}

/// Each row's closeness and rank, the rows from best to worst, and the weights.
type Ranked = (Vec<f64>, Vec<usize>, Vec<usize>, Vec<f64>);

/// Ranks the rows of `values`, which has a column for each of `is_cost`.
#[pyfunction]
fn topsis(
    py: Python<'_>,
    values: PyBuffer<f64>,
    is_cost: Vec<bool>,
    weights: Weighting,
    normalization: &str,
) -> PyResult<Ranked> {
    let derived = [
        ("equal", Weights::Equal),
        ("entropy", Weights::Entropy),
        ("critic", Weights::Critic),
    ];
    let weights = match weights {
        Weighting::Derived(name) => choose("weights", &name, derived)?,
        Weighting::Given(weights) => Weights::Given(weights),
    };
    let normalizations = [
        ("vector", Normalization::Vector),
        ("minmax", Normalization::MinMax),
        ("max", Normalization::Max),
        ("sum", Normalization::Sum),
    ];
    let criteria = is_cost.iter().map(|&is_cost| match is_cost {
        true => Criterion::Cost,
        false => Criterion::Benefit,
    });
    let normalization = choose("normalization", normalization, normalizations)?;
    let topsis = (Topsis::new(criteria).with_weights(weights)).with_normalization(normalization);
    let values = values.to_vec(py)?;
    let ranking = py.detach(|| topsis.rank(&Matrix::new(is_cost.len(), values)?));
    let ranking = ranking.map_err(bad_input)?;
    let (closeness, weights) = (ranking.closeness().to_vec(), ranking.weights().to_vec());
    Ok((closeness, ranking.ranks(), ranking.order(), weights))
}

/// Each VM's host, the hosts used, their watts, a bound on the cost, and whether it is met.
type Placed = (Vec<usize>, usize, f64, f64, bool);

/// Places VMs, each with its demands and group, on hosts, each with its sizes and two powers.
#[pyfunction]
fn place(
    py: Python<'_>,
    vms: Vec<(Vec<u64>, Option<u64>)>,
    hosts: Vec<(Vec<u64>, f64, f64)>,
    objective: &str,
    seed: u64,
    steps: Option<u64>,
) -> PyResult<Placed> {
    let vm = |(demand, group): (Vec<u64>, Option<u64>)| match group {
        Some(group) => Vm::new(demand).with_group(group),
        None => Vm::new(demand),
    };
    let host = |(capacity, idle_w, max_w)| Host::new(capacity).with_power(idle_w, max_w);
    let objectives = [
        ("power", Objective::Power),
        ("host-count", Objective::HostCount),
    ];
    let hosts = hosts.into_iter().map(host).collect();
    let problem = Problem::new(hosts, vms.into_iter().map(vm).collect()).map_err(bad_input)?;
    let problem = problem.with_objective(choose("objective", objective, objectives)?);
    let stop = Arc::new(AtomicBool::new(false));
    let mut solver = (Solver::default().with_seed(seed)).with_stop_flag(Arc::clone(&stop));
    if let Some(steps) = steps {
        solver = solver.with_steps(steps);
    }
    let ended = Background::start(move || solver.solve(&problem))?.wait(py, || Ok(()));
    stop.store(true, Ordering::Relaxed);
    let solution = ended?.map_err(bad_input)?;
    let (bound, is_optimal) = (solution.lower_bound, solution.is_optimal());
    let found = solution.placement;
    Ok((
        found.host_of,
        found.hosts_used,
        found.power_w,
        bound,
        is_optimal,
    ))
}

/// A distribution's name and parameters, its log-likelihood and its AIC.
type Fitted = (&'static str, Vec<(&'static str, f64)>, f64, f64);

/// The distributions that fit times in hours, the best first.
#[pyfunction]
fn fit_lifetimes(py: Python<'_>, ended: Vec<f64>, censored: Vec<f64>) -> PyResult<Vec<Fitted>> {
    let span = |hours: f64| {
        let span = Span::from_hours_f64(hours);
        let wrong = || {
            bad_input(format!(
                "a time must be from 1e-9 to 1e9 hours, not {hours:?}"
            ))
        };
        (1e-9..=1e9)
            .contains(&hours)
            .then_some(span)
            .ok_or_else(wrong)
    };
    let spans = |hours: Vec<f64>| hours.into_iter().map(span).collect::<PyResult<Vec<_>>>();
    let sample = Sample::new(spans(ended)?, spans(censored)?);
    // The exponential fit exists if any does, and says why none does.
    Fit::exponential(&sample).map_err(bad_input)?;
    let describe = |fit: Fit| {
        let parameters = match fit.lifetime {
            Lifetime::Exponential { mean } => vec![("mean_h", mean.as_hours_f64())],
            Lifetime::Weibull { shape, scale } => {
                vec![("shape", shape), ("scale_h", scale.as_hours_f64())]
            }
            Lifetime::Lognormal { median, sigma } => {
                vec![("median_h", median.as_hours_f64()), ("sigma", sigma)]
            }
            _ => Vec::new(),
        };
        (fit.lifetime.name(), parameters, fit.log_likelihood, fit.aic)
    };
    let fits = py.detach(|| Fit::all(&sample));
    Ok(fits.into_iter().map(describe).collect())
}

fn choose<T, const N: usize>(key: &str, name: &str, choices: [(&str, T); N]) -> PyResult<T> {
    let names = choices.each_ref().map(|(name, _)| *name).join(", ");
    let unknown = format!("`{key}`: unknown value `{name}`. The choices are: {names}");
    let found = choices.into_iter().find(|(known, _)| *known == name);
    found
        .map(|(_, choice)| choice)
        .ok_or_else(|| bad_input(unknown))
}
