//! Tables as text in cells, ready for a terminal or a page.

use cloudlab::{Better, Metric, Run, Table, Value};
use itertools::Itertools;
use serde::Serialize;

use crate::readable;

#[derive(Debug, Serialize)]
pub(crate) struct Grid {
    pub(crate) header: Vec<Cell>,
    pub(crate) rows: Vec<Vec<Cell>>,
    pub(crate) footnotes: Vec<String>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Cell {
    pub(crate) text: String,
    pub(crate) numeric: bool,
    /// Whether no other run does better on this metric, and some do worse.
    pub(crate) best: bool,
}

impl Cell {
    fn new(text: impl Into<String>, numeric: bool) -> Self {
        let (text, best) = (text.into(), false);
        Self {
            text,
            numeric,
            best,
        }
    }
}

impl Grid {
    /// The first `most` rows of `table`.
    pub(crate) fn of_table(table: &Table, most: usize) -> Self {
        let rows = &table.rows[..table.rows.len().min(most)];
        let is_text = |value: Option<&Value>| matches!(value, Some(Value::Text(_)));
        let header: Vec<Cell> = (table.columns.iter().enumerate())
            .map(|(at, name)| Cell::new(name, !rows.iter().any(|row| is_text(row.get(at)))))
            .collect();
        let cells = |row: &Vec<Value>| {
            let cell = |(value, heading): (_, &Cell)| Cell::new(readable(value), heading.numeric);
            row.iter().zip(&header).map(cell).collect()
        };
        let total = readable(&table.rows.len().into());
        let cut = (rows.len() < table.rows.len())
            .then(|| format!("The first {most} of {total} rows. The CSV file has them all."));
        Self {
            rows: rows.iter().map(cells).collect(),
            header,
            footnotes: cut.into_iter().collect(),
        }
    }

    /// A row for each metric, and a column for each run.
    pub(crate) fn comparing(runs: &[Run]) -> Self {
        let metrics = || runs.iter().flat_map(|run| &run.metrics);
        let footnote = |metric: &Metric| match &metric.value {
            Value::Undefined(why) if !why.is_empty() => Some(format!("{}: {why}", metric.title)),
            _ => None,
        };
        let labels = runs.iter().map(|run| Cell::new(&run.label, true));
        Self {
            header: std::iter::once(Cell::new("", false))
                .chain(labels)
                .collect(),
            rows: metrics()
                .unique_by(|metric| &metric.key)
                .map(|metric| compare(metric, runs))
                .collect(),
            footnotes: metrics().filter_map(footnote).unique().collect(),
        }
    }
}

fn compare(metric: &Metric, runs: &[Run]) -> Vec<Cell> {
    let (unit, scale) = match metric.unit.as_str() {
        Metric::FRACTION => ("%", Some(100.0)),
        unit => (unit, None),
    };
    let merit = |run: &Run| match metric.better? {
        Better::Lower => Some(-run.number(&metric.key)?),
        Better::Higher => run.number(&metric.key),
    };
    let range = runs.iter().filter_map(merit).minmax().into_option();
    let best = range.filter(|(low, high)| low < high).map(|(_, high)| high);
    let cell = |run: &Run| {
        let value = run
            .metric(&metric.key)
            .map_or(Value::BLANK, |m| m.value.clone());
        let scaled = value
            .as_f64()
            .zip(scale)
            .map(|(v, scale)| (v * scale).into());
        Cell {
            text: readable(&scaled.unwrap_or(value)),
            numeric: true,
            best: best.is_some() && merit(run) == best,
        }
    };
    std::iter::once(Cell::new(with_unit(&metric.title, unit), false))
        .chain(runs.iter().map(cell))
        .collect()
}

pub(crate) fn with_unit(title: &str, unit: &str) -> String {
    match unit {
        "" => title.to_owned(),
        unit => format!("{title} ({unit})"),
    }
}
