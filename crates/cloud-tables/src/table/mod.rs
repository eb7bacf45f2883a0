//! A table and its columns.

mod row;

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::io::BufRead;

pub use row::Row;

use crate::records::{Record, line_breaks, records};
use crate::{Error, dates, header, numbers};

/// What spreadsheets and people call a last row that sums up the others.
const TOTALS: &[&str] = &[
    "total",
    "totals",
    "grand total",
    "subtotal",
    "sum",
    "average",
    "mean",
];

/// A table of text whose header has been found.
#[derive(Debug)]
pub struct Table {
    text: String,
    separator: u8,
    header: Record,
    asked_for: RefCell<BTreeSet<usize>>,
    /// Which of two readings the table's numbers and dates follow, once a cell has needed it.
    number_convention: OnceCell<Option<usize>>,
    date_convention: OnceCell<Option<usize>>,
    /// Whether a column holds only day numbers, once a cell has raised the question.
    day_columns: RefCell<BTreeMap<usize, bool>>,
}

/// A column of the [`Table`] that gave it out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Column(usize);

impl Table {
    /// Reads a table whose header has, for each group in `required`, a column with one of its names.
    pub fn read(input: impl BufRead, required: &[&[&str]]) -> Result<Self, Error> {
        Self::with_header(input, |text| header::find_named(text, required))
    }

    /// Reads a table of two or more columns with any names, such as a matrix of numbers.
    pub fn read_any(input: impl BufRead) -> Result<Self, Error> {
        Self::with_header(input, header::find_any)
    }

    fn with_header(
        mut input: impl BufRead,
        find: impl FnOnce(&str) -> Result<(u8, Record), Error>,
    ) -> Result<Self, Error> {
        let mut bytes = Vec::new();
        if let Err(error) = input.read_to_end(&mut bytes) {
            return Err(Error::new(1 + line_breaks(&bytes), error.to_string()));
        }
        let text = String::from_utf8(bytes).map_err(|error| {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            let cause = "the text is not UTF-8; save the file as CSV in that encoding";
            Error::new(1 + line_breaks(valid), cause)
        })?;
        let (separator, header) = find(&text)?;
        Ok(Self {
            text,
            separator,
            header,
            asked_for: RefCell::default(),
            number_convention: OnceCell::new(),
            date_convention: OnceCell::new(),
            day_columns: RefCell::default(),
        })
    }

    /// The column with the earliest of `names` that the header has. Two of that name are an error.
    pub fn column(&self, names: &[&str]) -> Result<Option<Column>, Error> {
        for name in names {
            let mut found = self
                .columns()
                .filter(|&column| header::is_named(self.name(column), &[name]));
            let Some(column) = found.next() else { continue };
            if found.next().is_some() {
                let cause = format!("two columns are named `{name}`");
                return Err(Error::new(self.header.line, cause));
            }
            self.asked_for.borrow_mut().insert(column.0);
            return Ok(Some(column));
        }
        Ok(None)
    }

    /// As [`column`](Self::column), but it is an error if there is none.
    pub fn require(&self, names: &[&str]) -> Result<Column, Error> {
        self.column(names)?
            .ok_or_else(|| header::missing(&self.header, names))
    }

    /// Every column, from the left.
    pub fn columns(&self) -> impl Iterator<Item = Column> + use<> {
        (0..self.header.width()).map(Column)
    }

    /// The names of the columns that nobody has asked for by name. Tell the user, in case one is
    /// an optional column misspelt.
    pub fn unread_columns(&self) -> Vec<&str> {
        self.columns()
            .filter(|column| !self.asked_for.borrow().contains(&column.0))
            .map(|column| self.name(column))
            .filter(|name| !name.is_empty())
            .collect()
    }

    /// The column's heading, as written.
    pub fn name(&self, column: Column) -> &str {
        self.header.cell(column.0)
    }

    /// The unit in brackets at the end of the column's heading.
    pub fn unit(&self, column: Column) -> Option<&str> {
        header::split_unit(self.name(column)).1
    }

    /// Whether the column's heading gives a unit: in brackets, or as the ending `_s` for seconds.
    pub fn has_unit(&self, column: Column) -> bool {
        self.unit(column).is_some() || self.name(column).ends_with("_s")
    }

    /// The line that the header is on.
    pub fn header_line(&self) -> u64 {
        self.header.line
    }

    /// The rows below the header that hold something. A last row of totals is an error.
    pub fn rows(&self) -> impl Iterator<Item = Result<Row<'_>, Error>> {
        let width = self.header.width();
        let checked = move |record: Record, is_last: bool| {
            let label = record.cells().find(|cell| !cell.is_empty());
            if let Some(label) = label.filter(|label| is_last && header::is_named(label, TOTALS)) {
                let cause =
                    format!("`{label:.60}` looks like a row of totals; delete or rename it");
                return Err(Error::new(record.line, cause));
            }
            if record.len() < width || record.width() > width {
                let cells = record.width().max(record.len().min(width));
                let cause = format!("this row has {cells} cells, but the header has {width}");
                return Err(Error::new(record.line, cause));
            }
            Ok(Row::new(self, record))
        };
        let mut body = self.body().peekable();
        std::iter::from_fn(move || {
            let record = body.next()?;
            Some(record.and_then(|record| checked(record, body.peek().is_none())))
        })
    }

    fn body(&self) -> impl Iterator<Item = Result<Record, Error>> {
        let is_data =
            |row: &Record| row.line > self.header.line && !row.cells().eq(self.header.cells());
        records(&self.text, self.separator).filter(move |row| row.as_ref().map_or(true, is_data))
    }

    /// Whether the column has no unit, and could be dates that a spreadsheet saved unformatted.
    fn holds_day_numbers(&self, column: Column) -> bool {
        if self.has_unit(column) {
            return false;
        }
        let could_be_day = |record: Record| {
            let mut readings = numbers::readings(record.cell(column.0))
                .into_iter()
                .flatten()
                .peekable();
            readings.peek().is_none() || readings.any(dates::is_day_number)
        };
        let mut known = self.day_columns.borrow_mut();
        *known
            .entry(column.0)
            .or_insert_with(|| self.body().flatten().all(could_be_day))
    }

    /// Which of a number's two readings holds here. Commas between cells suggest decimal points.
    fn number_convention(&self, cell: &str) -> Option<usize> {
        let assumed = (self.separator == b',' && cell.contains('.')).then_some(0);
        let shown = || self.convention(numbers::readings);
        self.number_convention.get_or_init(shown).or(assumed)
    }

    /// Which of a date's two readings holds here.
    fn date_convention(&self) -> Option<usize> {
        let readings = |cell: &str| match cell.matches(['/', '-']).count() {
            0 | 1 => [None; 2],
            _ => dates::readings(cell),
        };
        *self
            .date_convention
            .get_or_init(|| self.convention(readings))
    }

    /// The reading that is the only one for some cells, unless the other is too.
    fn convention<T>(&self, readings: fn(&str) -> [Option<T>; 2]) -> Option<usize> {
        let mut shown = [false; 2];
        for record in self.body().flatten() {
            for cell in record.cells() {
                match readings(cell) {
                    [Some(_), None] => shown[0] = true,
                    [None, Some(_)] => shown[1] = true,
                    _ => {}
                }
            }
        }
        (shown[0] != shown[1]).then_some(usize::from(shown[1]))
    }
}
