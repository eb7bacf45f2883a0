//! The policies that a configuration names.

use sim_core::Streams;

use super::{Config, PolicyName, Problem, ReadError};
use crate::policy::{self, Policies};

impl Config {
    /// Builds the policies.
    ///
    /// # Errors
    /// If one is not built in, such as a Python class, or its parameters are out of range.
    pub fn policies(&self) -> Result<Policies, ReadError> {
        let unknown = |key, policy: &PolicyName| {
            let (what, why) = (
                format!("{key}: {}", policy.name),
                "no built-in policy has that name",
            );
            ReadError::new(None, Problem::Unsupported { what, why })
        };
        let invalid = |error| ReadError::new(None, Problem::Invalid(error));
        let policies = Policies::default();
        let policies = match self.admission.name.as_str() {
            "accept-all" => policies,
            "no-ars" => policies.with_admission(policy::NoReservations),
            _ => return Err(unknown("policy-admission", &self.admission)),
        };
        let policies = match self.preemption.name.as_str() {
            "no-preemption" => policies,
            "ar-preempts-everything" | "ar-preempts-be" => {
                policies.with_preemption(policy::ReservationsFirst)
            }
            "deadline" => policies.with_preemption(policy::ByDeadline),
            "by-priority" => policies.with_preemption(policy::ByPriority),
            _ => return Err(unknown("policy-preemption", &self.preemption)),
        };
        let policies = match self.host_selection.name.as_str() {
            "greedy" => policies,
            "no-policy" => policies.with_host_selection(policy::InOrder),
            "fullest" => policies.with_host_selection(policy::Fullest),
            _ => return Err(unknown("policy-host-selection", &self.host_selection)),
        };
        Ok(
            match (
                self.pricing.name.as_str(),
                self.pricing.parameters.as_slice(),
            ) {
                ("free", _) => policies,
                ("maximum", _) => policies.with_pricing(policy::MaximumRate),
                ("constant", &[(_, rate)]) => {
                    policies.with_pricing(policy::ConstantRate::new(rate).map_err(invalid)?)
                }
                ("adaptive", &[(_, rate)]) => {
                    policies.with_pricing(policy::AdaptiveRate::new(rate).map_err(invalid)?)
                }
                ("random", &[(_, least), (_, most), (_, seed)]) => policies.with_pricing(
                    policy::RandomRate::new(least, most, Streams::new(seed as u64))
                        .map_err(invalid)?,
                ),
                _ => return Err(unknown("policy-pricing", &self.pricing)),
            },
        )
    }
}
