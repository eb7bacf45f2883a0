//! A whole controller in Python.

use cloudlab::cloud_types::{HostId, Span};
use cloudlab::datacenter_sim::{self, Controller, PowerMode, RequestId, StaticPlacement};
use cloudlab::{Parameters, PolicyError};
use pyo3::prelude::*;

use super::datacenter::{Datacenter, Loan};
use crate::callback::Callback;

pub(super) struct Steering {
    callback: Callback,
    loan: Loan,
    /// What places VMs for a controller that has no `supply`.
    first_fit: Option<StaticPlacement>,
    /// The method that is called at each tick, and the time between ticks.
    tick: Option<(&'static str, Span)>,
    power_mode: PowerMode,
}

impl Steering {
    pub(super) fn new(callback: Callback, given: &Parameters) -> Result<Self, PolicyError> {
        let power_mode = match callback.setting::<String>("power_mode")?.as_deref() {
            None | Some("sleep-when-empty") => PowerMode::SleepWhenEmpty,
            Some("always-on") => PowerMode::AlwaysOn,
            Some("always-peak") => PowerMode::AlwaysPeak,
            Some(other) => {
                let choices = "sleep-when-empty, always-on or always-peak";
                return Err(format!("`power_mode` is {choices}, not {other:?}").into());
            }
        };
        let tick = ["tick", "__call__"].into_iter().find(|m| callback.has(m));
        Ok(Self {
            loan: Loan::new()?,
            first_fit: (!callback.has("supply")).then(StaticPlacement::dvfs),
            tick: tick.zip(given.tick_interval()),
            power_mode,
            callback,
        })
    }

    /// Has `call` call `method`, with the data centre lent to Python.
    fn lend(
        &self,
        datacenter: &mut datacenter_sim::Datacenter,
        method: &str,
        call: impl for<'py> FnOnce(&Bound<'py, PyAny>, Datacenter) -> PyResult<Bound<'py, PyAny>>,
    ) {
        self.loan.lend(datacenter, |lent| {
            (self.callback).ask(method, (), |method| call(method, lent).map(drop));
        });
    }

    fn tell_of(&self, datacenter: &mut datacenter_sim::Datacenter, method: &str, host: HostId) {
        if self.callback.has(method) {
            let host = self.loan.host(host);
            self.lend(datacenter, method, |method, lent| {
                method.call1((lent, host))
            });
        }
    }
}

impl Controller for Steering {
    fn supply(&mut self, datacenter: &mut datacenter_sim::Datacenter, request: RequestId) {
        if let Some(first_fit) = &mut self.first_fit {
            return first_fit.supply(datacenter, request);
        }
        let vms = self.loan.vms(datacenter.unplaced(request));
        self.lend(datacenter, "supply", |method, lent| {
            method.call1((lent, vms))
        });
    }

    fn host_failed(&mut self, datacenter: &mut datacenter_sim::Datacenter, host: HostId) {
        self.tell_of(datacenter, "host_failed", host);
    }

    fn host_repaired(&mut self, datacenter: &mut datacenter_sim::Datacenter, host: HostId) {
        self.tell_of(datacenter, "host_repaired", host);
    }

    fn tick(&mut self, datacenter: &mut datacenter_sim::Datacenter) {
        if let Some((method, _)) = self.tick {
            self.lend(datacenter, method, |method, lent| method.call1((lent,)));
        }
    }

    fn tick_interval(&self) -> Option<Span> {
        self.tick.map(|(_, interval)| interval)
    }

    fn power_mode(&self) -> PowerMode {
        self.power_mode
    }
}
