//! Running scenarios.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use cloudlab::{CancelToken, Outcome, Runner, Scenario, Threads};
use cloudlab_cli::internal::OutDir;
use pyo3::prelude::*;

use crate::error::OrRaise;
use crate::outcome::PyOutcome;
use crate::policy::Policies;
use crate::scenario::PyScenario;
use crate::waiting::{Background, PAUSE, lock, without_panic};

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(run, module)?)?;
    module.add_function(wrap_pyfunction!(check_out, module)?)?;
    module.add_function(wrap_pyfunction!(serve, module)?)
}

/// Runs a scenario, and tells `progress` the label of the run in hand and the share that is done.
///
/// One that calls Python stays on this thread, where Ctrl-C and a debugger can reach its policies.
#[pyfunction]
fn run(
    py: Python<'_>,
    scenario: &PyScenario,
    detail: bool,
    calls_python: bool,
    progress: Py<PyAny>,
) -> PyResult<PyOutcome> {
    let policies = Arc::new(Policies::defined(py)?);
    let ended = match calls_python {
        true => run_here(py, &policies, &scenario.0, detail, &progress)?,
        false => run_apart(py, &policies, scenario.0.clone(), detail, &progress)?,
    };
    ended.map(PyOutcome).map_err(|error| policies.raise(error))
}

fn run_here(
    py: Python<'_>,
    policies: &Policies,
    scenario: &Scenario,
    detail: bool,
    progress: &Py<PyAny>,
) -> PyResult<Result<Outcome, cloudlab::Error>> {
    let (cancel, interruption) = (CancelToken::new(), Mutex::new(None));
    let due = Mutex::new(Instant::now());
    let show = |label: &str, share: f64| {
        if cancel.is_cancelled() || (share < 1.0 && Instant::now() < *lock(&due)) {
            return;
        }
        let shown = Python::attach(|py| {
            py.check_signals()?;
            progress.call1(py, (label, share)).map(drop)
        });
        *lock(&due) = Instant::now() + PAUSE;
        if let Err(error) = shown {
            *lock(&interruption) = Some(error);
            cancel.cancel();
        }
    };
    let ended = py.detach(|| {
        let runner = Runner::new(&policies.registry).with_detail(detail);
        let runner = runner.with_progress(&show).with_cancel(cancel.clone());
        without_panic(|| runner.run(scenario))
    });
    lock(&interruption).take().map_or(ended, Err)
}

fn run_apart(
    py: Python<'_>,
    policies: &Arc<Policies>,
    scenario: Scenario,
    detail: bool,
    progress: &Py<PyAny>,
) -> PyResult<Result<Outcome, cloudlab::Error>> {
    let (cancel, latest) = (CancelToken::new(), Arc::new(Mutex::new(None)));
    let (policies, token, posted) = (Arc::clone(policies), cancel.clone(), Arc::clone(&latest));
    let work = Background::start(move || {
        let post = |label: &str, share| *lock(&posted) = Some((label.to_owned(), share));
        let runner = Runner::new(&policies.registry).with_detail(detail);
        let runner = runner.with_threads(Threads::available());
        (runner.with_progress(&post).with_cancel(token)).run(&scenario)
    })?;
    let show = || {
        let news = lock(&latest).take();
        news.map_or(Ok(()), |news| progress.call1(py, news).map(drop))
    };
    // One step of a large run may take seconds, so the work is not waited for.
    work.wait(py, show).inspect_err(|_| cancel.cancel())
}

/// Refuses a folder that results could not be saved in, before a run is waited for.
#[pyfunction]
fn check_out(folder: PathBuf) -> PyResult<()> {
    OutDir::check(folder).map(drop).or_raise()
}

/// Makes a sweep's runs in a worker process, reading each input once.
///
/// `receive()` gives each scenario's text, and then `None`. `succeed` is given its results as JSON;
/// `fail` is given the message, whether the input is at fault, and the exception.
#[pyfunction]
fn serve(
    py: Python<'_>,
    receive: &Bound<'_, PyAny>,
    succeed: &Bound<'_, PyAny>,
    fail: &Bound<'_, PyAny>,
) -> PyResult<()> {
    let policies = Policies::defined(py)?;
    let runner = Runner::new(&policies.registry).with_detail(false);
    while let Some(text) = receive.call0()?.extract::<Option<String>>()? {
        let ended = py.detach(|| {
            let table = text.parse().map_err(cloudlab::Error::failed)?;
            runner.run(&Scenario::from_table(table, "")?)
        });
        match ended {
            Ok(outcome) => succeed.call1((outcome.to_json(),))?,
            Err(error) => {
                let (message, is_bad_input) = (error.to_string(), error.is_bad_input());
                fail.call1((message, is_bad_input, policies.raise(error).into_value(py)))?
            }
        };
    }
    Ok(())
}
