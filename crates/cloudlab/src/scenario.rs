//! A question to put to the simulator.

use std::num::NonZero;
use std::path::Path;
use std::sync::Arc;

use cloudlab_core::{Error, TomlFile, from_table, steps};
use serde::Serialize;
use toml::{Table, Value};

use crate::Kind;
use crate::common::{Common, FORMAT};

/// A kind of experiment and its settings. Whatever is not set has a default.
///
/// The keys are those of a scenario file, and [`Kind::template`] lists them.
#[derive(Clone, Debug)]
pub struct Scenario {
    kind: &'static Kind,
    table: Table,
    file: Option<Arc<TomlFile>>,
    /// Keys whose values no longer come from `file`.
    overridden: Vec<String>,
}

impl Scenario {
    /// The built-in example of a kind, such as `"consolidate"`.
    pub fn new(kind: &str) -> Result<Self, Error> {
        Self::from_table(Table::from_iter([("kind".to_owned(), kind.into())]), "")
    }

    /// Reads a scenario file. Paths in it start from its own folder.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::from_file(TomlFile::load(path)?)
    }

    /// Reads the text of a scenario file. Paths in it start from the working directory.
    pub fn from_toml(text: &str) -> Result<Self, Error> {
        Self::from_file(TomlFile::parse(text, "scenario")?)
    }

    fn from_file(file: TomlFile) -> Result<Self, Error> {
        let scenario = Self::from_table(file.table().clone(), file.folder())
            .map_err(|error| file.locate(error))?;
        let file = Some(Arc::new(file));
        Ok(Self { file, ..scenario })
    }

    /// Takes the contents of a scenario file, whose paths start from `folder`.
    pub fn from_table(mut table: Table, folder: impl AsRef<Path>) -> Result<Self, Error> {
        let common: Common = from_table(table.clone())?;
        if common.format != FORMAT {
            let cause = format!("this release reads format {FORMAT}, not {}", common.format);
            return Err(Error::setting("format", cause));
        }
        if !table.contains_key("kind") {
            let cause = r#"a scenario needs a line such as kind = "consolidate""#;
            return Err(Error::setting("kind", cause));
        }
        let kind = Kind::named(&common.kind)?;
        resolve_paths(kind, &mut table, folder.as_ref())?;
        Ok(Self {
            kind,
            table,
            file: None,
            overridden: Vec::new(),
        })
    }

    /// The kind of experiment.
    pub fn kind(&self) -> &'static Kind {
        self.kind
    }

    /// Its key `threads`, if that is set and valid.
    pub fn threads(&self) -> Option<NonZero<usize>> {
        self.table.get("threads")?.clone().try_into().ok()
    }

    /// Sets a key, such as `hosts` or `fleet[0].count`. A path starts from the working directory.
    ///
    /// The value is checked when the scenario is validated or run.
    pub fn with(self, key: &str, value: impl Serialize) -> Result<Self, Error> {
        self.with_in(key, value, "")
    }

    /// As [`with`](Self::with), where a path starts from `folder`.
    pub fn with_in(
        mut self,
        key: &str,
        value: impl Serialize,
        folder: impl AsRef<Path>,
    ) -> Result<Self, Error> {
        if matches!(key, "kind" | "format") {
            return Err(Error::setting(key, "this key cannot be changed"));
        }
        let value = Value::try_from(value).map_err(|error| Error::setting(key, error))?;
        let mut root = Value::Table(self.table);
        *slot(&mut root, key)? = value;
        let Value::Table(mut table) = root else {
            return Err(Error::setting(key, "a setting needs a key"));
        };
        resolve_paths(self.kind, &mut table, folder.as_ref())?;
        self.table = table;
        self.overridden.push(key.to_owned());
        Ok(self)
    }

    /// Sets a key from `KEY=VALUE` as typed at a shell: a TOML value, or text without its quotes.
    pub fn with_assignment(self, assignment: &str) -> Result<Self, Error> {
        let Some((key, text)) = assignment.split_once('=') else {
            return Err(Error::setting(assignment, "write it as KEY=VALUE"));
        };
        let (key, text) = (key.trim(), text.trim());
        let is_text = matches!(steps(key).next(), Some("from" | "to" | "columns"))
            || self.kind.paths().any(|path| path == key);
        let value = match text.parse::<Value>() {
            Ok(value) if !is_text || value.is_table() || value.is_str() || value.is_array() => {
                value
            }
            _ => text.into(),
        };
        self.with(key, value)
    }

    /// Checks the keys and the types of their values, without reading any input.
    pub fn validate(&self) -> Result<(), Error> {
        self.to_toml().map(drop)
    }

    /// A scenario file that reruns this one from anywhere, with every default written out.
    pub fn to_toml(&self) -> Result<String, Error> {
        let full = self.full_table().map_err(|error| self.locate(error))?;
        Ok(full.to_string())
    }

    pub(crate) fn full_table(&self) -> Result<Table, Error> {
        let common = self.common()?;
        common.calendar()?;
        let mut full = Table::try_from(common).map_err(Error::failed)?;
        full.extend((self.kind.0.fill_defaults)(self.settings())?);
        Ok(full)
    }

    pub(crate) fn common(&self) -> Result<Common, Error> {
        from_table(self.table.clone())
    }

    /// The keys that belong to the kind.
    pub(crate) fn settings(&self) -> Table {
        let mut settings = self.table.clone();
        settings.retain(|key, _| !Common::KEYS.contains(&key));
        settings
    }

    /// Points an error about a key at its line, if the value came from the file.
    pub(crate) fn locate(&self, error: Error) -> Error {
        let overlap = |a: &str, b: &str| steps(a).zip(steps(b)).all(|(a, b)| a == b);
        match (&self.file, &error) {
            (Some(file), Error::Setting { key, .. })
                if !self.overridden.iter().any(|set| overlap(set, key)) =>
            {
                file.locate(error)
            }
            _ => error,
        }
    }
}

/// The place that `key` names, with tables made on the way as needed.
fn slot<'a>(root: &'a mut Value, key: &str) -> Result<&'a mut Value, Error> {
    const MAX_DEPTH: usize = 16;
    if steps(key).count() > MAX_DEPTH {
        return Err(Error::setting(key, "no setting is nested so deeply"));
    }
    if let Some(field) = key.strip_prefix("columns.") {
        // A heading may stand for a field, and may hold dots or brackets.
        let columns = slot(root, "columns")?.as_table_mut();
        let columns = columns.ok_or_else(|| Error::setting("columns", "it must be a table"))?;
        return Ok(columns.entry(field).or_insert("".into()));
    }
    steps(key).try_fold(root, |value, step| {
        let child = match (value, step.parse::<usize>()) {
            (Value::Array(items), Ok(index)) => items.get_mut(index),
            (Value::Table(table), Err(_)) => Some(table.entry(step).or_insert(Table::new().into())),
            _ => None,
        };
        child.ok_or_else(|| Error::setting(key, format!("the scenario has no `{step}` there")))
    })
}

/// Makes every path absolute, so that it means the same wherever the scenario goes next.
fn resolve_paths(kind: &Kind, table: &mut Table, folder: &Path) -> Result<(), Error> {
    for key in kind.paths() {
        let mut steps = steps(key);
        let first = steps.next().and_then(|step| table.get_mut(step));
        let values = match steps.fold(first, |value, step| value?.get_mut(step)) {
            Some(Value::Array(values)) => values.as_mut_slice(),
            Some(value) => std::slice::from_mut(value),
            None => continue,
        };
        for value in values {
            let Value::String(text) = value else { continue };
            let path = std::path::absolute(folder.join(&text))
                .map_err(|error| Error::setting(key, error))?;
            *text = path.to_string_lossy().into_owned();
        }
    }
    Ok(())
}
