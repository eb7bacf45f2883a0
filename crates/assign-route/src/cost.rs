use std::f64::consts::LN_2;

use crate::Demand;
use crate::error::{Error, check};

/// The exponential cost of load that ASSIGN-ROUTE minimises.
///
/// A job adds the load `p = job_load × demand / capacity` to a VM whose load is `l`, at the marginal cost
/// `a^(l + p) - a^l`, where `a = 1 + gamma / 2`. The default has `gamma` 0.9 and `job_load` 2.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Cost {
    gamma: f64,
    job_load: f64,
    ln_base: f64,
    job_counted: bool,
}

impl Default for Cost {
    fn default() -> Self {
        Self::new(0.9, 2.0).expect("the defaults are in range")
    }
}

impl Cost {
    /// The higher `gamma` and `job_load`, the smaller the imbalance that makes a job move. The
    /// paper's proofs hold for a `job_load` of at most 1.
    ///
    /// # Errors
    ///
    /// Unless `gamma` is at least 0.001 and below 1, and `job_load` is from 0.001 to 1000.
    pub fn new(gamma: f64, job_load: f64) -> Result<Self, Error> {
        check(
            (0.001..1.0).contains(&gamma),
            "gamma",
            "at least 0.001 and below 1",
            gamma,
        )?;
        let valid = (0.001..=1000.0).contains(&job_load);
        check(valid, "job_load", "from 0.001 to 1000", job_load)?;
        Ok(Self {
            gamma,
            job_load,
            ln_base: libm::log1p(gamma / 2.0),
            job_counted: false,
        })
    }

    /// Reads the stability condition with a job counted in the load `l` of the VM or core that it
    /// is on, as the bound on `k` counts it. Smaller imbalances are then unstable. By default the
    /// job is left out of `l`.
    ///
    /// A job is still never unstable where it could do no better, or it would move for ever.
    #[must_use]
    pub fn with_job_counted(self, job_counted: bool) -> Self {
        Self {
            job_counted,
            ..self
        }
    }

    /// The paper's γ.
    pub fn gamma(&self) -> f64 {
        self.gamma
    }

    /// The load that one job adds to a VM of capacity 1.
    pub fn job_load(&self) -> f64 {
        self.job_load
    }

    /// The logarithm of `value` to the base `a`.
    pub(crate) fn log(&self, value: f64) -> f64 {
        libm::log(value) / self.ln_base
    }

    /// The costs for a job of `demand` at `capacity`.
    pub(crate) fn at_capacity(&self, capacity: f64, demand: Demand) -> LogCost {
        let step = self.ln_base * self.job_load / capacity;
        let own = step * demand.share();
        LogCost {
            // ln(e^own - 1), without ever forming e^own.
            first: own + libm::log(-libm::expm1(-own)),
            step,
            job_counted: self.job_counted,
        }
    }
}

/// The natural logarithms of marginal costs at one capacity. They are linear in the load, so they
/// cannot overflow.
#[derive(Debug, Clone, Copy)]
pub(crate) struct LogCost {
    first: f64,
    step: f64,
    job_counted: bool,
}

impl LogCost {
    /// The cost of joining jobs whose demands add up to `others`.
    pub(crate) fn to_join(self, others: f64) -> f64 {
        self.first + others * self.step
    }

    /// The cost for a job of `demand` of staying with those `others`.
    pub(crate) fn to_stay(self, others: f64, demand: Demand) -> f64 {
        // Counted at over twice its true cost, a job would leave for a place that is no better.
        let itself = match self.job_counted {
            true => (self.step * demand.share()).min(LN_2 - 1e-9),
            false => 0.0,
        };
        self.to_join(others) + itself
    }
}

/// The stability condition, on logarithms: a job costs at most twice what it would elsewhere.
pub(crate) fn is_stable(here: f64, elsewhere: f64) -> bool {
    here <= elsewhere + LN_2
}
