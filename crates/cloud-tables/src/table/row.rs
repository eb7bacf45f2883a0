//! One row's cells, read as values.

use std::fmt::{Display, Write};
use std::str::FromStr;

use cloud_types::{QuantityError, Span};

use super::conventions::Doubt;
use super::{Column, Table};
use crate::batch::{Batch, Kind, Record};
use crate::numbers::{self, Scratch};
use crate::{Error, spans};

/// Up to here, every whole number is exact as a float.
const EXACT_INTEGERS: f64 = (1_u64 << 53) as f64;
/// What programs write where they have no value.
const NO_VALUE: &[&str] = &[
    "",
    "-",
    "--",
    "–",
    "—",
    "null",
    "nil",
    "none",
    "<none>",
    "nan",
    "nat",
    "na",
    "<na>",
    "n/a",
    "#n/a",
    "n/e",
    "\\n",
    "undefined",
    "unknown",
    "<unknown>",
];

/// A row of a [`Table`]. Reading an empty cell is an error; see [`filled`](Self::filled).
#[derive(Debug)]
pub struct Row<'a> {
    table: &'a Table,
    batch: &'a Batch,
    place: Place,
    record: Record<'a>,
}

/// Where a row is among the batches of its table.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    /// Its batch's number. The head is the first.
    pub(super) number: usize,
    pub(super) index: usize,
    /// Whether another batch follows.
    pub(super) has_more: bool,
}

impl<'a> Row<'a> {
    #[inline]
    pub(super) fn new(table: &'a Table, batch: &'a Batch, place: Place) -> Self {
        let record = batch.get(place.index);
        Self {
            table,
            batch,
            place,
            record,
        }
    }

    /// The table that the row is in.
    pub fn table(&self) -> &'a Table {
        self.table
    }

    /// The line that the row starts on, counted from 1. In a workbook or Parquet, its row.
    pub fn line(&self) -> u64 {
        self.record.line
    }

    /// The column, if the table has it and this row has something in it.
    pub fn filled(&self, column: impl Into<Option<Column>>) -> Option<Column> {
        column
            .into()
            .filter(|column| !self.record.cell(column.0).is_empty())
    }

    /// As [`filled`](Self::filled), but `null`, `NaN`, `N/A`, `-` and the like count as nothing.
    pub fn given(&self, column: impl Into<Option<Column>>) -> Option<Column> {
        column.into().filter(|column| {
            let cell = self.record.cell(column.0);
            cell.as_bytes().first().is_some_and(u8::is_ascii_digit)
                || !NO_VALUE.iter().any(|word| word.eq_ignore_ascii_case(cell))
        })
    }

    /// An error about one cell. `problem` follows the column and value, as in "is negative".
    pub fn error(&self, column: Column, problem: impl Display) -> Error {
        let (name, cell) = (self.table.name(column), self.record.cell(column.0));
        Error::new(self.line(), format!("{name:.60} `{cell:.60}` {problem}"))
    }

    /// The cell's text in Unicode NFC, without the spaces around it.
    #[inline]
    pub fn text(&self, column: Column) -> Result<&'a str, Error> {
        match (self.record.cell(column.0), self.record.kind(column.0)) {
            (text, Kind::Text | Kind::Typed) if !text.is_empty() => Ok(text),
            _ => Err(self.unreadable(column)),
        }
    }

    /// The cell's text, unless it is a range of names such as `n[01-04]`.
    pub fn one_name(&self, column: Column) -> Result<&'a str, Error> {
        let text = self.text(column)?;
        let is_range = |rest: &str| {
            let (numbers, _) = rest.split_once(']').unwrap_or_default();
            numbers.contains(['-', ',']) && numbers.chars().all(|c| "0123456789-,".contains(c))
        };
        let problem = "names several; give their number in a column `count`, or a row for each";
        match text.split('[').skip(1).any(is_range) {
            true => Err(self.error(column, problem)),
            false => Ok(text),
        }
    }

    #[cold]
    fn unreadable(&self, column: Column) -> Error {
        let problem = match self.record.kind(column.0) {
            Kind::Cut => {
                let fix = "export the table again with `--parsable2`, or with wider columns";
                return self.error(column, format!("was cut short to fit its column; {fix}"));
            }
            Kind::Uncalculated => {
                "is a formula with no saved value; open the workbook in a spreadsheet and save it"
            }
            Kind::Merged => "is merged with the one above; unmerge them and fill in each",
            Kind::Text | Kind::Typed => "is empty",
        };
        let cause = format!("the cell under `{}` {problem}", self.table.name(column));
        Error::new(self.line(), cause)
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

    /// The cell as a quantity. A plain number takes the column's unit, or else `default_unit`.
    ///
    /// Sizes such as `500M` count in thousands if the table has Kubernetes' other quantities.
    pub fn quantity<T>(&self, column: Column, default_unit: &str) -> Result<T, Error>
    where
        T: FromStr<Err = QuantityError>,
    {
        self.quantity_in(column, self.text(column)?, default_unit)
    }

    /// The cell as a length of time that is not negative: a quantity, `H:MM:SS` or `D-HH:MM:SS`.
    /// Plain numbers default to seconds.
    pub fn span(&self, column: Column) -> Result<Span, Error> {
        let text = self.text(column)?;
        if !text.contains(':') {
            return self.quantity(column, "s");
        }
        spans::read(text).ok_or_else(|| match text.matches(':').count() {
            1 => self.error(column, "could be hours or minutes; write H:MM:SS"),
            _ => self.error(column, "is not a time of the form H:MM:SS or D-HH:MM:SS"),
        })
    }

    pub(super) fn quantity_in<T>(
        &self,
        column: Column,
        text: &str,
        default_unit: &str,
    ) -> Result<T, Error>
    where
        T: FromStr<Err = QuantityError>,
    {
        let (amount, own_unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(0));
        let term = match self.number_in(column, text)? {
            Some(number) => Some((number, self.table.unit(column).unwrap_or(default_unit))),
            None => (self.number_in(column, amount.trim_end())?).map(|number| (number, own_unit)),
        };
        let mut spelt = Scratch::default();
        let written = term.map(|term| match term {
            (number, "ns") => write!(spelt, "{} us", number / 1e3),
            (number, unit @ ("k" | "M" | "G" | "T")) if self.table.is_from_kubernetes() => {
                write!(spelt, "{number} {unit}B")
            }
            (number, unit) if number.abs() >= 1e20 => write!(spelt, "{number:e} {unit}"),
            (number, unit) => write!(spelt, "{number} {unit}"),
        });
        let text = if written == Some(Ok(())) {
            spelt.as_str()
        } else {
            text
        };
        text.parse().map_err(|error| {
            Error::new(self.line(), format!("{}: {error}", self.table.name(column)))
        })
    }

    #[inline]
    pub(super) fn number_in(&self, column: Column, text: &str) -> Result<Option<f64>, Error> {
        let is_typed = || self.record.kind(column.0) == Kind::Typed;
        let relied_on = self.table.numbers.relied_on.get();
        match numbers::plain(text) {
            Some(plain) if !plain.has_point || relied_on == Some(0) || is_typed() => {
                Ok(Some(plain.value))
            }
            Some(plain) if !plain.could_be_thousands && relied_on.is_none() => {
                Ok(Some(plain.value))
            }
            _ => self.settled_number(column, text),
        }
    }

    fn settled_number(&self, column: Column, text: &str) -> Result<Option<f64>, Error> {
        let table = self.table;
        let assumed = (table.suggests_points && text.contains('.')).then_some(0);
        let choose = || {
            table
                .numbers
                .shown(&table.head, numbers::conventions)
                .or(assumed)
        };
        let settled = table
            .numbers
            .settle(numbers::readings(text), self.is_in_head(), choose);
        settled.map_err(|doubt| {
            let problem = match doubt {
                Doubt::Ambiguous => {
                    "could have decimals or thousands; \
                     leave out thousands marks, and give decimals more or fewer than 3 digits"
                }
                Doubt::Contradicts => {
                    "has another decimal mark than the rows above; use one mark throughout"
                }
            };
            self.error(column, problem)
        })
    }

    pub(super) fn record(&self) -> Record<'a> {
        self.record
    }

    pub(super) fn place_in_table(&self) -> Place {
        self.place
    }

    pub(super) fn is_in_head(&self) -> bool {
        self.place.number == 0
    }

    /// The rows of this row's batch.
    pub(super) fn neighbours(&self) -> impl Iterator<Item = Self> {
        let row = |index| {
            Self::new(
                self.table,
                self.batch,
                Place {
                    index,
                    ..self.place
                },
            )
        };
        (0..self.batch.len()).map(row)
    }
}
