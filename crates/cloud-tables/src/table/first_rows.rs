//! The questions about a column of times that its first rows answer.

use cloud_types::Span;

use super::instant::{DAY, midnight};
use super::timing::{Note, Timing};
use super::{Column, Table};
use crate::batch::Record;
use crate::binding::DATE;
use crate::dates::{self, Written};
use crate::headings::{is_named, letters, split_unit};
use crate::{numbers, spans};

impl Table {
    pub(super) fn timing(&self, column: Column) -> &Timing {
        &self.timings[column.0.min(self.timings.len() - 1)]
    }

    pub(super) fn note(&self, column: Column) -> &Note {
        let note = || Note::of(self.name(column), self.unit(column));
        self.timing(column).note.get_or_init(note)
    }

    fn first_cells(&self, column: Column) -> impl Iterator<Item = &str> + Clone {
        let cells = self
            .head
            .records()
            .map(move |row: Record| row.cell(column.0));
        cells.filter(|cell| cell.starts_with(|c: char| c.is_ascii_digit()))
    }

    /// Whether the column could be dates that a spreadsheet saved unformatted.
    pub(super) fn holds_day_numbers(&self, column: Column) -> bool {
        let could_be_day = |cell| match numbers::readings(cell) {
            [None, None] => true,
            readings => readings.into_iter().flatten().any(dates::is_day_number),
        };
        let all = || self.first_cells(column).all(could_be_day);
        *self.timing(column).holds_day_numbers.get_or_init(all)
    }

    /// A few counts of seconds look like dates by chance, but not half of them.
    pub(super) fn holds_compact_dates(&self, column: Column) -> bool {
        *self.timing(column).holds_compact_dates.get_or_init(|| {
            let cells = self.first_cells(column);
            let is_date =
                |cell: &&str| dates::looks_compact(cell) && dates::compact(cell).is_some();
            2 * cells.clone().filter(is_date).count() >= cells.count().max(1)
        })
    }

    /// Whether the column has lengths of time that cannot be times of day.
    pub(super) fn holds_elapsed(&self, column: Column) -> bool {
        let is_elapsed = |cell: &str| {
            spans::time_of_day(cell).is_none()
                && (spans::read(cell).is_some()
                    || cell.parse::<Span>().is_ok()
                    || numbers::is_number(cell))
        };
        let any = || self.first_cells(column).any(is_elapsed);
        *self.timing(column).holds_elapsed.get_or_init(any)
    }

    /// Whether the column starts with a date that has no time of day, or has midnight.
    pub(super) fn holds_dates(&self, column: Column) -> bool {
        *self.timing(column).holds_dates.get_or_init(|| {
            let is_midnight = |date: Written| date.local == midnight(date.local);
            self.first_cells(column).next().is_some_and(|cell| {
                !cell.contains(':') || dates::readings(cell).into_iter().flatten().any(is_midnight)
            })
        })
    }

    /// Whether the column's numbers stay within a day, while the dates beside them move on.
    pub(super) fn restarts_daily(&self, column: Column, dates: Column) -> bool {
        *self.timing(column).restarts_daily.get_or_init(|| {
            let unit = match *self.note(column) {
                Note::Unit(micros) => micros,
                _ => 1e6,
            };
            let is_within = |cell| {
                numbers::plain(cell).is_some_and(|n| n.value * unit <= DAY.as_micros() as f64)
            };
            let mut days = self.first_cells(dates);
            let first = days.next();
            first.is_some_and(|cell| {
                dates::readings(cell) != [None; 2] || dates::looks_compact(cell)
            }) && days.any(|day| Some(day) != first)
                && self.first_cells(column).all(is_within)
        })
    }

    /// The line at which times of day step back by over half a day, to before the first of them.
    pub(super) fn past_midnight(&self, column: Column) -> Option<u64> {
        *self.timing(column).past_midnight.get_or_init(|| {
            let mut fields = self.layout().fields.iter().zip(&self.binding.fields);
            if fields.any(|(field, &at)| field.is_daily && at == Some(column.0)) {
                return None;
            }
            let time = |row: Record| Some((spans::time_of_day(row.cell(column.0))?, row.line));
            let times = self.head.records().filter_map(time);
            let (first, _) = times.clone().next()?;
            let mut steps = times.clone().zip(times.skip(1));
            steps.find_map(|((before, _), (time, line))| {
                (time < first && before - time > Span::from_hours(12)).then_some(line)
            })
        })
    }

    pub(super) fn zone_column(&self) -> Option<Column> {
        let is_zone = |&column: &Column| is_named(self.name(column), &["time zone", "tz"]);
        *(self.zone_column).get_or_init(|| self.columns().find(is_zone))
    }

    /// The column of dates for a column of times, or the other way round.
    pub(super) fn partner(&self, column: Column) -> Option<Column> {
        let find = || {
            let own = letters(split_unit(self.name(column)).0);
            let named = |name: &str| {
                (self.columns())
                    .find(|&other| other != column && is_named(self.name(other), &[name]))
            };
            let first = self.first_cells(column).next()?;
            if self.holds_dates(column) && (own.contains(DATE) || own == "day") {
                let times = named(&own.replace(DATE, "time")).or_else(|| named("time"))?;
                return self.holds_times_of_day(times).then_some(times.0);
            }
            if dates::readings(first) != [None; 2] {
                return None;
            }
            let stem = own.replace("time", "");
            let names = [
                own.replace("time", DATE),
                stem + DATE,
                DATE.to_owned(),
                "day".to_owned(),
            ];
            (self.binding.date).or_else(|| Some(names.iter().find_map(|name| named(name))?.0))
        };
        self.timing(column).partner.get_or_init(find).map(Column)
    }

    fn holds_times_of_day(&self, column: Column) -> bool {
        let start = self
            .first_cells(column)
            .next()
            .and_then(|cell| cell.split(['-', '–']).next());
        start.is_some_and(|start| spans::time_of_day(start.trim()).is_some())
    }

    /// The column that is read together with this one, if they are the halves of a date and time.
    pub(super) fn other_half(&self, column: Column) -> Option<Column> {
        let other = self.partner(column)?;
        (self.holds_times_of_day(column) != self.holds_times_of_day(other)).then_some(other)
    }
}
