use std::fmt::{self, Display};

/// What is wrong with one of a site's files, or with a job of its log.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub struct ReadError {
    /// The file's name in the site's folder. It is empty for the log.
    pub file: String,
    /// The line, from 1, if one is at fault.
    pub line: Option<u64>,
    /// What is wrong.
    pub cause: String,
}

impl ReadError {
    pub(super) fn new(file: &str, line: impl Into<Option<u64>>, cause: impl Display) -> Self {
        Self {
            file: file.to_owned(),
            line: line.into(),
            cause: cause.to_string(),
        }
    }

    pub(super) fn in_table(file: &str, error: &cloud_tables::Error) -> Self {
        Self::new(file, error.line(), error.cause())
    }

    /// The line and the cause, without the file.
    pub fn within_file(&self) -> String {
        match self.line {
            Some(line) => format!("line {line}: {}", self.cause),
            None => self.cause.clone(),
        }
    }
}

impl Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.file.as_str() {
            "" => f.write_str(&self.within_file()),
            file => write!(f, "{file}: {}", self.within_file()),
        }
    }
}
