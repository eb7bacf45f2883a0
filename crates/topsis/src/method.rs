use crate::axis::{Axis, Distances};
use crate::{Criterion, Error, Matrix, Normalization, Ranking, Sensitivity, Weights, sensitivity};

/// How to rank: each criterion's direction, the weights and the normalisation.
///
/// One value can rank any number of matrices that have those criteria.
#[derive(Debug, Clone, PartialEq)]
pub struct Topsis {
    criteria: Vec<Criterion>,
    weights: Weights,
    normalization: Normalization,
}

impl Topsis {
    /// Starts from one criterion for each column, with equal weights and vector normalisation.
    pub fn new(criteria: impl IntoIterator<Item = Criterion>) -> Self {
        Self {
            criteria: criteria.into_iter().collect(),
            weights: Weights::default(),
            normalization: Normalization::default(),
        }
    }

    /// Sets the weights: numbers in any scale, or a way to derive them from the matrix.
    #[must_use]
    pub fn with_weights(mut self, weights: impl Into<Weights>) -> Self {
        self.weights = weights.into();
        self
    }

    /// Sets how columns are made comparable.
    #[must_use]
    pub fn with_normalization(mut self, normalization: Normalization) -> Self {
        self.normalization = normalization;
        self
    }

    /// Finds each alternative's closeness to the ideal, in time linear in the size of the matrix.
    ///
    /// # Errors
    ///
    /// If the criteria or weights do not match the columns, a weight is negative or not finite,
    /// all weights are zero, or a value does not suit [`Normalization::Sum`] or
    /// [`Weights::Entropy`].
    pub fn rank(&self, matrix: &Matrix<'_>) -> Result<Ranking, Error> {
        let mut axes = self.axes(matrix)?;
        let weights = self.weights.resolve(matrix, &self.criteria)?;
        // Only ratios matter. Measuring against the heaviest column that varies keeps the squares
        // from vanishing when nearly all the weight lies on constant columns.
        let heaviest = (axes.iter().zip(&weights))
            .filter(|(axis, _)| axis.span > 0.0)
            .fold(f64::MIN_POSITIVE, |heaviest, (_, &weight)| {
                heaviest.max(weight)
            });
        for (axis, weight) in axes.iter_mut().zip(&weights) {
            axis.stretch(weight / heaviest);
        }
        Ok(Ranking::new(closeness(&axes, matrix), weights))
    }

    /// For each criterion, how far its weight can move before the winner changes.
    ///
    /// The other weights keep their proportions and the total stays 1. The limits are solved for,
    /// not sampled, so even a narrow lead by another alternative is found.
    ///
    /// # Errors
    ///
    /// As for [`rank`](Self::rank).
    pub fn sensitivity(&self, matrix: &Matrix<'_>) -> Result<Vec<Sensitivity>, Error> {
        let ranking = self.rank(matrix)?;
        Ok(sensitivity::analyse(matrix, &self.axes(matrix)?, &ranking))
    }

    fn axes(&self, matrix: &Matrix<'_>) -> Result<Vec<Axis>, Error> {
        if self.criteria.len() != matrix.criteria() {
            return Err(Error::CriteriaCount {
                criteria: self.criteria.len(),
                columns: matrix.criteria(),
            });
        }
        (self.criteria.iter().enumerate())
            .map(|(column, &criterion)| Axis::new(matrix, column, criterion, self.normalization))
            .collect()
    }
}

/// Takes four rows side by side, which the compiler turns into vector instructions.
fn closeness(axes: &[Axis], matrix: &Matrix<'_>) -> Vec<f64> {
    let count = matrix.alternatives();
    // The last row stands in for any that are missing from the last four.
    let row = |row: usize| &matrix.values()[row.min(count - 1) * axes.len()..][..axes.len()];
    let mut closeness = vec![0.0; count.next_multiple_of(4)];
    for (block, results) in closeness.chunks_exact_mut(4).enumerate() {
        let first = 4 * block;
        let rows = [row(first), row(first + 1), row(first + 2), row(first + 3)];
        let mut sums = [Distances::default(); 4];
        for (column, axis) in axes.iter().enumerate() {
            for lane in 0..4 {
                sums[lane] = sums[lane] + axis.distances(rows[lane][column]);
            }
        }
        for lane in 0..4 {
            results[lane] = sums[lane].closeness();
        }
    }
    closeness.truncate(count);
    closeness
}
