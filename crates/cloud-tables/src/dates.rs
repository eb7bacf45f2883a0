//! Calendar dates, as time since the Unix epoch.

use cloud_types::Time;
use jiff::Timestamp;
use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::Offset;

const PLAIN_DATES: [&str; 8] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%d.%m.%Y",
    "%d %b %Y",
    "%d %B %Y",
    "%d-%b-%Y",
    "%b %d, %Y",
    "%B %d, %Y",
];
const DAY_FIRST: [&str; 2] = ["%d/%m/%Y", "%d-%m-%Y"];
const MONTH_FIRST: [&str; 2] = ["%m/%d/%Y", "%m-%d-%Y"];
/// Longest first, since each is tried on the start of the text.
const CLOCKS: [&str; 5] = ["%I:%M:%S %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M", ""];
const OFFSETS: [&str; 3] = ["%:z", "%z", "%:::z"];

/// What a cell means under each convention: the day first, then the month first.
pub(crate) fn readings(cell: &str) -> [Option<Time>; 2] {
    match read(cell, &PLAIN_DATES) {
        Some(time) => [Some(time); 2],
        None => [read(cell, &DAY_FIRST), read(cell, &MONTH_FIRST)],
    }
}

fn read(cell: &str, formats: &[&str]) -> Option<Time> {
    let (date, rest) = formats.iter().find_map(|format| {
        let (fields, rest) = prefix(format, cell)?;
        // A year of two digits could be in any century, or be the day.
        Some((fields.to_date().ok().filter(|d| d.year() >= 1000)?, rest))
    })?;
    let rest = rest.trim_start_matches(['T', 't', ',', ' ']);
    let (clock, rest) = CLOCKS.iter().find_map(|format| prefix(format, rest))?;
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
