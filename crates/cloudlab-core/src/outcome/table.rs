//! Rows of results.

use std::io::{self, Write};

use serde::{Deserialize, Serialize};

use super::Value;

/// Named columns and rows of values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Table {
    /// Its name, which is also that of its CSV file.
    pub name: String,
    /// The names of the columns.
    pub columns: Vec<String>,
    /// The rows, each as long as `columns`.
    pub rows: Vec<Vec<Value>>,
    /// Whether it is part of the answer, and so is shown and stored with the metrics. Other tables
    /// are detail, and are only written as CSV.
    pub headline: bool,
}

impl Table {
    /// A table of detail with no rows.
    pub fn new<S: Into<String>>(
        name: impl Into<String>,
        columns: impl IntoIterator<Item = S>,
    ) -> Self {
        Self {
            name: name.into(),
            columns: columns.into_iter().map(Into::into).collect(),
            rows: Vec::new(),
            headline: false,
        }
    }

    /// Makes the table part of the answer.
    pub fn headline(self) -> Self {
        let headline = true;
        Self { headline, ..self }
    }

    /// Adds a row.
    ///
    /// # Panics
    ///
    /// If the row has not one value for each column.
    pub fn push(&mut self, row: impl Into<Vec<Value>>) {
        let row = row.into();
        assert_eq!(row.len(), self.columns.len(), "a row of `{}`", self.name);
        self.rows.push(row);
    }

    /// Adds rows, as [`push`](Self::push) does.
    pub fn with_rows<R: Into<Vec<Value>>>(mut self, rows: impl IntoIterator<Item = R>) -> Self {
        rows.into_iter().for_each(|row| self.push(row));
        self
    }

    /// The values of the column called `name`.
    pub fn column(&self, name: &str) -> Option<impl Iterator<Item = &Value> + use<'_>> {
        let index = self.columns.iter().position(|column| column == name)?;
        Some(self.rows.iter().filter_map(move |row| row.get(index)))
    }

    /// Writes the table as CSV, each cell as [`Value::to_csv_cell`] gives it.
    pub fn write_csv(&self, output: impl Write) -> io::Result<()> {
        let mut csv = csv::Writer::from_writer(output);
        let heading = |name: &String| Value::from(name.as_str()).to_csv_cell();
        csv.write_record(self.columns.iter().map(heading))?;
        for row in &self.rows {
            csv.write_record(row.iter().map(Value::to_csv_cell))?;
        }
        csv.flush()
    }
}
