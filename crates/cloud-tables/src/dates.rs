//! Calendar dates, as time since the Unix epoch.

use cloud_types::Time;
use jiff::Timestamp;
use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::Offset;

const OFFSETS: [&str; 3] = ["%:z", "%z", "%:::z"];

/// Whether a spreadsheet would save a date from 2000 to 2099 as this number.
pub(crate) fn is_day_number(number: f64) -> bool {
    (36_526.0..73_051.0).contains(&number)
}

/// What a cell means under each convention: the day first, then the month first.
pub(crate) fn readings(cell: &str) -> [Option<Time>; 2] {
    let only = |formats| [read(cell, formats); 2];
    // The first field and the mark after it narrow the formats, as each failed try is slow.
    let digits = cell.bytes().take_while(u8::is_ascii_digit).count();
    match (digits, &cell.as_bytes()[digits..]) {
        (4, [b'-' | b'/', ..]) => only(&["%Y-%m-%d", "%Y/%m/%d"]),
        (1 | 2, [b'/', ..]) => [read(cell, &["%d/%m/%Y"]), read(cell, &["%m/%d/%Y"])],
        (1 | 2, [b'-', b'0'..=b'9', ..]) => [read(cell, &["%d-%m-%Y"]), read(cell, &["%m-%d-%Y"])],
        (1 | 2, [b'.' | b'-' | b' ', ..]) => {
            only(&["%d.%m.%Y", "%d %b %Y", "%d %B %Y", "%d-%b-%Y"])
        }
        (0, _) => only(&["%b %d, %Y", "%B %d, %Y"]),
        _ => [None; 2],
    }
}

fn read(cell: &str, formats: &[&str]) -> Option<Time> {
    let (date, rest) = formats.iter().find_map(|format| {
        let (fields, rest) = prefix(format, cell)?;
        // A year of two digits could be in any century, or be the day.
        Some((fields.to_date().ok().filter(|d| d.year() >= 1000)?, rest))
    })?;
    let rest = rest.trim_start_matches(['T', 't', ',', ' ']);
    let (clock, rest) = prefix(clock_format(rest), rest)?;
    let offset = match rest.trim() {
        "" | "Z" | "z" | "UTC" | "GMT" => Offset::UTC,
        text => OFFSETS
            .iter()
            .find_map(|format| BrokenDownTime::parse(format, text).ok()?.offset())?,
    };
    let local = date.to_datetime(clock.to_time().ok()?);
    let instant: Timestamp = offset.to_timestamp(local).ok()?;
    Some(Time::from_micros(instant.as_microsecond()))
}

fn prefix<'a>(format: &str, text: &'a str) -> Option<(BrokenDownTime, &'a str)> {
    let (fields, used) = BrokenDownTime::parse_prefix(format, text).ok()?;
    Some((fields, text.get(used..)?))
}

fn clock_format(text: &str) -> &'static str {
    let clock = text.split(['+', '-']).next().unwrap_or(text);
    let twelve_hours = clock.trim_end_matches("GMT").contains(['M', 'm']);
    match (clock.matches(':').count(), twelve_hours) {
        (0, _) => "",
        (1, false) => "%H:%M",
        (1, true) => "%I:%M %p",
        (_, false) => "%H:%M:%S%.f",
        (_, true) => "%I:%M:%S %p",
    }
}
