//! A series laid on the clock of a run.

use std::ops::Range;

use cloud_tables::{Clock, TimeZone};
use cloud_types::{Span, Time};

use super::series::Series;
use crate::{Error, Tariff};

const DAY: Span = Span::from_days(1);
/// The most changes of value that a series by time of day may have in a run.
const MAX_CHANGES: f64 = 1e7;

/// When a run takes place, which decides the values that it meets in a [`Series`].
///
/// | series | in a run with an [origin](Self::with_origin) | in one without |
/// |---|---|---|
/// | a single row | a constant | a constant |
/// | dates | aligned, and must cover the run | starts at time zero; the last value holds |
/// | times of day | repeats daily, in local time | repeats daily, from midnight |
/// | times from zero | starts at time zero; the last value holds | the same |
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Calendar {
    origin: Option<Time>,
    zone: TimeZone,
    skipped: Span,
    repeat: Option<Span>,
}

impl Calendar {
    /// Sets the date of the run's time zero, counted from 1970 in UTC.
    pub fn with_origin(self, origin: Option<Time>) -> Self {
        Self { origin, ..self }
    }

    /// Sets the zone of times of day, and of the dates in errors. The default is UTC.
    pub fn with_time_zone(self, zone: TimeZone) -> Self {
        Self { zone, ..self }
    }

    /// Sets how far the run starts into a series that is not aligned by dates.
    pub fn with_skipped(self, skipped: Span) -> Self {
        Self { skipped, ..self }
    }

    /// Repeats a series with this period, counted from its first row in both directions.
    pub fn with_repeat(self, repeat: Option<Span>) -> Self {
        Self { repeat, ..self }
    }
}

/// Why a series cannot serve a run.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum CalendarError {
    /// The run reaches outside the series' dates.
    #[error("its values cover {covered}, but the run needs {needed}")]
    Outside {
        /// The series' span of dates.
        covered: String,
        /// The run's.
        needed: String,
    },
    /// The run needs a time for which rows are missing or have no value.
    #[error("it has no value from {gap}, and the run needs {needed}")]
    Gap {
        /// The span with no value.
        gap: String,
        /// The run's span, on the series' clock.
        needed: String,
    },
    /// A series by time of day would change too often.
    #[error("it would change over {MAX_CHANGES} times in a run of up to {0}")]
    TooLong(Span),
    /// It does not fit in its period, or a value is too large.
    #[error(transparent)]
    Tariff(#[from] Error),
}

impl Series {
    /// The tariff on the clock of a run that lasts at most `length`.
    ///
    /// It has a value at every time, even where the series has none, so call
    /// [`check_covers`](Self::check_covers) once the real length is known.
    ///
    /// # Errors
    ///
    /// If the series is longer than the period that it repeats with, or would change too often.
    pub fn to_tariff(&self, calendar: &Calendar, length: Span) -> Result<Tariff, CalendarError> {
        let is_daily = self.clock == Clock::TimeOfDay;
        let period = calendar.repeat.or(is_daily.then_some(DAY));
        if let Some(origin) = calendar.origin
            && is_daily
            && period == Some(DAY)
            && !self.is_constant()
        {
            return self.day_by_day(origin, self.zone_in(calendar), length);
        }
        let tariff = self.shifted(self.zero(calendar))?;
        Ok(match period {
            Some(period) => tariff.repeating(period)?,
            None => tariff,
        })
    }

    /// Checks that the series has values for the `times` of a run.
    ///
    /// The last of its dates holds for its longest step. A gap is bridged by the value before it
    /// only if it is no longer than the median step.
    ///
    /// # Errors
    ///
    /// If a dated run reaches outside a dated series that does not repeat, or any run meets a gap.
    pub fn check_covers(
        &self,
        calendar: &Calendar,
        times: Range<Time>,
    ) -> Result<(), CalendarError> {
        if self.is_constant() || times.end <= times.start {
            return Ok(());
        }
        let shift = self.zero(calendar) - Time::ZERO;
        let needed = times.start + shift..times.end + shift;
        let show = |span: &Range<Time>| self.describe(span, &calendar.zone);
        let mut coverage = self.coverage();
        let is_aligned = self.clock == Clock::Date && calendar.origin.is_some();
        let covered = self.first()..coverage.end;
        if is_aligned
            && calendar.repeat.is_none()
            && (needed.start < covered.start || needed.end > covered.end)
        {
            let (covered, needed) = (show(&covered), show(&needed));
            return Err(CalendarError::Outside { covered, needed });
        }
        if coverage.ends_in_blanks {
            let end = calendar
                .repeat
                .map_or(Time::MAX, |period| self.first() + period);
            coverage
                .gaps
                .extend((covered.end < end).then_some(covered.end..end));
        }
        let is_met = |gap: &&Range<Time>| overlap(gap, &needed, calendar.repeat);
        coverage.gaps.iter().find(is_met).map_or(Ok(()), |gap| {
            let (gap, needed) = (show(gap), show(&needed));
            Err(CalendarError::Gap { gap, needed })
        })
    }

    fn zone_in<'a>(&'a self, calendar: &'a Calendar) -> &'a TimeZone {
        self.zone.as_ref().unwrap_or(&calendar.zone)
    }

    /// The instant on the series' clock that is the run's time zero.
    fn zero(&self, calendar: &Calendar) -> Time {
        match (self.clock, calendar.origin) {
            (Clock::Date, Some(origin)) => origin,
            (Clock::TimeOfDay, Some(origin)) => {
                Time::ZERO + (origin - self.zone_in(calendar).at_time_of_day(origin, 0, Span::ZERO))
            }
            _ => self.own_zero() + calendar.skipped,
        }
    }

    /// Each day is laid out, since days differ in length where clocks change.
    fn day_by_day(
        &self,
        origin: Time,
        zone: &TimeZone,
        length: Span,
    ) -> Result<Tariff, CalendarError> {
        let values: Vec<_> = self.values().collect();
        let days = (length / DAY).ceil() + 1.0;
        if days * values.len() as f64 > MAX_CHANGES {
            return Err(CalendarError::TooLong(length));
        }
        let mut steps: Vec<(Time, f64)> = Vec::new();
        for day in -1..=days as i64 {
            for &(time, value) in &values {
                let from =
                    Time::ZERO + (zone.at_time_of_day(origin, day, time - Time::ZERO) - origin);
                // A time that the clocks skip comes out an hour late, and gives way.
                steps.truncate(steps.partition_point(|&(earlier, _)| earlier < from));
                steps.push((from, value));
            }
        }
        Ok(Tariff::series(steps)?)
    }

    fn describe(&self, span: &Range<Time>, zone: &TimeZone) -> String {
        let show = |time: Time| match self.clock {
            Clock::Date => zone.format(time),
            _ => time.to_string(),
        };
        match span.end {
            Time::MAX => format!("{} on", show(span.start)),
            end => format!("{} to {}", show(span.start), show(end)),
        }
    }
}

/// Whether `gap`, or one of its repetitions, shares any time with `needed`.
fn overlap(gap: &Range<Time>, needed: &Range<Time>, period: Option<Span>) -> bool {
    let Some(period) = period.filter(|&period| period > Span::ZERO) else {
        return gap.start < needed.end && needed.start < gap.end;
    };
    let since_gap = (needed.start - gap.start)
        .as_micros()
        .rem_euclid(period.as_micros());
    let since_gap = Span::from_micros(since_gap);
    since_gap < gap.end - gap.start || period - since_gap < needed.end - needed.start
}
