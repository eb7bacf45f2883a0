//! One row of a table, read as a job.

use cloud_tables::{Clock, Column, Error, Row, Table, TimeZone};
use cloud_types::{Job, JobId, Span};

use super::cells::{self, given, is_one_of};
use super::layouts::{LIST, SACCT, XDMOD};
use super::log::Record;
use super::times::Times;
use super::{ClassField, DropReason, Format, ReadError};

/// The states of a job that has yet to end, and of one that ended before it could start.
const UNFINISHED: [&str; 3] = ["PENDING", "RUNNING", "SUSPENDED"];
const TURNED_AWAY: [&str; 2] = ["CANCELLED", "REJECTED"];

/// Who wrote a table, which decides how strictly it is read.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Author {
    Slurm,
    /// Another program, which leaves out what it does not know.
    Program,
    /// Perhaps a person. A missing value that decides the schedule is likely a slip.
    Anyone,
}

/// Where a table has each field of a job.
pub(super) struct Columns {
    /// Whether a job that has run for a time is kept, whatever else its row lacks.
    pub(super) takes_any_run: bool,
    author: Author,
    zone: TimeZone,
    id: Column,
    raw_id: Option<Column>,
    submit: Option<Column>,
    eligible: Option<Column>,
    start: Option<Column>,
    end: Option<Column>,
    run: Option<Column>,
    wait: Option<Column>,
    estimate: Option<Column>,
    width: Option<Column>,
    requested_width: Option<Column>,
    state: Option<Column>,
    priority: Option<Column>,
    class: Option<Column>,
    user: Option<Column>,
}

/// A value, or why its row is of no use.
type Usable<T> = Result<Result<T, DropReason>, Error>;

impl Columns {
    pub(super) fn find(
        table: &Table,
        classes: Option<ClassField>,
        zone: &TimeZone,
    ) -> Result<Self, ReadError> {
        let author = match table.layout().name() {
            SACCT | XDMOD => Author::Slurm,
            LIST => Author::Anyone,
            _ => Author::Program,
        };
        let class = classes.map(|field| {
            let name = match field {
                ClassField::Priority => "priority",
                ClassField::Queue if author != Author::Slurm => "queue",
                ClassField::Queue | ClassField::Partition => "partition",
                ClassField::Qos => "qos",
            };
            table.field(name).ok_or(ReadError::NoClassField(field))
        });
        let submit = table.field("submit");
        let columns = Self {
            takes_any_run: false,
            author,
            zone: zone.clone(),
            id: table.field("id").ok_or(ReadError::SacctColumn("JobID"))?,
            raw_id: table.column(&["JobIDRaw"])?,
            submit,
            eligible: table.field("eligible"),
            start: table.field("start").filter(|&start| Some(start) != submit),
            end: table.field("end"),
            run: table.field("run"),
            wait: table.field("wait"),
            estimate: table.field("estimate"),
            width: table.field("width"),
            requested_width: table.field("requested_width"),
            state: table.field("state"),
            priority: table.field("priority").filter(|_| class.is_none()),
            class: class.transpose()?,
            user: table.field("user"),
        };
        // Such a table fits a plain list too, in which every job would get one processor.
        let has = |heading| table.columns().any(|column| table.name(column) == heading);
        if columns.width.is_none() && has("JobID") && (has("Elapsed") || has("ElapsedRaw")) {
            return Err(ReadError::SacctColumn("NCPUS"));
        }
        match columns.run.or(table.field("start").and(columns.end)) {
            Some(_) => Ok(columns),
            None => Err(ReadError::SacctColumn("Elapsed")),
        }
    }

    pub(super) fn format(&self) -> Format {
        match self.author {
            Author::Slurm => Format::Sacct,
            _ => Format::List,
        }
    }

    /// Whether the headings are anyone's, so that an unread one may be a field misspelt.
    pub(super) fn is_plain(&self) -> bool {
        self.author == Author::Anyone
    }

    pub(super) fn name<'a>(&self, row: &'a Row) -> Result<&'a str, Error> {
        row.text(self.id)
            .or_else(|error| row.text(self.raw_id.ok_or(error)?))
    }

    /// The value that the job's class comes from, if classes come from a field. It may be empty.
    pub(super) fn class<'a>(&self, row: &'a Row) -> Result<Option<&'a str>, Error> {
        let column = match self.author {
            Author::Program => given(row, self.class),
            _ => row.filled(self.class),
        };
        let text = column.map(|column| row.text(column)).transpose()?;
        Ok(self.class.map(|_| text.unwrap_or_default()))
    }

    pub(super) fn user<'a>(&self, row: &'a Row) -> Option<&'a str> {
        row.text(given(row, self.user)?).ok()
    }

    /// The row's job, which is the table's `position`th, and its times.
    pub(super) fn record(&self, row: &Row, position: u64) -> Usable<(Record, Times)> {
        if self.author == Author::Slurm && self.name(row).is_ok_and(|name| name.contains('.')) {
            return Ok(Err(DropReason::JobStep));
        }
        let times = match self.times(row)? {
            Ok(times) => times,
            Err(reason) => return Ok(Err(reason)),
        };
        let width = self.width(row)?;
        if width == 0 {
            return Ok(Err(DropReason::NoProcessors));
        }
        let number = row.text(self.raw_id.unwrap_or(self.id))?.parse();
        let mut job =
            Job::new(JobId(number.unwrap_or(position)), times.arrival, times.run).with_width(width);
        if let Some(column) = self.priority {
            job.priority = row.integer(column)?;
        }
        let estimate = self.estimate(row)?;
        job.estimate = estimate.unwrap_or(job.run);
        let wait = match self.wait {
            Some(_) => self.span(row, given(row, self.wait))?,
            None => times.start.map(|start| start - times.arrival),
        };
        let record = Record {
            job,
            wait,
            user: None,
            has_estimate: estimate.is_some(),
        };
        Ok(Ok((record, times)))
    }

    /// Why the job did not run to an end, if its state or its missing times say so.
    fn fate(&self, row: &Row, state: Option<&str>) -> Option<DropReason> {
        let lacks = |column: Option<Column>| column.is_some() && given(row, column).is_none();
        // Anyone's list may give a run time and leave out the start.
        let needs_start = !self.is_plain() || given(row, self.run).is_none();
        let marks_unknown = match self.author {
            Author::Slurm => true,
            Author::Program => row.given(self.submit).is_some(),
            Author::Anyone => false,
        };
        if state.map_or(lacks(self.end), |state| is_one_of(state, &UNFINISHED)) {
            Some(DropReason::Unfinished)
        } else if needs_start && lacks(self.start) {
            Some(DropReason::NeverStarted)
        } else if marks_unknown && lacks(self.submit) {
            Some(DropReason::NoSubmitTime)
        } else if self.author == Author::Program && lacks(self.run) {
            Some(DropReason::NoRunTime)
        } else {
            None
        }
    }

    fn times(&self, row: &Row) -> Usable<Times> {
        let state = row.filled(self.state).map(|column| row.text(column));
        // A cancelled job's state goes on to say who cancelled it.
        let state = state.transpose()?.and_then(|text| text.split(' ').next());
        let has_run = || {
            let elapsed = self.span(row, given(row, self.run));
            given(row, self.submit).is_some() && elapsed.is_ok_and(|run| run > Some(Span::ZERO))
        };
        if let Some(reason) = self.fate(row, state)
            && !(self.takes_any_run && has_run())
        {
            return Ok(Err(reason));
        }
        let submit = self
            .submit
            .map(|column| cells::instant(row, column))
            .transpose()?;
        let clock = submit.map_or(Clock::Elapsed, |submit| submit.clock);
        let [eligible, start, end] = [self.eligible, self.start, self.end].map(|column| {
            let Some(column) = given(row, column) else {
                return Ok(None);
            };
            let instant = cells::instant(row, column)?;
            match (instant.clock == Clock::Date) == (clock == Clock::Date) {
                true => Ok(Some(instant)),
                false => {
                    Err(row.error(column, "and the submit time must both be dates, or neither"))
                }
            }
        });
        let (eligible, start, end) = (eligible?, start?, end?);
        let elapsed = self.span(row, self.run)?;
        if let (Some(column), Some(_), None) = (self.submit, submit.and_then(|at| at.later), start)
        {
            // Nothing tells which of its two readings is meant, and this says so.
            row.time(column)?;
        }
        let begun = start.or(submit.filter(|_| elapsed.is_none()));
        let times = Times::settle(clock, [submit, eligible, begun, end], elapsed, &self.zone);
        match given(row, self.end) {
            _ if times.run > Span::ZERO => Ok(Ok(Times {
                start: start.and(times.start),
                ..times
            })),
            Some(end) if times.run < Span::ZERO => Err(row.error(
                end,
                "is before the start; if the times are local, give `--time-zone`",
            )),
            // Some versions of Slurm give such a job the time of its cancellation as its start.
            _ if state.is_some_and(|state| is_one_of(state, &TURNED_AWAY)) => {
                Ok(Err(DropReason::NeverStarted))
            }
            _ => Ok(Err(DropReason::NoRunTime)),
        }
    }

    fn span(&self, row: &Row, column: Option<Column>) -> Result<Option<Span>, Error> {
        let span = column.map(|column| match self.author {
            Author::Slurm => cells::slurm_span(row, column),
            _ => cells::span(row, column),
        });
        span.transpose()
    }

    fn estimate(&self, row: &Row) -> Result<Option<Span>, Error> {
        let column = given(row, self.estimate);
        match column.zip(self.span(row, column)?) {
            Some((column, Span::ZERO)) if self.is_plain() => {
                Err(row.error(column, "must be positive"))
            }
            found => Ok(found
                .map(|(_, span)| span)
                .filter(|&span| span > Span::ZERO)),
        }
    }

    /// The processors requested, or else those allocated; 0 if that is unknown.
    fn width(&self, row: &Row) -> Result<u32, Error> {
        let Some(column) = self.width else {
            return Ok(1);
        };
        let count = |column| given(row, column).map_or(Ok(0), |column| row.integer(column));
        match self.author {
            Author::Slurm => cells::slurm_count(row, column),
            Author::Program => match count(self.requested_width)? {
                0 => count(self.width),
                requested => Ok(requested),
            },
            Author::Anyone => match row.integer(column)? {
                0 => Err(row.error(column, "must be at least 1")),
                width => Ok(width),
            },
        }
    }
}
