//! The Standard Workload Format of the Parallel Workloads Archive.

use std::io::BufRead;

use cloud_types::{Job, JobId, Span, Time};

use super::fields::Fields;
use super::labels::Labels;
use super::lines::for_each_line;
use super::{ClassField, DropReason, Format, Log, MAX_SECONDS, ReadError};

const FIELDS: usize = 18;

/// A field of a record: its position from 0, and its name.
#[derive(Clone, Copy)]
struct Field(usize, &'static str);

const NUMBER: Field = Field(0, "job number (field 1)");
const SUBMIT: Field = Field(1, "submit time (field 2)");
const WAIT: Field = Field(2, "wait (field 3)");
const RUN: Field = Field(3, "run time (field 4)");
const ALLOCATED: Field = Field(4, "number of allocated processors (field 5)");
const REQUESTED: Field = Field(7, "number of requested processors (field 8)");
const ESTIMATE: Field = Field(8, "requested time (field 9)");
const QUEUE: Field = Field(14, "queue (field 15)");
const PARTITION: Field = Field(15, "partition (field 16)");

pub(super) fn read(
    input: impl BufRead,
    classes: Option<ClassField>,
    labels: &mut Labels,
) -> Result<Log, ReadError> {
    let class_field = match classes {
        None => None,
        Some(ClassField::Queue) => Some(("Queue", QUEUE)),
        Some(ClassField::Partition) => Some(("Partition", PARTITION)),
        Some(other) => return Err(ReadError::NoClassField(other)),
    };
    let mut log = Log::new(Format::Swf);
    let mut nodes = None;
    let mut fields = Fields::default();
    for_each_line(input, |line, bytes| {
        match bytes.trim_ascii_start() {
            [] => {}
            [b';', comment @ ..] => match header(&String::from_utf8_lossy(comment)) {
                Some((key, value, _)) if key.eq_ignore_ascii_case("MaxProcs") => {
                    log.processors = log.processors.or(machine_size(value));
                }
                Some((key, value, _)) if key.eq_ignore_ascii_case("MaxNodes") => {
                    nodes = nodes.or(machine_size(value));
                }
                Some((key, number, Some(name)))
                    if class_field.is_some_and(|(title, _)| key == title)
                        && number.parse::<u32>().is_ok() =>
                {
                    labels.alias(line, number, name)?;
                }
                _ => {}
            },
            bytes => {
                let record = Record::split(line, bytes, &mut fields)?;
                match record.job()? {
                    Ok(mut job) => {
                        if let Some((_, field)) = class_field {
                            job.priority = labels.index(line, record.label(field)?)?;
                        }
                        log.keep(line, job, Some(record.span(WAIT)?))?;
                    }
                    Err(reason) => log.skip(reason),
                }
            }
        }
        Ok(())
    })?;
    // Workload models state only their nodes. A wider job shows that a node is several processors.
    let holds_all = |&nodes: &u32| log.jobs.iter().all(|job| job.width <= nodes);
    log.processors = log.processors.or_else(|| nodes.filter(holds_all));
    Ok(log)
}

/// The key of a comment such as `Queue: 2 high`, and the first two words after it.
fn header(comment: &str) -> Option<(&str, &str, Option<&str>)> {
    let (key, value) = comment.split_once(':')?;
    let mut words = value.split_whitespace();
    Some((key.trim(), words.next()?, words.next()))
}

fn machine_size(value: &str) -> Option<u32> {
    value.parse().ok().filter(|&size| size > 0)
}

struct Record<'a> {
    line: u64,
    bytes: &'a [u8],
    fields: &'a Fields,
}

impl<'a> Record<'a> {
    fn split(line: u64, bytes: &'a [u8], fields: &'a mut Fields) -> Result<Self, ReadError> {
        match fields.find(bytes) {
            FIELDS => Ok(Self {
                line,
                bytes,
                fields,
            }),
            found => Err(ReadError::FieldCount {
                line,
                found,
                expected: FIELDS,
                hint: " in the Standard Workload Format",
            }),
        }
    }

    /// The job, or why it is of no use. -1 means that a value is unknown.
    #[inline]
    fn job(&self) -> Result<Result<Job, DropReason>, ReadError> {
        let id = u64::try_from(self.whole(NUMBER)?);
        let id = id.map_err(|_| self.bad(NUMBER, "a whole number that is not negative"))?;
        let (submit, run, estimate) = (self.span(SUBMIT)?, self.span(RUN)?, self.span(ESTIMATE)?);
        let (allocated, requested) = (self.whole(ALLOCATED)?, self.whole(REQUESTED)?);
        let width = if requested > 0 { requested } else { allocated };
        Ok(if submit < Span::ZERO {
            Err(DropReason::NoSubmitTime)
        } else if run <= Span::ZERO {
            Err(DropReason::NoRunTime)
        } else if width <= 0 {
            Err(DropReason::NoProcessors)
        } else if let Ok(width) = u32::try_from(width) {
            let estimate = if estimate > Span::ZERO { estimate } else { run };
            let job = Job::new(JobId(id), Time::ZERO + submit, run);
            Ok(job.with_estimate(estimate).with_width(width))
        } else {
            Err(DropReason::TooWide)
        })
    }

    #[inline]
    fn whole(&self, field: Field) -> Result<i64, ReadError> {
        if let Some(whole) = self.fields.small_integer(self.bytes, field.0) {
            return Ok(whole);
        }
        let number = self.number(field)?;
        let is_whole = number.fract() == 0.0 && number.abs() < 1e15;
        (is_whole.then_some(number as i64))
            .ok_or_else(|| self.bad(field, "a whole number of at most 15 digits"))
    }

    #[inline]
    fn span(&self, field: Field) -> Result<Span, ReadError> {
        if let Some(seconds) = self.fields.small_integer(self.bytes, field.0) {
            return Ok(Span::from_secs(seconds));
        }
        match self.number(field)? {
            seconds if seconds > MAX_SECONDS => Err(self.bad(field, "under 10,000 years")),
            seconds if seconds.fract() == 0.0 => Ok(Span::from_secs(seconds as i64)),
            seconds => Ok(Span::from_secs_f64(seconds)),
        }
    }

    fn label(&self, field: Field) -> Result<&str, ReadError> {
        let is_known = self.whole(field)? >= 0;
        Ok(if is_known { self.text(field) } else { "" })
    }

    fn number(&self, field: Field) -> Result<f64, ReadError> {
        let number = self.text(field).parse().ok();
        (number.filter(|number: &f64| number.is_finite()))
            .ok_or_else(|| self.bad(field, "a number"))
    }

    fn text(&self, field: Field) -> &str {
        str::from_utf8(self.fields.get(self.bytes, field.0)).unwrap_or("\u{fffd}")
    }

    fn bad(&self, field: Field, expected: &'static str) -> ReadError {
        ReadError::bad_value(self.line, field.1, self.text(field), expected)
    }
}
