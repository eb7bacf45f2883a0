//! The job log that a scenario names.

use std::path::Path;
use std::sync::Arc;

use cloudlab_core::{Context, Error};
use itertools::Itertools;
use job_sched::{Log, LogReader};

/// Reads a job log in any format.
pub(crate) fn read(context: &Context, path: &Path, reader: &LogReader) -> Result<Arc<Log>, Error> {
    context.read(path, &format!("{reader:?}"), |input| {
        reader.read(input).map_err(|error| match error.line() {
            Some(line) => format!("line {line}: {error}"),
            None => error.to_string(),
        })
    })
}

/// What the user should know of how a log was read.
pub(crate) fn notes(log: &Log) -> Vec<String> {
    let mut notes = Vec::new();
    if !log.dropped().is_empty() {
        let mut counts = log.dropped().iter().map(|(why, n)| format!("{n} {why}"));
        notes.push(format!("Records dropped: {}.", counts.join(", ")));
    }
    if !log.ignored_columns().is_empty() {
        let names = log.ignored_columns().join(", ");
        notes.push(format!("These columns were not read: {names}."));
    }
    notes
}
