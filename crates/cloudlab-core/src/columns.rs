//! The columns that a user names, and the tables that took them.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use cloud_tables::{Description, Options};
use itertools::Itertools;

use crate::Error;

/// A scenario's `columns`. A key is `FIELD`, for every table, or `FILE:FIELD` for the one whose
/// path ends so.
#[derive(Debug, Default)]
pub struct Columns {
    headings: BTreeMap<String, String>,
    tables: RefCell<Vec<(PathBuf, Description)>>,
}

impl Columns {
    /// The heading of each key. An empty one leaves the field out.
    pub fn new(headings: BTreeMap<String, String>) -> Self {
        let tables = RefCell::default();
        Self { headings, tables }
    }

    /// `options` with the columns that apply to `path`. One that names the file prevails.
    pub(crate) fn add_to(&self, options: Options, path: &Path) -> Options {
        let keys = (self.headings.iter()).sorted_by_key(|(key, _)| key.contains(':'));
        keys.fold(options, |options, (key, heading)| {
            options.with_column(field_in(key, path), heading)
        })
    }

    pub(crate) fn record(&self, path: &Path, tables: &[Description]) {
        let tables = tables.iter().map(|table| (path.to_owned(), table.clone()));
        self.tables.borrow_mut().extend(tables);
    }

    /// Refuses a field that was left out of several files, since one of them may well need it.
    pub(crate) fn check_unambiguous(&self) -> Result<(), Error> {
        for key in self
            .headings
            .iter()
            .filter(|(_, heading)| heading.is_empty())
            .map(|(key, _)| key)
        {
            let files = self.files_that_took(key);
            if files.len() > 1 {
                let names = files.iter().filter_map(|path| path.file_name());
                let mut flags = names.map(|name| format!("`--column {}:{key}=`", name.display()));
                let cause = format!(
                    "several files have this field; say which, with {}",
                    flags.join(" or ")
                );
                return Err(Error::setting(format!("columns.{key}"), cause));
            }
        }
        Ok(())
    }

    /// Refuses a column that no table took, since it is likely a slip.
    pub(crate) fn check_all_taken(&self) -> Result<(), Error> {
        let mut keys = self.headings.iter();
        let Some((key, heading)) = keys.find(|(key, _)| self.files_that_took(key).is_empty())
        else {
            return Ok(());
        };
        let tables = self.tables.borrow();
        let columns =
            tables
                .iter()
                .flat_map(|(_, table)| &table.columns)
                .map(|column| match &column.field {
                    Some(field) => format!("`{}` (as {field})", column.heading),
                    None => format!("`{}`", column.heading),
                });
        let cause = match columns.unique().join(", ") {
            none if none.is_empty() => "no input is a table with named columns".to_owned(),
            all if heading.is_empty() => {
                format!("no table has such a field; the columns are {all:.600}")
            }
            all => format!(
                "no table has both this field and a column `{heading}`; the columns are {all:.600}"
            ),
        };
        Err(Error::setting(format!("columns.{key}"), cause))
    }

    fn files_that_took(&self, key: &str) -> Vec<PathBuf> {
        let took = |(path, table): &&(PathBuf, Description)| {
            (table.overridden.iter()).any(|taken| taken == field_in(key, path))
        };
        let tables = self.tables.borrow();
        tables
            .iter()
            .filter(took)
            .map(|(path, _)| path.clone())
            .unique()
            .collect()
    }
}

/// The field that `key` names in the file at `path`. A key that names no such file stays whole,
/// since it may be a heading such as `node1:9100`.
fn field_in<'a>(key: &'a str, path: &Path) -> &'a str {
    let own = key
        .split_once(':')
        .filter(|(file, _)| path.ends_with(file.trim()));
    own.map_or(key, |(_, field)| field).trim()
}
