//! Policies written in Python, registered beside the built-in ones.

mod admission;
mod allocation;
mod controller;
mod datacenter;
mod detector;
mod order;

use std::sync::Arc;

use cloudlab::datacenter_sim::Controller;
use cloudlab::datacenter_sim::detector::Detector;
use cloudlab::haizea_lease::policy::Admission;
use cloudlab::job_sched::QueueOrder;
use cloudlab::learning::Agent;
use cloudlab::vm_allocation::Policy;
use cloudlab::{Parameters, PolicyInfo, Registry, Role};
use cloudlab_cli::internal::Failure;
use pyo3::prelude::*;

use crate::callback::{Callback, Raised};
use crate::error::{PolicyError, bad_input, exception};
use crate::waiting::lock;

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<admission::Lease>()?;
    module.add_class::<admission::SiteLoad>()?;
    module.add_class::<allocation::Amount>()?;
    module.add_class::<allocation::AllocationEvent>()?;
    module.add_class::<allocation::Offer>()?;
    module.add_class::<datacenter::Datacenter>()?;
    module.add_class::<datacenter::Host>()?;
    module.add_class::<datacenter::Vm>()?;
    module.add_class::<detector::HostLoad>()?;
    module.add_class::<order::Job>()?;
    module.add_function(wrap_pyfunction!(check_definition, module)?)?;
    module.add_function(wrap_pyfunction!(policies, module)?)
}

/// The built-in policies and those of Python.
pub(crate) struct Policies {
    pub(crate) registry: Registry,
    raised: Raised,
}

impl Policies {
    /// With every policy that has been defined so far.
    pub(crate) fn defined(py: Python<'_>) -> PyResult<Self> {
        let mut policies = Self::built_in();
        let definitions = py.import("cloudlab._policies")?.call_method0("defined")?;
        for definition in definitions.try_iter()? {
            policies.add(definition?)?;
        }
        Ok(policies)
    }

    /// The exception for `error`: the policy's own, with the message as a note, if one caused it.
    pub(crate) fn raise(&self, error: impl Into<Failure>) -> PyErr {
        let (failure, raised) = (error.into(), self.take_raised());
        Python::attach(|py| match raised {
            None => exception(failure),
            Some(wrong) if wrong.is_instance_of::<PolicyError>(py) => {
                PolicyError::new_err(failure.to_string())
            }
            // An exception that refuses a note is still the one to raise.
            Some(own) => {
                drop(
                    own.value(py)
                        .call_method1("add_note", (failure.to_string(),)),
                );
                own
            }
        })
    }

    /// The first exception that a policy has raised since this was last asked.
    pub(crate) fn take_raised(&self) -> Option<PyErr> {
        lock(&self.raised).take()
    }

    fn built_in() -> Self {
        let (registry, raised) = (Registry::new(), Raised::default());
        Self { registry, raised }
    }

    /// Adds a `cloudlab._policies.Definition`.
    fn add(&mut self, definition: Bound<'_, PyAny>) -> PyResult<()> {
        match definition.getattr("role")?.extract::<String>()?.as_str() {
            "queue_order" => self.add_as::<dyn QueueOrder>(definition, |callback, _| {
                Ok(Box::new(order::Order(callback)))
            }),
            "allocation_score" => self.add_as::<dyn Policy>(definition, |callback, _| {
                Ok(Box::new(allocation::Score::new(callback)))
            }),
            "overload_detector" => self.add_as::<dyn Detector>(definition, |callback, _| {
                Ok(Box::new(detector::Judge(callback)))
            }),
            "controller" => self.add_as::<dyn Controller + Send>(definition, |callback, given| {
                Ok(Box::new(controller::Steering::new(callback, given)?))
            }),
            "lease_admission" => self.add_as::<dyn Admission>(definition, |callback, _| {
                Ok(Box::new(admission::Gate(callback)))
            }),
            "agent" => self.add_as::<dyn Agent>(definition, |callback, _| {
                Ok(Box::new(crate::env::Trained::new(callback)?))
            }),
            role => Err(bad_input(format!("unknown role `{role}`"))),
        }
    }

    fn add_as<P: Role + ?Sized>(
        &mut self,
        definition: Bound<'_, PyAny>,
        adapt: fn(Callback, &Parameters) -> Result<Box<P>, cloudlab::PolicyError>,
    ) -> PyResult<()> {
        let name: String = definition.getattr("name")?.extract()?;
        let about: String = definition.getattr("about")?.extract()?;
        let allowed = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_');
        if name.is_empty() || !name.chars().all(allowed) {
            return Err(bad_input(format!(
                "a policy's name has only letters, digits, - and _, so it cannot be {name:?}"
            )));
        }
        let clashes = |known: &&PolicyInfo| {
            known.name == name && known.used_by.iter().any(|kind| P::USED_BY.contains(kind))
        };
        if let Some(known) = self.registry.policies().find(clashes) {
            let role = known.role;
            return Err(bad_input(format!(
                "`{name}` is the name of a built-in {role}; give yours another"
            )));
        }
        let (definition, raised) = (definition.unbind(), Arc::clone(&self.raised));
        self.registry.register::<P>(&name, &about, move |given| {
            adapt(Callback::build(&definition, given, &raised)?, given)
        });
        Ok(())
    }
}

/// Refuses a definition that could not be registered.
#[pyfunction]
fn check_definition(definition: Bound<'_, PyAny>) -> PyResult<()> {
    Policies::built_in().add(definition)
}

/// A policy's name, role, kinds and description.
type Described = (String, &'static str, Vec<&'static str>, String);

/// Every policy that can be named.
#[pyfunction]
fn policies(py: Python<'_>) -> PyResult<Vec<Described>> {
    let describe = |policy: &PolicyInfo| {
        let (name, about) = (policy.name.clone(), policy.about.clone());
        (name, policy.role, policy.used_by.to_vec(), about)
    };
    let policies = Policies::defined(py)?;
    Ok(policies.registry.policies().map(describe).collect())
}
