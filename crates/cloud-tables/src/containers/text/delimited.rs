//! Cells between commas, semicolons, tabs or bars.

use std::borrow::Cow;

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};

use super::free_text::FreeText;
use super::lines::{Lines, MAX_ROW, not_utf8};
use crate::Error;
use crate::batch::{Batch, Kind, Source};

pub(super) struct Delimited<'a> {
    lines: Lines<'a>,
    separator: u8,
    pub(super) has_quotes: bool,
    /// Whether bytes that are not UTF-8 are replaced.
    pub(super) is_lossy: bool,
    pub(super) free_text: Option<FreeText>,
    /// Built for the first line that has a quotation mark.
    parser: Option<Reader>,
    unquoted: Vec<u8>,
    ends: Vec<usize>,
}

impl<'a> Delimited<'a> {
    pub(super) fn new(lines: Lines<'a>, separator: u8) -> Self {
        Self {
            lines,
            separator,
            has_quotes: true,
            is_lossy: false,
            free_text: None,
            parser: None,
            unquoted: Vec::new(),
            ends: Vec::new(),
        }
    }

    /// Reads a row with quotation marks, which may go on over more lines.
    fn read_quoted(&mut self, batch: &mut Batch) -> Result<(), Error> {
        let first_line = self.lines.number;
        let build = || ReaderBuilder::new().delimiter(self.separator).build();
        let parser = self.parser.get_or_insert_with(build);
        let (mut written, mut cells) = (0, 0);
        loop {
            let line = &mut self.lines.line;
            line.push(b'\n');
            self.unquoted
                .resize(self.unquoted.len().max(written + line.len() + 1), 0);
            self.ends
                .resize(self.ends.len().max(cells + line.len() + 1), 0);
            let (result, _, bytes, ends) =
                parser.read_record(line, &mut self.unquoted[written..], &mut self.ends[cells..]);
            (written, cells) = (written + bytes, cells + ends);
            if result == ReadRecordResult::Record {
                break;
            }
            if written > MAX_ROW || !self.lines.advance()? {
                let cause = "a quotation mark opens here and is never closed";
                return Err(Error::new(first_line, cause));
            }
        }
        let mut start = 0;
        for &end in &self.ends[..cells] {
            let cell = decode(&self.unquoted[start..end], self.is_lossy, first_line)?;
            batch.push(tidy(&cell), Kind::Text);
            start = end;
        }
        batch.end_row(first_line);
        Ok(())
    }
}

impl Source for Delimited<'_> {
    fn read(&mut self, batch: &mut Batch) -> Result<bool, Error> {
        if !self.lines.advance()? {
            return Ok(false);
        }
        if self.has_quotes && self.lines.line.contains(&b'"') {
            return self.read_quoted(batch).map(|()| true);
        }
        let line = decode(&self.lines.line, self.is_lossy, self.lines.number)?;
        if let Some(free_text) = &mut self.free_text {
            free_text.split(&line, batch);
        } else {
            let mut start = 0;
            for (at, byte) in line.bytes().enumerate() {
                if byte == self.separator {
                    batch.push(&line[start..at], Kind::Text);
                    start = at + 1;
                }
            }
            batch.push(&line[start..], Kind::Text);
        }
        batch.end_row(self.lines.number);
        Ok(true)
    }
}

fn decode(bytes: &[u8], is_lossy: bool, line: u64) -> Result<Cow<'_, str>, Error> {
    match str::from_utf8(bytes) {
        Ok(text) => Ok(Cow::Borrowed(text)),
        Err(_) if is_lossy => Ok(String::from_utf8_lossy(bytes)),
        Err(_) => Err(not_utf8(line)),
    }
}

/// Quotes that follow a space are not seen as quotes when the line is split.
fn tidy(cell: &str) -> &str {
    let spaced = cell.strip_prefix(' ').map(str::trim);
    let inner = spaced.and_then(|cell| cell.strip_prefix('"')?.strip_suffix('"'));
    inner.unwrap_or(cell)
}
