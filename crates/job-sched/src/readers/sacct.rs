//! The output of Slurm's `sacct --parsable2`.

use std::io::BufRead;

use cloud_tables::{Column, Row, Table};
use cloud_types::{Job, JobId, Span, Time};

use super::labels::Labels;
use super::list::in_range;
use super::log::Record;
use super::{ClassField, DropReason, Format, Log, ReadError};

const ID: &[&str] = &["JobID", "JobIDRaw"];
/// What `sacct` prints for a time that has not come, or a limit that the job did not set.
const NOT_GIVEN: [&str; 5] = ["Unknown", "None", "UNLIMITED", "Partition_Limit", "INVALID"];
/// The states of a job that has yet to end.
const UNFINISHED: [&str; 3] = ["PENDING", "RUNNING", "SUSPENDED"];

pub(super) fn read(
    mut input: impl BufRead,
    classes: Option<ClassField>,
    labels: &mut Labels,
) -> Result<Log, ReadError> {
    let mut text = Vec::new();
    input.read_to_end(&mut text)?;
    // `sacct` quotes nothing, so a quotation mark in a job's name must not open a quoted cell.
    // If the header has any, a spreadsheet has saved the file, and they are real.
    let header = text.split(|&byte| byte == b'\n').next();
    if header.is_some_and(|header| header.contains(&b'|') && !header.contains(&b'"')) {
        let quotes = text.iter_mut().filter(|byte| **byte == b'"');
        quotes.for_each(|quote| *quote = b'\'');
    }
    let text = String::from_utf8_lossy(&text);
    let table = Table::read(text.as_bytes(), &[ID]).map_err(|_| ReadError::SacctColumn("JobID"))?;
    let columns = Columns::find(&table, classes)?;

    let mut log = Log::new(Format::Sacct, "sacct");
    log.zero_date = Some(Time::ZERO);
    for (row, position) in table.rows().zip(1..) {
        let row = row?;
        let (mut job, start) = match columns.job(&row, position)? {
            Ok(found) => found,
            Err(reason) => {
                log.skip(reason);
                continue;
            }
        };
        let limit = columns.limit(&row)?;
        job.estimate = limit.unwrap_or(job.run);
        if let Some(column) = columns.class {
            job.priority = labels.index(row.line(), row.text(column).unwrap_or_default())?;
        }
        let (wait, user, has_estimate) =
            (start.map(|start| start - job.submit), None, limit.is_some());
        log.keep(
            row.line(),
            Record {
                job,
                wait,
                user,
                has_estimate,
            },
        )?;
        log.names.push(row.text(columns.id)?.into());
    }
    Ok(log)
}

/// Where a job's run time comes from, best first. End less start is wrong across a clock change.
#[derive(Clone, Copy)]
enum RunTime {
    Seconds(Column),
    Elapsed(Column),
    StartToEnd,
}

struct Columns {
    id: Column,
    raw_id: Option<Column>,
    submit: Column,
    start: Option<Column>,
    end: Option<Column>,
    run: RunTime,
    limit: Option<Column>,
    limit_minutes: Option<Column>,
    width: Column,
    state: Option<Column>,
    class: Option<Column>,
}

impl Columns {
    fn find(table: &Table, classes: Option<ClassField>) -> Result<Self, ReadError> {
        let optional = |name| table.column(&[name]);
        let required = |names: &[&'static str]| {
            let column = table.column(names)?;
            column.ok_or(ReadError::SacctColumn(names[0]))
        };
        let (start, end) = (optional("Start")?, optional("End")?);
        let class = classes.map(|field| {
            let name = match field {
                ClassField::Queue | ClassField::Partition => "Partition",
                ClassField::Qos => "QOS",
                ClassField::Priority => return Err(ReadError::NoClassField(field)),
            };
            optional(name)?.ok_or(ReadError::NoClassField(field))
        });
        Ok(Self {
            id: required(ID)?,
            raw_id: optional("JobIDRaw")?,
            submit: required(&["Submit"])?,
            start,
            end,
            run: match (optional("ElapsedRaw")?, optional("Elapsed")?) {
                (Some(column), _) => RunTime::Seconds(column),
                (_, Some(column)) => RunTime::Elapsed(column),
                _ if start.and(end).is_some() => RunTime::StartToEnd,
                _ => return Err(ReadError::SacctColumn("Elapsed")),
            },
            limit: optional("Timelimit")?,
            limit_minutes: optional("TimelimitRaw")?,
            width: required(&["NCPUS", "AllocCPUS", "ReqCPUS"])?,
            state: optional("State")?,
            class: class.transpose()?,
        })
    }

    /// The job and its real start, or why the row is of no use.
    fn job(
        &self,
        row: &Row,
        position: u64,
    ) -> Result<Result<(Job, Option<Time>), DropReason>, ReadError> {
        if row.text(self.id)?.contains('.') {
            return Ok(Err(DropReason::JobStep));
        }
        let end = instant(row, self.end)?;
        let state = row.filled(self.state).map(|column| row.text(column));
        // A cancelled job's state goes on to say who cancelled it.
        let state = state.transpose()?.and_then(|text| text.split(' ').next());
        let is_unfinished = match state {
            Some(state) => is_one_of(state, &UNFINISHED),
            None => self.end.is_some() && end.is_none(),
        };
        if is_unfinished {
            return Ok(Err(DropReason::Unfinished));
        }
        let start = instant(row, self.start)?;
        if self.start.is_some() && start.is_none() {
            return Ok(Err(DropReason::NeverStarted));
        }
        let Some(submit) = instant(row, Some(self.submit))? else {
            return Ok(Err(DropReason::NoSubmitTime));
        };
        let run = match self.run {
            RunTime::Seconds(column) => in_range(row, column, row.span(column)?)?,
            RunTime::Elapsed(column) => duration(row, column)?,
            RunTime::StartToEnd => end
                .zip(start)
                .map_or(Span::ZERO, |(end, start)| end - start),
        };
        if run <= Span::ZERO {
            // Some versions of Slurm give such a job the time of its cancellation as its start.
            let was_cancelled = state.is_some_and(|state| is_one_of(state, &["CANCELLED"]));
            return Ok(Err(match was_cancelled {
                true => DropReason::NeverStarted,
                false => DropReason::NoRunTime,
            }));
        }
        let width = row.integer(self.width)?;
        if width == 0 {
            return Ok(Err(DropReason::NoProcessors));
        }
        let number = row.text(self.raw_id.unwrap_or(self.id))?.parse();
        let job = Job::new(JobId(number.unwrap_or(position)), submit, run).with_width(width);
        Ok(Ok((job, start)))
    }

    fn limit(&self, row: &Row) -> Result<Option<Span>, ReadError> {
        let limit = match (given(row, self.limit_minutes), given(row, self.limit)) {
            (Some(column), _) => in_range(row, column, row.quantity(column, "min")?)?,
            (_, Some(column)) => duration(row, column)?,
            _ => Span::ZERO,
        };
        Ok((limit > Span::ZERO).then_some(limit))
    }
}

fn is_one_of(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// The column, if the row has a real value in it.
fn given(row: &Row, column: Option<Column>) -> Option<Column> {
    column.filter(|&column| row.text(column).is_ok_and(|t| !is_one_of(t, &NOT_GIVEN)))
}

fn instant(row: &Row, column: Option<Column>) -> Result<Option<Time>, ReadError> {
    let Some(column) = given(row, column) else {
        return Ok(None);
    };
    let since_1970 = in_range(row, column, row.time(column)? - Time::ZERO)?;
    Ok(Some(Time::ZERO + since_1970))
}

/// `MM:SS`, `HH:MM:SS` or `DD-HH:MM:SS`.
fn duration(row: &Row, column: Column) -> Result<Span, ReadError> {
    let text = row.text(column)?;
    let (days, clock) = text.split_once('-').unzip();
    let number = |part: &str| part.parse::<u32>().ok().map(i64::from);
    let parts = days.into_iter().chain(clock.unwrap_or(text).split(':'));
    let parts: Option<Vec<i64>> = parts.map(number).collect();
    let [days, hours, minutes, seconds] = match (days, parts.as_deref()) {
        (None, Some(&[minutes, seconds])) => [0, 0, minutes, seconds],
        (None, Some(&[hours, minutes, seconds])) => [0, hours, minutes, seconds],
        (Some(_), Some(&[days, hours, minutes, seconds])) => [days, hours, minutes, seconds],
        _ => return Err(row.error(column, "is not of the form [DD-]HH:MM:SS").into()),
    };
    let span = Span::from_secs(((days * 24 + hours) * 60 + minutes) * 60 + seconds);
    in_range(row, column, span)
}
