//! The cells of a job's row, as people and schedulers write them.

use cloud_tables::{Column, Error, Instant, Row};
use cloud_types::{Span, Time};

use super::MAX_SECONDS;

/// What stands for a time that has not come, a limit that was not set, or any unknown value.
const NOT_GIVEN: [&str; 5] = ["Unknown", "None", "UNLIMITED", "Partition_Limit", "INVALID"];

pub(super) fn is_one_of(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// The column, if the row has a real value in it. Logs write -1 for none, too.
pub(super) fn given(row: &Row, column: Option<Column>) -> Option<Column> {
    let is_real = |text: &str| {
        let is_minus_one = text.starts_with('-') && text.replace(',', ".").parse() == Ok(-1.0);
        !is_minus_one && !is_one_of(text, &NOT_GIVEN)
    };
    row.given(column).filter(|&column| match row.text(column) {
        Ok(text) => is_real(text),
        // Aligned output cuts `Partition_Limit` short, and nothing of value is lost.
        Err(error) => !error.cause().contains("`Partition"),
    })
}

pub(super) fn instant(row: &Row, column: Column) -> Result<Instant, Error> {
    let instant = row.instant(column)?;
    in_range(row, column, instant.time - Time::ZERO)?;
    Ok(instant)
}

pub(super) fn span(row: &Row, column: Column) -> Result<Span, Error> {
    in_range(row, column, row.span(column)?)
}

/// `MM:SS`, `HH:MM:SS` or `DD-HH:MM:SS`, or a number in a column whose unit is known.
pub(super) fn slurm_span(row: &Row, column: Column) -> Result<Span, Error> {
    let (text, table) = (row.text(column)?, row.table());
    if text.matches(':').count() == 1 && !text.contains('-') {
        let span = format!("{} s", text.replace(':', " min ")).parse();
        return span.map_err(|_| row.error(column, "is not of the form [DD-]HH:MM:SS"));
    }
    let is = |heading: &str| table.name(column).eq_ignore_ascii_case(heading);
    if text.contains(':') || table.has_unit(column) {
        span(row, column)
    } else if is("TimelimitRaw") {
        in_range(row, column, row.quantity(column, "min")?)
    } else if is("Elapsed") || is("Timelimit") {
        let problem = "is not of the form [DD-]HH:MM:SS; for numbers, end the heading with a unit, such as `(min)`";
        Err(row.error(column, problem))
    } else {
        span(row, column)
    }
}

/// A count, in which `K` is 1,024.
pub(super) fn slurm_count(row: &Row, column: Column) -> Result<u32, Error> {
    let text = row.text(column)?;
    let scaled = |suffix, scale| Some(text.strip_suffix(suffix)?.parse::<f64>().ok()? * scale);
    match scaled('K', 1024.0).or(scaled('M', 1024.0 * 1024.0)) {
        None => row.integer(column),
        Some(count) if f64::from(count as u32) == count => Ok(count as u32),
        Some(_) => Err(row.error(column, "is rounded; export with `sacct --noconvert`")),
    }
}

fn in_range(row: &Row, column: Column, span: Span) -> Result<Span, Error> {
    if (0.0..MAX_SECONDS).contains(&span.as_secs_f64()) {
        Ok(span)
    } else {
        Err(row.error(column, "must be from 0 to 10,000 years"))
    }
}
