//! Readers of failure logs.

mod events;
mod table;

use crate::FailureLog;

/// A log as read from a file.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct LogFile {
    /// The outages.
    pub log: FailureLog,
    /// The rows left out because they belong to other systems.
    pub other_systems: usize,
    /// The rows left out because they name no node, as some of Los Alamos's do.
    pub without_node: usize,
    /// Whether some times were plain numbers with no unit, and so were taken as seconds.
    pub assumed_seconds: bool,
}

/// Why a log could not be read.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct ReadError {
    line: u64,
    cause: String,
}

impl ReadError {
    fn new(line: u64, cause: impl ToString) -> Self {
        let cause = cause.to_string();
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

impl From<cloud_tables::Error> for ReadError {
    fn from(error: cloud_tables::Error) -> Self {
        Self::new(error.line(), error.cause())
    }
}

/// Reads a failure log in any of three formats, which it tells apart by their content.
///
/// | format | what it has |
/// |---|---|
/// | a plain table | columns `node`, `down` and `up` (or `duration`), and optionally `system` |
/// | Los Alamos (LA-UR-05-7318) | columns `System`, `nodes`, `nodenumz`, `Prob Started`, `Prob Fixed` |
/// | InfiniteHBD | a JSON array of `node_id`, `event_time` in days, and `event_type` |
///
/// In a table, times are dates, quantities such as `36 h`, or numbers in the unit of their heading
/// (`down (h)`) and otherwise seconds. A log of dates starts at its first failure. An empty `up`
/// means still down. `system` chooses one system, and is needed if the table holds several.
///
/// ```
/// let file = failure_model::read_log("node,down,up\nn1,5 h,7 h\nn1,6 h,9 h\n", None)?;
/// assert_eq!((file.log.records(), file.log.outages().len()), (2, 1));
/// # Ok::<(), failure_model::ReadError>(())
/// ```
///
/// # Errors
///
/// If a record is malformed or ends before it starts, there is none, or `system` is not there.
pub fn read_log(text: &str, system: Option<&str>) -> Result<LogFile, ReadError> {
    let text = text.trim_start_matches('\u{feff}');
    if !events::looks_like_json(text) {
        return table::read(text, system);
    }
    if let Some(system) = system {
        let cause = format!("this log has no systems, so system {system} cannot be chosen");
        return Err(ReadError::new(1, cause));
    }
    Ok(LogFile {
        log: events::read(text)?,
        other_systems: 0,
        without_node: 0,
        assumed_seconds: false,
    })
}
