//! Copies of an environment, stepped without the interpreter.

use std::num::NonZeroUsize;
use std::sync::Mutex;

use cloudlab::learning::{Batch, VectorEnvironment};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::arrays::{Arrays, flag};
use super::settings;
use super::single::{PyEnvironment, Seen};
use crate::error::OrRaise;
use crate::waiting::lock;

/// The observations and masks, the rewards, and which episodes are over.
type Stepped<'py> = (Seen<'py>, Bound<'py, PyAny>, Bound<'py, PyAny>);

/// Copies of an environment, stepped on threads.
#[pyclass(name = "VectorEnvironment", module = "cloudlab._native")]
#[derive(Debug)]
pub(super) struct PyVectorEnvironment {
    inner: Mutex<VectorEnvironment>,
    observations: Arrays,
    masks: Arrays,
    rewards: Arrays,
    ended: Arrays,
}

#[pymethods]
impl PyVectorEnvironment {
    #[new]
    fn new(
        py: Python<'_>,
        environment: &PyEnvironment,
        copies: usize,
        threads: Option<NonZeroUsize>,
    ) -> PyResult<Self> {
        let first = lock(&environment.inner).clone();
        let shape = [copies, first.actions(), first.features().len()];
        Ok(Self {
            inner: Mutex::new(VectorEnvironment::new(&first, copies, threads).or_raise()?),
            observations: Arrays::new(py, &shape, "float32")?,
            masks: Arrays::new(py, &shape[..2], "bool")?,
            rewards: Arrays::new(py, &shape[..1], "float64")?,
            ended: Arrays::new(py, &shape[..1], "bool")?,
        })
    }

    /// Starts an episode in each copy, with its own seed.
    fn reset<'py>(
        &mut self,
        py: Python<'py>,
        seeds: Vec<Option<u64>>,
        options: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<Stepped<'py>> {
        let starts = seeds.into_iter().map(|seed| settings::start(seed, options));
        let starts = starts.collect::<PyResult<Vec<_>>>()?;
        self.arrays(
            py,
            &py.detach(|| lock(&self.inner).reset(&starts)).or_raise()?,
        )
    }

    /// Takes an action in each copy. They are the bytes of an array of `int64`.
    fn step<'py>(&mut self, py: Python<'py>, actions: &[u8]) -> PyResult<Stepped<'py>> {
        let actions = actions.as_chunks().0.iter().copied();
        let actions = Vec::from_iter(actions.map(i64::from_ne_bytes));
        self.arrays(
            py,
            &py.detach(|| lock(&self.inner).step(&actions)).or_raise()?,
        )
    }

    /// The teacher's action in each copy.
    fn advice(&mut self) -> Vec<usize> {
        lock(&self.inner).advice()
    }
}

impl PyVectorEnvironment {
    fn arrays<'py>(&self, py: Python<'py>, batch: &Batch) -> PyResult<Stepped<'py>> {
        Ok((
            (
                (self.observations).of(py, &batch.observations, f32::to_ne_bytes)?,
                self.masks.of(py, &batch.masks, flag)?,
            ),
            self.rewards.of(py, &batch.rewards, f64::to_ne_bytes)?,
            self.ended.of(py, &batch.ended, flag)?,
        ))
    }
}
