//! The results of a scenario, as plain lists.

use std::path::PathBuf;

use cloudlab::{Chart, Outcome, Table};
use cloudlab_cli::internal::OutDir;
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;

use crate::error::OrRaise;
use crate::values::to_python;

/// Each column's name and cells.
type Columns = Vec<(String, Vec<Py<PyAny>>)>;

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<PyOutcome>()
}

/// The results of a scenario. Its runs, tables and charts are named by position.
#[pyclass(frozen, name = "Outcome", module = "cloudlab._native")]
pub(crate) struct PyOutcome(pub(crate) Outcome);

#[pymethods]
impl PyOutcome {
    /// Reads a `results.json`.
    #[staticmethod]
    fn load(path: PathBuf) -> PyResult<Self> {
        Outcome::load(path).map(Self).or_raise()
    }

    /// What `--json` prints.
    fn to_json(&self) -> String {
        self.0.to_json()
    }

    /// What the command prints.
    fn to_text(&self) -> String {
        cloudlab_report::outcome_text(&self.0)
    }

    /// The report, as one page.
    fn to_html(&self, py: Python<'_>) -> String {
        py.detach(|| cloudlab_report::outcome_html(&self.0))
    }

    /// Writes what `--out` does, and gives the path of the report.
    fn save(&self, py: Python<'_>, folder: PathBuf) -> PyResult<PathBuf> {
        py.detach(|| OutDir::check(folder)?.write(&self.0))
            .or_raise()
    }

    /// The names of each run's tables.
    fn table_names(&self) -> Vec<Vec<&str>> {
        let runs = self.0.runs.iter();
        runs.map(|run| run.tables.iter().map(|table| &*table.name).collect())
            .collect()
    }

    /// One table, by columns.
    fn table(&self, py: Python<'_>, run: usize, table: usize) -> PyResult<Columns> {
        columns(py, at(&at(&self.0.runs, run)?.tables, table)?)
    }

    /// The name and title of each chart.
    fn chart_names(&self) -> Vec<(&str, &str)> {
        let charts = self.0.charts.iter();
        charts.map(|chart| (&*chart.name, &*chart.title)).collect()
    }

    /// One chart, drawn.
    fn chart_svg(&self, chart: usize) -> PyResult<String> {
        self.chart(chart).map(cloudlab_report::chart_svg)
    }

    /// The data of one chart, by columns.
    fn chart_table(&self, py: Python<'_>, chart: usize) -> PyResult<Columns> {
        columns(py, &cloudlab_report::chart_table(self.chart(chart)?))
    }
}

impl PyOutcome {
    fn chart(&self, position: usize) -> PyResult<&Chart> {
        at(&self.0.charts, position)
    }
}

fn at<T>(items: &[T], position: usize) -> PyResult<&T> {
    (items.get(position)).ok_or_else(|| PyIndexError::new_err(position))
}

fn columns(py: Python<'_>, table: &Table) -> PyResult<Columns> {
    let column = |(position, name): (usize, &String)| {
        let cells = table.rows.iter().map(|row| to_python(py, &row[position]));
        Ok((name.clone(), cells.collect::<PyResult<_>>()?))
    };
    table.columns.iter().enumerate().map(column).collect()
}
