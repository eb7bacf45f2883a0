//! What local times mean.

use cloud_types::{Span, Time};
use jiff::civil::DateTime;
use jiff::fmt::temporal::Pieces;
use jiff::{SignedDuration, Timestamp, ZonedDateTime, tz};

/// A zone of the IANA database. The default is UTC. A date is a [`Time`] since 1970 in UTC.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TimeZone(pub(crate) tz::TimeZone);

/// A name that is not that of a time zone.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0:.60}` is not a time zone; write it like Europe/Berlin, America/New_York or UTC")]
pub struct UnknownZone(String);

impl Default for TimeZone {
    fn default() -> Self {
        Self(tz::TimeZone::UTC)
    }
}

impl TimeZone {
    /// The zone called `name`, such as `Europe/Berlin`, in any letter case.
    ///
    /// # Errors
    ///
    /// If there is none.
    pub fn named(name: &str) -> Result<Self, UnknownZone> {
        let zone = tz::TimeZone::get(name.trim())
            .ok()
            .filter(|zone| !zone.is_unknown());
        zone.map(Self).ok_or_else(|| UnknownZone(name.to_owned()))
    }

    /// Its name in the database.
    pub fn name(&self) -> &str {
        self.0.iana_name().unwrap_or("UTC")
    }

    /// A date as this zone's clocks show it, such as `2024-07-01 14:00:00+02:00`.
    pub fn format(&self, date: Time) -> String {
        (self.zoned(date))
            .strftime("%Y-%m-%d %H:%M:%S%.f%:z")
            .to_string()
    }

    /// Reads an ISO 8601 date, which may have a time and an offset. Without an offset it is local,
    /// and in an hour that is repeated it is the earlier.
    pub fn parse(&self, text: &str) -> Option<Time> {
        let pieces = Pieces::parse(text.trim()).ok()?;
        let local = DateTime::from_parts(pieces.date(), pieces.time().unwrap_or_default());
        let instant = match pieces.to_numeric_offset() {
            Some(offset) => offset.to_timestamp(local),
            None => self.0.to_timestamp(local),
        };
        Some(Time::from_micros(instant.ok()?.as_microsecond()))
    }

    /// When this zone's clocks show `time_of_day`, on the day `days_later` after that of `date`.
    /// It is [`Time::MAX`] past the year 9999.
    pub fn at_time_of_day(&self, date: Time, days_later: i64, time_of_day: Span) -> Time {
        let offset = Span::from_days(days_later) + time_of_day;
        let midnight = DateTime::from(self.zoned(date).date());
        let local = midnight.checked_add(SignedDuration::from_micros(offset.as_micros()));
        let instant = local.and_then(|local| self.0.to_timestamp(local));
        instant.map_or(Time::MAX, |instant| {
            Time::from_micros(instant.as_microsecond())
        })
    }

    fn zoned(&self, date: Time) -> ZonedDateTime {
        let (first, last) = (
            Timestamp::MIN.as_microsecond(),
            Timestamp::MAX.as_microsecond(),
        );
        let instant = Timestamp::from_microsecond(date.as_micros().clamp(first, last));
        instant
            .unwrap_or_default()
            .to_zoned_datetime(self.0.clone())
    }
}
