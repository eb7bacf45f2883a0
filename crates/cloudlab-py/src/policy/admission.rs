//! Lease admission in Python.

use cloudlab::haizea_lease::policy::{Admission, Load};
use cloudlab::haizea_lease::{self, Resource, Start};
use pyo3::prelude::*;

use crate::callback::{Callback, fields, yes_or_no};

/// A lease that has just arrived.
#[pyclass(frozen, get_all, module = "cloudlab")]
pub(super) struct Lease {
    /// Its number.
    id: u64,
    /// `best-effort`, `ar`, `immediate`, `deadline` or `best-effort-deadline`.
    kind: &'static str,
    /// The number of its VMs.
    vms: u32,
    /// The cores of all its VMs.
    cores: f64,
    /// The memory of all its VMs.
    memory_mb: u64,
    /// How long it asks to run.
    duration_s: f64,
    /// When it is to start, if it names a time.
    start_s: Option<f64>,
    /// When it must have ended, if it must.
    deadline_s: Option<f64>,
    /// Whether it may be interrupted.
    preemptible: bool,
    /// Who asks, if that is known.
    user: Option<u64>,
}

/// How busy a site of leases is.
#[pyclass(frozen, get_all, module = "cloudlab")]
pub(super) struct SiteLoad {
    /// The time on the clock.
    now_s: f64,
    /// The number of leases in the queue.
    queued: usize,
    /// The share of the CPU that leases hold, from 0 to 1.
    cpu_share: f64,
    /// The cores that no lease holds.
    free_cores: f64,
    /// The memory that no lease holds.
    free_memory_mb: u64,
}

#[pymethods]
impl Lease {
    fn __repr__(slf: &Bound<'_, Self>) -> PyResult<String> {
        fields(slf)
    }
}

#[pymethods]
impl SiteLoad {
    fn __repr__(slf: &Bound<'_, Self>) -> PyResult<String> {
        fields(slf)
    }
}

pub(super) struct Gate(pub(super) Callback);

impl Admission for Gate {
    fn admit(&mut self, lease: &haizea_lease::Lease, load: &Load) -> bool {
        let total = |resource| lease.each_vm().map(|vm| vm.get(resource)).sum::<u64>();
        let cores = |percent: u64| percent as f64 / 100.0;
        let lease = Lease {
            id: lease.id.0,
            kind: lease.kind().name(),
            vms: lease.vm_count(),
            cores: cores(total(Resource::CPU)),
            memory_mb: total(Resource::MEMORY),
            duration_s: lease.duration.as_secs_f64(),
            start_s: match lease.start {
                Start::At(time) => Some(time.as_secs_f64()),
                _ => None,
            },
            deadline_s: lease.deadline.map(|time| time.as_secs_f64()),
            preemptible: lease.preemptible,
            user: lease.user,
        };
        let load = SiteLoad {
            now_s: load.now.as_secs_f64(),
            queued: load.queued,
            cpu_share: load.cpu_share(),
            free_cores: cores(load.free.get(Resource::CPU)),
            free_memory_mb: load.free.get(Resource::MEMORY),
        };
        (self.0).with(false, |admit| yes_or_no(&admit.call1((lease, load))?))
    }
}
