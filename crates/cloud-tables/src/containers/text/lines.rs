//! The lines of a text, numbered as an editor would show them.

use std::io::{BufRead, ErrorKind};

use crate::Error;

/// The longest row, so that a file with no line breaks is not held whole.
pub(crate) const MAX_ROW: usize = 16 << 20;

pub(crate) struct Lines<'a> {
    input: Box<dyn BufRead + 'a>,
    /// The latest line, without its ending.
    pub(crate) line: Vec<u8>,
    pub(crate) number: u64,
    follows_return: bool,
}

impl<'a> Lines<'a> {
    pub(crate) fn new(input: Box<dyn BufRead + 'a>) -> Self {
        Self {
            input,
            line: Vec::new(),
            number: 0,
            follows_return: false,
        }
    }

    /// Moves to the next line, which LF, CRLF or a lone CR ends. False if there is none.
    pub(crate) fn advance(&mut self) -> Result<bool, Error> {
        self.line.clear();
        loop {
            let buffer = match self.input.fill_buf() {
                Ok([]) if self.line.is_empty() => return Ok(false),
                Ok([]) => break,
                Ok(buffer) => buffer,
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                Err(error) => return Err(Error::new(self.number + 1, error.to_string())),
            };
            let from = usize::from(self.follows_return && buffer[0] == b'\n');
            let end = memchr::memchr2(b'\n', b'\r', &buffer[from..]).map(|at| from + at);
            let to = end.unwrap_or(buffer.len());
            if self.line.len() + to > MAX_ROW {
                let cause = "this line is over 16 MiB long, which is the limit";
                return Err(Error::new(self.number + 1, cause));
            }
            self.line.extend_from_slice(&buffer[from..to]);
            self.follows_return = buffer.get(to) == Some(&b'\r');
            self.input.consume(to + usize::from(end.is_some()));
            if end.is_some() {
                break;
            }
        }
        // Files that were joined have a byte-order mark each.
        if self.line.starts_with("\u{feff}".as_bytes()) {
            self.line.drain(..3);
        }
        self.number += 1;
        Ok(true)
    }
}

pub(crate) fn not_utf8(line: u64) -> Error {
    Error::new(
        line,
        "the text is not UTF-8; save the file in that encoding",
    )
}
