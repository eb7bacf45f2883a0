use std::io;

use super::ClassField;

/// Why a log could not be read. The message leaves out the [`line`](Self::line).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// The input failed, as a truncated archive does.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// A table, or a cell of it, is malformed.
    #[error("{}", .0.cause())]
    Table(cloud_tables::Error),
    /// A line is far too long to be a record.
    #[error("the line is longer than {limit} bytes")]
    LongLine {
        /// The line, from 1.
        line: u64,
        /// The most that a line may hold.
        limit: usize,
    },
    /// There are more lines than any real log has.
    #[error("there are more than {limit} {what}")]
    TooMany {
        /// The line, from 1.
        line: u64,
        /// What there are too many of.
        what: &'static str,
        /// The limit.
        limit: usize,
    },
    /// An SWF record has too many or too few fields.
    #[error("the record has {found} fields, but the Standard Workload Format has 18")]
    FieldCount {
        /// The line, from 1.
        line: u64,
        /// How many it has.
        found: usize,
    },
    /// A field's value makes no sense.
    #[error("the {field} is {value:?}, but must be {expected}")]
    BadValue {
        /// The line, from 1.
        line: u64,
        /// The field.
        field: &'static str,
        /// What it holds.
        value: String,
        /// What it may hold, in words.
        expected: &'static str,
    },
    /// Output of `sacct` lacks a column.
    #[error(
        "no {0} column was found; export the log with `TZ=UTC sacct --allusers --allocations \
         --duplicates --parsable2 \
         --format=JobID,User,Submit,Eligible,Start,End,Elapsed,Timelimit,NCPUS,State,Partition,QOS`"
    )]
    SacctColumn(&'static str),
    /// The output of `sacct --json` is malformed.
    #[error("{0}")]
    SacctJson(String),
    /// Nothing is left to simulate.
    #[error("there is no usable job{0}")]
    NoJobs(String),
    /// Priorities were to come from a field that the log does not fill in.
    #[error("priorities cannot come from the {0}, because the log gives none")]
    NoClassField(ClassField),
    /// The classes have names, and nothing says which comes first.
    #[error("list the classes, highest first, from these values of the {field}: {found}")]
    UnorderedClasses {
        /// The field.
        field: ClassField,
        /// Its values.
        found: String,
    },
    /// A listed class is not in the log.
    #[error("no {field} is called {name:?}; the log has: {found}")]
    UnknownClass {
        /// The field.
        field: ClassField,
        /// The class as listed.
        name: String,
        /// The field's values.
        found: String,
    },
    /// A class is listed twice.
    #[error("the class {0:?} is listed twice")]
    RepeatedClass(String),
}

impl From<cloud_tables::Error> for ReadError {
    fn from(error: cloud_tables::Error) -> Self {
        Self::Table(error)
    }
}

impl ReadError {
    /// The line at fault, from 1, if there is one.
    pub fn line(&self) -> Option<u64> {
        match self {
            Self::LongLine { line, .. }
            | Self::TooMany { line, .. }
            | Self::FieldCount { line, .. }
            | Self::BadValue { line, .. } => Some(*line),
            Self::Table(error) => Some(error.line()),
            _ => None,
        }
    }

    #[cold]
    pub(super) fn bad_value(
        line: u64,
        field: &'static str,
        value: &str,
        expected: &'static str,
    ) -> Self {
        Self::BadValue {
            line,
            field,
            value: value.chars().take(40).collect(),
            expected,
        }
    }
}
