mod margins;

use std::io::BufRead;

use cloud_tables::{Column, Options, Row, Table};

use crate::{Criterion, Matrix};

/// A matrix with the names of its rows and columns.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Sheet {
    /// Each row's name.
    pub alternatives: Vec<String>,
    /// The line of the file that each row is on, from 1.
    pub lines: Vec<u64>,
    /// Each column's heading.
    pub headings: Vec<String>,
    /// Which way each column points.
    pub criteria: Vec<Criterion>,
    /// The values.
    pub matrix: Matrix<'static>,
}

impl Sheet {
    /// The most criteria.
    pub const MAX_CRITERIA: usize = 1_000;
    /// The most alternatives.
    pub const MAX_ALTERNATIVES: usize = 10_000_000;
}

/// Reads a table: a header row, and the alternatives' names in the first column.
///
/// Every other column is a benefit, unless it is named as a cost or ignored. A column may be named
/// in any case, and without the unit in brackets that ends its heading.
///
/// ```
/// use topsis::{SheetReader, Topsis};
///
/// let text = "Host;Cores;Price (€);Notes\nsmall;2;40,5;old\nlarge;16;99,5;\n";
/// let reader = SheetReader::default().with_costs(["price"]).with_ignored(["notes"]);
/// let sheet = reader.read(text.as_bytes())?;
/// let ranking = Topsis::new(sheet.criteria).rank(&sheet.matrix)?;
/// assert_eq!(sheet.alternatives[ranking.best()], "large");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct SheetReader {
    costs: Vec<String>,
    ignored: Vec<String>,
}

/// Why a [`Sheet`] could not be read.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// The header or a row is at fault.
    #[error(transparent)]
    Table(#[from] cloud_tables::Error),
    /// A column that is to be a cost, or to be ignored, is not in the header.
    #[error("line {line}: no column is named `{name}`; there are {}", headings.join(", "))]
    UnknownColumn {
        /// The header's line.
        line: u64,
        /// The name that was asked for.
        name: String,
        /// The headings that there are.
        headings: Vec<String>,
    },
}

impl SheetReader {
    /// Names the columns in which less is better.
    #[must_use]
    pub fn with_costs(self, costs: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let costs = costs.into_iter().map(Into::into).collect();
        Self { costs, ..self }
    }

    /// Names the columns to read as if they were not there.
    #[must_use]
    pub fn with_ignored(self, ignored: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let ignored = ignored.into_iter().map(Into::into).collect();
        Self { ignored, ..self }
    }

    /// Reads a whole sheet. A column may be in percent throughout.
    ///
    /// # Errors
    ///
    /// If a named column is missing, two criteria have one heading, a cell is not a number, a row
    /// holds weights, directions or totals, a column holds an earlier ranking, there is no row or
    /// no criterion, or a limit of [`Sheet`] is passed.
    pub fn read(&self, input: impl BufRead) -> Result<Sheet, ReadError> {
        self.read_with(input, &Options::default())
    }

    /// As [`read`](Self::read), with options that leave columns out or name a workbook's sheet.
    ///
    /// # Errors
    ///
    /// As for [`read`](Self::read).
    pub fn read_with(&self, input: impl BufRead, options: &Options) -> Result<Sheet, ReadError> {
        let mut rows = cloud_tables::open_any(input, options)?;
        let table = rows.table();
        let (costs, ignored) = (find(table, &self.costs)?, find(table, &self.ignored)?);
        let mut columns = table.columns().filter(|column| !ignored.contains(column));
        let names = columns.next();
        let columns: Vec<Column> = columns.collect();
        check_criteria(table, &columns, &costs)?;
        margins::check_columns(table, &columns, &costs)?;
        let names = names.expect("the names come before the criteria");

        let (mut alternatives, mut lines, mut values) = (Vec::new(), Vec::new(), Vec::new());
        let mut in_percent = vec![None; columns.len()];
        while let Some(row) = rows.next_row()? {
            if alternatives.len() == Sheet::MAX_ALTERNATIVES {
                let limit = Sheet::MAX_ALTERNATIVES;
                return Err(at(row.line(), format!("the limit is {limit} alternatives")));
            }
            let name = row.text(names)?;
            margins::check_name(&row, name, &columns)?;
            alternatives.push(name.to_owned());
            lines.push(row.line());
            for (&column, in_percent) in columns.iter().zip(&mut in_percent) {
                values.push(value(&row, column, in_percent)?);
            }
        }
        margins::check_values(&alternatives, &lines, &values)?;
        let table = rows.table();
        margins::check_names(table, names, &alternatives)?;
        let criterion = |column| {
            if costs.contains(column) {
                Criterion::Cost
            } else {
                Criterion::Benefit
            }
        };
        Ok(Sheet {
            alternatives,
            lines,
            headings: headings(table, columns.iter().copied()),
            criteria: columns.iter().map(criterion).collect(),
            matrix: Matrix::new(columns.len(), values)
                .map_err(|error| at(table.header_line(), error.to_string()))?,
        })
    }
}

/// A heading written exactly wins, so that `Price ($)` and `Price (€)` can be told apart.
fn find(table: &Table, names: &[String]) -> Result<Vec<Column>, ReadError> {
    let mut found = Vec::new();
    for name in names {
        let before = found.len();
        found.extend(table.columns().filter(|&column| table.name(column) == name));
        if found.len() == before {
            let unknown = || ReadError::UnknownColumn {
                line: table.header_line(),
                name: name.clone(),
                headings: headings(table, table.columns()),
            };
            found.push(table.column(&[name])?.ok_or_else(unknown)?);
        }
    }
    Ok(found)
}

fn check_criteria(table: &Table, columns: &[Column], costs: &[Column]) -> Result<(), ReadError> {
    let refuse = |cause| Err(at(table.header_line(), cause));
    let (count, limit) = (columns.len(), Sheet::MAX_CRITERIA);
    if !(1..=limit).contains(&count) {
        return refuse(format!(
            "there must be from 1 to {limit} criteria, not {count}"
        ));
    }
    if let Some(&stray) = costs.iter().find(|cost| !columns.contains(cost)) {
        let name = table.name(stray);
        return refuse(format!(
            "`{name}` is not a criterion, so it cannot be a cost"
        ));
    }
    let mut names: Vec<&str> = columns.iter().map(|&column| table.name(column)).collect();
    names.sort_unstable();
    if names[0].is_empty() {
        return refuse("a column has no heading; name it or delete it".to_owned());
    }
    match names.windows(2).find(|pair| pair[0] == pair[1]) {
        Some(pair) => refuse(format!("two columns are named `{}`", pair[0])),
        None => Ok(()),
    }
}

/// A column may be in percent, but not in part: beside `50%`, `0.4` could mean two things.
fn value(row: &Row, column: Column, in_percent: &mut Option<bool>) -> Result<f64, ReadError> {
    let text = row.text(column)?;
    if in_percent.is_none() && !text.contains(char::is_numeric) {
        let problem = "is not a number; if the column is not a criterion, `ignore` it";
        return Err(row.error(column, problem).into());
    }
    let marked = text.ends_with('%');
    let value = if marked {
        row.percentage(column)?
    } else {
        row.number(column)?
    };
    if *in_percent.get_or_insert(marked) != marked {
        let problem = "is in a column that mixes percentages with plain numbers";
        return Err(row.error(column, problem).into());
    }
    Ok(value)
}

fn headings(table: &Table, columns: impl Iterator<Item = Column>) -> Vec<String> {
    columns
        .map(|column| table.name(column).to_owned())
        .collect()
}

fn at(line: u64, cause: String) -> ReadError {
    cloud_tables::Error::new(line, cause).into()
}
