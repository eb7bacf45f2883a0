//! A table and its columns.

mod conventions;
mod first_rows;
mod folds;
mod instant;
mod row;
mod rows;
mod timing;
mod totals;

use std::cell::{Cell, OnceCell};
use std::io::BufRead;

use conventions::Convention;
pub use instant::Instant;
use row::Place;
pub use row::Row;
pub use rows::{Rows, open, open_any, open_numbers};
pub use timing::Clock;
use timing::Timing;

use crate::batch::Batch;
use crate::binding::{Binding, DATE};
use crate::header::{self, Header, Wanted};
use crate::headings::{is_named, split_unit};
use crate::{ColumnUse, Description, Error, Layout, Options, numbers};

/// A table whose header has been found.
#[derive(Debug)]
pub struct Table {
    header_line: u64,
    title: String,
    headings: Vec<String>,
    units: Vec<Option<String>>,
    binding: Binding,
    is_read: Vec<Cell<bool>>,
    /// The first rows, and whether they are all.
    head: Batch,
    is_complete: bool,
    least_cells: usize,
    suggests_points: bool,
    numbers: Convention,
    dates: Convention,
    is_from_kubernetes: OnceCell<bool>,
    zone: jiff::tz::TimeZone,
    /// The column that gives each row its own zone.
    zone_column: OnceCell<Option<Column>>,
    timings: Vec<Timing>,
}

/// A column of the [`Table`] that gave it out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Column(usize);

impl Table {
    /// Reads a table whose header has, for each group in `required`, a column with one of its names.
    /// It is held whole; [`open`] reads a row at a time.
    pub fn read(input: impl BufRead, required: &[&[&str]]) -> Result<Self, Error> {
        Rows::new(
            input,
            Wanted::Named(required),
            &Options::default(),
            rows::WHOLE,
        )?
        .into_table()
    }

    /// Reads a table of two or more columns with any names, such as a matrix of numbers.
    /// It is held whole; [`open_any`] reads a row at a time.
    pub fn read_any(input: impl BufRead) -> Result<Self, Error> {
        Rows::new(input, Wanted::Any, &Options::default(), rows::WHOLE)?.into_table()
    }

    fn new(header: Header, head: Batch, options: &Options) -> Self {
        let Header {
            line,
            title,
            mut headings,
            binding,
            ..
        } = header;
        while headings.pop_if(|heading| heading.is_empty()).is_some() {}
        let unit = |(column, heading): (usize, &String)| {
            let stated = binding.units.iter().find(|(other, _)| *other == column);
            let stated = stated.map(|(_, unit)| unit.as_str());
            stated.or(split_unit(heading).1).map(str::to_owned)
        };
        // ENTSO-E ends its header with the area, as in `BZN|FR`, and has no cells under that.
        let ends_in_area = headings.last().is_some_and(|heading| heading.contains('|'))
            && head.records().all(|row| row.len() + 1 == headings.len());
        let table = Self {
            header_line: line,
            title,
            units: headings.iter().enumerate().map(unit).collect(),
            is_read: vec![Cell::new(false); headings.len()],
            least_cells: headings.len() - usize::from(ends_in_area),
            timings: headings.iter().map(|_| Timing::default()).collect(),
            headings,
            binding,
            head,
            is_complete: true,
            suggests_points: false,
            numbers: Convention::default(),
            dates: Convention::default(),
            is_from_kubernetes: OnceCell::new(),
            zone_column: OnceCell::new(),
            zone: options.time_zone().0.clone(),
        };
        table
            .used()
            .for_each(|(column, _)| table.is_read[column.0].set(true));
        table
    }

    /// The columns that fields are read from, each with the field's name.
    fn used(&self) -> impl Iterator<Item = (Column, &'static str)> {
        let fields = self.layout().fields.iter().zip(&self.binding.fields);
        let own = fields.filter_map(|(field, column)| Some((Column((*column)?), field.name)));
        let half = |(column, field)| {
            let other = self.other_half(column)?;
            Some((
                other,
                if is_named(self.name(column), &[DATE]) {
                    field
                } else {
                    DATE
                },
            ))
        };
        own.clone().chain(own.filter_map(half))
    }

    fn describe(&self, container: String) -> Description {
        let used: Vec<_> = self.used().collect();
        let column_use = |column| ColumnUse {
            heading: self.name(column).to_owned(),
            field: used
                .iter()
                .find(|used| used.0 == column)
                .map(|used| used.1.to_owned()),
            unit: self.unit(column).map(str::to_owned),
        };
        Description {
            container,
            layout: Some(self.layout()).filter(|layout| !layout.fields.is_empty()),
            columns: self.columns().map(column_use).collect(),
            overridden: self.binding.overridden.clone(),
        }
    }

    /// What is written above the header, on one line.
    pub fn title(&self) -> &str {
        &self.title
    }

    /// The layout that the table was opened by. It has no fields if none was given.
    pub fn layout(&self) -> &'static Layout {
        self.binding.layout
    }

    /// The column that holds the layout's field of this name.
    pub fn field(&self, name: &str) -> Option<Column> {
        let index = (self.layout().fields.iter()).position(|field| field.name == name)?;
        self.binding.fields[index].map(Column)
    }

    /// The column with the earliest of `names` that the header has. Two of that name are an error.
    pub fn column(&self, names: &[&str]) -> Result<Option<Column>, Error> {
        for name in names {
            let mut found = self
                .columns()
                .filter(|&column| is_named(self.name(column), &[name]));
            let Some(column) = found.next() else { continue };
            if found.next().is_some() {
                let cause = format!("two columns are named `{name}`");
                return Err(Error::new(self.header_line, cause));
            }
            self.is_read[column.0].set(true);
            return Ok(Some(column));
        }
        Ok(None)
    }

    /// As [`column`](Self::column), but it is an error if there is none.
    pub fn require(&self, names: &[&str]) -> Result<Column, Error> {
        self.column(names)?.ok_or_else(|| {
            let headings = self.headings.iter().map(String::as_str);
            Error::new(self.header_line, header::missing(headings, &[names]))
        })
    }

    /// Every column from the left, except those that the options leave out.
    pub fn columns(&self) -> impl Iterator<Item = Column> + use<> {
        let left_out = self.binding.left_out.clone();
        let columns = 0..self.headings.len();
        columns
            .filter(move |column| !left_out.contains(column))
            .map(Column)
    }

    /// The names of the columns that hold no field, and that nobody has asked for by name. Tell the
    /// user, in case one is an optional column misspelt.
    pub fn unread_columns(&self) -> Vec<&str> {
        self.columns()
            .filter(|column| !self.is_read[column.0].get())
            .map(|column| self.name(column))
            .filter(|name| !name.is_empty())
            .collect()
    }

    /// The column's heading, as written.
    pub fn name(&self, column: Column) -> &str {
        self.headings.get(column.0).map_or("", String::as_str)
    }

    /// The column's unit: from the options, in brackets at the end of its heading, or its field's.
    pub fn unit(&self, column: Column) -> Option<&str> {
        self.units.get(column.0)?.as_deref()
    }

    /// Whether the column has a [`unit`](Self::unit), or its heading ends in `_s` for seconds.
    pub fn has_unit(&self, column: Column) -> bool {
        self.unit(column).is_some() || self.name(column).ends_with("_s")
    }

    /// The line that the header is on.
    pub fn header_line(&self) -> u64 {
        self.header_line
    }

    /// The rows below the header that hold something. A row of totals is an error.
    ///
    /// A table that was [`open`]ed holds only its first rows, and gives an error after them if it
    /// has more; use [`Rows::next_row`].
    pub fn rows(&self) -> impl Iterator<Item = Result<Row<'_>, Error>> {
        let (count, has_more) = (self.head.len(), !self.is_complete);
        let row = move |index| {
            let place = Place {
                number: 0,
                index,
                has_more,
            };
            self.checked(
                Row::new(self, &self.head, place),
                !has_more && index + 1 == count,
            )
        };
        let unread = self.head.last().filter(|_| has_more);
        let unread =
            unread.map(|last| Error::new(last.line, "the rows after this one are not held"));
        (0..count).map(row).chain(unread.map(Err))
    }

    #[inline]
    fn checked<'a>(&self, row: Row<'a>, is_last: bool) -> Result<Row<'a>, Error> {
        let (record, width) = (row.record(), self.headings.len());
        let label = match is_last {
            // Programs that let users name things write no totals.
            _ if !self.layout().free_text.is_empty() && self.layout().is_unquoted => None,
            true => totals::at_end(record),
            false => totals::anywhere(record),
        };
        if let Some(label) = label {
            let cause = format!("`{label:.60}` looks like a row of totals; delete or rename it");
            return Err(Error::new(record.line, cause));
        }
        if record.len() < self.least_cells || (record.len() > width && record.width() > width) {
            let cells = record.width().max(record.len().min(width));
            let cause = format!("this row has {cells} cells, but the header has {width}");
            return Err(Error::new(record.line, cause));
        }
        Ok(row)
    }

    /// Whether some cell is like `512Mi` or `250m`, as neither Slurm nor Docker writes sizes.
    fn is_from_kubernetes(&self) -> bool {
        *self.is_from_kubernetes.get_or_init(|| {
            let is_quantity = |column, cell: &str| {
                let is_cpu = self.name(column).to_lowercase().contains("cpu");
                let units = ["m", "Ki", "Mi", "Gi", "Ti"];
                let mut amounts = units[usize::from(!is_cpu)..]
                    .iter()
                    .filter_map(|unit| cell.strip_suffix(unit));
                amounts.any(numbers::is_number)
            };
            let mut cells = self.head.records().flat_map(|row| row.cells().enumerate());
            cells.any(|(column, cell)| is_quantity(Column(column), cell))
        })
    }
}
