//! Columns that would make a table several series, if they varied.

use cloud_tables::{Column, Error, Row, Table};

/// A field whose cells must all be the same.
pub(super) struct Uniform {
    field: String,
    pub(super) column: Option<Column>,
    first: Option<(String, u64)>,
}

impl Uniform {
    pub(super) fn of(table: &Table, field: &str) -> Self {
        Self {
            field: field.to_owned(),
            column: table.field(field),
            first: None,
        }
    }

    /// The first unread column that could say on which days a row holds.
    pub(super) fn of_season(table: &Table) -> Self {
        let unread = table.unread_columns();
        let is_season = |&column: &Column| {
            let name = table.name(column);
            let has = |stem| name.to_lowercase().contains(stem);
            unread.contains(&name) && ["season", "month", "week", "day"].into_iter().any(has)
        };
        let column = table.columns().find(is_season);
        Self {
            field: column.map_or("", |column| table.name(column)).to_owned(),
            column,
            first: None,
        }
    }

    pub(super) fn check(&mut self, row: &Row) -> Result<(), Error> {
        let Some(column) = self.column else {
            return Ok(());
        };
        let (field, text) = (&self.field, row.text(column).unwrap_or_default());
        match self
            .first
            .get_or_insert_with(|| (text.to_owned(), row.line()))
        {
            (first, _) if first.eq_ignore_ascii_case(text) => Ok(()),
            (first, line) => Err(row.error(
                column,
                format!(
                    "is not the `{first:.60}` of line {line}; keep one {field} in the file, or \
                     leave the column out with `--column '{field}='` if it means something else"
                ),
            )),
        }
    }
}
