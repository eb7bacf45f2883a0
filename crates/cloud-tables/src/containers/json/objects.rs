//! Objects as rows, with a column for each key that any of them has.

use std::collections::HashMap;

use super::values::{self, Document, Value};
use crate::Error;
use crate::batch::{Batch, Kind};
use crate::containers::contents::{MAX_COLUMNS, MAX_HELD, too_large};

/// Objects that are nested deeper stay as text.
const MAX_DEPTH: usize = 8;

#[derive(Default)]
pub(super) struct Keys {
    pub(super) headings: Vec<String>,
    columns: HashMap<String, usize>,
    /// Whether it is too late to add a column.
    pub(super) are_fixed: bool,
    path: String,
}

impl Keys {
    /// Adds the cells of `object`, and of the members `shared` by every row, to the row being built.
    pub(super) fn push<'a>(
        &mut self,
        document: &Document,
        object: Value<'a>,
        shared: &[(&str, Value<'a>)],
        batch: &mut Batch,
    ) -> Result<(), Error> {
        let line = document.line(object);
        let mut cells = vec![None; self.headings.len()];
        self.path.clear();
        let filled = self.fill(object, 0, &mut cells).and_then(|()| {
            shared.iter().try_for_each(|&(key, value)| {
                key.clone_into(&mut self.path);
                self.place(value, &mut cells)
            })
        });
        filled.map_err(|cause| Error::new(line, cause))?;
        for cell in cells {
            match cell {
                Some(value) => values::push(batch, value),
                None => batch.push("", Kind::Text),
            }
        }
        batch.end_row(line);
        match !self.are_fixed && batch.bytes() > MAX_HELD {
            true => Err(too_large(line)),
            false => Ok(()),
        }
    }

    fn fill<'a>(
        &mut self,
        object: Value<'a>,
        depth: usize,
        cells: &mut Vec<Option<Value<'a>>>,
    ) -> Result<(), String> {
        let members =
            values::members(object).ok_or("this row is not an object, as the others are")?;
        let parent = self.path.len();
        for (key, value) in members {
            self.path.truncate(parent);
            self.path.push_str(&key);
            if values::is_object(value) && depth < MAX_DEPTH {
                self.path.push('.');
                self.fill(value, depth + 1, cells)?;
            } else {
                self.place(value, cells)?;
            }
        }
        Ok(())
    }

    fn place<'a>(
        &mut self,
        value: Value<'a>,
        cells: &mut Vec<Option<Value<'a>>>,
    ) -> Result<(), String> {
        let key = &self.path;
        match self.columns.get(key) {
            Some(&column) if cells[column].is_some() => {
                return Err(format!("this row has `{key:.60}` twice"));
            }
            Some(&column) => cells[column] = Some(value),
            None if self.are_fixed && value.get() == "null" => {}
            None if self.are_fixed => {
                let fix = "add it to the first row, if only as null";
                return Err(format!(
                    "none of the first rows has the key `{key:.60}`; {fix}"
                ));
            }
            None if cells.len() == MAX_COLUMNS || key.len() > 1000 => {
                return Err(format!(
                    "the limit is {MAX_COLUMNS} keys, each of 1000 bytes"
                ));
            }
            None => {
                self.columns.insert(key.clone(), cells.len());
                self.headings.push(key.clone());
                cells.push(Some(value));
            }
        }
        Ok(())
    }
}
