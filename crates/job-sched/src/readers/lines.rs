//! Lines of bytes, without copying them.

use std::io::{BufRead, ErrorKind};

use super::ReadError;

/// Slurm's free-text fields can be long, but not this long.
const MAX_LINE_BYTES: usize = 1 << 20;
const MAX_LINES: usize = 200_000_000;

/// Calls `visit` with the number and the bytes of each line, its `terminator` left off.
pub(super) fn for_each_line(
    mut input: impl BufRead,
    terminator: u8,
    visit: &mut impl FnMut(u64, &[u8]) -> Result<(), ReadError>,
) -> Result<(), ReadError> {
    let mut line = 1;
    // The start of a line that the last buffer cut short.
    let mut unfinished = Vec::new();
    loop {
        let buffer = match input.fill_buf() {
            Ok([]) if unfinished.is_empty() => return Ok(()),
            Ok([]) => return visit(line, &unfinished),
            Ok(buffer) => buffer,
            Err(error) if error.kind() == ErrorKind::Interrupted => continue,
            Err(error) => return Err(error.into()),
        };
        let mut start = 0;
        for end in memchr::memchr_iter(terminator, buffer) {
            if unfinished.is_empty() {
                visit(line, &buffer[start..end])?;
            } else {
                unfinished.extend_from_slice(&buffer[..end]);
                visit(line, &unfinished)?;
                unfinished.clear();
            }
            line += 1;
            start = end + 1;
        }
        if unfinished.len() + buffer.len() - start > MAX_LINE_BYTES {
            let limit = MAX_LINE_BYTES;
            return Err(ReadError::LongLine { line, limit });
        }
        if line > MAX_LINES as u64 {
            let (what, limit) = ("lines", MAX_LINES);
            return Err(ReadError::TooMany { line, what, limit });
        }
        unfinished.extend_from_slice(&buffer[start..]);
        let length = buffer.len();
        input.consume(length);
    }
}
