//! Telling what a trace is from its contents.

use std::io::{self, BufRead, Read};

use cloud_tables::{Field, Layout, Options};

use super::reservations::{COUNT, DURATION, END, START, TYPE};

/// How much of a file is searched for the start of XML.
const SAMPLE_BYTES: u64 = 4096;
/// Headings of a record of jobs, whose `start` is when they ran.
const OF_JOBS: &[&str] = &[
    "run",
    "run_s",
    "runtime",
    "burst",
    "burst time",
    "execution_time",
    "Elapsed",
    "ElapsedRaw",
    "NCPUS",
    "AllocCPUS",
];

const LAYOUTS: &[Layout] = &[Layout::new(
    "a table of leases",
    &[
        Field::optional("start", START),
        Field::optional("end", END),
        Field::optional("duration", DURATION),
        Field::optional("type", TYPE),
        Field::optional("count", COUNT),
        Field::optional("run", OF_JOBS),
    ],
)];

/// What a file of leases holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TraceFormat {
    /// Haizea's XML.
    Lwf,
    /// A table of [`Reservations`](super::Reservations).
    Reservations,
    /// A job log, which is anything else.
    Jobs,
    /// A table of jobs with a `start`, which a best-effort lease would not keep to.
    JobsWithStarts,
}

impl TraceFormat {
    /// The format of `input`. A table holds reservations if it has a `start` or both a `type` and a
    /// `count`, unless its headings are those of jobs.
    ///
    /// # Errors
    /// If `input` cannot be read.
    pub fn of(mut input: impl BufRead, options: &Options) -> io::Result<Self> {
        let mut sample = Vec::new();
        input.by_ref().take(SAMPLE_BYTES).read_to_end(&mut sample)?;
        let text = String::from_utf8_lossy(&sample);
        let first = text
            .trim_start_matches('\u{feff}')
            .trim_start()
            .lines()
            .next()
            .unwrap_or_default();
        if first.starts_with('<') {
            return Ok(Self::Lwf);
        }
        // The comments of an SWF log are prose, in which any heading may occur.
        if first.rfind(';') == Some(0) {
            return Ok(Self::Jobs);
        }
        // What is wrong with a file that is no such table is for the reader of logs to say.
        let Ok(rows) = cloud_tables::open(sample.as_slice().chain(input), LAYOUTS, options) else {
            return Ok(Self::Jobs);
        };
        let has = |field| rows.table().field(field).is_some();
        let is_of_jobs = has("run") && !has("duration");
        let is_booking = ["end", "duration", "type", "count"].into_iter().any(has);
        Ok(match (has("start"), has("type") && has("count")) {
            (true, false) if is_of_jobs || !is_booking => Self::JobsWithStarts,
            (true, _) => Self::Reservations,
            (false, true) if !is_of_jobs => Self::Reservations,
            (false, _) => Self::Jobs,
        })
    }
}
