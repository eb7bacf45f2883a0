//! The native half of the Python package, `cloudlab._native`. The Python half, in `python/`, gives
//! it its manners: keywords, frames and worker processes.

mod arrays;
mod callback;
mod command;
mod env;
mod error;
mod outcome;
mod policy;
mod run;
mod scenario;
mod sweep;
mod values;
mod waiting;

use pyo3::prelude::*;

/// cloudlab's engine. Nothing here is promised, but what `cloudlab` itself exports.
#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    arrays::register(module)?;
    command::register(module)?;
    outcome::register(module)?;
    policy::register(module)?;
    run::register(module)?;
    scenario::register(module)?;
    sweep::register(module)?;
    env::register(module)
}
