//! How far `forecast` is from the best of the classic policies, on each metric.

use std::fmt;

use anyhow::Result;
use cloudlab::{Outcome, Scenario};

use super::DETECTORS;
use crate::runs::metric;

/// Each as a share of the best classic policy's.
#[derive(Clone, Copy, Debug)]
pub(super) struct Margins {
    pub(super) energy: f64,
    pub(super) slav: f64,
    pub(super) denied: f64,
    pub(super) migrations: f64,
    /// Its energy as a multiple of its bound.
    pub(super) over_bound: f64,
}

/// Each detector with `mmt`.
pub(super) fn classics() -> [String; 5] {
    DETECTORS.map(|detector| format!("{detector}-mmt"))
}

/// The classic policies and `forecast`, with memory enforced or unlimited.
pub(super) fn contest(enforced: bool) -> Result<Scenario> {
    let policies = [&classics()[..], &["forecast".to_owned()]].concat();
    let scenario = Scenario::new("consolidate")?.with("policies", policies)?;
    Ok(match enforced {
        true => scenario,
        false => scenario.with("datacenter.memory_overcommit", "unlimited")?,
    })
}

impl Margins {
    /// Of the totals of some runs of a [`contest`].
    pub(super) fn of(outcomes: &[Outcome]) -> Result<Self> {
        let total = |label: &str, key| -> Result<f64> {
            (outcomes.iter().map(|outcome| metric(outcome, label, key))).sum()
        };
        let share = |key| -> Result<f64> {
            let mut best = f64::INFINITY;
            for label in classics() {
                best = best.min(total(&label, key)?);
            }
            Ok(total("forecast", key)? / best)
        };
        Ok(Self {
            energy: share("energy_kwh")?,
            slav: share("slav")?,
            denied: share("sla_overall")?,
            migrations: share("migrations")?,
            over_bound: total("forecast", "energy_kwh")? / total("forecast", "energy_bound_kwh")?,
        })
    }
}

impl fmt::Display for Margins {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let change = |share: f64| match 100.0 * (share - 1.0) {
            change if change.is_nan() => "none under either".to_owned(),
            f64::INFINITY => "some against none".to_owned(),
            change => format!("{change:+.1} %"),
        };
        write!(
            f,
            "energy {}, SLAV {}, CPU denied {}, migrations {}; energy {} on its bound",
            change(self.energy),
            change(self.slav),
            change(self.denied),
            change(self.migrations),
            change(self.over_bound)
        )
    }
}
