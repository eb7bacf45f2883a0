//! `cloudlab rank`.

use std::path::PathBuf;

#[derive(Debug, clap::Args, serde::Serialize)]
pub(crate) struct Keys {
    /// A table with a header row and the alternatives' names in its first column [default: five
    /// example hosts]
    matrix: Option<PathBuf>,
    /// One weight for each criterion from the left, or a way to derive them [default: equal]
    #[arg(long, value_name = "W,...|equal|entropy|critic", value_parser = weights, allow_hyphen_values = true)]
    weights: Option<Weights>,
    /// The columns in which less is better
    #[arg(long, value_name = "COLUMN,...", value_delimiter = ',')]
    cost: Option<Vec<String>>,
    /// Columns that are not criteria, such as notes
    #[arg(long, value_name = "COLUMN,...", value_delimiter = ',')]
    ignore: Option<Vec<String>>,
    /// How columns in different units are made comparable [default: vector]
    #[arg(long, alias = "normalisation", value_parser = ["vector", "minmax", "max", "sum"])]
    normalization: Option<String>,
}

#[derive(Clone, Debug, serde::Serialize)]
#[serde(untagged)]
enum Weights {
    Given(Vec<f64>),
    Derived(String),
}

fn weights(text: &str) -> Result<Weights, String> {
    if text.chars().all(char::is_alphabetic) {
        return Ok(Weights::Derived(text.to_lowercase()));
    }
    let number = |piece: &str| {
        let number = piece
            .trim()
            .parse()
            .ok()
            .filter(|number: &f64| number.is_finite());
        number.ok_or_else(|| format!("{piece:?} is not a finite number"))
    };
    text.split(',')
        .map(number)
        .collect::<Result<_, _>>()
        .map(Weights::Given)
}
