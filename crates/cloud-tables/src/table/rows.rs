//! Reading a table a batch of rows at a time.

use std::fmt;
use std::io::BufRead;

use super::row::{Place, Row};
use super::{Column, Table, totals};
use crate::batch::{Batch, Source};
use crate::header::Wanted;
use crate::{Container, Error, Layout, Options, containers};

/// The memory for the first rows, which settle the table's conventions and are kept.
const HEAD: usize = 16 << 20;
/// The memory for a table that is held whole.
pub(super) const WHOLE: usize = 2 << 30;
/// The memory for each later batch.
const BATCH: usize = 1 << 20;

/// Opens a table in any [`Container`], by the first of `layouts` that it fits.
///
/// # Errors
///
/// If it fits none, or a field's column is in doubt. The error lists all that is amiss.
pub fn open<'a>(
    input: impl BufRead + 'a,
    layouts: &'static [Layout],
    options: &Options,
) -> Result<Rows<'a>, Error> {
    Rows::new(input, Wanted::Layouts(layouts), options, HEAD)
}

/// As [`open`], for a long table that will be read by [`Rows::next_numbers`]. In a Parquet file,
/// whose numbers need no conventions, fewer first rows settle them.
///
/// # Errors
///
/// As for [`open`].
pub fn open_numbers<'a>(
    mut input: impl BufRead + 'a,
    layouts: &'static [Layout],
    options: &Options,
) -> Result<Rows<'a>, Error> {
    let head = match input.fill_buf().map(Container::of) {
        Ok(Container::Parquet) => BATCH / 16,
        _ => HEAD,
    };
    Rows::new(input, Wanted::Layouts(layouts), options, head)
}

/// Opens a table of two or more columns with any headings, such as a matrix of numbers.
///
/// # Errors
///
/// If no row can be its header.
pub fn open_any<'a>(input: impl BufRead + 'a, options: &Options) -> Result<Rows<'a>, Error> {
    Rows::new(input, Wanted::Any, options, HEAD)
}

/// The rows of a table that has been [`open`]ed, which are read as they are asked for.
pub struct Rows<'a> {
    table: Table,
    feed: Feed<'a>,
    batch: Batch,
    next: Place,
}

struct Feed<'a> {
    source: Box<dyn Source + 'a>,
    /// The header, to know it if it comes again.
    headings: Vec<String>,
    /// What ended the rows early, which is told once those before it have been read.
    fault: Option<Error>,
}

impl<'a> Rows<'a> {
    pub(super) fn new(
        input: impl BufRead + 'a,
        wanted: Wanted,
        options: &Options,
        head_bytes: usize,
    ) -> Result<Self, Error> {
        let contents = containers::open(input, wanted, options)?;
        let header = contents.header;
        let headings: Vec<&str> = header.headings.iter().map(String::as_str).collect();
        if let Some(cause) = header.binding.complaint(&headings, options) {
            let refusal = Error::new(header.line, cause);
            if header.binding.fits() {
                options
                    .record(Table::new(header, Batch::default(), options).describe(contents.name));
            }
            return Err(refusal);
        }
        let mut feed = Feed {
            source: contents.body,
            headings: header.headings.clone(),
            fault: None,
        };
        let mut head = Batch::default();
        let has_more = feed.fill(&mut head, head_bytes);
        let mut table = Table::new(header, head, options);
        table.suggests_points = contents.suggests_points;
        table.is_complete = !has_more && feed.fault.is_none();
        if contents.is_ragged {
            table.least_cells = 0;
        }
        options.record(table.describe(contents.name));
        let next = Place {
            number: 0,
            index: 0,
            has_more,
        };
        Ok(Self {
            table,
            feed,
            batch: Batch::default(),
            next,
        })
    }

    pub(super) fn into_table(self) -> Result<Table, Error> {
        if let Some(last) = self.table.head.last().filter(|_| self.next.has_more) {
            let cause = "the table takes over 2 GiB of memory, which is the limit";
            return Err(Error::new(last.line, cause));
        }
        self.feed.fault.map_or(Ok(self.table), Err)
    }

    /// The table's header and columns.
    pub fn table(&self) -> &Table {
        &self.table
    }

    /// The next row that holds something.
    ///
    /// # Errors
    ///
    /// If the file is damaged, or the row has the wrong number of cells or holds totals.
    pub fn next_row(&mut self) -> Result<Option<Row<'_>>, Error> {
        while self.next.index == self.current().len() {
            if !self.next.has_more {
                return self.feed.fault.clone().map_or(Ok(None), Err);
            }
            self.batch.truncate(0);
            let has_more = self.feed.fill(&mut self.batch, BATCH);
            self.next = Place {
                number: self.next.number + 1,
                index: 0,
                has_more,
            };
        }
        let place = self.next;
        self.next.index += 1;
        let batch = self.current();
        let is_last =
            !place.has_more && self.feed.fault.is_none() && self.next.index == batch.len();
        self.table
            .checked(Row::new(&self.table, batch, place), is_last)
            .map(Some)
    }

    /// Fills each of `numbers` with some next rows of its column, and returns the line of the
    /// first. An empty cell is NaN, and units are not applied.
    ///
    /// This is many times quicker than [`next_row`](Self::next_row), but reads only what a Parquet
    /// file stores as plain numbers, past its first rows. Where it gives `None`, call that instead.
    ///
    /// # Errors
    ///
    /// If the file is damaged.
    pub fn next_numbers(
        &mut self,
        columns: &[Column],
        numbers: &mut [Vec<f64>],
    ) -> Result<Option<u64>, Error> {
        if self.next.index < self.current().len() || !self.next.has_more {
            return Ok(None);
        }
        let columns = Vec::from_iter(columns.iter().map(|column| column.0));
        self.feed.source.read_numbers(&columns, numbers)
    }

    /// The columns of a Parquet file that are left out because they hold lists, unless the file
    /// says that those are all empty.
    pub fn list_columns(&self) -> Vec<String> {
        self.feed.source.lists()
    }

    fn current(&self) -> &Batch {
        match self.next.number {
            0 => &self.table.head,
            _ => &self.batch,
        }
    }
}

impl Feed<'_> {
    /// Reads rows until they take `bytes`, and tells whether there may be more.
    fn fill(&mut self, batch: &mut Batch, bytes: usize) -> bool {
        // Whether a row of totals is the last must be known when it is read.
        let ends_in_totals = |batch: &Batch| batch.last().and_then(totals::at_end).is_some();
        while batch.bytes() < bytes || (batch.bytes() / 2 < bytes && ends_in_totals(batch)) {
            let rows = batch.len();
            match self.source.read(batch) {
                Ok(true) if batch.len() > rows && batch.get(rows).cells().eq(&self.headings) => {
                    batch.truncate(rows);
                }
                Ok(true) => {}
                Ok(false) => return false,
                Err(error) => {
                    batch.truncate(rows);
                    self.fault = Some(error);
                    return false;
                }
            }
        }
        true
    }
}

impl fmt::Debug for Rows<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rows")
            .field("table", &self.table)
            .finish_non_exhaustive()
    }
}
