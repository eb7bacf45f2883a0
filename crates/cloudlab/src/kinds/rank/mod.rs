//! `rank`: the rows of a spreadsheet, ordered by TOPSIS.

mod findings;
mod sheet;

use std::path::PathBuf;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use topsis::Topsis;

use self::sheet::Sheet;
use crate::{Context, Error, Experiment, Findings};

const EXAMPLE: &str = include_str!("hosts.csv");
const EXAMPLE_COSTS: [&str; 2] = ["power", "price"];

/// Ranks alternatives by their closeness to an ideal one (TOPSIS).
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Settings {
    /// A CSV file with a header row, and the alternatives' names in its first column. Without it,
    /// five example hosts are ranked.
    matrix: Option<PathBuf>,
    /// The columns in which less is better. In the others, more is.
    cost: Option<Vec<String>>,
    /// Columns that are not criteria, such as notes.
    ignore: Vec<String>,
    /// One weight for each criterion from the left, in any scale; or `equal`, `entropy` or `critic`.
    weights: Weights,
    /// How columns in different units are made comparable.
    normalization: Normalization,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "expected a list of numbers, or `equal`, `entropy` or `critic`"
)]
#[schemars(rename = "RankWeights")]
enum Weights {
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
enum Weighting {
    /// Every criterion counts the same.
    Equal,
    /// The more unevenly a column is shared among the alternatives, the more it counts.
    Entropy,
    /// The more a column varies and disagrees with the others, the more it counts.
    Critic,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Normalization {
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

impl Experiment for Settings {
    const NAME: &str = "rank";
    const ABOUT: &str = "Alternatives ranked by TOPSIS";
    const TEMPLATE: &str = include_str!("template.toml");
    const PATHS: &[&str] = &["matrix"];

    fn run(&self, context: &Context) -> Result<Findings, Error> {
        let sheet = self.sheet(context)?;
        let topsis = self.topsis(&sheet);
        let refused = |error| self.explain(error, &sheet);
        let ranking = topsis.rank(&sheet.matrix).map_err(refused)?;
        let sensitivity = topsis.sensitivity(&sheet.matrix).map_err(refused)?;
        Ok(findings::of(
            &sheet,
            &ranking,
            &sensitivity,
            context.wants_detail(),
        ))
    }
}

impl Settings {
    fn sheet(&self, context: &Context) -> Result<Arc<Sheet>, Error> {
        let Some(path) = &self.matrix else {
            let costs = self
                .cost
                .clone()
                .unwrap_or(EXAMPLE_COSTS.map(String::from).into());
            let sheet = Sheet::read(EXAMPLE.as_bytes(), &costs, &self.ignore);
            let no_such = |error: cloud_tables::Error| Error::input("the example", error.cause());
            return sheet.map(Arc::new).map_err(no_such);
        };
        let costs = self.cost.as_deref().unwrap_or_default();
        let options = format!("{costs:?} {:?}", self.ignore);
        context.read(path, &options, |input| {
            Sheet::read(input, costs, &self.ignore)
        })
    }

    fn topsis(&self, sheet: &Sheet) -> Topsis {
        let weights = match &self.weights {
            Weights::Given(weights) => topsis::Weights::Given(weights.clone()),
            Weights::Derived(Weighting::Equal) => topsis::Weights::Equal,
            Weights::Derived(Weighting::Entropy) => topsis::Weights::Entropy,
            Weights::Derived(Weighting::Critic) => topsis::Weights::Critic,
        };
        let normalization = match self.normalization {
            Normalization::Vector => topsis::Normalization::Vector,
            Normalization::MinMax => topsis::Normalization::MinMax,
            Normalization::Max => topsis::Normalization::Max,
            Normalization::Sum => topsis::Normalization::Sum,
        };
        Topsis::new(sheet.directions.iter().copied())
            .with_weights(weights)
            .with_normalization(normalization)
    }

    /// Speaks of lines and headings where `topsis` speaks of rows and columns.
    fn explain(&self, error: topsis::Error, sheet: &Sheet) -> Error {
        let cause = match error {
            topsis::Error::NoShare {
                row,
                column,
                value,
                requirement,
            } => {
                let (line, name) = (sheet.lines[row], &sheet.criteria[column]);
                let cause = format!("line {line}: `{name}` is {value}, but {requirement}");
                return Error::input(self.matrix.clone().unwrap_or_default(), cause);
            }
            topsis::Error::BadWeight { column, weight } => {
                let name = &sheet.criteria[column];
                format!("the weight of `{name}` is {weight}, but must be finite and not negative")
            }
            topsis::Error::WeightCount { .. } => format!("{error}: {}", sheet.criteria.join(", ")),
            _ => error.to_string(),
        };
        Error::setting("weights", cause)
    }
}
