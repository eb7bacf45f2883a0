//! Counts and sums of every column of a table.

use std::collections::HashSet;
use std::io::BufRead;

use cloud_tables::{Clock, Column, ColumnUse, Error, Layout, Options, Row};
use cloud_types::Time;

/// Distinct values are counted up to here.
const MAX_DISTINCT: usize = 100_000;
/// The fields that put a row in a window, the first that the table has.
const TIME_FIELDS: [&str; 5] = ["time", "submit", "arrival", "down", "start"];

pub(crate) struct TableTotals {
    pub(crate) container: String,
    pub(crate) rows: usize,
    pub(crate) columns: Vec<ColumnTotals>,
    /// Of the rows that have the fields `submit` and `start`: the mean time between those.
    pub(crate) mean_start_less_submit_s: Option<f64>,
}

pub(crate) struct ColumnTotals {
    pub(crate) column: ColumnUse,
    /// The cells that hold a value.
    pub(crate) filled: usize,
    seen: HashSet<Box<str>>,
    /// Their sum, least and greatest, while all are numbers.
    numbers: Option<(f64, f64, f64)>,
}

/// Totals the rows of a table, or only those whose dates are in `dates`.
pub(crate) fn of(
    input: &mut dyn BufRead,
    layout: Option<&'static Layout>,
    dates: Option<std::ops::Range<Time>>,
    options: &Options,
) -> Result<TableTotals, Error> {
    let mut rows = match layout {
        Some(layout) => cloud_tables::open(input, std::slice::from_ref(layout), options)?,
        None => cloud_tables::open_any(input, options)?,
    };
    let description = options.descriptions().pop().unwrap_or_default();
    let table = rows.table();
    let columns: Vec<Column> = table.columns().collect();
    let time = TIME_FIELDS.iter().find_map(|field| table.field(field));
    let (submit, start) = (table.field("submit"), table.field("start"));
    let mut totals = TableTotals {
        container: description.container,
        rows: 0,
        columns: description
            .columns
            .into_iter()
            .map(ColumnTotals::new)
            .collect(),
        mean_start_less_submit_s: None,
    };
    let (mut waits, mut waited_s) = (0.0, 0.0);
    while let Some(row) = rows.next_row()? {
        let at = |column: Option<Column>| row.instant(row.given(column)?).ok();
        let is_in = |dates: &std::ops::Range<Time>| {
            at(time).is_some_and(|at| at.clock != Clock::Date || dates.contains(&at.time))
        };
        if !dates.as_ref().is_none_or(is_in) {
            continue;
        }
        totals.rows += 1;
        for (&column, totals) in columns.iter().zip(&mut totals.columns) {
            totals.add(&row, column);
        }
        if let Some((start, submit)) = at(start).and_then(|start| Some((start, at(submit)?))) {
            (waits, waited_s) = (
                waits + 1.0,
                waited_s + (start.time - submit.time).as_secs_f64(),
            );
        }
    }
    totals.mean_start_less_submit_s = (waits > 0.0).then(|| waited_s / waits);
    Ok(totals)
}

impl ColumnTotals {
    fn new(column: ColumnUse) -> Self {
        Self {
            column,
            filled: 0,
            seen: HashSet::new(),
            numbers: Some((0.0, f64::INFINITY, f64::NEG_INFINITY)),
        }
    }

    fn add(&mut self, row: &Row, column: Column) {
        let Some(Ok(text)) = row.given(column).map(|column| row.text(column)) else {
            return;
        };
        self.filled += 1;
        if self.seen.len() <= MAX_DISTINCT && !self.seen.contains(text) {
            self.seen.insert(text.into());
        }
        self.numbers = self.numbers.and_then(|(sum, least, most)| {
            let number = row.percentage(column).ok()?;
            Some((sum + number, least.min(number), most.max(number)))
        });
    }

    /// How many different values there are, unless they are too many to count.
    pub(crate) fn distinct(&self) -> Option<usize> {
        Some(self.seen.len()).filter(|&count| count <= MAX_DISTINCT)
    }

    /// The sum, mean, least and greatest, if every value is a number.
    pub(crate) fn statistics(&self) -> Option<[f64; 4]> {
        let (sum, least, most) = self.numbers.filter(|_| self.filled > 0)?;
        Some([sum, sum / self.filled as f64, least, most])
    }
}
