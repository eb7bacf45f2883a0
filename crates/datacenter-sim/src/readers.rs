//! Reading traces: PlanetLab files, Bitbrains files and tables of monitoring data.
//!
//! ```
//! use datacenter_sim::cloud_types::Span;
//! use datacenter_sim::readers::TraceReader;
//!
//! let table = "time,vm,cpu\n0,web,20\n150,web,40\n300,web,50\n450,web,50\n";
//! let mut reader = TraceReader::new(Span::from_mins(5));
//! reader.read("export.csv", table.as_bytes())?;
//! let traces = reader.finish()?.traces;
//!
//! assert_eq!(traces[0].name, "web");
//! assert_eq!(traces[0].load.percent(), [30.0, 50.0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bitbrains;
mod cpu;
mod lifetimes;
mod monitoring;
mod planetlab;
mod recording;
mod remarks;
mod samples;
mod stays;
mod wide;

use std::borrow::Cow;
use std::fmt;
use std::io::{self, BufRead, Read};
use std::ops::{Range, RangeInclusive};

use cloud_tables::{Container, Layout};
pub use cloud_tables::{Error as ReadError, Options};
use cloud_types::{Span, Time, require};

use self::recording::{Recordings, agree};
pub use self::remarks::Remarks;
use crate::Error;
use crate::workload::Trace;

/// The format is told from this many bytes.
const HEAD: usize = 8192;

/// The layouts that have a column for CPU.
const LONG: &[Layout] = &[
    bitbrains::LAYOUT,
    monitoring::SERIES,
    monitoring::LONG,
    monitoring::VALUES,
];
/// The plain one comes again, since a header that is like none is told what the last one needs.
const ANY: &[Layout] = &[
    LONG[0],
    LONG[1],
    LONG[2],
    LONG[3],
    wide::LAYOUT,
    monitoring::LONG,
];

/// A kind of trace file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// One file a VM, with one CPU percentage a line. All files are equally long.
    PlanetLab,
    /// One file a VM, as in the Grid Workloads Archive's GWA-T-12.
    Bitbrains,
    /// A table with the columns `time`, `vm` and `cpu`, and optionally `memory`, `cores`,
    /// `core_speed` and `host`; a table with a column for each VM; or a reply of Prometheus. Rows may come in
    /// any order, and one VM's may be spread over several files.
    Monitoring,
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::PlanetLab => "a PlanetLab trace",
            Self::Bitbrains => "a Bitbrains trace",
            Self::Monitoring => "a table of monitoring data",
        })
    }
}

/// Gathers the traces in any number of files of one [`Format`], which it tells from their text.
///
/// It never holds a table's text. An evenly spaced sample takes about five bytes.
#[derive(Debug)]
pub struct TraceReader {
    interval: Span,
    format: Option<Format>,
    /// Traces with no times of their own, in the order read.
    plain: Vec<Trace>,
    timed: Recordings,
}

/// What a [`TraceReader`] found.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Traces {
    /// The traces. PlanetLab's are in the order read. Others are in order of arrival, then the
    /// largest first, then by load, so that no result depends on a name or on the order of rows.
    pub traces: Vec<Trace>,
    /// The format of the files, if any was read.
    pub format: Option<Format>,
    /// What was left out or changed.
    pub remarks: Remarks,
    /// The date of their time zero, counted from 1970 in UTC, if the files have dates.
    pub origin: Option<Time>,
    /// When they end, counted from their time zero. In a window, the last VM may leave sooner.
    pub end: Time,
}

impl TraceReader {
    /// A reader that gives one sample every `interval`.
    ///
    /// Samples with times are averaged over each interval, counted from the earliest of them. A VM
    /// arrives with its first. It leaves one step after its last, or at its last if its samples are
    /// not regular. PlanetLab's are taken to be `interval` apart.
    pub fn new(interval: Span) -> Self {
        Self {
            interval,
            format: None,
            plain: Vec::new(),
            timed: Recordings::new(),
        }
    }

    /// Of files that have dates, keeps only what [`traces`](Self::traces) needs for a window within
    /// these, which saves memory.
    pub fn with_dates(mut self, from: Option<Time>, to: Option<Time>) -> Self {
        self.timed.keep(from, to);
        self
    }

    /// Reads one file. `name` names its VM, in the formats that have one a file.
    ///
    /// # Errors
    ///
    /// If the file has a bad row, has no sample, or does not agree with the earlier files.
    pub fn read(&mut self, name: &str, input: impl BufRead) -> Result<(), ReadError> {
        self.read_with(name, input, &Options::default())
    }

    /// As [`read`](Self::read), with the user's columns and time zone.
    ///
    /// The fields are `time`, `vm`, `cpu`, `memory`, `cores`, `core_speed` and `host`. The heading `*` for
    /// `cpu`, which a unit may follow, says that each column but the time is a VM.
    ///
    /// # Errors
    ///
    /// As for [`read`](Self::read).
    pub fn read_with(
        &mut self,
        name: &str,
        mut input: impl BufRead,
        options: &Options,
    ) -> Result<(), ReadError> {
        self.read_file(name, &mut input, options)
    }

    /// Takes in what a reader with the same interval and dates has read, so that files can be read
    /// side by side.
    ///
    /// Returns false, and takes nothing, unless that is the same as reading its files here: if a VM is
    /// in both, say, or the formats differ. Then read them here.
    #[must_use]
    pub fn append(&mut self, next: Self) -> bool {
        let length = |reader: &Self| Some(reader.plain.first()?.load.percent().len());
        let agrees = self.interval == next.interval
            && agree(self.format, next.format)
            && agree(length(self), length(&next))
            && self.timed.append(next.timed);
        if agrees {
            self.format = self.format.or(next.format);
            self.plain.extend(next.plain);
        }
        agrees
    }

    fn read_file(
        &mut self,
        name: &str,
        input: &mut dyn BufRead,
        options: &Options,
    ) -> Result<(), ReadError> {
        let mut head = Vec::with_capacity(HEAD);
        let read = input.take(HEAD as u64).read_to_end(&mut head);
        let is_whole = read.map_err(|error| unreadable(&head, &error))? < HEAD;
        if is_whole && head.trim_ascii().is_empty() {
            return Err(ReadError::new(1, "the file is empty"));
        }
        let is_text = Container::of(&head) == Container::Text;
        if is_text && planetlab::is_list_of_numbers(&head) {
            self.expect(Format::PlanetLab)?;
            let read = input.read_to_end(&mut head);
            read.map_err(|error| unreadable(&head, &error))?;
            let load = planetlab::read(&head, self.plain.first())?;
            self.plain.push(Trace::new(name, load));
            return Ok(());
        }
        let (is_wide, mut opening) = (wide::asked_for(options).is_some(), Cow::Borrowed(options));
        let layouts: &[Layout] = if is_text && bitbrains::has_header(&head) {
            &[bitbrains::LAYOUT]
        } else if is_wide {
            opening = Cow::Owned(options.clone().with_column("cpu", ""));
            &[wide::LAYOUT]
        } else if options
            .columns()
            .any(|(field, _)| ["vm", "cpu"].contains(&field))
        {
            LONG
        } else {
            ANY
        };
        let mut rows = cloud_tables::open(head.chain(input), layouts, &opening)?;
        let layout = rows.table().layout().name();
        if layout == bitbrains::LAYOUT.name() {
            self.expect(Format::Bitbrains)?;
            return bitbrains::read(name, &mut rows, &mut self.timed);
        }
        self.expect(Format::Monitoring)?;
        if layout == wide::LAYOUT.name() {
            wide::read(&mut rows, options, &mut self.timed)
        } else {
            monitoring::read(name, &mut rows, &mut self.timed)
        }
    }

    fn expect(&mut self, format: Format) -> Result<(), ReadError> {
        let earlier = *self.format.get_or_insert(format);
        if earlier != format {
            let cause = format!("the file before is {earlier}, and this one is not");
            return Err(ReadError::new(1, cause));
        }
        Ok(())
    }

    /// Whether the files have dates.
    pub fn is_dated(&self) -> bool {
        self.timed.is_dated()
    }

    /// Whether they are times of day, and so count from a midnight that has no date.
    pub fn has_times_of_day(&self) -> bool {
        self.timed.has_times_of_day
    }

    /// The times of the first and the last sample in the files, on their own clock. PlanetLab's
    /// run from zero to their end. `None` if there is no sample.
    pub fn span(&self) -> Option<RangeInclusive<Time>> {
        let plain = |trace: &Trace| Time::ZERO..=trace.lifetime(self.interval).end;
        self.plain.first().map(plain).or(self.timed.span())
    }

    /// The traces in a `window` of the files' own clock, whose start is their time zero.
    ///
    /// # Errors
    ///
    /// If the interval is not above 0, or there would be over a million intervals or 600 million
    /// samples.
    pub fn traces(&self, window: Range<Time>) -> Result<Traces, Error> {
        let interval = self.interval;
        require(
            interval > Span::ZERO,
            "the sampling interval",
            interval,
            "above 0",
        )?;
        let (mut traces, remarks, mut end) = self.timed.resample(&window, interval)?;
        for trace in &self.plain {
            end = end.max(trace.lifetime(interval).end);
            traces.extend(trace.cut(window.clone(), interval)?);
        }
        Ok(Traces {
            traces,
            format: self.format,
            remarks,
            origin: self.is_dated().then_some(window.start),
            end: Time::ZERO + (end.min(window.end).max(window.start) - window.start),
        })
    }

    /// Everything read.
    ///
    /// # Errors
    ///
    /// As for [`traces`](Self::traces).
    pub fn finish(self) -> Result<Traces, Error> {
        let (kept, first) = (self.timed.kept(), self.span().map(|span| *span.start()));
        self.traces(first.unwrap_or_default().max(kept.start)..kept.end)
    }
}

fn unreadable(text: &[u8], error: &io::Error) -> ReadError {
    let line = text.split(|&byte| byte == b'\n').count();
    ReadError::new(line as u64, error.to_string())
}
