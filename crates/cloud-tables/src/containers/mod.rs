//! The kinds of file that hold tables.

mod contents;
mod json;
#[cfg(feature = "parquet")]
mod parquet;
mod text;
#[cfg(any(feature = "parquet", feature = "xlsx"))]
mod typed;
#[cfg(feature = "xlsx")]
mod xlsx;

use std::io::{BufRead, Cursor, Read};

pub(crate) use contents::Contents;

use crate::header::Wanted;
use crate::{Error, Options};

/// The kind of file that a table is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Container {
    /// Delimited or aligned text, or anything that is none of the others.
    Text,
    /// JSON or JSON Lines.
    Json,
    /// An Excel workbook.
    Xlsx,
    /// Apache Parquet.
    Parquet,
}

impl Container {
    /// Tells a file's kind from its first bytes.
    pub fn of(first_bytes: &[u8]) -> Self {
        let text = first_bytes.strip_prefix("\u{feff}".as_bytes());
        let mut marks = (text.unwrap_or(first_bytes).iter()).filter(|b| !b.is_ascii_whitespace());
        match (first_bytes, marks.next(), marks.next()) {
            ([b'P', b'K', 3, 4, ..], ..) => Self::Xlsx,
            ([b'P', b'A', b'R', b'1', next, ..], ..)
                if *next < b' ' && !next.is_ascii_whitespace() =>
            {
                Self::Parquet
            }
            (_, Some(b'{'), Some(b'"' | b'}')) => Self::Json,
            (_, Some(b'['), Some(b'{' | b'[' | b']')) => Self::Json,
            _ => Self::Text,
        }
    }
}

/// The names of a workbook's sheets, for [`Options::with_sheet`]. Any other file has none.
///
/// # Errors
///
/// If the workbook is damaged.
pub fn sheet_names(bytes: &[u8]) -> Result<Vec<String>, Error> {
    match Container::of(bytes) {
        #[cfg(feature = "xlsx")]
        Container::Xlsx => xlsx::sheet_names(bytes),
        _ => Ok(Vec::new()),
    }
}

pub(crate) fn open<'a>(
    mut input: impl BufRead + 'a,
    wanted: Wanted,
    options: &Options,
) -> Result<Contents<'a>, Error> {
    let mut first_bytes = Vec::new();
    let read = (&mut input).take(256).read_to_end(&mut first_bytes);
    read.map_err(|error| Error::new(1, error.to_string()))?;
    let container = Container::of(&first_bytes);
    let input: Box<dyn BufRead + 'a> = Box::new(Cursor::new(first_bytes).chain(input));
    match container {
        Container::Text => text::open(input, wanted, options),
        Container::Json => json::open(input, wanted, options),
        #[cfg(feature = "xlsx")]
        Container::Xlsx => xlsx::open(input, wanted, options),
        #[cfg(feature = "parquet")]
        Container::Parquet => parquet::open(input, wanted, options),
        #[cfg(not(all(feature = "parquet", feature = "xlsx")))]
        other => {
            let feature = format!("{other:?}").to_lowercase();
            let cause = format!("reading this file needs the feature `{feature}` of cloud-tables");
            Err(Error::new(1, cause))
        }
    }
}
