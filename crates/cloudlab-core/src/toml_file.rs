//! TOML whose errors name the line, the key and the nearest valid spelling.

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use toml::de::{DeTable, DeValue};
use toml::{Table, Value};

use crate::Error;
use crate::error::unknown;
use crate::inputs::file;

/// Far above any scenario, study or list of hosts written by hand or by a script.
const MAX_BYTES: usize = 16 << 20;

/// A parsed TOML file that remembers its text, so that a later complaint about a key can be given
/// its line.
#[derive(Clone, Debug)]
pub struct TomlFile {
    path: PathBuf,
    text: String,
    table: Table,
}

impl TomlFile {
    /// Reads the file at `path`.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let (text, _) = file::read(path.as_ref(), file::text_of)?;
        Self::parse(text, path)
    }

    /// Parses `text` as if it were the file at `path`.
    pub fn parse(text: impl Into<String>, path: impl AsRef<Path>) -> Result<Self, Error> {
        let (text, path) = (text.into(), path.as_ref().to_owned());
        if text.len() > MAX_BYTES {
            return Err(Error::input(path, "a TOML file may hold at most 16 MiB"));
        }
        match text.parse::<Table>() {
            Ok(table) => Ok(Self { path, text, table }),
            Err(error) => {
                let line = line_at(&text, error.span().map_or(0, |span| span.start));
                Err(Error::input(
                    path,
                    format!("line {line}: {}", error.message()),
                ))
            }
        }
    }

    /// The file's path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The folder that paths in the file start from.
    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    /// The file's contents.
    pub fn table(&self) -> &Table {
        &self.table
    }

    /// The contents as a `T`.
    pub fn read<T: DeserializeOwned>(&self) -> Result<T, Error> {
        from_table(self.table.clone()).map_err(|error| self.locate(error))
    }

    /// Turns an [`Error::Setting`] into an error about this file, at the key's line if it has one.
    pub fn locate(&self, error: Error) -> Error {
        let Error::Setting { key, cause } = &error else {
            return error;
        };
        match self
            .offset_of(key)
            .map(|offset| line_at(&self.text, offset))
        {
            Some(line) => Error::input(&self.path, format!("line {line}: {error}")),
            None if key == "." => Error::input(&self.path, cause),
            None => Error::input(&self.path, error),
        }
    }

    /// Where the longest start of `key` that the file has is written.
    fn offset_of(&self, key: &str) -> Option<usize> {
        let root = DeValue::Table(DeTable::parse(&self.text).ok()?.into_inner());
        let (mut value, mut offset) = (&root, None);
        for step in steps(key) {
            let child = match (value, step.parse::<usize>()) {
                (DeValue::Array(_), Ok(index)) => value.get(index),
                _ => value.get(step),
            };
            let Some(child) = child else { break };
            (value, offset) = (child.get_ref(), Some(child.span().start));
        }
        offset
    }
}

fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&b| b == b'\n').count()
}

/// The parts of a key such as `fleet[0].count` or `fleet.0.count`.
pub fn steps(key: &str) -> impl Iterator<Item = &str> {
    key.split(['.', '[', ']']).filter(|step| !step.is_empty())
}

/// Reads a `T`, with any fault as an [`Error::Setting`].
pub fn from_table<T: DeserializeOwned>(table: Table) -> Result<T, Error> {
    serde_path_to_error::deserialize(Value::Table(table))
        .map_err(|error| Error::setting(error.path().to_string(), explain(error.inner().message())))
}

/// Serde lists an unknown name and then the known ones, each in backticks.
fn explain(message: &str) -> String {
    let mut names = message.split('`').skip(1).step_by(2);
    let name = names.next().unwrap_or_default();
    if message.starts_with("unknown field") {
        unknown("key", name, names)
    } else if message.starts_with("unknown variant") {
        unknown("value", name, names)
    } else {
        let (found, expected) = message.rsplit_once(", expected ").unwrap_or((message, ""));
        let found = found
            .replace("floating point", "number")
            .replace("missing field", "missing key");
        match expected {
            "" => found,
            _ => format!("{found}, expected {}", in_plain_words(expected)),
        }
    }
}

/// What serde calls a type of Rust, as a user of TOML knows it.
fn in_plain_words(expected: &str) -> &str {
    match expected {
        "u64" | "usize" => "a whole number, 0 or more",
        "u32" => "a whole number from 0 to 4294967295",
        "u16" => "a whole number from 0 to 65535",
        "a nonzero u32" => "a whole number from 1 to 4294967295",
        "a nonzero u64" | "a nonzero usize" => "a whole number, 1 or more",
        "i32" | "i64" => "a whole number",
        "f64" => "a number",
        "a sequence" => "a list",
        "path string" => "a path",
        "a map" => "a table",
        _ if expected.starts_with("struct ") || expected.contains("enum ") => "a table",
        _ => expected,
    }
}
