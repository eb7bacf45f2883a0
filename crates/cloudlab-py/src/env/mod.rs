//! The engine's environments, for `cloudlab.envs` to dress as Gymnasium's.

mod agent;
mod arrays;
mod settings;
mod single;
mod vector;

use pyo3::prelude::*;

pub(crate) use self::agent::Trained;

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<single::PyEnvironment>()?;
    module.add_class::<vector::PyVectorEnvironment>()
}
