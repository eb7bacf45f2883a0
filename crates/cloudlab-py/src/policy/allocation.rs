//! An allocation score in Python.

use cloudlab::vm_allocation::{self, Policy, policy};
use pyo3::prelude::*;

use crate::callback::{Callback, fields, number, yes_or_no};

/// So much of each resource.
#[pyclass(frozen, get_all, module = "cloudlab")]
#[derive(Clone, Copy)]
pub(super) struct Amount {
    /// Cores, which may be a fraction.
    cores: f64,
    /// Memory.
    memory_mib: u64,
    /// GPUs, which may be a fraction.
    gpus: f64,
}

impl From<vm_allocation::Amount> for Amount {
    fn from(amount: vm_allocation::Amount) -> Self {
        Self {
            cores: amount.cpu_milli as f64 / 1e3,
            memory_mib: amount.memory_mib,
            gpus: amount.gpu_milli as f64 / 1e3,
        }
    }
}

/// A place where a request fits: a host, with the NUMA nodes and GPUs that it would use there.
#[pyclass(frozen, get_all, module = "cloudlab")]
pub(super) struct Offer {
    /// The host's position, from 0.
    host: usize,
    /// What the request takes.
    request: Amount,
    /// What the host has when empty, with any overcommit.
    capacity: Amount,
    /// What is free on the host now.
    free: Amount,
    /// What would be left free.
    left: Amount,
    /// The most of each resource that any host has.
    largest: Amount,
    /// What is free on each of the host's NUMA nodes.
    free_by_numa: Vec<Amount>,
    /// The share that is free of each of the host's GPUs.
    free_by_gpu: Vec<f64>,
    /// The NUMA nodes that the request would use.
    numa_nodes: Vec<usize>,
    /// The GPUs that the request would use.
    gpus: Vec<usize>,
}

impl Offer {
    fn of(offer: &policy::Offer<'_>) -> Self {
        let host = offer.host;
        let share = |&milli: &u16| f64::from(milli) / 1e3;
        Self {
            host: host.index(),
            request: offer.size.amount().into(),
            capacity: host.node().capacity().into(),
            free: host.free().into(),
            left: offer.left().into(),
            largest: host.largest().into(),
            free_by_numa: Vec::from_iter(host.free_by_numa().iter().map(|&free| free.into())),
            free_by_gpu: host.free_by_gpu().iter().map(share).collect(),
            numa_nodes: offer.slot.numa_nodes().collect(),
            gpus: offer.slot.gpus().collect(),
        }
    }
}

/// Something that has happened to a request.
#[pyclass(frozen, get_all, module = "cloudlab")]
pub(super) struct AllocationEvent {
    /// `arrived`, `placed` or `left`.
    kind: &'static str,
    /// The position of its host, once it has one.
    host: Option<usize>,
    /// What it takes.
    request: Amount,
}

#[pymethods]
impl Amount {
    fn __repr__(slf: &Bound<'_, Self>) -> PyResult<String> {
        fields(slf)
    }
}

#[pymethods]
impl Offer {
    fn __repr__(slf: &Bound<'_, Self>) -> PyResult<String> {
        fields(slf)
    }
}

#[pymethods]
impl AllocationEvent {
    fn __repr__(slf: &Bound<'_, Self>) -> PyResult<String> {
        fields(slf)
    }
}

pub(super) struct Score {
    callback: Callback,
    breaks_ties: bool,
    observes: bool,
}

impl Score {
    pub(super) fn new(callback: Callback) -> Self {
        Self {
            breaks_ties: callback.has("tie_break"),
            observes: callback.has("observe"),
            callback,
        }
    }
}

impl Policy for Score {
    fn score(&self, offer: &policy::Offer<'_>) -> f64 {
        (self.callback).with(0.0, |score| number(&score.call1((Offer::of(offer),))?))
    }

    fn tie_break(&self, offer: &policy::Offer<'_>) -> f64 {
        if !self.breaks_ties {
            return 0.0;
        }
        (self.callback).ask("tie_break", 0.0, |score| {
            number(&score.call1((Offer::of(offer),))?)
        })
    }

    fn observe(&mut self, event: policy::Event<'_>) -> bool {
        let (kind, host, size) = match event {
            _ if !self.observes => return false,
            policy::Event::Arrived(size) => ("arrived", None, size),
            policy::Event::Placed(host, size) => ("placed", Some(host), size),
            policy::Event::Left(host, size) => ("left", Some(host), size),
            _ => return false,
        };
        let event = AllocationEvent {
            kind,
            host,
            request: size.amount().into(),
        };
        (self.callback).ask("observe", false, |observe| {
            yes_or_no(&observe.call1((event,))?)
        })
    }
}
