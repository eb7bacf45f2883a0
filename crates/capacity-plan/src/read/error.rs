//! What is wrong with an inventory, and the wording that messages share.

use std::fmt::{self, Display};
use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;

/// A message names this many rows, and counts the rest.
const NAMED: usize = 5;

/// What is wrong with an inventory, and where.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub struct ReadError {
    pub(super) path: Option<Arc<Path>>,
    pub(super) line: Option<u64>,
    pub(super) key: Option<String>,
    pub(super) cause: String,
}

impl ReadError {
    pub(super) fn new(cause: impl Display) -> Self {
        Self {
            path: None,
            line: None,
            key: None,
            cause: cause.to_string(),
        }
    }

    /// The file at fault, where an inventory of several knows it.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// The line at fault, counted from 1, where there is one.
    pub fn line(&self) -> Option<u64> {
        self.line
    }

    /// The entry at fault, such as `hosts[2]`, in a file that has no rows.
    pub fn key(&self) -> Option<&str> {
        self.key.as_deref()
    }

    /// What is wrong.
    pub fn cause(&self) -> &str {
        &self.cause
    }
}

impl Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.line, &self.key) {
            (Some(line), _) => write!(f, "line {line}: {}", self.cause),
            (None, Some(key)) => write!(f, "`{key}`: {}", self.cause),
            (None, None) => f.write_str(&self.cause),
        }
    }
}

impl From<cloud_tables::Error> for ReadError {
    fn from(error: cloud_tables::Error) -> Self {
        Self {
            line: Some(error.line()),
            ..Self::new(error.cause())
        }
    }
}

impl From<vm_placement_ga::read::ReadError> for ReadError {
    fn from(error: vm_placement_ga::read::ReadError) -> Self {
        Self {
            line: error.line(),
            key: error.key().map(str::to_owned),
            ..Self::new(error.cause())
        }
    }
}

/// The first few of `items`, and how many more there are.
pub(super) fn some_of(items: impl IntoIterator<Item = impl Display>) -> String {
    let mut items = items.into_iter();
    let first = items.by_ref().take(NAMED).join(", ");
    match items.count() {
        0 => first,
        more => format!("{first} and {more} more"),
    }
}

/// `1 VM`, or `2 VMs`.
pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
