//! What is wrong with a table.

/// What is wrong with a table, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct Error {
    line: u64,
    cause: String,
}

impl Error {
    /// An error at `line`, counted from 1.
    pub fn new(line: u64, cause: impl Into<String>) -> Self {
        let cause = cause.into();
        Self { line, cause }
    }

    /// The line at fault, counted from 1.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// What is wrong there.
    pub fn cause(&self) -> &str {
        &self.cause
    }
}
