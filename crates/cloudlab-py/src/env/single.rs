//! One environment.

use std::sync::Mutex;

use cloudlab::learning::Environment;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::arrays::{Arrays, flag};
use super::settings;
use crate::error::OrRaise;
use crate::scenario::PyScenario;
use crate::waiting::lock;

/// An observation and its mask.
pub(super) type Seen<'py> = (Bound<'py, PyAny>, Bound<'py, PyAny>);

/// A scenario as episodes.
#[pyclass(name = "Environment", module = "cloudlab._native")]
#[derive(Debug)]
pub(super) struct PyEnvironment {
    pub(super) inner: Mutex<Environment>,
    rows: (Vec<f32>, Arrays),
    mask: (Vec<bool>, Arrays),
    /// The number of actions.
    #[pyo3(get)]
    actions: usize,
    /// The names of an observation's columns.
    #[pyo3(get)]
    features: Vec<&'static str>,
    /// The costs in the reward, each with its weight.
    #[pyo3(get)]
    reward: Vec<(&'static str, f64)>,
    /// The first row that episodes are cut from, the one after the last, and the first's time.
    #[pyo3(get)]
    window: (usize, usize, f64),
}

#[pymethods]
impl PyEnvironment {
    #[new]
    fn new(py: Python<'_>, scenario: &PyScenario, settings: &Bound<'_, PyDict>) -> PyResult<Self> {
        let settings = settings::settings(settings)?;
        let inner = py.detach(|| scenario.0.environment(&settings)).or_raise()?;
        let (actions, features, window) = (inner.actions(), inner.features(), inner.window());
        Ok(Self {
            rows: (
                vec![0.0; actions * features.len()],
                Arrays::new(py, &[actions, features.len()], "float32")?,
            ),
            mask: (vec![false; actions], Arrays::new(py, &[actions], "bool")?),
            actions,
            features: features.to_vec(),
            reward: inner.reward().collect(),
            window: (window.start, window.end, inner.window_start().as_secs_f64()),
            inner: Mutex::new(inner),
        })
    }

    /// Starts an episode. Gives its observation and mask, its first row and its length.
    fn reset<'py>(
        &mut self,
        py: Python<'py>,
        seed: Option<u64>,
        options: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<(Seen<'py>, usize, usize)> {
        lock(&self.inner)
            .reset(&settings::start(seed, options)?)
            .or_raise()?;
        let rows = lock(&self.inner).rows();
        Ok((self.observe(py)?, rows.start, rows.len()))
    }

    /// Gives the next observation and mask, the reward, and whether the episode is over.
    fn step<'py>(&mut self, py: Python<'py>, action: i64) -> PyResult<(Seen<'py>, f64, bool)> {
        let (reward, is_over) = {
            let mut inner = lock(&self.inner);
            (inner.step(action).or_raise()?, inner.is_over())
        };
        Ok((self.observe(py)?, reward, is_over))
    }

    /// The teacher's action, unless the episode is over.
    fn advice(&self) -> Option<usize> {
        lock(&self.inner).advice()
    }

    /// The episode's metrics, with `None` for those that are undefined.
    fn finish(&self) -> PyResult<Vec<(String, Option<f64>)>> {
        let metrics = lock(&self.inner).finish().or_raise()?.into_iter();
        Ok(metrics.map(|it| (it.key, it.value.as_f64())).collect())
    }
}

impl PyEnvironment {
    fn observe<'py>(&mut self, py: Python<'py>) -> PyResult<Seen<'py>> {
        let ((rows, observations), (mask, masks)) = (&mut self.rows, &mut self.mask);
        lock(&self.inner).observe(rows, mask);
        Ok((
            observations.of(py, rows, f32::to_ne_bytes)?,
            masks.of(py, mask, flag)?,
        ))
    }
}
