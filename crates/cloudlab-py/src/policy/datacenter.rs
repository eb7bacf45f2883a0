//! The data centre as a Python controller sees and steers it. Hosts and VMs are live views.

use std::mem;
use std::sync::{Arc, Mutex};

use cloudlab::cloud_types::{HostId, VmId};
use cloudlab::datacenter_sim::{self, Fleet, HostState, Settings, Simulation, StaticPlacement};
use pyo3::prelude::*;

use crate::error::{CloudlabError, Refusal, bad_input};
use crate::waiting::lock;

type Engine = datacenter_sim::Datacenter;

/// Where Python finds the data centre during a call.
///
/// Python may keep what it is shown for ever, so it cannot be given a reference. The data centre
/// changes places with an empty one instead, and changes back.
#[derive(Clone)]
pub(super) struct Loan(Arc<Mutex<Holder>>);

struct Holder {
    simulation: Simulation<StaticPlacement>,
    is_lent: bool,
}

impl Loan {
    pub(super) fn new() -> Result<Self, datacenter_sim::Error> {
        let (fleet, controller) = (Fleet::planetlab(1)?, StaticPlacement::dvfs());
        Ok(Self(Arc::new(Mutex::new(Holder {
            simulation: Simulation::new(fleet, Settings::default(), controller)?,
            is_lent: false,
        }))))
    }

    pub(super) fn lend(&self, datacenter: &mut Engine, call: impl FnOnce(Datacenter)) {
        let mut exchange = |is_lent| {
            let mut holder = lock(&self.0);
            mem::swap(datacenter, holder.simulation.datacenter_mut());
            holder.is_lent = is_lent;
        };
        exchange(true);
        call(Datacenter(self.clone()));
        exchange(false);
    }

    pub(super) fn host(&self, id: HostId) -> Host {
        let loan = self.clone();
        Host { loan, id }
    }

    pub(super) fn vms(&self, ids: impl IntoIterator<Item = VmId>) -> Vec<Vm> {
        let vm = |id| {
            let loan = self.clone();
            Vm { loan, id }
        };
        ids.into_iter().map(vm).collect()
    }

    fn with<T>(&self, act: impl FnOnce(&mut Engine) -> T) -> PyResult<T> {
        let mut holder = lock(&self.0);
        match holder.is_lent {
            true => Ok(act(holder.simulation.datacenter_mut())),
            false => Err(CloudlabError::new_err(
                "the data centre, its hosts and its VMs can be used only while their controller is being called",
            )),
        }
    }

    fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// The hosts and VMs that a controller steers. It shows the present and the past, never the future.
#[pyclass(frozen, module = "cloudlab")]
pub(super) struct Datacenter(Loan);

#[pymethods]
impl Datacenter {
    /// The time on the clock.
    #[getter]
    fn now_s(&self) -> PyResult<f64> {
        self.0.with(|engine| engine.now().as_secs_f64())
    }

    /// What all hosts draw now.
    #[getter]
    fn power_w(&self) -> PyResult<f64> {
        self.0.with(|engine| engine.power().0)
    }

    /// Every host, by id.
    #[getter]
    fn hosts(&self) -> PyResult<Vec<Host>> {
        let ids = self.0.with(|engine| engine.fleet().ids())?;
        Ok(ids.map(|id| self.0.host(id)).collect())
    }

    /// Whether `place` would succeed.
    fn can_place(&self, vm: &Vm, host: &Host) -> PyResult<bool> {
        self.act(vm, host, |engine| {
            engine.check_place(vm.id, host.id).is_ok()
        })
    }

    /// Puts a waiting VM on a host, at once, or raises `Refusal`.
    fn place(&self, vm: &Vm, host: &Host) -> PyResult<()> {
        let placed = self.act(vm, host, |engine| engine.place(vm.id, host.id))?;
        placed.map_err(|why| Refusal::new_err(why.to_string()))
    }

    /// Whether `migrate` would succeed.
    fn can_migrate(&self, vm: &Vm, host: &Host) -> PyResult<bool> {
        self.act(vm, host, |engine| {
            engine.check_migrate(vm.id, host.id).is_ok()
        })
    }

    /// Starts moving a VM to a host, or raises `Refusal`.
    fn migrate(&self, vm: &Vm, host: &Host) -> PyResult<()> {
        let started = self.act(vm, host, |engine| engine.migrate(vm.id, host.id))?;
        started.map_err(|why| Refusal::new_err(why.to_string()))
    }
}

impl Datacenter {
    fn act<T>(&self, vm: &Vm, host: &Host, act: impl FnOnce(&mut Engine) -> T) -> PyResult<T> {
        match self.0.is(&vm.loan) && self.0.is(&host.loan) {
            true => self.0.with(act),
            false => Err(bad_input("the VM or the host belongs to another run")),
        }
    }
}

/// A host of a `Datacenter`.
#[pyclass(frozen, module = "cloudlab")]
pub(super) struct Host {
    loan: Loan,
    id: HostId,
}

#[pymethods]
impl Host {
    /// Its position among the hosts.
    #[getter]
    fn id(&self) -> u32 {
        self.id.0
    }

    /// `asleep`, `waking`, `awake` or `down`.
    #[getter]
    fn state(&self) -> PyResult<&'static str> {
        self.read(|host| match host.state() {
            HostState::Asleep => "asleep",
            HostState::Waking => "waking",
            HostState::Down => "down",
            _ => "awake",
        })
    }

    /// Its cores.
    #[getter]
    fn cores(&self) -> PyResult<u32> {
        self.read(|host| host.spec().cores)
    }

    /// The speed of all its cores together.
    #[getter]
    fn mips(&self) -> PyResult<f64> {
        self.read(|host| host.spec().capacity().cpu.0)
    }

    /// Its memory.
    #[getter]
    fn memory_mib(&self) -> PyResult<f64> {
        self.read(|host| host.spec().memory.as_mib())
    }

    /// The full CPU of its VMs and the incoming ones.
    #[getter]
    fn reserved_mips(&self) -> PyResult<f64> {
        self.read(|host| host.reserved().cpu.0)
    }

    /// The memory of its VMs and the incoming ones.
    #[getter]
    fn reserved_memory_mib(&self) -> PyResult<f64> {
        self.read(|host| host.reserved().memory.as_mib())
    }

    /// The CPU asked of it now, over what it has. Above 1 it is overloaded.
    #[getter]
    fn load(&self) -> PyResult<f64> {
        self.read(datacenter_sim::Host::load)
    }

    /// What it draws now.
    #[getter]
    fn power_w(&self) -> PyResult<f64> {
        self.read(|host| host.power().0)
    }

    /// The VMs on it, with those that are migrating away.
    #[getter]
    fn vms(&self) -> PyResult<Vec<Vm>> {
        self.read(|host| self.loan.vms(host.vms().iter().copied()))
    }

    /// The VMs that are migrating to it.
    #[getter]
    fn incoming(&self) -> PyResult<Vec<Vm>> {
        self.read(|host| self.loan.vms(host.incoming().iter().copied()))
    }

    fn __eq__(&self, other: &Self) -> bool {
        self.id == other.id && self.loan.is(&other.loan)
    }

    fn __hash__(&self) -> u32 {
        self.id.0
    }

    fn __repr__(&self) -> String {
        format!("Host({})", self.id)
    }
}

impl Host {
    fn read<T>(&self, read: impl FnOnce(&datacenter_sim::Host) -> T) -> PyResult<T> {
        self.loan.with(|engine| read(engine.host(self.id)))
    }
}

/// A VM of a `Datacenter`.
#[pyclass(frozen, module = "cloudlab")]
pub(super) struct Vm {
    loan: Loan,
    id: VmId,
}

#[pymethods]
impl Vm {
    /// Its number.
    #[getter]
    fn id(&self) -> u32 {
        self.id.0
    }

    /// Its virtual cores.
    #[getter]
    fn cores(&self) -> PyResult<u32> {
        self.read(|vm| vm.spec().cores)
    }

    /// The speed of all its cores together.
    #[getter]
    fn mips(&self) -> PyResult<f64> {
        self.read(|vm| vm.spec().demand().cpu.0)
    }

    /// Its memory.
    #[getter]
    fn memory_mib(&self) -> PyResult<f64> {
        self.read(|vm| vm.spec().memory.as_mib())
    }

    /// The CPU that it asks for now.
    #[getter]
    fn demand_mips(&self) -> PyResult<f64> {
        self.read(|vm| vm.demand().0)
    }

    /// The share of its own CPU that it has asked for in up to 30 samples, the present one first.
    #[getter]
    fn history(&self) -> PyResult<Vec<f64>> {
        self.loan.with(|engine| engine.history(self.id).to_vec())
    }

    /// Whether it is a backup of another.
    #[getter]
    fn is_backup(&self) -> PyResult<bool> {
        self.read(datacenter_sim::Vm::is_backup)
    }

    /// The host that it is on. Until a migration ends, that is the source.
    #[getter]
    fn host(&self) -> PyResult<Option<Host>> {
        self.read(|vm| vm.host().map(|id| self.loan.host(id)))
    }

    /// The host that it is migrating to.
    #[getter]
    fn migrating_to(&self) -> PyResult<Option<Host>> {
        self.read(|vm| vm.migrating_to().map(|id| self.loan.host(id)))
    }

    fn __eq__(&self, other: &Self) -> bool {
        self.id == other.id && self.loan.is(&other.loan)
    }

    fn __hash__(&self) -> u32 {
        self.id.0
    }

    fn __repr__(&self) -> String {
        format!("Vm({})", self.id)
    }
}

impl Vm {
    fn read<T>(&self, read: impl FnOnce(&datacenter_sim::Vm) -> T) -> PyResult<T> {
        self.loan.with(|engine| read(engine.vm(self.id)))
    }
}
