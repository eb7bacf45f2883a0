//! What the binary containers share.

use std::fmt::{self, Display};
use std::panic::{AssertUnwindSafe, catch_unwind};

use jiff::Timestamp;
use jiff::tz::Offset;

use crate::Error;

/// Small files may expand to this much, whatever their size.
pub(super) const SMALL: u64 = 32 << 20;
pub(super) const DAY: i64 = 86_400_000_000;

/// Microseconds since 1970, written as a date and time with no offset.
pub(super) struct Dated(pub(super) i64);

impl Display for Dated {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match Timestamp::from_microsecond(self.0) {
            Ok(stamp) => Offset::UTC.to_datetime(stamp).fmt(f),
            Err(_) => f.write_str("a date out of range"),
        }
    }
}

/// Microseconds, written as `HH:MM:SS`.
pub(super) struct Clocked(pub(super) i64);

impl Display for Clocked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (sign, micros) = (if self.0 < 0 { "-" } else { "" }, self.0.unsigned_abs());
        let secs = micros / 1_000_000;
        write!(
            f,
            "{sign}{:02}:{:02}:{:02}",
            secs / 3600,
            secs / 60 % 60,
            secs % 60
        )?;
        match micros % 1_000_000 {
            0 => Ok(()),
            fraction => write!(f, ".{fraction:06}"),
        }
    }
}

pub(super) fn damaged(what: &str, line: u64, cause: impl Display) -> Error {
    let cause = cause.to_string();
    Error::new(
        line,
        format!("the {what} is damaged or truncated ({cause:.120})"),
    )
}

/// Runs a decoder, which a damaged file could make panic.
pub(super) fn decoding<T>(
    what: &str,
    line: u64,
    decode: impl FnOnce() -> Result<T, Error>,
) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(decode))
        .unwrap_or_else(|_| Err(damaged(what, line, "it contradicts itself")))
}
