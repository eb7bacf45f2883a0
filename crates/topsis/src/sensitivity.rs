//! Where the winner changes as one weight moves.
//!
//! Give one criterion the weight `t`, and share `1 - t` among the rest in their old proportions.
//! Up to a common factor, each squared distance is then `own * s + rest`, with `s = (t / (1 - t))²`.
//! Two alternatives tie where their distances are in the same ratio, which is a quadratic in `s`.

use crate::axis::{Axis, Distances};
use crate::{Matrix, Ranking};

/// How far one criterion's weight can move before another alternative wins.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Sensitivity {
    /// The criterion's present share of the weight.
    pub weight: f64,
    /// The first change as the weight falls, or `None` if the winner holds down to 0.
    pub below: Option<Change>,
    /// The first change as the weight rises, or `None` if the winner holds up to 1.
    pub above: Option<Change>,
}

/// A point at which the winner is overtaken.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Change {
    /// The criterion's share of the weight at which the two tie.
    pub weight: f64,
    /// The row that wins just beyond it.
    pub winner: usize,
}

pub(crate) fn analyse(matrix: &Matrix<'_>, axes: &[Axis], ranking: &Ranking) -> Vec<Sensitivity> {
    let weights = ranking.weights();
    let mut results: Vec<_> = weights
        .iter()
        .map(|&weight| Sensitivity {
            weight,
            below: None,
            above: None,
        })
        .collect();
    let mut splitter = Splitter::new(axes, weights);
    let winner = splitter.split(matrix.row(ranking.best())).to_vec();
    let other_weights = sums_of_others(weights);

    for (row, values) in matrix.rows().enumerate() {
        for (column, &rival) in splitter.split(values).iter().enumerate() {
            // With all the weight on this criterion there are no proportions to keep.
            let others = other_weights[column];
            if others > 0.0 {
                let scale = 1.0 / (others * others).max(f64::MIN_POSITIVE);
                let (winner, rival) = (winner[column].scale_rest(scale), rival.scale_rest(scale));
                results[column].narrow(winner, rival, row);
            }
        }
    }
    results
}

impl Sensitivity {
    /// Moves the limits inwards to wherever `rival`, which is in `row`, takes the lead.
    fn narrow(&mut self, winner: Split, rival: Split, row: usize) {
        let [first, second] = winner.ties_with(rival);
        for (from, to) in [(0.0, first), (first, second), (second, 1.0)] {
            let middle = f64::midpoint(from, to);
            if from == to || rival.closeness(middle) - winner.closeness(middle) <= Ranking::TIE {
                continue;
            }
            if middle > self.weight {
                let weight = from.max(self.weight);
                if self.above.is_none_or(|change| weight < change.weight) {
                    self.above = Some(Change {
                        weight,
                        winner: row,
                    });
                }
            } else {
                let weight = to.min(self.weight);
                if self.below.is_none_or(|change| weight > change.weight) {
                    self.below = Some(Change {
                        weight,
                        winner: row,
                    });
                }
            }
        }
    }
}

/// An alternative's distances on one criterion, unweighted, and on all the others, weighted.
#[derive(Debug, Clone, Copy, Default)]
struct Split {
    own: Distances,
    rest: Distances,
}

impl Split {
    fn scale_rest(self, factor: f64) -> Self {
        Self {
            rest: self.rest * factor,
            ..self
        }
    }

    fn closeness(self, weight: f64) -> f64 {
        (self.own * (weight * weight) + self.rest * ((1.0 - weight) * (1.0 - weight))).closeness()
    }

    /// The weights at which the two tie, in order; 1 stands in for a missing one.
    fn ties_with(self, other: Self) -> [f64; 2] {
        let cross = |a: Distances, b: Distances| a.ideal * b.anti_ideal - b.ideal * a.anti_ideal;
        let a = cross(self.own, other.own);
        let b = cross(self.own, other.rest) + cross(self.rest, other.own);
        let c = cross(self.rest, other.rest);
        // This form loses no precision, and still gives the one root when `a` is zero.
        let q = -0.5 * (b + (b * b - 4.0 * a * c).sqrt().copysign(b));
        let weight = |s: f64| {
            if s > 0.0 {
                1.0 / (1.0 + s.sqrt().recip())
            } else {
                1.0
            }
        };
        let (one, other) = (weight(q / a), weight(c / q));
        [one.min(other), one.max(other)]
    }
}

/// Splits a row for every criterion at once, in time linear in its length.
struct Splitter<'a> {
    axes: &'a [Axis],
    weights: &'a [f64],
    splits: Vec<Split>,
}

impl<'a> Splitter<'a> {
    fn new(axes: &'a [Axis], weights: &'a [f64]) -> Self {
        Self {
            axes,
            weights,
            splits: vec![Split::default(); axes.len()],
        }
    }

    /// Sums from both ends, since subtracting a term from the total would lose small remainders.
    fn split(&mut self, row: &[f64]) -> &[Split] {
        let mut before = Distances::default();
        for (column, split) in self.splits.iter_mut().enumerate() {
            *split = Split {
                own: self.axes[column].distances(row[column]),
                rest: before,
            };
            before = before + split.own * (self.weights[column] * self.weights[column]);
        }
        let mut after = Distances::default();
        for (split, weight) in self.splits.iter_mut().zip(self.weights).rev() {
            split.rest = split.rest + after;
            after = after + split.own * (weight * weight);
        }
        &self.splits
    }
}

fn sums_of_others(weights: &[f64]) -> Vec<f64> {
    (0..weights.len())
        .map(|column| weights[..column].iter().chain(&weights[column + 1..]).sum())
        .collect()
}
