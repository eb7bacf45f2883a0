//! An overload detector in Python.

use cloudlab::datacenter_sim::detector::{self, Detector};
use pyo3::prelude::*;

use crate::callback::{Callback, fields, yes_or_no};

/// A host as it is, or as it would be with one more VM.
#[pyclass(frozen, get_all, module = "cloudlab")]
pub(super) struct HostLoad {
    /// The CPU that its VMs ask for, over what it has. It can be above 1.
    load: f64,
    /// The same for up to 30 samples, the present one first.
    history: Vec<f64>,
    /// How many samples the longest migration from it would take; at least 1.
    lookahead: f64,
}

#[pymethods]
impl HostLoad {
    fn __repr__(slf: &Bound<'_, Self>) -> PyResult<String> {
        fields(slf)
    }
}

#[derive(Debug)]
pub(super) struct Judge(pub(super) Callback);

impl Detector for Judge {
    fn is_overloaded(&self, host: &detector::HostLoad) -> bool {
        let host = HostLoad {
            load: host.load,
            history: host.history.to_vec(),
            lookahead: host.lookahead,
        };
        (self.0).with(false, |detector| yes_or_no(&detector.call1((host,))?))
    }
}
