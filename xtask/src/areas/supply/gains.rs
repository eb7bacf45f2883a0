//! What failure history is worth on the real logs.

use std::fmt::{self, Display, Formatter};
use std::path::Path;

use anyhow::{Result, ensure};

use super::{INFINITEHBD, LOS_ALAMOS_20, Log};
use crate::runs::{Replicates, runner};

pub(super) const SEEDS: u64 = 10;
/// Each log, and the per cent of `blind`'s interruptions that `fr-hazard` must avoid on it.
pub(super) const TARGETS: [(Log, f64); 2] = [(INFINITEHBD, 30.0), (LOS_ALAMOS_20, 50.0)];

/// Means over the seeds, with half of the fleet requested.
pub(super) struct Gains {
    blind_interruptions: f64,
    fr: Change,
    hazard: Change,
}

/// The per cent by which a policy's means exceed `blind`'s.
struct Change {
    interruptions: f64,
    work: f64,
    energy: f64,
    tasks: f64,
}

impl Gains {
    pub(super) fn on(log: &Log, path: &Path) -> Result<Self> {
        let scenario = log.scenario("supply", "failure_log", path)?;
        let runs = Replicates::run(&runner(), &scenario.with("load", 0.5)?, SEEDS)?;
        Ok(Self {
            blind_interruptions: runs.mean("blind", "interruptions")?,
            fr: Change::from_blind(&runs, "fr")?,
            hazard: Change::from_blind(&runs, "fr-hazard")?,
        })
    }

    /// Fails unless `fr-hazard` has `fewer` per cent fewer interruptions, at a fair price.
    pub(super) fn meet(&self, fewer: f64) -> Result<()> {
        let change = &self.hazard;
        ensure!(change.tasks == 0.0, "the requests differ");
        ensure!(change.interruptions <= -fewer, "not {fewer} % fewer");
        ensure!(change.work.abs() <= 1.0, "completed work is not within 1 %");
        ensure!(change.energy <= 3.0, "over 3 % more energy");
        Ok(())
    }
}

impl Change {
    fn from_blind(runs: &Replicates, policy: &str) -> Result<Self> {
        let ratio = |key| anyhow::Ok(runs.mean(policy, key)? / runs.mean("blind", key)?);
        let change = |key| ratio(key).map(|ratio| 100.0 * (ratio - 1.0));
        Ok(Self {
            interruptions: change("interruptions")?,
            work: change("completed_work_s")?,
            energy: change("energy_kwh")?,
            tasks: change("tasks")?,
        })
    }
}

impl Display for Gains {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (blind, hazard, fr) = (self.blind_interruptions, &self.hazard, &self.fr);
        write!(
            f,
            "`blind` {blind:.0} interruptions; `fr-hazard` {hazard}; `fr` {fr}"
        )
    }
}

impl Display for Change {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (count, work, energy) = (self.interruptions, self.work, self.energy);
        write!(
            f,
            "{count:+.1} % (work {work:+.2} %, energy {energy:+.2} %)"
        )
    }
}
