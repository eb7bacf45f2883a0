//! `rank`: the rows of a spreadsheet, ordered by TOPSIS.

mod results;

use std::path::PathBuf;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use topsis::{ReadError, Sheet, SheetReader, Topsis};

use crate::error::unknown;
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
        Ok(results::of(
            &sheet,
            &ranking,
            &sensitivity,
            context.wants_detail(),
        ))
    }
}

impl Settings {
    fn sheet(&self, context: &Context) -> Result<Arc<Sheet>, Error> {
        let reader = SheetReader::default().with_ignored(&self.ignore);
        let reader = match (&self.cost, &self.matrix) {
            (Some(costs), _) => reader.with_costs(costs),
            (None, Some(_)) => reader,
            (None, None) => reader.with_costs(EXAMPLE_COSTS),
        };
        match &self.matrix {
            Some(path) => context.read(path, &format!("{reader:?}"), |input| {
                reader.read(input).map_err(with_suggestion)
            }),
            None => (reader.read(EXAMPLE.as_bytes()).map(Arc::new))
                .map_err(|error| Error::input("the example", with_suggestion(error))),
        }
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
        Topsis::new(sheet.criteria.iter().copied())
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
                let (line, name) = (sheet.lines[row], &sheet.headings[column]);
                let cause = format!("line {line}: `{name}` is {value}, but {requirement}");
                return Error::input(self.matrix.clone().unwrap_or_default(), cause);
            }
            topsis::Error::BadWeight { column, weight } => {
                let name = &sheet.headings[column];
                format!("the weight of `{name}` is {weight}, but must be finite and not negative")
            }
            topsis::Error::WeightCount { .. } => format!("{error}: {}", sheet.headings.join(", ")),
            _ => error.to_string(),
        };
        Error::setting("weights", cause)
    }
}

fn with_suggestion(error: ReadError) -> String {
    let ReadError::UnknownColumn {
        line,
        name,
        headings,
    } = error
    else {
        return error.to_string();
    };
    let known: Vec<String> = headings.iter().map(|known| known.to_lowercase()).collect();
    let cause = unknown("column", &name, known.iter().map(String::as_str));
    format!("line {line}: {cause}")
}
