//! One run's instance of a Python policy: making it, asking it, and reading its answers.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use cloudlab::{ErrorReporter, Metric, MetricReporter, Parameters, Value};
use pyo3::prelude::*;
use pyo3::types::PyInt;

use crate::error::PolicyError;
use crate::waiting::lock;

/// The first exception of any policy. The engine carries only its message.
pub(crate) type Raised = Arc<Mutex<Option<PyErr>>>;

/// The Python object that decides in one run. It is asked for its metrics when it is dropped.
pub(crate) struct Callback {
    instance: Py<PyAny>,
    /// How many arguments it takes when it is called.
    pub(crate) arity: usize,
    errors: ErrorReporter,
    metrics: MetricReporter,
    raised: Raised,
    /// An instance that was made only to check its parameters has no metrics.
    was_asked: AtomicBool,
}

impl Callback {
    /// Makes the instance of a `cloudlab._policies.Definition`.
    pub(crate) fn build(
        definition: &Py<PyAny>,
        given: &Parameters,
        raised: &Raised,
    ) -> Result<Self, cloudlab::PolicyError> {
        Python::attach(|py| {
            let definition = definition.bind(py);
            let mut texts = BTreeMap::new();
            for key in definition.getattr("keys")?.extract::<Vec<String>>()? {
                if let Some(text) = given.optional::<String>(&key)? {
                    texts.insert(key, text);
                }
            }
            let arguments = definition.call_method1("parse", (texts, given.streams().seed()));
            let arguments = arguments.map_err(|wrong| wrong.value(py).to_string())?;
            let instance = definition.call_method1("build", (arguments,));
            Ok(Self {
                instance: instance.map_err(|own| keep(py, own, raised))?.unbind(),
                arity: definition.getattr("arity")?.extract()?,
                errors: given.error_reporter(),
                metrics: given.metric_reporter(),
                raised: Arc::clone(raised),
                was_asked: AtomicBool::new(false),
            })
        })
    }

    /// Whether the policy has a method or attribute of this name.
    pub(crate) fn has(&self, name: &str) -> bool {
        Python::attach(|py| self.instance.bind(py).hasattr(name).unwrap_or(false))
    }

    /// The policy's attribute `name`, if it has one.
    pub(crate) fn setting<T>(&self, name: &str) -> PyResult<Option<T>>
    where
        T: for<'a, 'py> FromPyObject<'a, 'py, Error = PyErr>,
    {
        Python::attach(|py| {
            let value = self.instance.bind(py).getattr_opt(name)?;
            value.map(|value| value.extract()).transpose()
        })
    }

    /// What `ask` makes of the instance. After any exception it is `fallback`, and the run ends.
    pub(crate) fn with<T>(
        &self,
        fallback: T,
        ask: impl FnOnce(&Bound<'_, PyAny>) -> PyResult<T>,
    ) -> T {
        if self.errors.has_reported() {
            return fallback;
        }
        self.was_asked.store(true, Ordering::Relaxed);
        Python::attach(|py| {
            ask(self.instance.bind(py)).unwrap_or_else(|own| {
                self.errors.report(keep(py, own, &self.raised));
                fallback
            })
        })
    }

    /// As [`with`](Self::with), where `ask` is given the method called `name`.
    pub(crate) fn ask<T>(
        &self,
        name: &str,
        fallback: T,
        ask: impl FnOnce(&Bound<'_, PyAny>) -> PyResult<T>,
    ) -> T {
        self.with(fallback, |instance| ask(&instance.getattr(name)?))
    }

    fn report_metrics(&self, instance: &Bound<'_, PyAny>) -> PyResult<()> {
        let policies = instance.py().import("cloudlab._policies")?;
        for entry in policies
            .call_method1("metrics_of", (instance,))?
            .try_iter()?
        {
            let (key, value, title, unit, better): (String, Bound<PyAny>, String, String, String) =
                entry?.extract()?;
            let value = match value.extract::<i64>() {
                Ok(count) if value.is_instance_of::<PyInt>() => count.into(),
                _ => Value::or_undefined(value.extract::<Option<f64>>()?, "the policy gave none"),
            };
            let metric = Metric::new(key, title, value).with_unit(unit);
            self.metrics.report(match better.as_str() {
                "lower" => metric.lower_is_better(),
                "higher" => metric.higher_is_better(),
                _ => metric,
            });
        }
        Ok(())
    }
}

impl Drop for Callback {
    fn drop(&mut self) {
        if *self.was_asked.get_mut() && !std::thread::panicking() {
            self.with((), |instance| self.report_metrics(instance));
        }
    }
}

impl fmt::Debug for Callback {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Callback").finish_non_exhaustive()
    }
}

/// Keeps an exception for the caller, and gives one line about it for the engine's message.
fn keep(py: Python<'_>, own: PyErr, raised: &Raised) -> String {
    let own = own.into_value(py).into_bound(py);
    let line = (py.import("cloudlab._errors"))
        .and_then(|errors| errors.call_method1("describe", (&own,))?.extract());
    let line = line.unwrap_or_else(|_| own.to_string());
    lock(raised).get_or_insert(PyErr::from_value(own.into_any()));
    line
}

/// An answer that must be a number, and not NaN.
pub(crate) fn number(answer: &Bound<'_, PyAny>) -> PyResult<f64> {
    match answer.extract::<f64>() {
        Ok(number) if !number.is_nan() => Ok(number),
        _ => Err(wrong_answer(answer, "a number")),
    }
}

/// An answer that must be `True` or `False`. A forgotten `return` must not pass for a no.
pub(crate) fn yes_or_no(answer: &Bound<'_, PyAny>) -> PyResult<bool> {
    (answer.extract()).map_err(|_| wrong_answer(answer, "True or False"))
}

pub(crate) fn wrong_answer(answer: &Bound<'_, PyAny>, wanted: &str) -> PyErr {
    const LONGEST: usize = 80;
    let shown: String = format!("{answer:?}").chars().take(LONGEST).collect();
    PolicyError::new_err(format!("it returned {shown}, and must return {wanted}"))
}

/// `Name(field=value, ...)`, from the attributes of one of the objects that policies are shown.
pub(crate) fn fields(object: &Bound<'_, PyAny>) -> PyResult<String> {
    let mut fields = Vec::new();
    for name in object.dir()?.extract::<Vec<String>>()? {
        if !name.starts_with('_') {
            fields.push(format!("{name}={:?}", object.getattr(&name)?));
        }
    }
    let name = object.get_type().name()?;
    Ok(format!("{name}({})", fields.join(", ")))
}
