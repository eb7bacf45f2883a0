//! When a node left service.

use cloud_tables::{Clock, Column, Error, Row, TimeZone};
use cloud_types::Time;

const MONTHS: [&str; 12] = [
    "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec",
];

/// The time in the cell, or `None` for a node that is still in service.
pub(super) fn read(
    row: &Row,
    column: Column,
    is_dated: bool,
    zone: &TimeZone,
) -> Result<Option<Time>, Error> {
    let text = row.text(column)?.to_lowercase();
    if text == "current" {
        return Ok(None);
    }
    let month = || end_of_month(&text, zone).map(|end| (end, Clock::Date));
    match month().or_else(|| row.instant(column).ok().map(|at| (at.time, at.clock))) {
        Some((time, clock)) if (clock == Clock::Date) == is_dated => Ok(Some(time)),
        _ => Err(row.error(
            column,
            "is not a time like the log's others; correct it, or give `--column retired=`",
        )),
    }
}

/// Los Alamos gives a month, as `Dec-99` or, for November 2005, `5-Nov`. Its nodes still failed
/// within that month, so they retire at its end.
fn end_of_month(text: &str, zone: &TimeZone) -> Option<Time> {
    let (left, right) = text.split_once('-')?;
    let read = |month: &str, year: &str| {
        let month = MONTHS.iter().position(|name| *name == month)?;
        Some((
            month,
            year.parse::<usize>().ok().filter(|&year| year < 100)?,
        ))
    };
    let (month, year) = read(left, right).or_else(|| read(right, left))?;
    let century = if year < 70 { 2000 } else { 1900 };
    let next = (century + year) * 12 + month + 1;
    zone.parse(&format!("{}-{:02}-01", next / 12, next % 12 + 1))
}
