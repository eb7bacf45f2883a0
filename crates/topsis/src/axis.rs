use std::ops::{Add, Mul};

use crate::{Error, Matrix};

/// Which way a column points.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Criterion {
    /// More is better.
    Benefit,
    /// Less is better.
    Cost,
}

/// How columns in different units are made comparable.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Normalization {
    /// Divide by the column's Euclidean length, as the textbook method does.
    #[default]
    Vector,
    /// Map the column's worst value to 0 and its best to 1.
    MinMax,
    /// Divide by the column's largest magnitude.
    Max,
    /// Divide by the column's sum, after taking the reciprocals of a cost.
    /// Benefits must not be negative, and costs must be positive.
    Sum,
}

/// Maps a column's values to their normalised distance from its worst value.
///
/// Distances are all that TOPSIS needs, so the normalised matrix is never built.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Axis {
    reciprocal: bool,
    unit: f64,
    worst: f64,
    best: f64,
    scale: f64,
    /// The position of the best value; 0 for a constant column.
    pub span: f64,
}

impl Axis {
    const FLAT: Self = Self {
        reciprocal: false,
        unit: 0.0,
        worst: 0.0,
        best: 0.0,
        scale: 0.0,
        span: 0.0,
    };

    pub(crate) fn new(
        matrix: &Matrix<'_>,
        column: usize,
        criterion: Criterion,
        normalization: Normalization,
    ) -> Result<Self, Error> {
        let summary = matrix.summary(column);
        if summary.is_constant() {
            return Ok(Self::FLAT);
        }
        let mut axis = Self {
            unit: summary.unit(),
            ..Self::FLAT
        };
        match (normalization, criterion) {
            (Normalization::Sum, Criterion::Benefit) => {
                matrix.require(
                    column,
                    |x| x >= 0.0,
                    "sum normalisation takes no negative value",
                )?;
            }
            (Normalization::Sum, Criterion::Cost) => {
                matrix.require(
                    column,
                    |x| x > 0.0,
                    "sum normalisation needs positive costs",
                )?;
                axis.reciprocal = true;
                axis.unit = summary.min;
            }
            _ => {}
        }
        let (worst, best) = match criterion {
            Criterion::Benefit => (summary.min, summary.max),
            Criterion::Cost => (summary.max, summary.min),
        };
        axis.worst = axis.level(worst);
        axis.best = axis.level(best);
        let range = axis.best - axis.worst;
        let levels = matrix.column(column).map(|value| axis.level(value));
        let divisor = match normalization {
            Normalization::Vector if axis.unit == 1.0 => summary.squares.sqrt(),
            Normalization::Vector => levels.map(|level| level * level).sum::<f64>().sqrt(),
            Normalization::MinMax => range.abs(),
            Normalization::Max => axis.level(summary.magnitude()),
            Normalization::Sum => levels.sum(),
        };
        axis.scale = range.signum() / divisor;
        axis.span = axis.position(best);
        Ok(axis)
    }

    /// Multiplies every position by `factor`.
    pub(crate) fn stretch(&mut self, factor: f64) {
        self.scale *= factor;
        self.span = (self.best - self.worst) * self.scale;
    }

    /// How far `value` is from the column's best and worst.
    #[inline]
    pub(crate) fn distances(&self, value: f64) -> Distances {
        let position = self.position(value);
        let shortfall = self.span - position;
        Distances {
            ideal: shortfall * shortfall,
            anti_ideal: position * position,
        }
    }

    /// From 0 for the column's worst value to `span` for its best.
    #[inline]
    pub(crate) fn position(&self, value: f64) -> f64 {
        (self.level(value) - self.worst) * self.scale
    }

    #[inline]
    fn level(&self, value: f64) -> f64 {
        if self.reciprocal {
            self.unit / value
        } else {
            self.unit * value
        }
    }
}

/// An alternative's squared distances from the ideal and the anti-ideal.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Distances {
    pub ideal: f64,
    pub anti_ideal: f64,
}

impl Distances {
    #[inline]
    pub(crate) fn closeness(self) -> f64 {
        if self.ideal == self.anti_ideal {
            return 0.5;
        }
        // In this form every step is monotonic, so rounding cannot lift a dominated alternative.
        1.0 / (1.0 + (self.ideal / self.anti_ideal).sqrt())
    }
}

impl Add for Distances {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self {
            ideal: self.ideal + other.ideal,
            anti_ideal: self.anti_ideal + other.anti_ideal,
        }
    }
}

impl Mul<f64> for Distances {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self {
            ideal: self.ideal * factor,
            anti_ideal: self.anti_ideal * factor,
        }
    }
}
