//! The Standard Workload Format of the Parallel Workloads Archive.

use std::io::BufRead;

use cloud_types::{Job, JobId, Span, Time};

use super::fields::{self, Fields};
use super::labels::Labels;
use super::lines::for_each_line;
use super::{ClassField, DropReason, Format, Log, ReadError, exact_span};

const FIELDS: usize = 18;

/// A field that classes can come from.
#[derive(Clone, Copy)]
struct ClassSource {
    /// The key of the header lines that name its values.
    key: &'static str,
    name: &'static str,
    /// How many fields lie between the requested time and this.
    gap: usize,
}

const QUEUE: ClassSource = ClassSource {
    key: "Queue",
    name: "queue (field 15)",
    gap: 5,
};
const PARTITION: ClassSource = ClassSource {
    key: "Partition",
    name: "partition (field 16)",
    gap: 6,
};

pub(super) fn read(
    input: impl BufRead,
    terminator: u8,
    classes: Option<ClassField>,
    labels: &mut Labels,
) -> Result<Log, ReadError> {
    let mut reader = SwfReader {
        log: Log::new(Format::Swf),
        nodes: None,
        classes: match classes {
            None => None,
            Some(ClassField::Queue) => Some(QUEUE),
            Some(ClassField::Partition) => Some(PARTITION),
            Some(other) => return Err(ReadError::NoClassField(other)),
        },
        labels,
    };
    for_each_line(input, terminator, &mut |line, bytes| {
        reader.line(line, bytes)
    })?;
    let SwfReader { mut log, nodes, .. } = reader;
    // Workload models state only their nodes. A wider job shows that a node is several processors.
    let holds_all = |&nodes: &u32| log.jobs.iter().all(|job| job.width <= nodes);
    log.processors = log.processors.or_else(|| nodes.filter(holds_all));
    Ok(log)
}

struct SwfReader<'a> {
    log: Log,
    nodes: Option<u32>,
    classes: Option<ClassSource>,
    labels: &'a mut Labels,
}

impl SwfReader<'_> {
    fn line(&mut self, line: u64, bytes: &[u8]) -> Result<(), ReadError> {
        let mut fields = Fields::new(bytes);
        let number = match fields.take() {
            [] => return Ok(()),
            [b';', comment @ ..] => return self.comment(line, &String::from_utf8_lossy(comment)),
            number => number,
        };
        let found = fields.clone().total();
        if found != FIELDS {
            return Err(ReadError::FieldCount { line, found });
        }
        let value = |name, rest| Value { line, name, rest };
        let id = value("job number (field 1)", number).id()?;
        let submit = value("submit time (field 2)", fields.take()).span()?;
        let wait = value("wait (field 3)", fields.take()).span()?;
        let run = value("run time (field 4)", fields.take()).span()?;
        let allocated = value("allocated processor count (field 5)", fields.take()).whole()?;
        let _cpu_time_and_memory = (fields.take(), fields.take());
        let requested = value("requested processor count (field 8)", fields.take()).whole()?;
        let estimate = value("requested time (field 9)", fields.take()).span()?;

        // -1 means that a value is unknown.
        let width = if requested > 0 { requested } else { allocated };
        let reason = if submit < Span::ZERO {
            DropReason::NoSubmitTime
        } else if run <= Span::ZERO {
            DropReason::NoRunTime
        } else if width <= 0 {
            DropReason::NoProcessors
        } else if let Ok(width) = u32::try_from(width) {
            let mut job = Job::new(id, Time::ZERO + submit, run).with_width(width);
            if estimate > Span::ZERO {
                job.estimate = estimate;
            } else {
                self.log.without_estimates += 1;
            }
            if let Some(source) = self.classes {
                (0..source.gap).for_each(|_| _ = fields.take());
                let class = value(source.name, fields.take());
                let label = if class.whole()? < 0 { "" } else { class.text() };
                job.priority = self.labels.index(line, label)?;
            }
            return self.log.keep(line, job, Some(wait));
        } else {
            DropReason::TooWide
        };
        self.log.skip(reason);
        Ok(())
    }

    /// Takes note of comments such as `MaxProcs: 128` and `Queue: 2 high`.
    #[cold]
    fn comment(&mut self, line: u64, comment: &str) -> Result<(), ReadError> {
        let (key, value) = comment.split_once(':').unwrap_or_default();
        let is = |name: &str| key.trim().eq_ignore_ascii_case(name);
        let mut words = value.split_whitespace();
        let Some(number) = words.next().and_then(|word| word.parse::<u32>().ok()) else {
            return Ok(());
        };
        if is("MaxProcs") && number > 0 {
            self.log.processors.get_or_insert(number);
        } else if is("MaxNodes") && number > 0 {
            self.nodes.get_or_insert(number);
        } else if self.classes.is_some_and(|source| is(source.key))
            && let Some(name) = words.next()
        {
            self.labels.alias(line, &number.to_string(), name)?;
        }
        Ok(())
    }
}

/// One field of a record.
#[derive(Clone, Copy)]
struct Value<'a> {
    line: u64,
    name: &'static str,
    /// The record from this field on.
    rest: &'a [u8],
}

impl<'a> Value<'a> {
    #[inline(always)]
    fn id(self) -> Result<JobId, ReadError> {
        let number = u64::try_from(self.whole()?);
        number.map(JobId).map_err(|_| self.bad("0 or more"))
    }

    #[inline(always)]
    fn whole(self) -> Result<i64, ReadError> {
        match fields::small_integer(self.rest) {
            Some(whole) => Ok(whole),
            None => match self.number()? {
                number if number.fract() == 0.0 && number.abs() < 1e15 => Ok(number as i64),
                _ => Err(self.bad("a whole number of at most 15 digits")),
            },
        }
    }

    #[inline(always)]
    fn span(self) -> Result<Span, ReadError> {
        match fields::small_integer(self.rest) {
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
        str::from_utf8(fields::field(self.rest)).unwrap_or("\u{fffd}")
    }

    #[cold]
    fn bad(self, expected: &'static str) -> ReadError {
        ReadError::bad_value(self.line, self.name, self.text(), expected)
    }
}
