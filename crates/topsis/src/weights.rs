use crate::axis::Axis;
use crate::{Criterion, Error, Matrix, Normalization};

/// How much each criterion counts. Arrays, slices and vectors convert to [`Weights::Given`].
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub enum Weights {
    /// Every criterion counts the same.
    #[default]
    Equal,
    /// One weight for each criterion, in any scale.
    Given(Vec<f64>),
    /// The more unevenly a column's total is shared among the alternatives, the more it counts.
    /// Values must not be negative.
    Entropy,
    /// The more a column varies, and the more it disagrees with the others, the more it counts.
    /// The time grows with the square of the number of criteria.
    Critic,
}

impl From<Vec<f64>> for Weights {
    fn from(weights: Vec<f64>) -> Self {
        Self::Given(weights)
    }
}

impl From<&[f64]> for Weights {
    fn from(weights: &[f64]) -> Self {
        Self::Given(weights.to_vec())
    }
}

impl<const N: usize> From<[f64; N]> for Weights {
    fn from(weights: [f64; N]) -> Self {
        Self::Given(weights.to_vec())
    }
}

impl Weights {
    /// One weight for each column, summing to 1.
    pub(crate) fn resolve(
        &self,
        matrix: &Matrix<'_>,
        criteria: &[Criterion],
    ) -> Result<Vec<f64>, Error> {
        let columns = 0..criteria.len();
        let mut weights = match self {
            Self::Equal => vec![1.0; criteria.len()],
            Self::Given(weights) => checked(weights, criteria.len())?.to_vec(),
            Self::Entropy => columns
                .map(|column| unevenness(matrix, column))
                .collect::<Result<_, _>>()?,
            Self::Critic => critic(matrix, criteria)?,
        };
        if weights.iter().all(|&weight| weight == 0.0) {
            share_equally(matrix, &mut weights);
        }
        // Two steps, because the sum of huge weights would overflow.
        let largest = weights.iter().copied().fold(0.0, f64::max);
        let total: f64 = weights.iter().map(|weight| weight / largest).sum();
        for weight in &mut weights {
            *weight = *weight / largest / total;
        }
        Ok(weights)
    }
}

fn checked(weights: &[f64], criteria: usize) -> Result<&[f64], Error> {
    if weights.len() != criteria {
        return Err(Error::WeightCount {
            weights: weights.len(),
            criteria,
        });
    }
    if let Some(column) = weights
        .iter()
        .position(|w| !(0.0..f64::INFINITY).contains(w))
    {
        return Err(Error::BadWeight {
            column,
            weight: weights[column],
        });
    }
    if weights.iter().all(|&weight| weight == 0.0) {
        return Err(Error::ZeroWeights);
    }
    Ok(weights)
}

/// When the data favours no column: equal weights for those that vary, or for all if none does.
fn share_equally(matrix: &Matrix<'_>, weights: &mut [f64]) {
    let varies = |column| !matrix.summary(column).is_constant();
    let none_varies = !(0..weights.len()).any(varies);
    for (column, weight) in weights.iter_mut().enumerate() {
        *weight = if none_varies || varies(column) {
            1.0
        } else {
            0.0
        };
    }
}

/// One minus the column's relative entropy, times a factor common to all columns.
fn unevenness(matrix: &Matrix<'_>, column: usize) -> Result<f64, Error> {
    let summary = matrix.summary(column);
    if summary.is_constant() {
        return Ok(0.0);
    }
    matrix.require(
        column,
        |x| x >= 0.0,
        "entropy weights take no negative value",
    )?;
    let unit = summary.unit();
    let values = || matrix.column(column).map(|value| value * unit);
    let mean = values().sum::<f64>() / matrix.alternatives() as f64;
    // The terms `1 - ratio` sum to zero. With them no term is negative, so nothing cancels.
    let term = |ratio: f64| {
        if ratio == 0.0 {
            1.0
        } else {
            (ratio * libm::log(ratio) + (1.0 - ratio)).max(0.0)
        }
    };
    Ok(values().map(|value| term(value / mean)).sum())
}

/// Each column's deviation times its summed disagreement with the others, after min-max scaling.
fn critic(matrix: &Matrix<'_>, criteria: &[Criterion]) -> Result<Vec<f64>, Error> {
    /// Columns that agree perfectly differ from a correlation of 1 by rounding alone.
    const ROUNDING: f64 = 1e-12;

    let mut centred = Vec::with_capacity(criteria.len());
    for (column, &criterion) in criteria.iter().enumerate() {
        let axis = Axis::new(matrix, column, criterion, Normalization::MinMax)?;
        let mut values: Vec<f64> = matrix.column(column).map(|x| axis.position(x)).collect();
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        values.iter_mut().for_each(|value| *value -= mean);
        centred.push(values);
    }
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let deviations: Vec<f64> = centred
        .iter()
        .map(|values| dot(values, values).sqrt())
        .collect();

    let mut weights = vec![0.0; criteria.len()];
    for a in (0..criteria.len()).filter(|&a| deviations[a] > 0.0) {
        for b in (0..a).filter(|&b| deviations[b] > 0.0) {
            let conflict = 1.0 - dot(&centred[a], &centred[b]) / (deviations[a] * deviations[b]);
            if conflict > ROUNDING {
                weights[a] += deviations[a] * conflict;
                weights[b] += deviations[b] * conflict;
            }
        }
    }
    Ok(weights)
}
