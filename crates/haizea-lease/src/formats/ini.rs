//! INI keys whose errors carry their line.

use std::collections::BTreeMap;

use ini::{Ini, ParseOption};
use itertools::Itertools;

use super::{Problem, ReadError, Value};

// The sections that hold both settings and other keys.
pub(super) const GENERAL: &str = "general";
pub(super) const SIMULATION: &str = "simulation";
pub(super) const SCHEDULING: &str = "scheduling";

/// Far more than any configuration needs.
const MAX_BYTES: usize = 1 << 20;

/// The keys that have not been taken yet, by section and name, in lower case.
#[derive(Debug)]
pub(super) struct Keys<'a> {
    text: &'a str,
    values: BTreeMap<(String, String), String>,
}

impl<'a> Keys<'a> {
    pub(super) fn parse(text: &'a str) -> Result<Self, ReadError> {
        if text.len() > MAX_BYTES {
            return Err(ReadError::new(
                None,
                Problem::Syntax("a configuration may have at most 1 MiB".into()),
            ));
        }
        let options = ParseOption {
            enabled_quote: false,
            enabled_escape: false,
            enabled_indented_mutiline_value: true,
            ..ParseOption::default()
        };
        let file = Ini::load_from_str_opt(text, options).map_err(|error| {
            let line = error.line.min(text.lines().count()) as u64;
            ReadError::new(
                Some(line),
                Problem::Syntax(format!("not a valid configuration: {}", error.msg)),
            )
        })?;
        let mut keys = Self {
            text,
            values: BTreeMap::new(),
        };
        for (section, properties) in &file {
            for (key, value) in properties {
                // The parser takes a line with no separator for the start of the next key.
                let first_line = key.lines().next().unwrap_or_default().trim().to_lowercase();
                let section = section.unwrap_or_default().to_lowercase();
                if section.is_empty() || key.contains('\n') {
                    let what =
                        format!("{first_line:.60} is not a key with a value under a [section]");
                    return Err(keys.error(&section, &first_line, Problem::Syntax(what)));
                }
                let value = value.split(" ;").next().unwrap_or_default().trim();
                let unquoted = value
                    .strip_prefix('"')
                    .and_then(|rest| rest.strip_suffix('"'));
                let value = unquoted.unwrap_or(value);
                // As in Haizea, a later value replaces an earlier one.
                keys.values.insert((section, first_line), value.into());
            }
        }
        Ok(keys)
    }

    /// An error at the last line that sets the key.
    pub(super) fn error(&self, section: &str, key: &str, problem: impl Into<Problem>) -> ReadError {
        let mut current = "";
        let mut found = None;
        for (line, number) in self.text.lines().map(str::trim).zip(1..) {
            if let Some(header) = line.strip_prefix('[') {
                current = header.split(']').next().unwrap_or_default().trim();
            }
            let name = line.split([':', '=']).next().unwrap_or_default().trim();
            if current.eq_ignore_ascii_case(section) && name.eq_ignore_ascii_case(key) {
                found = Some(number);
            }
        }
        ReadError::new(found, problem)
    }

    pub(super) fn text(&mut self, section: &str, key: &str) -> Option<String> {
        self.values.remove(&(section.into(), key.into()))
    }

    pub(super) fn get<T>(
        &mut self,
        section: &str,
        key: &str,
        value: &Value<T>,
    ) -> Result<Option<T>, ReadError> {
        let read = self
            .text(section, key)
            .map(|text| value.read(key, &text))
            .transpose();
        read.map_err(|problem| self.error(section, key, problem))
    }

    pub(super) fn require<T>(
        &mut self,
        section: &str,
        key: &str,
        value: &Value<T>,
    ) -> Result<T, ReadError> {
        self.get(section, key, value)?
            .ok_or_else(|| missing(section, key))
    }

    /// The meaning of the key's value, which must be one of `words`.
    pub(super) fn word<T: Copy>(
        &mut self,
        section: &str,
        key: &str,
        words: &[(&str, T)],
    ) -> Result<Option<T>, ReadError> {
        let Some(text) = self.text(section, key) else {
            return Ok(None);
        };
        let meaning = words
            .iter()
            .find(|(word, _)| word.eq_ignore_ascii_case(&text));
        let expected = || words.iter().map(|(word, _)| word).join(" or ");
        let meaning = meaning
            .ok_or_else(|| self.error(section, key, Problem::bad_value(key, &text, expected())))?;
        Ok(Some(meaning.1))
    }

    pub(super) fn left(&self) -> impl Iterator<Item = (&str, &str)> {
        self.values
            .keys()
            .map(|(section, key)| (section.as_str(), key.as_str()))
    }
}

pub(super) fn missing(section: &str, key: &str) -> ReadError {
    ReadError::new(
        None,
        Problem::Missing {
            within: format!("[{section}]"),
            what: format!("the key {key}"),
        },
    )
}
