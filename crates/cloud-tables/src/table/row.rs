//! One row's cells, read as values.

use std::fmt::Display;
use std::str::FromStr;

use cloud_types::{QuantityError, Span, Time};

use super::{Column, Table};
use crate::records::Record;
use crate::{Error, dates, numbers};

/// As seconds this is the year 5138, so a larger Unix time is in milliseconds.
const UNIX_MILLISECONDS: f64 = 1e11;
/// Up to here, every whole number is exact as a float.
const EXACT_INTEGERS: f64 = (1_u64 << 53) as f64;

/// A row of a [`Table`]. Reading an empty cell is an error; see [`filled`](Self::filled).
#[derive(Debug)]
pub struct Row<'a> {
    table: &'a Table,
    record: Record,
}

impl<'a> Row<'a> {
    pub(super) fn new(table: &'a Table, record: Record) -> Self {
        Self { table, record }
    }

    /// The line that the row starts on, counted from 1.
    pub fn line(&self) -> u64 {
        self.record.line
    }

    /// The column, if the table has it and this row has something in it.
    pub fn filled(&self, column: impl Into<Option<Column>>) -> Option<Column> {
        column
            .into()
            .filter(|column| !self.record.cell(column.0).is_empty())
    }

    /// An error about one cell. `problem` follows the column and value, as in "is negative".
    pub fn error(&self, column: Column, problem: impl Display) -> Error {
        let (name, cell) = (self.table.name(column), self.record.cell(column.0));
        Error::new(self.line(), format!("{name:.60} `{cell:.60}` {problem}"))
    }

    /// The cell's text, without the spaces around it.
    pub fn text(&self, column: Column) -> Result<&str, Error> {
        match self.record.cell(column.0) {
            "" => {
                let cause = format!("the cell under `{}` is empty", self.table.name(column));
                Err(Error::new(self.line(), cause))
            }
            text => Ok(text),
        }
    }

    /// The cell as a finite number.
    pub fn number(&self, column: Column) -> Result<f64, Error> {
        self.number_in(column, self.text(column)?)?
            .ok_or_else(|| self.error(column, "is not a number"))
    }

    /// The cell as a finite number, which may be followed by `%`.
    pub fn percentage(&self, column: Column) -> Result<f64, Error> {
        let text = self.text(column)?.trim_end_matches('%').trim_end();
        self.number_in(column, text)?
            .ok_or_else(|| self.error(column, "is not a percentage"))
    }

    /// The cell as a whole number of type `T`. `3.0` counts as whole.
    pub fn integer<T: TryFrom<i64>>(&self, column: Column) -> Result<T, Error> {
        let whole = match self.text(column)?.parse() {
            Ok(whole) => whole,
            Err(_) => match self.number(column)? {
                number if number.fract() == 0.0 && number.abs() <= EXACT_INTEGERS => number as i64,
                _ => return Err(self.error(column, "is not a whole number that can be held")),
            },
        };
        let problem = if whole < 0 {
            "is negative"
        } else {
            "is too large"
        };
        T::try_from(whole).map_err(|_| self.error(column, problem))
    }

    /// The cell as a quantity. A plain number takes the heading's unit, or else `default_unit`.
    pub fn quantity<T>(&self, column: Column, default_unit: &str) -> Result<T, Error>
    where
        T: FromStr<Err = QuantityError>,
    {
        let text = self.text(column)?;
        let unit = self.table.unit(column).unwrap_or(default_unit);
        let (amount, own_unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(0));
        let parsed = if let Some(number) = self.number_in(column, text)? {
            format!("{number} {unit}").parse()
        } else if let Some(number) = self.number_in(column, amount.trim_end())? {
            format!("{number} {own_unit}").parse()
        } else {
            text.parse()
        };
        parsed.map_err(|error| {
            Error::new(self.line(), format!("{}: {error}", self.table.name(column)))
        })
    }

    /// The cell as a length of time that is not negative. Plain numbers default to seconds.
    pub fn span(&self, column: Column) -> Result<Span, Error> {
        let parts: Vec<&str> = self.text(column)?.split(':').collect();
        match parts[..] {
            [hours, minutes, seconds] => format!("{hours} h {minutes} min {seconds} s")
                .parse()
                .map_err(|_| self.error(column, "is not a time of the form H:MM:SS")),
            [_, _] => Err(self.error(column, "could be hours or minutes; write H:MM:SS")),
            _ => self.quantity(column, "s"),
        }
    }

    /// The cell as an instant: a length of time from zero, or a date, counted from 1970 in UTC.
    pub fn time(&self, column: Column) -> Result<Time, Error> {
        let text = self.text(column)?;
        if let Some(number) = self.number_in(column, text)? {
            if dates::is_day_number(number) && self.table.holds_day_numbers(column) {
                let problem = "could be seconds or a spreadsheet's day number; \
                               format the column as dates, or end its heading with `(s)`";
                return Err(self.error(column, problem));
            }
            return match self.table.unit(column) {
                None if number >= UNIX_MILLISECONDS => self.quantity(column, "ms"),
                _ => self.quantity(column, "s"),
            };
        }
        match settle(dates::readings(text), || self.table.date_convention()) {
            Ok(Some(time)) => Ok(time),
            Ok(None) => self
                .span(column)
                .map(|span| Time::ZERO + span)
                .map_err(|_| {
                    let forms = "seconds, H:MM:SS, or a date like 2024-03-31 14:05:00";
                    self.error(column, format!("is not a time; write {forms}"))
                }),
            Err(Ambiguous) => Err(self.error(
                column,
                "could have the day or the month first; write dates like 2024-03-31",
            )),
        }
    }

    fn number_in(&self, column: Column, text: &str) -> Result<Option<f64>, Error> {
        settle(numbers::readings(text), || {
            self.table.number_convention(text)
        })
        .map_err(|_| {
            let fix = "leave out thousands marks, and give decimals more or fewer than 3 digits";
            self.error(column, format!("could have decimals or thousands; {fix}"))
        })
    }
}

struct Ambiguous;

/// The one meaning of a cell, asking the rest of the table only if there are two.
fn settle<T: PartialEq + Copy>(
    readings: [Option<T>; 2],
    convention: impl FnOnce() -> Option<usize>,
) -> Result<Option<T>, Ambiguous> {
    match readings {
        [Some(a), Some(b)] if a != b => convention().map(|which| readings[which]).ok_or(Ambiguous),
        [a, b] => Ok(a.or(b)),
    }
}
