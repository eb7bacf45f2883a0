//! The ways that a table is laid out in a JSON document.

use std::collections::HashMap;

use super::objects::Keys;
use super::values::{self, Document, Members, Value, is_array, is_object, items, member, members};
use crate::Error;
use crate::batch::{Batch, Kind};
use crate::containers::contents::{MAX_HELD, several_tables, too_large};

/// What pandas calls the labels of its rows.
const INDEX: &str = "index";

pub(super) enum Shape<'a> {
    /// Headings, and the rows below them.
    Headed(Vec<String>, Batch),
    /// Rows, of which one is the header.
    Grid(Batch),
    /// The `result` of a Prometheus query.
    Prometheus(Value<'a>),
}

pub(super) struct Finder<'a> {
    pub(super) document: &'a Document<'a>,
    /// The key that holds the table, if the user has named one.
    pub(super) sheet: Option<&'a str>,
    pub(super) has_used_sheet: bool,
}

impl<'a> Finder<'a> {
    /// Goes down through the keys that wrap the table.
    pub(super) fn find(&mut self, mut value: Value<'a>) -> Result<Shape<'a>, Error> {
        let mut shared = Vec::new();
        for _ in 0..4 {
            if let Some(rows) = items(value) {
                return self.rows(&rows, &shared);
            }
            let Some(parts) = members(value) else { break };
            if let Some(shape) = self.known(&parts)? {
                return Ok(shape);
            }
            shared.extend(member(&parts, "unit").map(|unit| ("unit", unit)));
            value = match self.wrapped(&parts)? {
                Some(inner) => inner,
                None if parts.iter().any(|part| is_array(part.1)) => return self.columns(&parts),
                None if parts.iter().all(|part| is_object(part.1)) => {
                    return self.labelled(value, &parts);
                }
                None => return self.rows(&[value], &[]),
            };
        }
        Err(self
            .document
            .error(value, "the JSON holds no table; write an array of objects"))
    }

    /// Prometheus' replies, and pandas' `split`.
    fn known(&self, parts: &Members<'a>) -> Result<Option<Shape<'a>>, Error> {
        if let (Some(_), Some(error)) = (member(parts, "errorType"), member(parts, "error")) {
            let cause = format!("the query failed: {:.200}", values::text(error));
            return Err(self.document.error(error, cause));
        }
        if let (Some(_), Some(result)) = (member(parts, "resultType"), member(parts, "result")) {
            return Ok(Some(Shape::Prometheus(result)));
        }
        let list = |key| member(parts, key).and_then(items);
        let Some((names, rows)) = list("columns").and_then(|names| Some((names, list("data")?)))
        else {
            return Ok(None);
        };
        if rows.first().is_some_and(|row| !is_array(row)) {
            return Ok(None);
        }
        let index = list(INDEX).filter(|labels| {
            labels
                .iter()
                .any(|label| !counts_rows(&values::text(label)))
        });
        let headings = names.iter().map(|name| values::text(name).into_owned());
        let headings = index
            .iter()
            .map(|_| INDEX.to_owned())
            .chain(headings)
            .collect();
        let mut batch = Batch::default();
        for (at, &row) in rows.iter().enumerate() {
            let cells = items(row).filter(|cells| cells.len() == names.len());
            let cells = cells.ok_or_else(|| {
                self.document
                    .error(row, "this row does not have a cell for each column")
            })?;
            if let Some(labels) = &index {
                let label = labels
                    .get(at)
                    .ok_or_else(|| self.document.error(row, "this row is not in the index"))?;
                values::push(&mut batch, label);
            }
            cells.iter().for_each(|cell| values::push(&mut batch, cell));
            self.end_row(&mut batch, self.document.line(row))?;
        }
        Ok(Some(Shape::Headed(headings, batch)))
    }

    /// The member that holds the table, unless the object is the table.
    fn wrapped(&mut self, parts: &Members<'a>) -> Result<Option<Value<'a>>, Error> {
        if let Some(named) = self
            .sheet
            .and_then(|key| member(parts, key))
            .filter(|_| !self.has_used_sheet)
        {
            self.has_used_sheet = true;
            return Ok(Some(named));
        }
        let holds_rows = |value: Value| {
            value
                .get()
                .strip_prefix('[')
                .is_some_and(|rest| rest.trim_start().starts_with(['{', '[']))
        };
        if let Some(data) = member(parts, "data").filter(|data| holds_rows(data) || is_object(data))
        {
            return Ok(Some(data));
        }
        let holds_table = |value: Value| {
            holds_rows(value)
                || members(value).is_some_and(|inner| inner.iter().any(|part| is_array(part.1)))
        };
        let tables: Vec<_> = parts.iter().filter(|part| holds_table(part.1)).collect();
        match tables[..] {
            [] => Ok(None),
            [only] => Ok(Some(only.1)),
            _ => Err(several_tables(
                &tables.iter().map(|part| &*part.0).collect::<Vec<_>>(),
            )),
        }
    }

    /// Objects or arrays, each of which is a row.
    pub(super) fn rows(
        &self,
        rows: &[Value<'a>],
        shared: &[(&str, Value<'a>)],
    ) -> Result<Shape<'a>, Error> {
        let mut batch = Batch::default();
        if rows.first().is_some_and(|row| is_object(row)) {
            let mut keys = Keys::default();
            rows.iter()
                .try_for_each(|row| keys.push(self.document, row, shared, &mut batch))?;
            return Ok(Shape::Headed(keys.headings, batch));
        }
        for &row in rows {
            let cells = items(row).ok_or_else(|| {
                self.document.error(
                    row,
                    "this row is neither an object nor an array like the others",
                )
            })?;
            cells.iter().for_each(|cell| values::push(&mut batch, cell));
            self.end_row(&mut batch, self.document.line(row))?;
        }
        Ok(Shape::Grid(batch))
    }

    /// An array for each column. A `unit` beside them holds for every row.
    fn columns(&self, parts: &Members<'a>) -> Result<Shape<'a>, Error> {
        let mut columns: Vec<_> = parts
            .iter()
            .filter_map(|(key, value)| Some((&**key, items(value)?)))
            .collect();
        let count = columns.first().map_or(0, |column| column.1.len());
        if let Some((key, cells)) = columns.iter().find(|column| column.1.len() != count) {
            let (first, other) = (columns[0].0, cells.len());
            let cause = format!("`{key:.60}` has {other} values, but `{first:.60}` has {count}");
            return Err(self
                .document
                .error(cells.first().unwrap_or(&parts[0].1), cause));
        }
        let unit = member(parts, "unit").filter(|unit| !is_array(unit));
        columns.extend(unit.map(|unit| ("unit", vec![unit; count])));
        let mut batch = Batch::default();
        for row in 0..count {
            columns
                .iter()
                .for_each(|column| values::push(&mut batch, column.1[row]));
            self.end_row(&mut batch, self.document.line(columns[0].1[row]))?;
        }
        Ok(Shape::Headed(
            columns.iter().map(|column| column.0.to_owned()).collect(),
            batch,
        ))
    }

    /// An object for each column, keyed by row numbers or dates, as pandas writes by default.
    fn labelled(&self, whole: Value, parts: &Members<'a>) -> Result<Shape<'a>, Error> {
        let columns: Vec<Members> = parts.iter().filter_map(|part| members(part.1)).collect();
        let labels = columns.first().map_or(&[][..], Vec::as_slice);
        let starts_with_digit = |key: &str| key.starts_with(|c: char| c.is_ascii_digit());
        let by_label: Vec<HashMap<&str, Value>> = (columns.iter())
            .map(|cells| {
                cells
                    .iter()
                    .map(|(label, value)| (&**label, *value))
                    .collect()
            })
            .collect();
        if !labels.iter().all(|label| starts_with_digit(&label.0))
            || parts.iter().all(|part| starts_with_digit(&part.0))
            || by_label.iter().any(|cells| {
                cells.len() != labels.len()
                    || labels.iter().any(|label| !cells.contains_key(&*label.0))
            })
        {
            let cause = "these objects could be rows or columns; write an array with an object for each row";
            return Err(self.document.error(whole, cause));
        }
        let has_index = labels.iter().any(|label| !counts_rows(&label.0));
        let mut batch = Batch::default();
        for (label, first) in labels {
            if has_index {
                batch.push(label, Kind::Text);
            }
            by_label
                .iter()
                .for_each(|cells| values::push(&mut batch, cells[&**label]));
            self.end_row(&mut batch, self.document.line(first))?;
        }
        let headings = has_index
            .then_some(INDEX)
            .into_iter()
            .chain(parts.iter().map(|part| &*part.0));
        Ok(Shape::Headed(headings.map(str::to_owned).collect(), batch))
    }

    fn end_row(&self, batch: &mut Batch, line: u64) -> Result<(), Error> {
        batch.end_row(line);
        match batch.bytes() > MAX_HELD {
            true => Err(too_large(line)),
            false => Ok(()),
        }
    }
}

/// Whether a label of pandas' index is a row's number, and not a name or a Unix time.
fn counts_rows(label: &str) -> bool {
    label
        .parse::<u32>()
        .is_ok_and(|number| number < 100_000_000)
}
