//! The columns of a list that say how a job may be moved in time.

use cloud_tables::{Clock, Column, Error, Row, Table};
use cloud_types::{Job, Time};

use super::cells::{self, given, is_one_of};
use crate::Terms;

pub(super) struct TermColumns {
    deadline: Option<Column>,
    slack: Option<Column>,
    interruptible: Option<Column>,
}

impl TermColumns {
    /// `None` if the table has none of them.
    pub(super) fn find(table: &Table) -> Option<Self> {
        let fields = ["deadline", "slack", "interruptible"].map(|name| table.field(name));
        let [deadline, slack, interruptible] = fields;
        fields.iter().any(Option::is_some).then_some(Self {
            deadline,
            slack,
            interruptible,
        })
    }

    /// Those of the row's `job`, whose arrival is on `clock`.
    pub(super) fn read(&self, row: &Row, job: &Job, clock: Clock) -> Result<Terms, Error> {
        let deadline = match (given(row, self.deadline), given(row, self.slack)) {
            (Some(column), Some(_)) => Err(row.error(column, "has a slack too; give only one")),
            (Some(column), None) => deadline(row, column, job, clock).map(Some),
            (None, Some(column)) => Ok(Some(job.submit + job.estimate + cells::span(row, column)?)),
            (None, None) => Ok(None),
        }?;
        let pauses = given(row, self.interruptible).map(|column| yes_or_no(row, column));
        Ok(Terms {
            deadline,
            interruptible: pauses.transpose()? == Some(true),
        })
    }
}

fn deadline(row: &Row, column: Column, job: &Job, clock: Clock) -> Result<Time, Error> {
    let due = cells::instant(row, column)?;
    let cause = if (due.clock == Clock::Date) != (clock == Clock::Date) {
        "and the submit time must both be dates, or neither"
    } else if due.time < job.submit {
        "is before the arrival; give the time by which it must end, or its `slack`"
    } else {
        return Ok(due.time);
    };
    Err(row.error(column, cause))
}

fn yes_or_no(row: &Row, column: Column) -> Result<bool, Error> {
    let text = row.text(column)?;
    match row.number(column) {
        Ok(number @ (0.0 | 1.0)) => Ok(number == 1.0),
        _ if is_one_of(text, &["yes", "true", "y", "t"]) => Ok(true),
        _ if is_one_of(text, &["no", "false", "n", "f"]) => Ok(false),
        _ => Err(row.error(column, "must be yes or no")),
    }
}
