//! The `cloudlab` command, inside the interpreter.

use std::ffi::OsString;

use cloudlab_cli::internal::{Failure, SweepJob};
use cloudlab_study::Study;
use pyo3::prelude::*;

use crate::policy::Policies;
use crate::sweep::Workers;

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("TASK_COMMAND", cloudlab_study::TASK_COMMAND)?;
    module.add_function(wrap_pyfunction!(command, module)?)
}

/// Runs the command line, and gives its status and the exception of any policy that raised one.
///
/// For a sweep, `find_maker` is given the study's text, its folder and whether it goes to Slurm.
#[pyfunction]
fn command(
    py: Python<'_>,
    arguments: Vec<OsString>,
    find_maker: Py<PyAny>,
) -> PyResult<(u8, Option<PyErr>)> {
    let policies = Policies::defined(py)?;
    let host = |study: &Study, job: &SweepJob| {
        let asked = (study.design_text()?, &job.out, job.slurm);
        Python::attach(|py| {
            let maker = find_maker.bind(py).call1(asked);
            let workers = maker.and_then(|maker| Workers::of(&maker));
            let refused = |error: PyErr| Failure::BadInput(error.value(py).to_string());
            workers.map(Into::into).map_err(refused)
        })
    };
    let status = py.detach(|| cloudlab_cli::internal::run(arguments, &policies.registry, &host));
    Ok((status, policies.take_raised()))
}
