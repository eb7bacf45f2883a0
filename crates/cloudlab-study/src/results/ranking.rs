//! The Pareto front and the TOPSIS ranking of one setting's candidates.

use cloudlab::Better;
use cloudlab::topsis::{self, Matrix, Topsis};
use itertools::Itertools;

use super::Summary;

/// A metric that counts in the ranking.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Criterion {
    /// Its position in [`Results::metrics`](crate::Results::metrics).
    pub metric: usize,
    /// How much it counts, in any scale.
    pub weight: f64,
    /// Which way is better.
    pub better: Better,
}

/// Where a candidate stands among the others, by its means.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[doc(alias = "rank")]
pub struct Standing {
    /// Its place, from 1. Tied candidates share one.
    pub rank: usize,
    /// Its TOPSIS closeness, from 0 (worst on every criterion) to 1 (best on every criterion).
    pub closeness: f64,
    /// Whether no other candidate is as good on every criterion and better on one.
    pub on_front: bool,
}

/// Each candidate's standing, if it has a mean for every criterion.
pub(super) fn standings(
    criteria: &[Criterion],
    summaries: &[Vec<Summary>],
) -> Vec<Option<Standing>> {
    let means = |(candidate, row): (usize, &Vec<Summary>)| {
        let means = criteria.iter().map(|c| Some(row[c.metric].value?.mean));
        Some((candidate, means.collect::<Option<Vec<f64>>>()?))
    };
    let (ranked, rows): (Vec<_>, Vec<_>) = summaries.iter().enumerate().filter_map(means).unzip();
    let method = Topsis::new(criteria.iter().map(|criterion| match criterion.better {
        Better::Lower => topsis::Criterion::Cost,
        Better::Higher => topsis::Criterion::Benefit,
    }));
    let method = method.with_weights(criteria.iter().map(|c| c.weight).collect_vec());

    let mut standings = vec![None; summaries.len()];
    // This fails when there is no criterion, or no candidate to rank.
    if let Ok(ranking) = Matrix::from_rows(&rows).and_then(|matrix| method.rank(&matrix)) {
        for (row, rank) in ranking.ranks().into_iter().enumerate() {
            let is_beaten_by = |other: &Vec<f64>| dominates(criteria, other, &rows[row]);
            standings[ranked[row]] = Some(Standing {
                rank,
                closeness: ranking.closeness()[row],
                on_front: !rows.iter().any(is_beaten_by),
            });
        }
    }
    standings
}

fn dominates(criteria: &[Criterion], a: &[f64], b: &[f64]) -> bool {
    let is_as_good = |(criterion, (a, b)): (&Criterion, (&f64, &f64))| match criterion.better {
        Better::Lower => a <= b,
        Better::Higher => a >= b,
    };
    a != b && criteria.iter().zip(a.iter().zip(b)).all(is_as_good)
}
