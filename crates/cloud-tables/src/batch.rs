//! Rows of cells in one buffer, which is filled again and again.

use std::fmt;

use unicode_normalization::UnicodeNormalization;

use crate::Error;

/// Whatever gives a table's rows in order.
pub(crate) trait Source {
    /// Adds the next row to `batch`, unless it is blank. False once there are no more.
    fn read(&mut self, batch: &mut Batch) -> Result<bool, Error>;

    /// Gives some next rows of each of `columns`, if they are stored as plain numbers and there are
    /// more, and returns the line of the first.
    fn read_numbers(&mut self, _: &[usize], _: &mut [Vec<f64>]) -> Result<Option<u64>, Error> {
        Ok(None)
    }

    /// The columns that are left out because they hold lists, unless those are all empty.
    fn lists(&self) -> Vec<String> {
        Vec::new()
    }
}

/// What is known of a cell besides its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// As someone wrote it.
    Text,
    /// Stored as a number or a date, and written out here in the one plain way.
    Typed,
    /// Cut short to fit its column.
    Cut,
    /// A formula that was saved without its value.
    #[cfg_attr(not(feature = "xlsx"), allow(dead_code))]
    Uncalculated,
    /// Covered by the cell above.
    #[cfg_attr(not(feature = "xlsx"), allow(dead_code))]
    Merged,
}

#[derive(Clone, Default)]
pub(crate) struct Batch {
    text: String,
    /// Where each cell ends in `text`.
    ends: Vec<usize>,
    kinds: Vec<Kind>,
    /// Each row's line, and where it ends in `ends`.
    rows: Vec<(u64, usize)>,
}

/// One row's cells, and the line that it starts on.
#[derive(Clone, Copy)]
pub(crate) struct Record<'a> {
    batch: &'a Batch,
    pub(crate) line: u64,
    first: usize,
    len: usize,
}

impl Batch {
    pub(crate) fn len(&self) -> usize {
        self.rows.len()
    }

    /// The memory that the rows take.
    pub(crate) fn bytes(&self) -> usize {
        self.text.len() + 9 * self.ends.len() + 16 * self.rows.len()
    }

    #[inline]
    pub(crate) fn get(&self, index: usize) -> Record<'_> {
        let (line, end) = self.rows[index];
        let first = index.checked_sub(1).map_or(0, |row| self.rows[row].1);
        Record {
            batch: self,
            line,
            first,
            len: end - first,
        }
    }

    pub(crate) fn last(&self) -> Option<Record<'_>> {
        self.len().checked_sub(1).map(|index| self.get(index))
    }

    pub(crate) fn records(&self) -> impl Iterator<Item = Record<'_>> + Clone {
        (0..self.len()).map(|index| self.get(index))
    }

    /// Adds a cell to the row being built, without the spaces around it and in Unicode NFC.
    #[inline]
    pub(crate) fn push(&mut self, cell: &str, kind: Kind) {
        if cell.is_ascii() {
            self.text.push_str(cell.trim_ascii());
        } else {
            self.text.extend(cell.trim().nfc());
        }
        self.end_cell(kind);
    }

    #[cfg(any(feature = "parquet", feature = "xlsx"))]
    pub(crate) fn push_typed(&mut self, value: impl fmt::Display) {
        // Writing to a string cannot fail.
        let _ = fmt::write(&mut self.text, format_args!("{value}"));
        self.end_cell(Kind::Typed);
    }

    #[inline]
    fn end_cell(&mut self, kind: Kind) {
        self.ends.push(self.text.len());
        self.kinds.push(kind);
    }

    /// Ends the row being built. One that holds nothing is dropped.
    #[inline]
    pub(crate) fn end_row(&mut self, line: u64) {
        let first = self.rows.last().map_or(0, |row| row.1);
        if self.start_of(first) < self.text.len() {
            self.rows.push((line, self.ends.len()));
        } else {
            self.truncate(self.len());
        }
    }

    /// Adds a record's cells, from the one at `first` on, to the row being built.
    pub(crate) fn push_cells(&mut self, record: Record, first: usize) {
        for index in first..record.len {
            self.text.push_str(record.cell(index));
            self.end_cell(record.kind(index));
        }
    }

    /// Keeps this many rows, and nothing of a row being built.
    pub(crate) fn truncate(&mut self, rows: usize) {
        self.rows.truncate(rows);
        let cells = self.rows.last().map_or(0, |row| row.1);
        self.text.truncate(self.start_of(cells));
        self.ends.truncate(cells);
        self.kinds.truncate(cells);
    }

    #[inline]
    fn start_of(&self, cell: usize) -> usize {
        cell.checked_sub(1).map_or(0, |before| self.ends[before])
    }
}

impl<'a> Record<'a> {
    /// Cells past the end are empty.
    #[inline]
    pub(crate) fn cell(self, index: usize) -> &'a str {
        if index >= self.len {
            return "";
        }
        let at = self.first + index;
        &self.batch.text[self.batch.start_of(at)..self.batch.ends[at]]
    }

    #[inline]
    pub(crate) fn kind(self, index: usize) -> Kind {
        match index < self.len {
            true => self.batch.kinds[self.first + index],
            false => Kind::Text,
        }
    }

    pub(crate) fn cells(self) -> impl Iterator<Item = &'a str> + Clone {
        (0..self.len).map(move |index| self.cell(index))
    }

    /// The rows of its batch that come before it.
    pub(crate) fn above(self) -> impl Iterator<Item = Self> {
        (self.batch.records()).take_while(move |row| row.first < self.first)
    }

    pub(crate) fn len(self) -> usize {
        self.len
    }

    /// The number of cells up to the last that holds something.
    pub(crate) fn width(self) -> usize {
        let last = (0..self.len).rfind(|&index| !self.cell(index).is_empty());
        last.map_or(0, |index| index + 1)
    }
}

impl fmt::Debug for Batch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} rows", self.len())
    }
}

impl fmt::Debug for Record<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.cells()).finish()
    }
}
