//! Splitting text into cells, keeping the line that an editor would show.

use csv::{ReaderBuilder, StringRecord};

use crate::Error;

/// One row's cells, and the line that it starts on.
#[derive(Clone, Debug)]
pub(crate) struct Record {
    pub(crate) line: u64,
    cells: StringRecord,
}

impl Record {
    pub(crate) fn cell(&self, index: usize) -> &str {
        self.cells.get(index).map_or("", tidy)
    }

    pub(crate) fn cells(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(tidy)
    }

    pub(crate) fn len(&self) -> usize {
        self.cells.len()
    }

    /// The number of cells up to the last that holds something.
    pub(crate) fn width(&self) -> usize {
        let last = (0..self.len()).rfind(|&index| !self.cell(index).is_empty());
        last.map_or(0, |index| index + 1)
    }
}

/// Quotes that follow a space are not seen as quotes when the line is split.
fn tidy(cell: &str) -> &str {
    let trimmed = cell.trim();
    let unquoted = trimmed.strip_prefix('"').and_then(|c| c.strip_suffix('"'));
    match unquoted {
        Some(inner) if cell.starts_with(' ') => inner,
        _ => trimmed,
    }
}

/// The rows of `text` that hold something.
pub(crate) fn records(text: &str, separator: u8) -> impl Iterator<Item = Result<Record, Error>> {
    let mut reader = ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let mut cells = StringRecord::new();
    let (mut line, mut counted) = (1, 0);
    std::iter::from_fn(move || {
        let from = reader.position().byte() as usize;
        let found = reader.read_record(&mut cells);
        let to = reader.position().byte() as usize;
        let source = text[from..to].trim_start_matches(['\r', '\n']);
        line += line_breaks(&text.as_bytes()[counted..to - source.len()]);
        counted = to - source.len();
        match found {
            Ok(false) => None,
            Err(error) => Some(Err(Error::new(line, error.to_string()))),
            Ok(true) if to == text.len() && is_unclosed(source) => Some(Err(Error::new(
                line,
                "a quotation mark opens here and is never closed",
            ))),
            Ok(true) => {
                let cells = cells.clone();
                Some(Ok(Record { line, cells }))
            }
        }
    })
    .filter(|record| !record.as_ref().is_ok_and(|record| record.width() == 0))
}

/// An open quote swallows every later line into one cell.
fn is_unclosed(source: &str) -> bool {
    source.trim_end().contains(['\r', '\n']) && source.matches('"').count() % 2 == 1
}

/// Counts LF, CRLF and a lone CR as one each.
pub(crate) fn line_breaks(bytes: &[u8]) -> u64 {
    let ends_line = |(at, &byte): (usize, &u8)| {
        byte == b'\n' || (byte == b'\r' && bytes.get(at + 1) != Some(&b'\n'))
    };
    bytes.iter().enumerate().filter(|&b| ends_line(b)).count() as u64
}
