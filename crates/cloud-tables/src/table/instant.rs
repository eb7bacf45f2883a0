//! Cells read as instants.

use std::borrow::Cow;

use cloud_types::{Span, Time};
use jiff::tz::TimeZone;

use super::Column;
use super::conventions::Doubt;
use super::row::Row;
use super::timing::{Clock, Note};
use crate::dates::{self, Shown, Written};
use crate::{Error, numbers, spans};

/// From here on, a plain number is a Unix time.
const UNIX: Time = Time::from_days(3650);
/// The least Unix times in milli-, micro- and nanoseconds, each with the microseconds in its unit.
/// In the unit before, each would be in the year 5138.
const UNIX_UNITS: [(f64, f64); 3] = [(1e11, 1e3), (1e14, 1.0), (1e17, 1e-3)];
pub(super) const DAY: Span = Span::from_days(1);

/// A cell's time, and what is known about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Instant {
    /// The time, or the start of an interval.
    pub time: Time,
    /// What it is counted from.
    pub clock: Clock,
    /// The end of an interval, written `a - b`.
    pub end: Option<Time>,
    /// The later reading of a local time that occurs twice, if the rows' order does not settle it.
    pub later: Option<Time>,
}

/// A cell's meaning, before any time zone is applied.
#[derive(Clone, Copy)]
enum Reading {
    Counted(Time, Clock),
    Dated(Written),
}

impl Row<'_> {
    /// The cell as a date, a time of day or a time from zero. A column may hold only one of these.
    ///
    /// A local date is in its [zone](Self::time_zone). A time of day is joined to the
    /// row's `date`. A plain number of 3650 days or more is a Unix time, in s, ms, µs or ns.
    pub fn instant(&self, column: Column) -> Result<Instant, Error> {
        let instant = self.any_instant(column)?;
        self.check_clock(column, instant.clock).map(|()| instant)
    }

    /// The time of the cell's [`instant`](Self::instant), which must have only one reading.
    pub fn time(&self, column: Column) -> Result<Time, Error> {
        let instant = self.any_instant(column)?;
        // Plain numbers count the same way on both sides of the first Unix time.
        if numbers::plain(self.text(column)?).is_none() {
            self.check_clock(column, instant.clock)?;
        }
        let problem = "occurs twice, as the clocks go back; add its offset, as in +02:00";
        match instant.later {
            Some(_) => Err(self.error(column, problem)),
            None => Ok(instant.time),
        }
    }

    fn check_clock(&self, column: Column, clock: Clock) -> Result<(), Error> {
        if clock == Clock::TimeOfDay && self.table().past_midnight(column) == Some(self.line()) {
            let problem = "could be on the next day; give each time its date, or sort the rows";
            return Err(self.error(column, problem));
        }
        let first = &self.table().timing(column).first;
        let (usual, line) = first.get().unwrap_or((clock, self.line()));
        first.set(Some((usual, line)));
        if (usual == Clock::Date) == (clock == Clock::Date) {
            return Ok(());
        }
        let [this, that] = [clock, usual].map(|clock| match clock {
            Clock::Date => "a date",
            Clock::TimeOfDay => "a time of day",
            Clock::Elapsed => "a time from zero",
        });
        let problem = format!("is {this}, but line {line} has {that}; write them all one way");
        Err(self.error(column, problem))
    }

    fn any_instant(&self, column: Column) -> Result<Instant, Error> {
        let (start, end) = self.interval(column)?;
        let mut instant = Instant {
            time: Time::ZERO,
            clock: Clock::Date,
            end: None,
            later: None,
        };
        match (start, end) {
            (Reading::Counted(time, clock), None) => {
                return Ok(Instant {
                    time,
                    clock,
                    ..instant
                });
            }
            (Reading::Counted(time, clock), Some(Reading::Counted(end, _))) => {
                let overnight = clock == Clock::TimeOfDay && end <= time;
                (instant.time, instant.clock) = (time, clock);
                instant.end = Some(if overnight { end + DAY } else { end });
            }
            (Reading::Dated(start), None) => self.place(column, start, None, &mut instant)?,
            (Reading::Dated(start), Some(Reading::Dated(end))) => {
                self.place(column, start, Some(end), &mut instant)?;
            }
            _ => return Err(self.error(column, "has ends that are written in different ways")),
        }
        match instant.end {
            Some(end) if end < instant.time => Err(self.error(column, "ends before it starts")),
            _ => Ok(instant),
        }
    }

    /// Applies the time zone.
    fn place(
        &self,
        column: Column,
        start: Written,
        end: Option<Written>,
        instant: &mut Instant,
    ) -> Result<(), Error> {
        let zone = &*match self.zone(column) {
            Err(_) if start.offset.is_some() => Cow::Borrowed(&self.table().zone),
            zone => zone?,
        };
        let shown = start.in_zone(zone);
        match shown {
            Shown::Once(time) => instant.time = time,
            Shown::Twice(earlier, later) => match self.is_later(column, zone) {
                Some(is_later) => instant.time = if is_later { later } else { earlier },
                None => (instant.time, instant.later) = (earlier, Some(later)),
            },
            // A table by the hour may keep a row with no values for the hour that is skipped.
            Shown::Never(time)
                if end.is_some() && !self.record().cells().any(numbers::is_number) =>
            {
                let past_the_hour = Span::from_micros(start.local.as_micros() % 3_600_000_000);
                instant.time = time - past_the_hour;
                instant.end = Some(instant.time);
                return Ok(());
            }
            Shown::Never(_) => {
                let zone = zone.iana_name().unwrap_or("its zone");
                let problem = format!("is skipped by the clocks in {zone}; check the time zone");
                return Err(self.error(column, problem));
            }
        }
        instant.end = end.map(|end| match (shown, end.in_zone(zone)) {
            (Shown::Twice(earlier, later), _)
                if end.offset.is_none()
                    && start.local < end.local
                    && end.local - start.local <= later - earlier =>
            {
                instant.time + (end.local - start.local)
            }
            (_, Shown::Twice(earlier, later)) if earlier <= instant.time => later,
            (_, Shown::Once(end) | Shown::Twice(end, _) | Shown::Never(end)) => end,
        });
        Ok(())
    }

    /// The zone of the cell's local times: the heading's, the row's own, or else the options'.
    pub fn time_zone(&self, column: Column) -> Result<crate::TimeZone, Error> {
        Ok(crate::TimeZone(self.zone(column)?.into_owned()))
    }

    fn zone(&self, column: Column) -> Result<Cow<'_, TimeZone>, Error> {
        let table = self.table();
        let partner = table.timing(column).partner.get().copied().flatten();
        let fix = "name it, as in `--time-zone America/New_York`";
        let notes = [Some(column), partner.map(Column)];
        for note in notes.into_iter().flatten().map(|column| table.note(column)) {
            match note {
                Note::Zone(zone) => return Ok(Cow::Borrowed(zone)),
                Note::UnclearZone if table.zone == TimeZone::UTC => {
                    let problem = "is in a zone that its heading does not pin down";
                    return Err(self.error(column, format!("{problem}; {fix}")));
                }
                _ => {}
            }
        }
        if let Some(own) = self.given(table.zone_column()) {
            table.is_read[own.0].set(true);
            match Note::in_brackets(self.text(own)?) {
                Note::Zone(zone) => return Ok(Cow::Owned(zone)),
                _ if table.zone == TimeZone::UTC => {
                    return Err(self.error(own, format!("does not pin down a zone; {fix}")));
                }
                _ => {}
            }
        }
        Ok(Cow::Borrowed(&table.zone))
    }

    fn is_later(&self, column: Column, zone: &TimeZone) -> Option<bool> {
        let mut folds = self.table().timing(column).folds.borrow_mut();
        let place = self.place_in_table();
        if folds.batch != Some(place.number) {
            let local = |row: Row| match row.interval(column) {
                Ok((Reading::Dated(start), _)) => {
                    Some((start.local, matches!(start.in_zone(zone), Shown::Twice(..))))
                }
                _ => None,
            };
            let rows: Vec<_> = self.neighbours().map(local).collect();
            folds.settle(place.number, &rows, place.has_more);
        }
        folds.is_later[place.index]
    }

    fn interval(&self, column: Column) -> Result<(Reading, Option<Reading>), Error> {
        let text = self.text(column)?;
        if let Some(reading) = self.reading(column, text)? {
            return Ok((self.joined(column, reading)?, None));
        }
        let between_times = || {
            text.split_once(['-', '–'])
                .filter(|(start, _)| start.contains(':'))
        };
        let ends = text
            .split_once(" - ")
            .or_else(|| text.split_once(" – "))
            .or_else(between_times);
        if let Some((start, end)) = ends
            && let Some(start) = self.reading(column, start.trim())?
            && let Some(end) = self.reading(column, end.trim())?
        {
            let start = self.joined(column, start)?;
            let end = match (start, end) {
                (Reading::Dated(start), Reading::Counted(end, Clock::TimeOfDay)) => {
                    let local = midnight(start.local) + (end - Time::ZERO);
                    let local = if local <= start.local {
                        local + DAY
                    } else {
                        local
                    };
                    Reading::Dated(Written { local, ..start })
                }
                _ => end,
            };
            return Ok((start, Some(end)));
        }
        let forms = "seconds, H:MM:SS, or a date like 2024-03-31 14:05:00";
        Err(self.error(column, format!("is not a time; write {forms}")))
    }

    fn reading(&self, column: Column, text: &str) -> Result<Option<Reading>, Error> {
        let could_be_number = !matches!(text.as_bytes().get(4), Some(b'-')) || text.len() < 10;
        if could_be_number && let Some(number) = self.number_in(column, text)? {
            return self.counted(column, text, number).map(Some);
        }
        if let Some(written) = self.date_in(column, text)? {
            return Ok(Some(Reading::Dated(written)));
        }
        let counted = |span, clock| Reading::Counted(Time::ZERO + span, clock);
        if let Some(span) = spans::time_of_day(text) {
            return match (self.table().holds_elapsed(column), spans::read(text)) {
                (false, _) => Ok(Some(counted(span, Clock::TimeOfDay))),
                (true, Some(span)) => Ok(Some(counted(span, Clock::Elapsed))),
                (true, None) => Err(self.error(column, "could be hours or minutes; write H:MM:SS")),
            };
        }
        let span = spans::read(text).or_else(|| self.quantity_in(column, text, "s").ok());
        Ok(span.map(|span| counted(span, Clock::Elapsed)))
    }

    fn date_in(&self, column: Column, text: &str) -> Result<Option<Written>, Error> {
        let (table, readings) = (self.table(), dates::readings(text));
        let allows = |cell: &str| {
            if !cell.bytes().take(3).any(|byte| b"/-".contains(&byte)) {
                return [false; 2];
            }
            let start = cell.split(" - ").next().unwrap_or(cell);
            dates::readings(start).map(|reading| reading.is_some())
        };
        let settled = match *table.note(column) {
            Note::Order(which) => return Ok(readings[which]),
            _ => (table.dates).settle(readings, self.is_in_head(), || {
                table.dates.shown(&table.head, allows)
            }),
        };
        settled.map_err(|doubt| {
            let problem = match doubt {
                Doubt::Ambiguous => "could have the day or the month first",
                Doubt::Contradicts => "has its day and month in another order than the rows above",
            };
            let fix = "write dates like 2024-03-31, or end the heading with `(d/m/y)` or `(m/d/y)`";
            self.error(column, format!("{problem}; {fix}"))
        })
    }

    /// A plain number.
    fn counted(&self, column: Column, text: &str, number: f64) -> Result<Reading, Error> {
        let table = self.table();
        let refuse = |problem| Err(self.error(column, problem));
        let unit = match *table.note(column) {
            Note::Unit(micros) => micros,
            _ if dates::looks_compact(text)
                && (text.len() > 12 || table.holds_compact_dates(column)) =>
            {
                return match dates::compact(text) {
                    Some(written) => Ok(Reading::Dated(written)),
                    None => refuse(
                        "is not a valid date; if it is a count of seconds, end the heading with `(s)`",
                    ),
                };
            }
            Note::Unknown => {
                return refuse(
                    "has a unit that is not one of time; end the heading with one like `(s)`",
                );
            }
            _ if table.timing(column).holds_compact_dates.get() == Some(&true) => {
                return refuse(
                    "is not a date like the column's others; write dates like 2024-03-31",
                );
            }
            _ if dates::is_day_number(number) && table.holds_day_numbers(column) => {
                return refuse(
                    "could be seconds or a spreadsheet's day number; \
                     format the column as dates, or end its heading with `(s)`",
                );
            }
            _ => UNIX_UNITS
                .iter()
                .rfind(|(least, _)| number >= *least)
                .map_or(1e6, |unit| unit.1),
        };
        let micros = match text.parse::<i64>() {
            // Nanoseconds since 1970 have more digits than a float.
            Ok(whole) if unit < 1.0 => whole / 1000,
            _ if unit < 1.0 => (number * unit) as i64,
            _ => (number as i64)
                .saturating_mul(unit as i64)
                .saturating_add((number.fract() * unit).round() as i64),
        };
        match Time::from_micros(micros) {
            _ if number < 0.0 => refuse("is negative"),
            Time::MAX => refuse("is too large"),
            time if time >= UNIX && unit <= 1e6 => Ok(Reading::Counted(time, Clock::Date)),
            time => Ok(Reading::Counted(time, Clock::Elapsed)),
        }
    }

    /// Joins a time of day to the date beside it, or a date to the time of day beside it.
    fn joined(&self, column: Column, reading: Reading) -> Result<Reading, Error> {
        let table = self.table();
        let Some(other) = table.partner(column) else {
            return Ok(reading);
        };
        let beside = || self.reading(other, self.text(other)?);
        let (date, time) = match reading {
            Reading::Counted(time, Clock::TimeOfDay) => match beside()? {
                Some(Reading::Dated(date)) => (date, time),
                _ => {
                    let fix = "write dates like 2024-03-31";
                    return Err(self.error(
                        other,
                        format!("is not a date for the time of day beside it; {fix}"),
                    ));
                }
            },
            Reading::Dated(date)
                if date.local == midnight(date.local) && table.holds_dates(column) =>
            {
                match beside()? {
                    Some(Reading::Counted(time, Clock::TimeOfDay)) => (date, time),
                    _ => return Err(self.error(other, "is not a time of day, such as 07:00")),
                }
            }
            Reading::Counted(_, Clock::Elapsed) if table.restarts_daily(column, other) => {
                let name = table.name(other);
                let fix = format!("write times of day like 07:00, or add `--column '{name}='`");
                return Err(self.error(
                    column,
                    format!("could be counted from each row's `{name}`; {fix}"),
                ));
            }
            _ => return Ok(reading),
        };
        let local = midnight(date.local) + (time - Time::ZERO);
        Ok(Reading::Dated(Written { local, ..date }))
    }
}

pub(super) fn midnight(time: Time) -> Time {
    Time::from_days(time.as_micros().div_euclid(DAY.as_micros()))
}
