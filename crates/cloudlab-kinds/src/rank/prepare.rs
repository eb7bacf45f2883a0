//! The spreadsheet, and the method that ranks it.

use std::sync::Arc;

use cloudlab_core::{Context, Error, unknown};
use topsis::{ReadError, Sheet, SheetReader, Topsis};

use super::settings::{Normalization, Settings, Weighting, Weights};

const EXAMPLE: &str = "\
Host,Cores,Memory (GiB),Power (W),Price
edge,8,32,90,1400
general,32,128,280,4800
compute,64,128,450,7900
memory,32,512,340,9600
flagship,96,768,720,21000
";
const EXAMPLE_COSTS: [&str; 2] = ["power", "price"];

pub(super) struct Setup {
    pub(super) settings: Settings,
    pub(super) sheet: Arc<Sheet>,
    pub(super) topsis: Topsis,
    pub(super) detail: bool,
}

impl Setup {
    pub(super) fn new(settings: Settings, context: &Context) -> Result<Self, Error> {
        let sheet = settings.sheet(context)?;
        Ok(Self {
            topsis: settings.topsis(&sheet),
            settings,
            sheet,
            detail: context.wants_detail(),
        })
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
            Some(path) => context.read_table(path, &format!("{reader:?}"), |input, options| {
                reader.read_with(input, options).map_err(with_suggestion)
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
    pub(super) fn explain(&self, error: topsis::Error, sheet: &Sheet) -> Error {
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
