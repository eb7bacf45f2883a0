//! Tables as text in cells, ready for a terminal or a page.

use cloudlab::{Better, Metric, Run, Table, Value};
use itertools::Itertools;
use serde::Serialize;

use crate::number::{readable, readable_together};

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
        let column = |at: usize| {
            let value = |row: &Vec<Value>| row.get(at).cloned().unwrap_or(Value::BLANK);
            readable_together(&rows.iter().map(value).collect_vec())
        };
        let columns = (0..header.len()).map(column).collect_vec();
        let cells = |row: usize| {
            let cell =
                |(at, heading): (usize, &Cell)| Cell::new(&columns[at][row], heading.numeric);
            header.iter().enumerate().map(cell).collect()
        };
        let total = readable(&table.rows.len().into());
        let cut = (rows.len() < table.rows.len())
            .then(|| format!("The first {most} of {total} rows. The CSV file has them all."));
        Self {
            rows: (0..rows.len()).map(cells).collect(),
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
    let value = |run: &Run| match (run.metric(&metric.key), run.number(&metric.key).zip(scale)) {
        (_, Some((number, scale))) => (number * scale).into(),
        (metric, None) => metric.map_or(Value::BLANK, |metric| metric.value.clone()),
    };
    let texts = readable_together(&runs.iter().map(value).collect_vec());
    let cell = |(run, text)| Cell {
        text,
        numeric: true,
        best: best.is_some() && merit(run) == best,
    };
    std::iter::once(Cell::new(with_unit(&metric.title, unit), false))
        .chain(runs.iter().zip(texts).map(cell))
        .collect()
}

/// The runs' headline tables with their titles. Those that several runs have become one, whose
/// first column names the run.
pub(crate) fn headline_tables(runs: &[Run]) -> Vec<(String, Table)> {
    let all = runs
        .iter()
        .flat_map(|run| run.tables.iter().map(move |table| (run, table)))
        .filter(|(_, table)| table.headline);
    let merged = |first: &Table| {
        if runs.len() == 1 {
            return first.clone();
        }
        let columns = std::iter::once("run").chain(first.columns.iter().map(String::as_str));
        let rows = all
            .clone()
            .filter(|(_, table)| table.name == first.name && table.columns == first.columns)
            .flat_map(|(run, table)| {
                let labelled = |row: &Vec<Value>| [&[run.label.as_str().into()], &row[..]].concat();
                table.rows.iter().map(labelled)
            });
        Table::new(&first.name, columns).with_rows(rows)
    };
    all.clone()
        .unique_by(|(_, table)| (&table.name, &table.columns))
        .map(|(_, table)| (title_of(&table.name), merged(table)))
        .collect()
}

fn title_of(name: &str) -> String {
    let mut letters = name.chars().map(|c| if c == '_' { ' ' } else { c });
    let initial = letters.next().into_iter().flat_map(char::to_uppercase);
    initial.chain(letters).collect()
}

pub(crate) fn with_unit(title: &str, unit: &str) -> String {
    match unit {
        "" => title.to_owned(),
        unit => format!("{title} ({unit})"),
    }
}
