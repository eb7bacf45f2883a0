//! What every container gives.

use std::io::Read;

use crate::batch::{Batch, Kind, Source};
use crate::header::{Header, Wanted};
use crate::headings::{flag, listed};
use crate::{Error, Options};

/// The most that a file may hold if it cannot be read a few rows at a time, and the most memory
/// that its cells may take.
pub(super) const MAX_HELD: usize = 512 << 20;
/// The most columns, as in Excel.
pub(super) const MAX_COLUMNS: usize = 16_384;
/// The field that names one of a file's tables.
pub(super) const SHEET: &str = "sheet";

pub(crate) struct Contents<'a> {
    /// What users are told that the container is.
    pub(crate) name: String,
    pub(crate) header: Header,
    /// The rows below the header.
    pub(crate) body: Box<dyn Source + 'a>,
    /// Whether `1.234` has decimals, unless other cells show otherwise.
    pub(crate) suggests_points: bool,
    /// Whether rows leave out the empty cells at their end.
    pub(crate) is_ragged: bool,
}

/// Rows that are all in memory.
pub(super) struct Held {
    pub(super) rows: Batch,
    pub(super) next: usize,
    /// The number of empty columns on the left.
    pub(super) margin: usize,
}

impl Source for Held {
    fn read(&mut self, batch: &mut Batch) -> Result<bool, Error> {
        if self.next == self.rows.len() {
            return Ok(false);
        }
        let record = self.rows.get(self.next);
        batch.push_cells(record, self.margin);
        batch.end_row(record.line);
        self.next += 1;
        Ok(true)
    }
}

/// The header of a container that says what its headings are.
pub(super) fn header_of(
    headings: &[impl AsRef<str>],
    line: u64,
    wanted: Wanted,
    options: &Options,
) -> Result<Header, Error> {
    let mut row = Batch::default();
    headings
        .iter()
        .for_each(|heading| row.push(heading.as_ref(), Kind::Text));
    row.end_row(line);
    let found = wanted.find(&[&row], 1, options);
    found.map(|(_, header)| header).map_err(|miss| miss.error)
}

pub(super) fn whole(input: impl Read) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    let read = input.take(MAX_HELD as u64 + 1).read_to_end(&mut bytes);
    match read.map_err(|error| Error::new(1, error.to_string()))? > MAX_HELD {
        true => Err(too_large(1)),
        false => Ok(bytes),
    }
}

pub(super) fn too_large(line: u64) -> Error {
    let cause =
        "the table takes over 512 MiB, which is the limit for this kind of file; save it as CSV";
    Error::new(line, cause)
}

pub(super) fn several_tables(names: &[&str]) -> Error {
    let (all, first) = (listed(names.iter().copied()), flag(SHEET, names[0]));
    Error::new(
        1,
        format!("the table could be any of {all}; choose one, as in `{first}`"),
    )
}
