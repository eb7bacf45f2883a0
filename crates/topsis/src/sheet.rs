//! A spreadsheet of alternatives.

use std::io::BufRead;

use cloud_tables::{Column, Error, Row, Table};
use topsis::{Criterion, Matrix};

use crate::error::unknown;

const MAX_CRITERIA: usize = 1_000;
const MAX_ALTERNATIVES: usize = 10_000_000;

/// A matrix with the names of its rows and columns.
#[derive(Debug)]
pub(super) struct Sheet {
    pub(super) alternatives: Vec<String>,
    /// The line that each alternative is on.
    pub(super) lines: Vec<u64>,
    pub(super) criteria: Vec<String>,
    pub(super) directions: Vec<Criterion>,
    pub(super) matrix: Matrix<'static>,
}

impl Sheet {
    /// Every column after the first is a benefit, unless it is among `costs` or `ignored`.
    pub(super) fn read(
        input: impl BufRead,
        costs: &[String],
        ignored: &[String],
    ) -> Result<Self, Error> {
        let table = Table::read_any(input)?;
        let in_header = |cause: String| Error::new(table.header_line(), cause);
        let (costs, ignored) = (find(&table, costs)?, find(&table, ignored)?);
        let mut columns = table.columns().filter(|column| !ignored.contains(column));
        let names = columns.next();
        let columns: Vec<Column> = columns.collect();
        let Some(names) = names.filter(|_| (1..=MAX_CRITERIA).contains(&columns.len())) else {
            let count = columns.len();
            return Err(in_header(format!(
                "there must be from 1 to {MAX_CRITERIA} criteria, not {count}"
            )));
        };
        if let Some(&stray) = costs.iter().find(|cost| !columns.contains(cost)) {
            let name = table.name(stray);
            return Err(in_header(format!(
                "`{name}` is not a criterion, so it cannot be a cost"
            )));
        }

        let (mut alternatives, mut lines, mut values) = (Vec::new(), Vec::new(), Vec::new());
        let mut in_percent = vec![None; columns.len()];
        for row in table.rows() {
            let row = row?;
            if alternatives.len() == MAX_ALTERNATIVES {
                let cause =
                    format!("there are over {MAX_ALTERNATIVES} alternatives, which is the limit");
                return Err(Error::new(row.line(), cause));
            }
            alternatives.push(row.text(names)?.to_owned());
            lines.push(row.line());
            for (&column, in_percent) in columns.iter().zip(&mut in_percent) {
                values.push(value(&row, column, in_percent)?);
            }
        }
        let matrix = Matrix::new(columns.len(), values).map_err(|e| in_header(e.to_string()))?;
        let direction = |column| {
            if costs.contains(column) {
                Criterion::Cost
            } else {
                Criterion::Benefit
            }
        };
        Ok(Self {
            alternatives,
            lines,
            criteria: columns
                .iter()
                .map(|&column| table.name(column).to_owned())
                .collect(),
            directions: columns.iter().map(direction).collect(),
            matrix,
        })
    }
}

/// A heading written exactly wins, so that `Price ($)` and `Price (€)` can be told apart.
fn find(table: &Table, names: &[String]) -> Result<Vec<Column>, Error> {
    let one = |name: &String| {
        if let Some(column) = table.columns().find(|&column| table.name(column) == name) {
            return Ok(column);
        }
        table.column(&[name])?.ok_or_else(|| {
            let known: Vec<_> = table
                .columns()
                .skip(1)
                .map(|column| table.name(column).to_lowercase())
                .collect();
            let known = known.iter().map(String::as_str);
            Error::new(table.header_line(), unknown("column", name, known))
        })
    };
    names.iter().map(one).collect()
}

/// A column may be in percent, but not in part: beside `50%`, `0.4` could mean two things.
fn value(row: &Row, column: Column, in_percent: &mut Option<bool>) -> Result<f64, Error> {
    let (value, marked) = (row.percentage(column)?, row.text(column)?.ends_with('%'));
    if *in_percent.get_or_insert(marked) != marked {
        return Err(row.error(
            column,
            "is in a column that mixes percentages with plain numbers",
        ));
    }
    Ok(value)
}
