//! The keys of a `rank` scenario.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Ranks alternatives by their closeness to an ideal one (TOPSIS).
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Settings {
    /// A CSV file with a header row, and the alternatives' names in its first column. Without it,
    /// five example hosts are ranked.
    pub(super) matrix: Option<PathBuf>,
    /// The columns in which less is better. In the others, more is.
    pub(super) cost: Option<Vec<String>>,
    /// Columns that are not criteria, such as notes.
    pub(super) ignore: Vec<String>,
    /// One weight for each criterion from the left, in any scale; or `equal`, `entropy` or `critic`.
    pub(super) weights: Weights,
    /// How columns in different units are made comparable.
    pub(super) normalization: Normalization,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "expected a list of numbers, or `equal`, `entropy` or `critic`"
)]
#[schemars(rename = "RankWeights")]
pub(super) enum Weights {
    Given(Vec<f64>),
    Derived(Weighting),
}

impl Default for Weights {
    fn default() -> Self {
        Self::Derived(Weighting::Equal)
    }
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum Weighting {
    /// Every criterion counts the same.
    Equal,
    /// The more unevenly a column is shared among the alternatives, the more it counts.
    Entropy,
    /// The more a column varies and disagrees with the others, the more it counts.
    Critic,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum Normalization {
    /// Divide by the column's Euclidean length.
    #[default]
    Vector,
    /// Map the column's worst value to 0 and its best to 1.
    MinMax,
    /// Divide by the column's largest magnitude.
    Max,
    /// Divide by the column's sum, after taking the reciprocals of a cost.
    Sum,
}
