//! A plain list of jobs, in a table.

use std::io::BufRead;

use cloud_tables::{Column, Row, Table};
use cloud_types::{Job, JobId, Span, Time};

use super::labels::Labels;
use super::log::Record;
use super::{ClassField, Format, Log, MAX_SECONDS, ReadError};

const ID: &[&str] = &[
    "id",
    "job",
    "job id",
    "process id",
    "process",
    "pid",
    "name",
];
const BURST: &[&str] = &["burst", "burst time", "runtime", "run", "run_s", "duration"];
const ARRIVAL: &[&str] = &[
    "arrival",
    "arrival time",
    "submit",
    "submit time",
    "submit_s",
];
const WIDTH: &[&str] = &["procs", "processors", "cpus", "cores", "width"];
const ESTIMATE: &[&str] = &["estimate", "estimate_s", "walltime", "time limit"];
const WAIT: &[&str] = &["wait", "real wait", "real_wait_s"];

pub(super) fn read(
    input: impl BufRead,
    classes: Option<ClassField>,
    labels: &mut Labels,
) -> Result<Log, ReadError> {
    let table = Table::read(input, &[ID, BURST])?;
    let (id, burst) = (table.require(ID)?, table.require(BURST)?);
    let (arrival, width) = (table.column(ARRIVAL)?, table.column(WIDTH)?);
    let (estimate, wait) = (table.column(ESTIMATE)?, table.column(WAIT)?);
    let priority = table.column(&["priority"])?;
    let class = match classes {
        Some(field) => {
            Some((table.column(&[&field.to_string()])?).ok_or(ReadError::NoClassField(field))?)
        }
        None => None,
    };

    let mut log = Log::new(Format::List, "a job list");
    for (row, position) in table.rows().zip(1..) {
        let row = row?;
        let name = row.text(id)?;
        let number = JobId(name.parse().unwrap_or(position));
        let mut job = Job::new(number, Time::ZERO, length(&row, burst)?);
        // An empty cell under a column that decides the schedule is more likely a slip than a
        // wish for the default. Estimates and waits are often unknown.
        if let Some(column) = arrival {
            job.submit = row.time(column)?;
            in_range(&row, column, job.submit - Time::ZERO)?;
        }
        if let Some(column) = width {
            job.width = row.integer(column)?;
            if job.width == 0 {
                return Err(row.error(column, "must be at least 1").into());
            }
        }
        if let Some(column) = class {
            let label = row.text(column).unwrap_or_default();
            job.priority = labels.index(row.line(), label)?;
        } else if let Some(column) = priority {
            job.priority = row.integer(column)?;
        }
        let estimate = row.filled(estimate);
        if let Some(column) = estimate {
            job.estimate = length(&row, column)?;
        }
        let wait = row
            .filled(wait)
            .map(|column| row.span(column))
            .transpose()?;
        let (user, has_estimate) = (None, estimate.is_some());
        log.keep(
            row.line(),
            Record {
                job,
                wait,
                user,
                has_estimate,
            },
        )?;
        log.names.push(name.into());
    }
    let is_date = |job: &Job| job.submit - Time::ZERO >= Span::from_days(3650);
    log.zero_date = log.jobs.iter().all(is_date).then_some(Time::ZERO);
    if class.is_none() {
        make_top_class_one(&mut log);
    }
    let unread = table.unread_columns().into_iter();
    log.ignored_columns = unread.map(str::to_owned).collect();
    Ok(log)
}

/// Lists count priorities from 0, 1 or 10, but the queue orders take 1 as the top class.
fn make_top_class_one(log: &mut Log) {
    let top = log.jobs.iter().map(|job| job.priority).min();
    if let Some(top) = top.filter(|&top| top != 1) {
        for job in &mut log.jobs {
            let written = job.priority;
            job.priority = (written - top).saturating_add(1);
            let name = log.classes.entry(job.priority);
            name.or_insert_with(|| written.to_string());
        }
    }
}

fn length(row: &Row, column: Column) -> Result<Span, ReadError> {
    let span = row.span(column)?;
    if span <= Span::ZERO {
        return Err(row.error(column, "must be positive").into());
    }
    in_range(row, column, span)
}

pub(super) fn in_range(row: &Row, column: Column, span: Span) -> Result<Span, ReadError> {
    if (0.0..MAX_SECONDS).contains(&span.as_secs_f64()) {
        Ok(span)
    } else {
        Err(row.error(column, "must be from 0 to 10,000 years").into())
    }
}
