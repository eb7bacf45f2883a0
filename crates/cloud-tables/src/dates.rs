//! Calendar dates as they are written.

use cloud_types::{Span, Time};
use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};

const OFFSETS: [&str; 3] = ["%:z", "%z", "%:::z"];
/// Europe's zones, as its grid operators write them, in hours ahead of UTC.
const ABBREVIATIONS: [(&str, i64); 6] = [
    ("WET", 0),
    ("WEST", 1),
    ("CET", 1),
    ("CEST", 2),
    ("EET", 2),
    ("EEST", 3),
];

/// A date and time on somebody's clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Written {
    /// Counted as if that clock showed UTC.
    pub(crate) local: Time,
    pub(crate) offset: Option<Span>,
}

/// When a zone's clocks show a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shown {
    Once(Time),
    Twice(Time, Time),
    /// The clocks skip it. This is when they would have shown it.
    Never(Time),
}

impl Written {
    pub(crate) fn in_zone(self, zone: &TimeZone) -> Shown {
        if let Some(offset) = self.offset {
            return Shown::Once(self.local - offset);
        }
        if *zone == TimeZone::UTC {
            return Shown::Once(self.local);
        }
        let Ok(stamp) = Timestamp::from_microsecond(self.local.as_micros()) else {
            return Shown::Once(self.local);
        };
        let at = |offset: Offset| self.local - Span::from_secs(offset.seconds().into());
        match zone
            .to_ambiguous_timestamp(Offset::UTC.to_datetime(stamp))
            .offset()
        {
            AmbiguousOffset::Unambiguous { offset } => Shown::Once(at(offset)),
            AmbiguousOffset::Fold { before, after } => Shown::Twice(at(before), at(after)),
            AmbiguousOffset::Gap { before, .. } => Shown::Never(at(before)),
        }
    }
}

/// Whether a spreadsheet would save a date from 2000 to 2099 as this number.
pub(crate) fn is_day_number(number: f64) -> bool {
    (36_526.0..73_051.0).contains(&number)
}

/// What a cell means under each convention: the day first, then the month first.
pub(crate) fn readings(cell: &str) -> [Option<Written>; 2] {
    if let Some(written) = iso(cell) {
        return [Some(written); 2];
    }
    let only = |formats| [read(cell, formats); 2];
    // The first field and the mark after it narrow the formats, as each failed try is slow.
    let digits = cell.bytes().take_while(u8::is_ascii_digit).count();
    match (digits, &cell.as_bytes()[digits..]) {
        (4, [b'-' | b'/' | b'.', ..]) => only(&["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d"]),
        (8, [b'T' | b' ' | b'_' | b'-', ..]) => [compact(cell); 2],
        (1 | 2, [b'/', ..]) => [read(cell, &["%d/%m/%Y"]), read(cell, &["%m/%d/%Y"])],
        (1 | 2, [b'-', b'0'..=b'9', ..]) => [read(cell, &["%d-%m-%Y"]), read(cell, &["%m-%d-%Y"])],
        (1 | 2, [b'.' | b'-' | b' ', ..]) => {
            only(&["%d.%m.%Y", "%d %b %Y", "%d %B %Y", "%d-%b-%Y"])
        }
        (0, _) => only(&["%b %d, %Y", "%B %d, %Y"]),
        _ => [None; 2],
    }
}

/// Whether a cell has the digits of a date with no separators, valid or not.
pub(crate) fn looks_compact(cell: &str) -> bool {
    matches!(cell.len(), 8 | 10 | 12 | 14 | 17)
        && (cell.starts_with("19") || cell.starts_with("20"))
        && cell.bytes().all(|byte| byte.is_ascii_digit())
}

/// `20240513`, with or without hours, minutes, seconds, milliseconds and an offset.
pub(crate) fn compact(cell: &str) -> Option<Written> {
    let (date, rest) = cell.split_at_checked(8)?;
    let rest = rest.strip_prefix(['T', ' ', '_', '-']).unwrap_or(rest);
    let (clock, rest) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
    let (date, clock) = (date.as_bytes(), clock.as_bytes());
    let part = |from, to| clock.get(from..to).map_or(Some(0), number);
    let day = [
        number(&date[..4])?,
        number(&date[4..6])?,
        number(&date[6..])?,
    ];
    let local = civil(day, [part(0, 2)?, part(2, 4)?, part(4, 6)?])?;
    let local = local + Span::from_micros(i64::from(part(6, 9)?) * 1000);
    let offset = suffix(rest)?;
    matches!(clock.len(), 0 | 2 | 4 | 6 | 9).then_some(Written { local, offset })
}

/// `2024-03-31T14:05:00`, which most long tables have in every row.
fn iso(cell: &str) -> Option<Written> {
    let (stamp, mut rest) = cell.split_at_checked(19)?;
    let b = stamp.as_bytes();
    if [b[4], b[7], b[13], b[16]] != *b"--::" || !matches!(b[10], b'T' | b' ') {
        return None;
    }
    let two = |at: usize| number(&b[at..at + 2]);
    let mut local = civil(
        [number(&b[..4])?, two(5)?, two(8)?],
        [two(11)?, two(14)?, two(17)?],
    )?;
    if let Some(fraction) = rest.strip_prefix(['.', ',']) {
        let digits = fraction.bytes().take_while(u8::is_ascii_digit);
        rest = &fraction[digits.clone().count()..];
        let padded = digits.chain(std::iter::repeat(b'0')).take(6);
        local += Span::from_micros(padded.fold(0, |sum, digit| sum * 10 + i64::from(digit - b'0')));
    }
    Some(Written {
        local,
        offset: suffix(rest)?,
    })
}

fn number(digits: &[u8]) -> Option<i16> {
    let add = |sum: i16, digit: &u8| {
        digit
            .is_ascii_digit()
            .then(|| sum * 10 + i16::from(digit - b'0'))
    };
    digits.iter().try_fold(0, add)
}

fn civil([year, month, day]: [i16; 3], [hour, minute, second]: [i16; 3]) -> Option<Time> {
    let date = Date::new(year, month as i8, day as i8)
        .ok()
        .filter(|_| year >= 1000)?;
    let clock = jiff::civil::Time::new(hour as i8, minute as i8, second as i8, 0).ok()?;
    since_1970(date.to_datetime(clock))
}

fn since_1970(local: DateTime) -> Option<Time> {
    let stamp = Offset::UTC.to_timestamp(local).ok()?;
    Some(Time::from_micros(stamp.as_microsecond()))
}

fn read(cell: &str, formats: &[&str]) -> Option<Written> {
    let (date, rest) = formats.iter().find_map(|format| {
        let (fields, rest) = prefix(format, cell)?;
        // A year of two digits could be in any century, or be the day.
        Some((fields.to_date().ok().filter(|d| d.year() >= 1000)?, rest))
    })?;
    let rest = rest.trim_start_matches(['T', 't', ',', ' ']);
    let (days, clock, rest) = match rest.strip_prefix("24:00") {
        Some(rest) => (
            1,
            Default::default(),
            rest.strip_prefix(":00").unwrap_or(rest),
        ),
        None => {
            let (clock, rest) = prefix(clock_format(rest), rest)?;
            (0, clock.to_time().ok()?, rest)
        }
    };
    let local = since_1970(date.to_datetime(clock))? + Span::from_days(days);
    Some(Written {
        local,
        offset: suffix(rest)?,
    })
}

/// The offset that follows a time, if any. `None` if something else follows.
fn suffix(text: &str) -> Option<Option<Span>> {
    match text {
        "" => Some(None),
        _ => offset(text.trim_matches([' ', '(', ')'])).map(Some),
    }
}

/// `Z`, `+02:00`, `UTC+2` or `CEST`.
pub(crate) fn offset(text: &str) -> Option<Span> {
    if let [sign @ (b'+' | b'-'), h1, h2, b':', m1 @ b'0'..=b'5', m2] = *text.as_bytes() {
        let minutes = number(&[h1, h2]).filter(|&hours| hours < 26)? * 60 + number(&[m1, m2])?;
        return Some(Span::from_mins(i64::from(if sign == b'-' {
            -minutes
        } else {
            minutes
        })));
    }
    if matches!(text, "Z" | "z" | "UTC" | "GMT") {
        return Some(Span::ZERO);
    }
    if let Some((_, hours)) = ABBREVIATIONS.iter().find(|(name, _)| *name == text) {
        return Some(Span::from_hours(*hours));
    }
    let named = text
        .strip_prefix("UTC")
        .or_else(|| text.strip_prefix("GMT"));
    if let Some(hours @ -14..=14) = named.and_then(|hours| hours.parse().ok()) {
        return Some(Span::from_hours(hours));
    }
    let text = named.unwrap_or(text).trim_end_matches(" UTC");
    let offset =
        (OFFSETS.iter()).find_map(|format| BrokenDownTime::parse(format, text).ok()?.offset())?;
    Some(Span::from_secs(offset.seconds().into()))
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
