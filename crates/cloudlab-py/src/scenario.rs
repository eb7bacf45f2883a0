//! Scenarios, and the kinds that they can be of.

use std::path::PathBuf;

use cloudlab::{Kind, Scenario};
use cloudlab_study::Study;
use pyo3::prelude::*;

use crate::error::OrRaise;
use crate::values::to_toml;

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<PyScenario>()?;
    module.add_function(wrap_pyfunction!(kinds, module)?)?;
    module.add_function(wrap_pyfunction!(template, module)?)
}

/// A kind of experiment and its settings.
#[pyclass(frozen, name = "Scenario", module = "cloudlab._native")]
pub(crate) struct PyScenario(pub(crate) Scenario);

#[pymethods]
impl PyScenario {
    /// The built-in example of a kind.
    #[staticmethod]
    fn of_kind(kind: &str) -> PyResult<Self> {
        Scenario::new(kind).map(Self).or_raise()
    }

    /// Reads a scenario file.
    #[staticmethod]
    fn load(path: PathBuf) -> PyResult<Self> {
        Scenario::load(path).map(Self).or_raise()
    }

    /// The same with one dotted key set. A path starts from `folder`.
    fn with_key(&self, key: &str, value: &Bound<'_, PyAny>, folder: PathBuf) -> PyResult<Self> {
        let scenario = self.0.clone().with_in(key, to_toml(key, value)?, folder);
        scenario.map(Self).or_raise()
    }

    /// The name of its kind.
    #[getter]
    fn kind(&self) -> &'static str {
        self.0.kind().name()
    }

    /// A scenario file, with every default written out.
    fn to_toml(&self) -> PyResult<String> {
        self.0.to_toml().or_raise()
    }
}

/// The name of each kind, and what it answers.
#[pyfunction]
fn kinds() -> Vec<(&'static str, &'static str)> {
    let describe = |kind: &Kind| (kind.name(), kind.about());
    Kind::all().iter().map(describe).collect()
}

/// A commented scenario of this kind, or a study, that runs as it is and shows the keys.
#[pyfunction]
fn template(kind: &str) -> PyResult<&'static str> {
    match kind.eq_ignore_ascii_case("study") {
        true => Ok(Study::TEMPLATE),
        false => Kind::named(kind).map(Kind::template).or_raise(),
    }
}
