//! Parquet files, decoded by column, some rows at a time.

mod column;
mod durations;
mod pages;

use std::io::Read;

use bytes::Bytes;
use parquet::basic::{Compression, Type};
use parquet::errors::ParquetError;
use parquet::file::metadata::{FileMetaData, ParquetMetaData, ParquetMetaDataReader};
use serde_json::Value;

use self::column::{Column, Meaning};
use self::durations::Schema;
use self::pages::Pages;
use super::contents::{Contents, MAX_COLUMNS, MAX_HELD, header_of, whole};
use super::typed::{self, SMALL};
use crate::batch::{Batch, Source};
use crate::header::Wanted;
use crate::{Error, Options};

const WHAT: &str = "Parquet file";
/// Columns that hardly change shrink far more than any text does.
const MAX_EXPANSION: u64 = 2000;
const MAX_FOOTER: u32 = 16 << 20;
const ROWS_AT_ONCE: usize = 256;

pub(super) fn open<'a>(
    input: impl Read,
    wanted: Wanted,
    options: &Options,
) -> Result<Contents<'a>, Error> {
    let bytes = Bytes::from(whole(input)?);
    let footer = bytes
        .last_chunk::<8>()
        .filter(|tail| tail.ends_with(b"PAR1"));
    if footer
        .and_then(|tail| tail.first_chunk())
        .is_some_and(|size| u32::from_le_bytes(*size) > MAX_FOOTER)
    {
        return Err(typed::damaged(
            WHAT,
            1,
            "its footer is over 16 MiB, which is the limit",
        ));
    }
    let metadata = typed::decoding(WHAT, 1, || {
        (ParquetMetaDataReader::new().parse_and_finish(&bytes)).map_err(|error| fault(1, error))
    })?;
    if metadata.file_metadata().schema_descr().num_columns() > MAX_COLUMNS {
        return Err(Error::new(1, format!("the limit is {MAX_COLUMNS} columns")));
    }
    let columns = columns_of(metadata.file_metadata());
    let room = SMALL.max(MAX_EXPANSION * bytes.len() as u64);

    let mut counts = metadata
        .row_groups()
        .iter()
        .map(|group| u64::try_from(group.num_rows()).ok());
    let rows = counts.try_fold(0_u64, |sum, count| sum.checked_add(count?));
    let rows = rows.filter(|&rows| i64::try_from(rows) == Ok(metadata.file_metadata().num_rows()));
    let rows = rows.ok_or_else(|| typed::damaged(WHAT, 1, "its counts of rows disagree"))?;
    if rows.saturating_mul(8 * columns.len() as u64) > room {
        return Err(expands(1));
    }
    let headings: Vec<&str> = columns
        .iter()
        .map(|column| column.heading.as_str())
        .collect();
    Ok(Contents {
        name: "Parquet".to_owned(),
        header: header_of(&headings, 1, wanted, options)?,
        body: Box::new(Body {
            bytes,
            metadata,
            columns,
            room,
            readers: Vec::new(),
            next_group: 0,
            unloaded: 0,
            loaded: 0,
            line: 1,
        }),
        suggests_points: true,
        is_ragged: false,
    })
}

struct Leaf {
    index: usize,
    heading: String,
    meaning: Meaning,
}

/// The columns that hold one value a row, with pandas' index first, as it would be in a CSV.
fn columns_of(file: &FileMetaData) -> Vec<Leaf> {
    let note = |key: &str| {
        let mut notes = file.key_value_metadata().into_iter().flatten();
        notes.find(|note| note.key == key)?.value.as_deref()
    };
    let schema = note("ARROW:schema").and_then(Schema::decode);
    let pandas: Value = note("pandas")
        .and_then(|text| serde_json::from_str(text).ok())
        .unwrap_or_default();
    let listed = |key: &str| pandas[key].as_array().into_iter().flatten();

    let mut leaves = Vec::new();
    for (index, column) in file.schema_descr().columns().iter().enumerate() {
        let heading = column.path().parts().join(".");
        let unit = (schema.as_ref()).and_then(|schema| schema.unit(column.path().parts()));
        let meaning = unit.map_or(Meaning::of(column), Meaning::Span);
        let is_unnamed_index = heading == "__index_level_0__";
        let counts_rows = is_unnamed_index
            && column.physical_type() == Type::INT64
            && matches!(meaning, Meaning::Plain);
        if column.max_rep_level() == 0 && !counts_rows {
            let is_index = listed("index_columns").any(|name| *name == *heading);
            let heading = if is_unnamed_index {
                "index".to_owned()
            } else {
                heading
            };
            leaves.push((
                is_index,
                Leaf {
                    index,
                    heading,
                    meaning,
                },
            ));
        }
    }
    leaves.sort_by_key(|(is_index, _)| !is_index);
    leaves.into_iter().map(|(_, leaf)| leaf).collect()
}

struct Body {
    bytes: Bytes,
    metadata: ParquetMetaData,
    columns: Vec<Leaf>,
    /// How much more the cells may come to.
    room: u64,
    readers: Vec<Box<dyn Column>>,
    next_group: usize,
    /// The rows of this group that are still to be decoded, and those decoded but not yet given.
    unloaded: usize,
    loaded: usize,
    /// Counted as in a CSV, where the header is the first.
    line: u64,
}

impl Body {
    /// The line of the next row, which is then loaded, if there is one.
    fn next_line(&mut self) -> Result<Option<u64>, Error> {
        let line = self.line + 1;
        if self.loaded == 0 {
            typed::decoding(WHAT, line, || {
                self.load().map_err(|error| fault(line, error))
            })?;
        }
        Ok((self.loaded > 0).then_some(line))
    }

    /// Decodes more rows, if there are any.
    fn load(&mut self) -> Result<(), ParquetError> {
        while self.unloaded == 0 {
            let Some(group) = self.metadata.row_groups().get(self.next_group) else {
                return Ok(());
            };
            self.next_group += 1;
            self.unloaded = group.num_rows() as usize;
            let share = (MAX_HELD / self.columns.len()) as u64;
            let limit = share.min(SMALL.max(MAX_EXPANSION * self.bytes.len() as u64));
            self.readers.clear();
            for leaf in &self.columns {
                let chunk = group.column(leaf.index);
                match chunk.compression() {
                    Compression::UNCOMPRESSED
                    | Compression::SNAPPY
                    | Compression::GZIP(_)
                    | Compression::ZSTD(_) => {}
                    _ => {
                        return Err(ParquetError::NYI(
                            "a codec other than Snappy, gzip or zstd".to_owned(),
                        ));
                    }
                }
                let pages = Pages::new(&self.bytes, chunk, self.unloaded, limit)?;
                self.readers
                    .push(column::open(chunk.column_descr_ptr(), leaf.meaning, pages));
            }
        }
        let rows = self.unloaded.min(ROWS_AT_ONCE);
        self.readers
            .iter_mut()
            .try_for_each(|reader| reader.load(rows))?;
        (self.unloaded, self.loaded) = (self.unloaded - rows, rows);
        Ok(())
    }
}

impl Source for Body {
    fn read(&mut self, batch: &mut Batch) -> Result<bool, Error> {
        let Some(line) = self.next_line()? else {
            return Ok(false);
        };
        let before = batch.bytes();
        self.readers
            .iter_mut()
            .for_each(|reader| reader.push(batch));
        let size = (batch.bytes() - before) as u64;
        self.room = self.room.checked_sub(size).ok_or_else(|| expands(line))?;
        batch.end_row(line);
        (self.line, self.loaded) = (line, self.loaded - 1);
        Ok(true)
    }

    fn read_numbers(
        &mut self,
        columns: &[usize],
        numbers: &mut [Vec<f64>],
    ) -> Result<Option<u64>, Error> {
        let line = self.next_line()?;
        let is_numeric = |&at: &usize| self.readers.get(at).is_some_and(|it| it.is_numeric());
        let is_repeated = |(at, column)| columns[..at].contains(column);
        if line.is_none()
            || !columns.iter().all(is_numeric)
            || columns.iter().enumerate().any(is_repeated)
        {
            return Ok(None);
        }
        // The other columns drop what is left of theirs when they load more.
        for (&column, numbers) in columns.iter().zip(numbers) {
            self.readers[column].take_numbers(self.loaded, numbers);
        }
        (self.line, self.loaded) = (self.line + self.loaded as u64, 0);
        Ok(line)
    }

    fn lists(&self) -> Vec<String> {
        let chunks = self
            .metadata
            .row_groups()
            .iter()
            .flat_map(|it| it.columns());
        let filled = chunks.filter(|chunk| {
            let nulls = chunk.statistics().and_then(|it| it.null_count_opt());
            chunk.column_descr().max_rep_level() > 0 && nulls != chunk.num_values().try_into().ok()
        });
        let mut names =
            Vec::from_iter(filled.flat_map(|it| it.column_path().parts().first().cloned()));
        names.sort_unstable();
        names.dedup();
        names
    }
}

fn expands(line: u64) -> Error {
    let cause =
        format!("the file unpacks to over {MAX_EXPANSION} times its size, which is the limit");
    Error::new(line, cause)
}

fn fault(line: u64, error: ParquetError) -> Error {
    match error {
        ParquetError::NYI(what) => Error::new(
            line,
            format!(
                "the file uses {what:.80}, which is not read; save it with default settings, or as CSV"
            ),
        ),
        ParquetError::General(cause) | ParquetError::EOF(cause) => {
            typed::damaged(WHAT, line, cause)
        }
        other => typed::damaged(WHAT, line, other),
    }
}
