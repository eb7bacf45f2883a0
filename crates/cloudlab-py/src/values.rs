//! Python's plain values to a scenario's, and a result's to Python's.

use cloudlab::toml;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString};

use crate::error::bad_input;

/// The value of the setting `key`. `cloudlab._scenario` has made it plain, and not too deep.
pub(crate) fn to_toml(key: &str, value: &Bound<'_, PyAny>) -> PyResult<toml::Value> {
    if value.is_instance_of::<PyBool>() {
        Ok(value.extract::<bool>()?.into())
    } else if value.is_instance_of::<PyInt>() {
        let too_large = |_| bad_input(format!("`{key}`: this whole number is too large"));
        Ok(value.extract::<i64>().map_err(too_large)?.into())
    } else if value.is_instance_of::<PyFloat>() {
        Ok(value.extract::<f64>()?.into())
    } else if value.is_instance_of::<PyString>() {
        Ok(value.extract::<String>()?.into())
    } else if let Ok(table) = value.cast::<PyDict>() {
        Ok(to_table(table)?.into())
    } else {
        let items = value.cast::<PyList>()?.iter();
        let items = items.map(|item| to_toml(key, &item));
        items.collect::<PyResult<_>>().map(toml::Value::Array)
    }
}

pub(crate) fn to_table(table: &Bound<'_, PyDict>) -> PyResult<toml::Table> {
    let entry = |(key, value): (Bound<'_, PyAny>, _)| {
        let key: String = key.extract()?;
        to_toml(&key, &value).map(|value| (key, value))
    };
    table.iter().map(entry).collect()
}

/// A metric or a cell. One that is undefined is `None`.
pub(crate) fn to_python(py: Python<'_>, value: &cloudlab::Value) -> PyResult<Py<PyAny>> {
    match value {
        cloudlab::Value::Integer(integer) => integer.into_py_any(py),
        cloudlab::Value::Number(number) => number.into_py_any(py),
        cloudlab::Value::Text(text) => text.into_py_any(py),
        _ => Ok(py.None()),
    }
}
