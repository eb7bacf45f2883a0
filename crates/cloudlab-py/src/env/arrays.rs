//! Slices as new numpy arrays.

use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyTuple};

/// Makes arrays of one shape and type.
#[derive(Debug)]
pub(super) struct Arrays {
    ndarray: Py<PyAny>,
    shape: Py<PyTuple>,
    dtype: Py<PyAny>,
}

impl Arrays {
    pub(super) fn new(py: Python<'_>, shape: &[usize], dtype: &str) -> PyResult<Self> {
        let numpy = py.import("numpy")?;
        Ok(Self {
            ndarray: numpy.getattr("ndarray")?.unbind(),
            shape: PyTuple::new(py, shape)?.unbind(),
            dtype: numpy.call_method1("dtype", (dtype,))?.unbind(),
        })
    }

    /// An array of `values`, each laid out as `bytes` says.
    pub(super) fn of<'py, T: Copy, const N: usize>(
        &self,
        py: Python<'py>,
        values: &[T],
        bytes: impl Fn(T) -> [u8; N],
    ) -> PyResult<Bound<'py, PyAny>> {
        let buffer = PyByteArray::new_with(py, values.len() * N, |buffer| {
            let cells = buffer.as_chunks_mut().0.iter_mut();
            cells
                .zip(values)
                .for_each(|(cell, &value)| *cell = bytes(value));
            Ok(())
        })?;
        (self.ndarray.bind(py)).call1((&self.shape, &self.dtype, buffer))
    }
}

pub(super) fn flag(is: bool) -> [u8; 1] {
    [is.into()]
}
