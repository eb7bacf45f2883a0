//! Turns the values of a field, such as the queue, into priorities.

use std::collections::BTreeMap;

use super::{ClassField, Log, ReadError};

const MAX_LABELS: usize = 10_000;
/// The class of the jobs that the field or the user's list leaves out.
const OTHER: &str = "other";

/// The values seen so far. While a log is being read, a job's priority is its value's index here.
#[derive(Debug, Default)]
pub(super) struct Labels {
    indices: BTreeMap<String, u32>,
    /// What an SWF header calls each numbered queue or partition.
    aliases: BTreeMap<String, String>,
}

impl Labels {
    /// The index of a value. The empty value means that the job has none.
    pub(super) fn index(&mut self, line: u64, value: &str) -> Result<u32, ReadError> {
        if let Some(&index) = self.indices.get(value) {
            return Ok(index);
        }
        if self.indices.len() == MAX_LABELS {
            let (what, limit) = ("priority classes", MAX_LABELS);
            return Err(ReadError::TooMany { line, what, limit });
        }
        let index = self.indices.len() as u32;
        self.indices.insert(value.to_owned(), index);
        Ok(index)
    }

    pub(super) fn alias(&mut self, line: u64, value: &str, name: &str) -> Result<(), ReadError> {
        self.index(line, value)?;
        self.aliases.insert(value.to_owned(), name.to_owned());
        Ok(())
    }

    /// Gives the jobs their real priorities: 1 for the first class in `listed`, and so on. With
    /// no list, the values must be numbers, and the lowest comes first.
    pub(super) fn assign(
        &self,
        field: ClassField,
        listed: &[String],
        log: &mut Log,
    ) -> Result<(), ReadError> {
        let blank = self.indices.get("");
        if self.values().next().is_none() || log.jobs.iter().all(|j| Some(&j.priority) == blank) {
            return Err(ReadError::NoClassField(field));
        }
        let classes = if listed.is_empty() {
            self.by_number(field)?
        } else {
            self.as_listed(field, listed)?
        };
        let other = classes.len() as u32 + 1;
        let mut priorities = vec![other; self.indices.len()];
        for (priority, values) in (1..).zip(&classes) {
            for value in values {
                priorities[self.indices[*value] as usize] = priority;
            }
            log.classes
                .insert(priority, self.name(values[0]).to_owned());
        }
        log.classes.insert(other, OTHER.to_owned());
        for job in &mut log.jobs {
            job.priority = priorities[job.priority as usize];
        }
        Ok(())
    }

    fn by_number(&self, field: ClassField) -> Result<Vec<Vec<&str>>, ReadError> {
        let mut classes = BTreeMap::<i64, Vec<&str>>::new();
        for value in self.values() {
            let number = value.parse().map_err(|_| ReadError::UnorderedClasses {
                field,
                found: self.describe(),
            })?;
            classes.entry(number).or_default().push(value);
        }
        Ok(classes.into_values().collect())
    }

    fn as_listed(&self, field: ClassField, listed: &[String]) -> Result<Vec<Vec<&str>>, ReadError> {
        let mut classes: Vec<Vec<&str>> = Vec::new();
        for name in listed {
            let is_called = |text: &str| text.eq_ignore_ascii_case(name.trim());
            let matches = |value: &&str| is_called(value) || is_called(self.name(value));
            let values: Vec<&str> = self.values().filter(matches).collect();
            if values.is_empty() {
                return Err(ReadError::UnknownClass {
                    field,
                    name: name.clone(),
                    found: self.describe(),
                });
            }
            if classes.iter().flatten().any(|taken| values.contains(taken)) {
                return Err(ReadError::RepeatedClass(name.clone()));
            }
            classes.push(values);
        }
        Ok(classes)
    }

    fn values(&self) -> impl Iterator<Item = &str> {
        let values = self.indices.keys().map(String::as_str);
        values.filter(|value| !value.is_empty())
    }

    fn name<'a>(&'a self, value: &'a str) -> &'a str {
        self.aliases.get(value).map_or(value, String::as_str)
    }

    fn describe(&self) -> String {
        const SHOWN: usize = 40;
        let mut values: Vec<&str> = self.values().collect();
        values.sort_by_key(|value| value.parse::<i64>().ok());
        let mut names: Vec<&str> = values.into_iter().map(|value| self.name(value)).collect();
        if names.len() > SHOWN {
            names.truncate(SHOWN);
            names.push("...");
        }
        names.join(", ")
    }
}
