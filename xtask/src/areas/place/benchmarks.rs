//! The three sets of instances with best known values, and the target on each.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::conformance::Record;

/// How far power may be above the best known, on average and at worst.
const MEAN_EXCESS: f64 = 0.003;
const WORST_EXCESS: f64 = 0.01;

pub(super) struct Set {
    pub(super) name: &'static str,
    pub(super) cases: Vec<Case>,
    /// On how many the best known count must be reached, where hosts are counted.
    must_reach: Option<usize>,
}

pub(super) struct Case {
    pub(super) name: String,
    pub(super) path: PathBuf,
    pub(super) best_known: f64,
    pub(super) record: Record,
}

/// How a solver did on a set.
pub(super) struct Score {
    pub(super) measured: String,
    pub(super) target: String,
    pub(super) is_met: bool,
}

impl Set {
    /// The energy, vector and one-dimensional sets, from the folder of data and recorded results.
    pub(super) fn all(dir: &Path) -> Result<[Self; 3]> {
        let reference = dir.join("reference/placement");
        let (mut energy, mut vector, mut scalar) = (Vec::new(), Vec::new(), Vec::new());
        for record in Record::all(&reference.join("energy.csv"))? {
            let name = record.text("instance")?.to_owned();
            energy.push(Case {
                path: reference.join(format!("energy/{name}.json")),
                best_known: record.number("best_known_w")?,
                name,
                record,
            });
        }
        for record in Record::all(&reference.join("best-known.csv"))? {
            let name = record.text("file")?.to_owned();
            let is_vector = record.number("dims")? > 1.0;
            if is_vector { &mut vector } else { &mut scalar }.push(Case {
                path: dir.join("data/vbp").join(&name),
                best_known: record.number("best_known")?,
                name,
                record,
            });
        }
        let sets = [
            ("energy", energy, None),
            ("vector", vector, Some(32)),
            ("one-dimensional", scalar, Some(16)),
        ];
        Ok(sets.map(|(name, cases, must_reach)| Self {
            name,
            cases,
            must_reach,
        }))
    }

    /// Judges the cost found for each case.
    pub(super) fn score(&self, costs: &[f64]) -> Score {
        let pairs = || (costs.iter().zip(&self.cases)).map(|(&cost, case)| (cost, case.best_known));
        let Some(must_reach) = self.must_reach else {
            let excess: Vec<f64> = pairs().map(|(cost, best)| cost / best - 1.0).collect();
            return Score::of_excess(&excess, "the best known");
        };
        let reached = pairs().filter(|(cost, best)| cost <= best).count();
        let beaten = pairs().filter(|(cost, best)| cost < best).count();
        Score {
            measured: format!(
                "best known count reached on {reached} of {}, and beaten on {beaten} of those",
                costs.len()
            ),
            target: format!("reached on {must_reach}"),
            is_met: reached >= must_reach,
        }
    }
}

impl Score {
    /// Judges the shares by which power is above a `yardstick`.
    pub(super) fn of_excess(excess: &[f64], yardstick: &str) -> Self {
        let mean = excess.iter().sum::<f64>() / excess.len() as f64;
        let worst = excess.iter().copied().fold(f64::MIN, f64::max);
        let [mean_percent, worst_percent, mean_target, worst_target] =
            [mean, worst, MEAN_EXCESS, WORST_EXCESS].map(|share| 100.0 * share);
        Self {
            measured: format!(
                "{mean_percent:.3} % above {yardstick} on average, {worst_percent:.3} % at worst"
            ),
            target: format!("{mean_target} %, {worst_target} %"),
            is_met: mean <= MEAN_EXCESS && worst <= WORST_EXCESS,
        }
    }
}
