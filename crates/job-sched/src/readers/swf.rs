//! The Standard Workload Format of the Parallel Workloads Archive.

use std::io::BufRead;

use cloud_types::{Job, JobId, Span, Time};

use super::fields::{self, Splitter};
use super::labels::Labels;
use super::lines::for_each_line;
use super::log::Record;
use super::partial_runs::PartialRuns;
use super::{ClassField, DropReason, Format, Log, ReadError, exact_span};

const FIELDS: usize = 18;
/// A log whose first job arrives later than this is on the Unix clock.
const UNIX_TIMES: Span = Span::from_days(3650);

/// A field that classes can come from.
#[derive(Clone, Copy)]
struct ClassSource {
    /// The key of the header lines that name its values.
    key: &'static str,
    name: &'static str,
    number: usize,
}

const QUEUE: ClassSource = ClassSource {
    key: "Queue",
    name: "queue (field 15)",
    number: 15,
};
const PARTITION: ClassSource = ClassSource {
    key: "Partition",
    name: "partition (field 16)",
    number: 16,
};

pub(super) fn read(
    input: impl BufRead,
    terminator: u8,
    classes: Option<ClassField>,
    labels: &mut Labels,
) -> Result<Log, ReadError> {
    let mut reader = SwfReader {
        log: Log::new(Format::Swf, "the Standard Workload Format"),
        parts: PartialRuns::default(),
        nodes: None,
        classes: match classes {
            None => None,
            Some(ClassField::Queue) => Some(QUEUE),
            Some(ClassField::Partition) => Some(PARTITION),
            Some(other) => return Err(ReadError::NoClassField(other)),
        },
        labels,
    };
    let mut splitter = Splitter::default();
    for_each_line(input, terminator, &mut |line, bytes| {
        reader.line(line, bytes, &mut splitter)
    })?;
    let SwfReader {
        mut log,
        nodes,
        parts,
        ..
    } = reader;
    parts.finish(&mut log);
    if log
        .jobs
        .iter()
        .all(|job| job.submit - Time::ZERO >= UNIX_TIMES)
    {
        // Added to such times, a start in the header would count the years since 1970 twice.
        let start = log
            .zero_date
            .filter(|&start| log.jobs.iter().any(|job| job.submit < start));
        log.zero_date = start.or(Some(Time::ZERO));
    } else if log.zero_date == Some(Time::ZERO) {
        // Workload models write 0 for no date.
        log.zero_date = None;
    }
    // Workload models state only their nodes. A wider job shows that a node is several processors.
    let holds_all = |&nodes: &u32| log.jobs.iter().all(|job| job.width <= nodes);
    log.processors = log.processors.or_else(|| nodes.filter(holds_all));
    Ok(log)
}

struct SwfReader<'a> {
    log: Log,
    parts: PartialRuns,
    nodes: Option<u32>,
    classes: Option<ClassSource>,
    labels: &'a mut Labels,
}

impl SwfReader<'_> {
    #[inline(never)]
    fn line(&mut self, line: u64, bytes: &[u8], splitter: &mut Splitter) -> Result<(), ReadError> {
        let ends = splitter.split(bytes);
        if let Ok(ends) = <&[usize; FIELDS]>::try_from(ends)
            && (fields::small_integer(bytes, ends[0]).is_some() || comment(bytes).is_none())
        {
            return self.record(line, bytes, ends);
        }
        match (comment(bytes), ends.len()) {
            (Some(comment), _) => self.comment(line, &String::from_utf8_lossy(comment)),
            (None, 0) => Ok(()),
            (None, found) => Err(ReadError::FieldCount { line, found }),
        }
    }

    #[inline(always)]
    fn record(&mut self, line: u64, bytes: &[u8], ends: &[usize; FIELDS]) -> Result<(), ReadError> {
        let value = |name, number: usize| Value {
            line,
            name,
            bytes,
            end: ends[number - 1],
        };
        let id = value("job number (field 1)", 1).id()?;
        let submit = value("submit time (field 2)", 2).span()?;
        let wait = value("wait (field 3)", 3).span()?;
        let run = value("run time (field 4)", 4).span()?;
        let requested = value("requested processor count (field 8)", 8).whole()?;
        let estimate = value("requested time (field 9)", 9).span()?;
        let (status, user) = (ends[10], fields::small_integer(bytes, ends[11]));

        // -1 means that a value is unknown.
        let width = if requested > 0 {
            requested
        } else {
            value("allocated processor count (field 5)", 5).whole()?
        };
        let is_part =
            matches!(bytes[..status], [.., ..=b' ', b'2'..=b'4']) || self.parts.expects(id);
        if !is_part && (submit < Span::ZERO || run <= Span::ZERO || width <= 0) {
            self.log.skip(if submit < Span::ZERO {
                DropReason::NoSubmitTime
            } else if run <= Span::ZERO {
                DropReason::NoRunTime
            } else {
                DropReason::NoProcessors
            });
            return Ok(());
        }
        let Ok(width) = u32::try_from(width.max(0)) else {
            self.log.skip(DropReason::TooWide);
            return Ok(());
        };
        let mut record = Record {
            job: Job::new(id, Time::ZERO + submit, run).with_width(width),
            wait: Some(wait),
            user: user.and_then(|user| user.try_into().ok()),
            has_estimate: estimate > Span::ZERO,
        };
        if record.has_estimate {
            record.job.estimate = estimate;
        }
        if let Some(source) = self.classes {
            let class = value(source.name, source.number);
            let label = if class.whole()? < 0 { "" } else { class.text() };
            record.job.priority = self.labels.index(line, label)?;
        }
        if is_part {
            record.wait = record.wait.filter(|&wait| wait >= Span::ZERO);
            let is_last = !fields::field(bytes, status).starts_with(b"2");
            return self.parts.add(&mut self.log, line, record, is_last);
        }
        self.log.keep(line, record)
    }

    /// Takes note of comments such as `MaxProcs: 128` and `Queue: 2 high`.
    #[cold]
    fn comment(&mut self, line: u64, comment: &str) -> Result<(), ReadError> {
        let (key, value) = comment.split_once(':').unwrap_or_default();
        let is = |name: &str| key.trim().eq_ignore_ascii_case(name);
        let mut words = value.split_whitespace();
        if is("Preemption") {
            self.parts.has_summaries = value.trim().eq_ignore_ascii_case("Double");
        }
        let Some(number) = words.next().and_then(|word| word.parse::<u32>().ok()) else {
            return Ok(());
        };
        if is("MaxProcs") && number > 0 {
            self.log.processors.get_or_insert(number);
        } else if is("MaxNodes") && number > 0 {
            self.nodes.get_or_insert(number);
        } else if is("UnixStartTime") {
            self.log
                .zero_date
                .get_or_insert(Time::from_secs(number.into()));
        } else if self.classes.is_some_and(|source| is(source.key))
            && let Some(name) = words.next()
        {
            self.labels.alias(line, &number.to_string(), name)?;
        }
        Ok(())
    }
}

/// What follows the semicolon, if the line starts with one.
#[cold]
fn comment(line: &[u8]) -> Option<&[u8]> {
    let start = line.iter().position(|&byte| byte > b' ')?;
    line[start..].strip_prefix(b";")
}

/// One field of a record.
#[derive(Clone, Copy)]
struct Value<'a> {
    line: u64,
    name: &'static str,
    /// The record, and where in it this field ends.
    bytes: &'a [u8],
    end: usize,
}

impl<'a> Value<'a> {
    #[inline(always)]
    fn id(self) -> Result<JobId, ReadError> {
        let number = u64::try_from(self.whole()?);
        number.map(JobId).map_err(|_| self.bad("0 or more"))
    }

    #[inline(always)]
    fn whole(self) -> Result<i64, ReadError> {
        match fields::small_integer(self.bytes, self.end) {
            Some(whole) => Ok(whole),
            None => match self.number()? {
                number if number.fract() == 0.0 && number.abs() < 1e15 => Ok(number as i64),
                _ => Err(self.bad("a whole number of at most 15 digits")),
            },
        }
    }

    #[inline(always)]
    fn span(self) -> Result<Span, ReadError> {
        match fields::small_integer(self.bytes, self.end) {
            Some(seconds) => Ok(Span::from_secs(seconds)),
            None => exact_span(self.number()?).ok_or_else(|| self.bad("under 10,000 years")),
        }
    }

    #[cold]
    fn number(self) -> Result<f64, ReadError> {
        match self.text().parse::<f64>() {
            Ok(number) if number.is_finite() => Ok(number),
            _ => Err(self.bad("a number")),
        }
    }

    fn text(self) -> &'a str {
        str::from_utf8(fields::field(self.bytes, self.end)).unwrap_or("\u{fffd}")
    }

    #[cold]
    fn bad(self, expected: &'static str) -> ReadError {
        ReadError::bad_value(self.line, self.name, self.text(), expected)
    }
}
