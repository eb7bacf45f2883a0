//! One calendar, on which every input of a scenario is laid.

use std::cell::Cell;
use std::ops::RangeInclusive;
use std::path::Path;

use cloud_tables::TimeZone;
use cloud_types::{Span, Time};

use crate::Error;

/// A scenario's origin in civil time, and the part of its inputs that is run.
///
/// The first dated input fixes the origin, unless `from` is a date. Every later one is aligned
/// with it.
#[derive(Debug, Default)]
pub struct Calendar {
    pub(crate) zone: TimeZone,
    from: Option<Bound>,
    to: Option<Bound>,
    warm_up: Option<Span>,
    /// The date of time zero, once an input has dates.
    origin: Cell<Option<Time>>,
    /// The first input that was laid.
    main: Cell<Option<InputSpan>>,
    /// The time of day at which a main input with no dates starts.
    pub(crate) time_of_day: Cell<Span>,
    is_warm_up_used: Cell<bool>,
}

#[derive(Clone, Copy, Debug)]
enum Bound {
    Date(Time),
    /// From the start of the input.
    After(Span),
}

/// The part of an input that is run, on the input's own clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    /// The instant that is the run's time zero.
    pub from: Time,
    /// The first instant that is left out, if any is.
    pub to: Option<Time>,
    cuts: bool,
}

impl Window {
    /// Whether the user asked for a window.
    pub fn cuts(&self) -> bool {
        self.cuts
    }

    /// Whether `time` is in it.
    pub fn contains(&self, time: Time) -> bool {
        self.from <= time && self.to.is_none_or(|to| time < to)
    }
}

/// The time that a scenario's main input covers, before any window is cut from it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct InputSpan {
    /// Its first record.
    pub start: Time,
    /// Its last.
    pub end: Time,
    /// Whether those are dates, counted from 1970 in UTC, or times on its own clock.
    pub is_dated: bool,
}

impl Calendar {
    /// The calendar of the keys `time_zone`, `from`, `to` and `warm_up`.
    pub fn new(
        zone: Option<&str>,
        from: Option<&str>,
        to: Option<&str>,
        warm_up: Option<Span>,
    ) -> Result<Self, Error> {
        let zone = zone.map(TimeZone::named).transpose();
        let zone = zone
            .map_err(|error| Error::setting("time_zone", error))?
            .unwrap_or_default();
        let bound =
            |key, text: Option<&str>| text.map(|text| Bound::parse(key, text, &zone)).transpose();
        let (from, to) = (bound("from", from)?, bound("to", to)?);
        let length = match (from.unwrap_or(Bound::After(Span::ZERO)), to) {
            (Bound::Date(from), Some(Bound::Date(to))) => Some(to - from),
            (Bound::After(from), Some(Bound::After(to))) => Some(to - from),
            (Bound::Date(_), Some(Bound::After(length))) => Some(length),
            _ => None,
        };
        if length.is_some_and(|length| length <= Span::ZERO) {
            return Err(Error::setting("to", "it must be later than `from`"));
        }
        Ok(Self {
            zone,
            from,
            to,
            warm_up,
            ..Self::default()
        })
    }

    pub(crate) fn window(
        &self,
        name: &Path,
        records: RangeInclusive<Time>,
        zero: Option<Time>,
    ) -> Result<Window, Error> {
        let epoch = zero.unwrap_or_default() - Time::ZERO;
        let span = InputSpan {
            start: *records.start() + epoch,
            end: *records.end() + epoch,
            is_dated: zero.is_some(),
        };
        let (from, to) = match zero {
            Some(_) => self.dates(span.start),
            None => self.offsets(name)?,
        };
        if self.main.get().is_none() {
            self.main.set(Some(span));
            self.check_overlap(name, span, from, to)?;
        }
        Ok(Window {
            from: from - epoch,
            to: to.map(|to| to - epoch),
            cuts: self.from.or(self.to).is_some(),
        })
    }

    /// The window in dates, for an input whose first record is at `start`.
    fn dates(&self, start: Time) -> (Time, Option<Time>) {
        let skipped = match self.from {
            Some(Bound::After(span)) => span,
            _ => Span::ZERO,
        };
        let from = self.origin().unwrap_or(start + skipped);
        self.origin.set(Some(from));
        let to = self.to.map(|to| match to {
            Bound::Date(date) => date,
            Bound::After(span) => from - skipped + span,
        });
        (from, to)
    }

    /// The window of an input with no dates. If `from` is a date, the input starts then.
    fn offsets(&self, name: &Path) -> Result<(Time, Option<Time>), Error> {
        let from = match self.from {
            Some(Bound::After(span)) => Time::ZERO + span,
            _ => Time::ZERO,
        };
        let to = match (self.to, self.origin()) {
            (None, _) => None,
            (Some(Bound::After(span)), _) => Some(Time::ZERO + span),
            (Some(Bound::Date(date)), Some(origin)) => Some(from + (date - origin)),
            (Some(Bound::Date(_)), None) => {
                let cause = format!("{} has no dates; give a span such as 7d", name.display());
                return Err(Error::setting("to", cause));
            }
        };
        Ok((from, to))
    }

    fn check_overlap(
        &self,
        name: &Path,
        span: InputSpan,
        from: Time,
        to: Option<Time>,
    ) -> Result<(), Error> {
        let key = match to {
            _ if from > span.end && self.from.is_some() => "from",
            Some(to) if to <= span.start.max(from) => "to",
            _ => return Ok(()),
        };
        let [start, end] = [span.start, span.end].map(|time| match span.is_dated {
            true => self.zone.format(time),
            false => time.to_string(),
        });
        let name = name.display();
        let cause = format!("the window holds nothing of {name}, which runs from {start} to {end}");
        Err(Error::setting(key, cause))
    }

    pub(crate) fn origin(&self) -> Option<Time> {
        match self.from {
            Some(Bound::Date(date)) => Some(date),
            _ => self.origin.get(),
        }
    }

    pub(crate) fn end_date(&self) -> Option<Time> {
        match (self.from, self.to?) {
            (_, Bound::Date(date)) => Some(date),
            (Some(Bound::Date(from)), Bound::After(length)) => Some(from + length),
            _ => None,
        }
    }

    pub(crate) fn input_span(&self) -> Option<InputSpan> {
        self.main.get()
    }

    pub(crate) fn warm_up(&self) -> Span {
        self.is_warm_up_used.set(true);
        self.warm_up.unwrap_or_default()
    }

    /// Refuses a key that has had no effect on a scenario of `kind`, and says if an input with no
    /// dates was given some.
    pub(crate) fn finish(&self, kind: &str) -> Result<Option<String>, Error> {
        let given = [("from", self.from), ("to", self.to)];
        let Some(main) = self.main.get() else {
            return match given.iter().find(|(_, bound)| bound.is_some()) {
                Some((key, _)) => Err(Error::setting(
                    *key,
                    format!("this `{kind}` has no input with times to cut"),
                )),
                None => self.check_warm_up(kind).map(|()| None),
            };
        };
        self.check_warm_up(kind)?;
        match self.from {
            Some(Bound::Date(_)) if self.origin.get().is_none() => Err(Error::setting(
                "from",
                "no input has dates; give a span from the start, such as 6h",
            )),
            Some(Bound::Date(date)) if !main.is_dated => Ok(Some(format!(
                "The workload has no dates, so it starts at {}.",
                self.zone.format(date)
            ))),
            _ => Ok(None),
        }
    }

    fn check_warm_up(&self, kind: &str) -> Result<(), Error> {
        match self.warm_up.is_some_and(|span| span > Span::ZERO) && !self.is_warm_up_used.get() {
            true => Err(Error::setting(
                "warm_up",
                format!("`{kind}` has nothing to warm up"),
            )),
            false => Ok(()),
        }
    }
}

impl Bound {
    fn parse(key: &str, text: &str, zone: &TimeZone) -> Result<Self, Error> {
        let bound = zone
            .parse(text)
            .map(Self::Date)
            .or(text.parse().ok().map(Self::After));
        bound.ok_or_else(|| {
            let forms = "a date such as 2024-07-01 or 2024-07-01T08:30, or a span such as 7d";
            Error::setting(key, format!("`{text:.60}` is not {forms}"))
        })
    }
}
